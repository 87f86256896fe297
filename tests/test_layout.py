"""Imports point one way, and what a user can reach needs only the standard library."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter

import pytest
import uv

from offcuts.detectors.registry import all_rules
from offcuts.host.channels import HOOKS_AT_LOADING, LATE_HOOKS
from support import LAYERS, ROOT, NewerContext, copy_checkout

SOURCES = [
    path for layer in LAYERS for path in (ROOT / layer).rglob("*.py") if "tests" not in path.relative_to(ROOT).parts
]
HERMES = {"agent", "cli", "gateway", "hermes_cli", "hermes_constants", "hermes_state", "plugins", "run_agent", "tools"}


def imports_of(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((False, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield bool(node.level), [*base, *(node.module or "").split(".")]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_are_relative_and_point_down(layer):
    for path in (path for path in SOURCES if path.relative_to(ROOT).parts[0] == layer):
        for relative, parts in imports_of(path):
            assert parts[0] != "offcuts", path
            assert not relative or LAYERS.index(parts[0]) >= LAYERS.index(layer), (path, parts)
            if "child" in path.relative_to(ROOT).parts:
                assert not relative or parts[:3] == ["fixture_gen", "rig", "child"], (path, parts)
            elif LAYERS.index(layer) >= LAYERS.index("history"):
                assert relative or parts[0] in sys.stdlib_module_names, (path, parts)
            else:
                assert relative or parts[0] not in HERMES, (path, parts)


def modules_imported_by(path):
    """The files of ours that it imports anywhere: at the top, for type checking, or inside a function."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                places = [base / f"{alias.name}.py", base.with_suffix(".py"), base / "__init__.py"]
                yield next(place for place in places if place.exists())


# Each file that imports modules of ours by a computed name, and the files that it can so reach.
DYNAMIC_IMPORTS = {
    "commands/main.py": "commands/**/*.py",
    "commands/standalone.py": "commands/main.py",
    "detectors/catalogue.py": "detectors/reference/*.py",
    "detectors/registry.py": "detectors/rules/**/*.py",
    "fixture_gen/rig/child/start.py": "fixture_gen/rig/child/supervisor.py",
    "fixture_gen/rig/child/supervisor.py": "fixture_gen/rig/child/drivers/**/*.py",
    "fixture_gen/rig/servers/model_server.py": "fixture_gen/rig/servers/wires/*.py",
    "fixture_gen/scenarios/__init__.py": "fixture_gen/scenarios/*/**/*.py",
}
ENTRY_POINTS = {ROOT / "commands" / name for name in ("main.py", "__main__.py", "standalone.py")}


def test_every_dynamic_import_of_our_own_code_is_listed():
    call = re.compile(r"import_module\b.*(__package__|offcuts|names)")
    found = {path.relative_to(ROOT).as_posix() for path in SOURCES if call.search(path.read_text(encoding="utf-8"))}
    assert found == DYNAMIC_IMPORTS.keys()


def test_there_is_no_import_circle():
    graph = {path: set(modules_imported_by(path)) for path in SOURCES}
    for importer, pattern in DYNAMIC_IMPORTS.items():
        reached = set(ROOT.glob(pattern)) - (ENTRY_POINTS if importer == "commands/main.py" else set())
        assert reached
        graph[ROOT / importer] |= reached
    assert ROOT / "plugin/runtime.py" in graph[ROOT / "plugin/registration.py"]
    graphlib.TopologicalSorter(graph).prepare()


def test_no_folder_has_many_more_than_a_dozen_files():
    sizes = Counter(path.parent for path in SOURCES if not path.name.startswith("__"))
    assert {folder: size for folder, size in sizes.items() if size > 14} == {}


def test_a_rule_and_its_scenario_stand_in_the_folder_of_their_topic():
    for rule in all_rules().values():
        (path,) = (ROOT / "detectors/rules" / rule.topic).rglob(f"{rule.id.replace('-', '_')}.py")
        assert (ROOT / "fixture_gen/scenarios" / path.relative_to(ROOT / "detectors/rules")).exists()


PUBLIC_MODULES = {"hermes_constants", "hermes_cli", "hermes_cli.config", "hermes_cli.plugins", "tools.registry"}
NAMED_TUPLE_METHODS = {"_replace", "_asdict", "_fields"}


