"""What a build offers a plugin: recorded from a real session, and shipped for each pinned build."""

import functools
import gzip
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.scratch import scratch_folder
from ...fixture_gen.rig.sandbox import temp_folder
from ...fixture_gen.storage.recordings import FIXTURES
from ...host.builds import Build
from ..certify.checks import Conditions, watch_session
from ..certify.installing import install
from ..certify.sources import Source
from ..certify.watching import Callback, callbacks_in
from .importable import BORROWED, importable_names

SHIPPED_API, FORMAT = FIXTURES / "plugin-api.json.gz", 1
HOOK, MIDDLEWARE, CTX, ARGUMENT = "hook", "middleware", "ctx method", "hook argument"
FIRING, FOR_TOOL, ORDER = "hook in a session", "hook for a tool", "hook order"
MODULE, NAME, REEXPORT = "module", "name", "re-export"
KINDS = (HOOK, MIDDLEWARE, CTX, ARGUMENT, FIRING, FOR_TOOL, ORDER, MODULE, NAME, REEXPORT)
IN_ORDER = (
    ("pre_tool_call", "post_tool_call", "transform_tool_result"),
    ("transform_llm_output", "post_llm_call", "on_session_end"),
)
LISTENER = """
import json, sys

def register(ctx):
    hermes = sys.modules["hermes_cli.plugins"]
    for hook in hermes.VALID_HOOKS:
        ctx.register_hook(hook, lambda **_: None)
    offered = {
        "hook": sorted(hermes.VALID_HOOKS),
        "middleware": sorted(getattr(hermes, "VALID_MIDDLEWARE", ())),
        "ctx method": [name for name in dir(type(ctx)) if not name.startswith("_")],
    }
    with open(__file__ + ".json", "w") as file:
        json.dump(offered, file)
"""

Api = Mapping[str, Sequence[str]]  # the names of each kind


def record_api(build: Build) -> Api:
    with scratch_folder(temp_folder(), "offcuts-plugin-") as scratch:
        (folder := scratch / "listener").mkdir()
        (folder / "plugin.yaml").write_text("name: listener\n", encoding="utf-8")
        (folder / "__init__.py").write_text(LISTENER, encoding="utf-8")
        run, mishap, events = watch_session(build, [install(Source(folder), build, scratch)], [], Conditions({}, {}, 0))
        if not run or not (described := folder / "__init__.py.json").exists():
            raise OffcutsError(f"on Hermes {build.version} an ordinary session failed: {mishap or 'no plugin loaded'}")
        api: dict[str, list[str]] = {kind: [] for kind in KINDS} | json.loads(described.read_bytes())
    for kind, name in [*_observed(callbacks_in(events)), *_importable(build.source)]:
        api[kind].append(name)
    return {kind: sorted(set(names)) for kind, names in api.items()}


def _observed(calls: Sequence[Callback]) -> Iterator[tuple[str, str]]:
    for each in calls:
        yield FIRING, each.name
        yield from ((ARGUMENT, f"{each.name}.{argument}") for argument in each.arguments)
        yield from [(FOR_TOOL, f"{each.name}:{each.tool}")] * bool(each.tool)
    as_they_came = list(dict.fromkeys(each.name for each in calls))
    for hooks in IN_ORDER:
        pairs = itertools.combinations((name for name in as_they_came if name in hooks), 2)
        yield from ((ORDER, f"{first} before {second}") for first, second in pairs)


def _importable(source: Path) -> Iterator[tuple[str, str]]:
    for module, names in importable_names(source).items():
        yield MODULE, module
        yield from ((REEXPORT if name[0] == BORROWED else NAME, f"{module}.{name.lstrip(BORROWED)}") for name in names)


@functools.cache
def shipped_apis() -> dict[str, Api]:
    """By version, oldest first."""
    try:
        stored = json.loads(gzip.decompress(SHIPPED_API.read_bytes()))
    except (OSError, EOFError, ValueError) as error:
        raise OffcutsError(f"{SHIPPED_API.name} cannot be read ({error}); reinstall Offcuts") from error
    return {
        version: {kind: [name for name, mask in stored[kind].items() if mask >> at & 1] for kind in KINDS}
        for at, version in enumerate(stored["builds"])
    }


def packed(apis: Mapping[str, Api]) -> bytes:
    """Each name once, with a bit for each build that has it. Plain, that would be several megabytes."""
    masks: dict[str, dict[str, int]] = {kind: {} for kind in KINDS}
    for at, api in enumerate(apis.values()):
        for kind, of_kind in masks.items():
            of_kind |= {name: of_kind.get(name, 0) | 1 << at for name in api[kind]}
    text = json.dumps({"format": FORMAT, "builds": list(apis), **masks}, sort_keys=True, indent=0)
    return gzip.compress(text.encode(), mtime=0)
