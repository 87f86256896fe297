"""Since and until which build each part of the plugin API exists: looked up by name, and as a generated page."""

import difflib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.errors import OffcutsError
from .plugin_api import ARGUMENT, CTX, FIRING, FOR_TOOL, HOOK, MIDDLEWARE, MODULE, NAME, ORDER, REEXPORT, Api

API_PAGE = Path(__file__).parents[2] / "docs" / "plugin-api.md"
TITLES = {
    HOOK: "Hooks", ARGUMENT: "Their arguments", FOR_TOOL: "The tools for which they fire", ORDER: "Their order",
    MIDDLEWARE: "Middleware", CTX: "Methods of ctx",
}  # fmt: skip
METHOD = (
    "Arguments, tools and order were observed in one ordinary session in the CLI, so a hook that it does not fire has "
    "none listed. Importable names were read from each build's source."
)


class Entry(NamedTuple):
    name: str
    kind: str
    builds: list[str]


def entries_in(apis: Mapping[str, Api], kinds: Sequence[str] = tuple(TITLES)) -> list[Entry]:
    builds: dict[tuple[str, str], list[str]] = {}
    for kind, (version, api) in itertools.product(kinds, apis.items()):
        for name in [*api[kind], *api[REEXPORT]] if kind == NAME else api[kind]:
            builds.setdefault((kind, name), []).append(version)
    return sorted(
        (Entry(name, kind, each) for (kind, name), each in builds.items()), key=lambda e: (kinds.index(e.kind), e)
    )


def look_up(wanted: str, apis: Mapping[str, Api]) -> list[Entry]:
    """A whole name, the last part of one, or what has others under it: a hook or a module."""
    wanted = wanted.strip().removeprefix("ctx.").removesuffix("()")
    entries = entries_in(apis, (*TITLES, FIRING, MODULE, NAME))
    last = wanted.rpartition(".")[2]
    found = [each for each in entries if wanted in _ways_to_call(each)]
    if not found:
        near = difflib.get_close_matches(last, {each.name.rpartition(".")[2] for each in entries}, 1)
        raise OffcutsError(f"no recorded build has {wanted}" + "".join(f"; did you mean {each}?" for each in near))
    if any(each.kind == NAME and each.name == wanted and len(each.builds) < len(apis) for each in found):
        had = {build for each in found for build in each.builds}
        found += [e for e in entries if e.kind == NAME and e.name.endswith(f".{last}") and set(e.builds) - had]
    return found


def _ways_to_call(entry: Entry) -> list[str]:
    if entry.kind == ORDER:
        return entry.name.split(" before ")
    owner, _, last = entry.name.rpartition(":" if entry.kind == FOR_TOOL else ".")
    return [entry.name, owner, last]


def span_of(builds: Sequence[str], versions: Sequence[str]) -> str:
    if len(builds) == len(versions):
        return "every build"
    runs = [list(run) for has, run in itertools.groupby(versions, builds.__contains__) if has]
    return ", ".join(_run_in_words(run, versions) for run in runs)


def _run_in_words(run: Sequence[str], versions: Sequence[str]) -> str:
    if run[-1] == versions[-1]:
        return f"since {run[0]}"
    return f"until {run[-1]}" if run[0] == versions[0] else " to ".join(dict.fromkeys([run[0], run[-1]]))


def rows_of(entries: Sequence[Entry], versions: Sequence[str]) -> Iterator[tuple[str, str, list[str]]]:
    """What belongs to one hook and to the same builds shares a row: the hook, the builds and the names."""
    rows: dict[tuple[str, str], list[str]] = {}
    for each in entries:
        owner, _, name = each.name.rpartition({ARGUMENT: ".", FOR_TOOL: ":"}.get(each.kind, "\0"))
        rows.setdefault((owner, span_of(each.builds, versions)), []).append(name)
    yield from ((owner, span, names) for (owner, span), names in rows.items())


def render_api_page(apis: Mapping[str, Api], generated: str) -> dict[Path, str]:
    versions = list(apis)
    blocks = ["# The plugin API, build by build", generated]
    blocks.append(
        f"The builds are {', '.join(versions)}. Those with `.post` are a third party's repackagings. {METHOD}"
    )
    blocks.append(
        "`offcuts api NAME` looks up any of these, and any importable name, such as `tools.registry.registry`."
    )
    for kind, title in TITLES.items():
        has_owner = kind in (ARGUMENT, FOR_TOOL)
        rows = [[*["Hook"] * has_owner, "Builds", "Names"], ["---"] * (2 + has_owner)]
        for owner, span, names in rows_of(entries_in(apis, [kind]), versions):
            rows.append([*[f"`{owner}`"] * has_owner, span, ", ".join(f"`{name}`" for name in names)])
        blocks += [f"## {title}", "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    return {API_PAGE: "\n\n".join(blocks) + "\n"}
