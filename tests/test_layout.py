"""Imports point one way, and what a user can reach needs only the standard library."""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest
import uv

from offcuts.plugin.registration import HOOKS
from support import ROOT, NewerContext, copy_checkout

LAYERS = ["plugin", "commands", "conformance", "fixture_gen", "history", "detectors"]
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
                assert not relative or parts[:2] == ["fixture_gen", "child"], (path, parts)
            elif layer in ("history", "detectors"):
                assert relative or parts[0] in sys.stdlib_module_names, (path, parts)
            else:
                assert relative or parts[0] not in HERMES, (path, parts)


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
import offcuts.fixture_gen.recorder, offcuts.fixture_gen.locate, offcuts.conformance.judge
sys.exit(main(["matrix"]))
"""
    done = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"Samples +(\d+) of \1 detectors", done.stdout)


@pytest.mark.parametrize("name", ["plugin.yaml", "docs/catalog-entry.yaml"])
def test_the_declared_hooks_are_the_registered_ones(name, load_plugin):
    manifest = (ROOT / name).read_text()
    declared = re.findall(r"  - (\w+)", manifest.partition("provides_hooks:")[2].partition("provides_middleware")[0])
    assert declared == list(HOOKS) == list(load_plugin(NewerContext()).hooks)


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