def private_uses(source):
    """Private attributes of anything but `self`, and modules that are reached by a name outside the public ones."""
    for node in ast.walk(ast.parse(source)):
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
            attribute = node.attr
        else:
            attribute = ast.unparse(node.args[1]).strip("'") if called in ("getattr", "setattr", "hasattr") else ""
        if re.fullmatch(r"_[a-z]\w*", attribute) and attribute not in NAMED_TUPLE_METHODS:
            yield attribute
        module = node.slice if isinstance(node, ast.Subscript) and ast.unparse(node.value) == "sys.modules" else None
        if called.endswith(("import_module", "__import__", "find_spec", "sys.modules.get")):
            module = node.args[0]
        if module and getattr(module, "value", None) not in PUBLIC_MODULES:
            yield ast.unparse(module)


@pytest.mark.parametrize(
    "source",
    ["self.ctx._manager", "getattr(ctx, '_manager', None)", "importlib.import_module('gateway.run')",
     "import_module(name)", "__import__('tools.approval')", "sys.modules['cli']", "sys.modules.get('run_agent')"],
)  # fmt: skip
def test_the_ban_on_private_api_catches(source):
    assert list(private_uses(source))


def test_the_plugin_uses_nothing_private_of_hermes():
    uses = {path.name: list(private_uses(path.read_text(encoding="utf-8"))) for path in (ROOT / "plugin").rglob("*.py")}
    assert {name: found for name, found in uses.items() if found} == {}


def test_every_command_and_the_plugin_run_without_site_packages(tmp_path):
    (tmp_path / "offcuts").symlink_to(ROOT)
    script = """
import offcuts, sys
from offcuts.commands.main import main
class Context:
    def register_command(self, name, handler, **options): self.limits = handler
offcuts.register(ctx := Context())
assert not [name for name in sys.modules if name.endswith(("plugin.runtime", ".scenarios", ".rig"))], "loaded too early"
print(ctx.limits("self-test"), ctx.limits("explain read-page"))
import offcuts.fixture_gen.rig.recorder, offcuts.fixture_gen.locate, offcuts.conformance.judging.judge
sys.exit(main(["matrix"]))
"""
    done = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"Samples +(\d+) of \1 detectors", done.stdout)


@pytest.mark.parametrize(("name", "later"), [("plugin.yaml", ()), ("docs/catalog-entry.yaml", LATE_HOOKS)])
def test_the_declared_hooks_are_the_registered_ones(name, later, load_plugin):
    hooks, _, middleware = (ROOT / name).read_text().partition("provides_hooks:")[2].partition("provides_middleware")
    assert re.findall(r"  - (\w+)", hooks) == [*HOOKS_AT_LOADING, *later]
    assert re.findall(r"  - (\w+)", middleware) == ["llm_execution"]
    assert list(load_plugin(NewerContext()).hooks) == list(HOOKS_AT_LOADING)


def test_the_manifest_and_the_package_have_one_version():
    manifest = (ROOT / "plugin.yaml").read_text()
    assert f"version: {tomllib.loads((ROOT / 'pyproject.toml').read_text())['project']['version']}\n" in manifest


def test_the_wheel_holds_every_module_and_data_file(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    wanted = {
        f"offcuts/{path.relative_to(checkout).as_posix()}"
        for layer in (*LAYERS, "fixtures")
        for path in (checkout / layer).rglob("*.*")
        if "tests" not in path.relative_to(checkout).parts
    }
    subprocess.run([uv.find_uv_bin(), "build", "-q", "--wheel", "-o", tmp_path, checkout], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == wanted


@pytest.mark.parametrize("name", ["guard", "curator"])
def test_a_companion_stands_alone_on_the_standard_library(name):
    for path in (ROOT / "companions" / name).rglob("*.py"):
        for is_relative, parts in imports_of(path):
            is_served_by_hermes = (path.name, parts[0]) == ("plugin_api.py", "fastapi")
            assert (
                parts[:2] == ["companions", name]
                if is_relative
                else parts[0] in sys.stdlib_module_names or is_served_by_hermes
            )
    graphlib.TopologicalSorter(
        {path: set(modules_imported_by(path)) for path in (ROOT / "companions").rglob("*.py")}
    ).prepare()
