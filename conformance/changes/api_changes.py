"""How the plugin API differs between two builds."""

from collections import defaultdict
from collections.abc import Iterator

from .change import API, INTERNAL, Change, ranked
from .plugin_api import ARGUMENT, CTX, FIRING, FOR_TOOL, HOOK, MIDDLEWARE, MODULE, NAME, ORDER, REEXPORT, Api

BREAKS = ranked(API)


def api_changes(before: Api, after: Api) -> Iterator[Change]:
    old, new = ({kind: set(api[kind]) for kind in before.keys() & after.keys()} for api in (before, after))
    if not old:
        return
    for kind in (kind for kind in (HOOK, MIDDLEWARE, CTX) if kind in old):
        yield from _came_and_went(kind, old[kind], new[kind])
    firing = old[FIRING] & new[FIRING]
    for hook in sorted(firing):
        had, has = (_under(f"{hook}.", api[ARGUMENT]) for api in (old, new))
        yield from _came_and_went(ARGUMENT, had, has, hook)
    if NAME in old:  # otherwise the two sides may have had different sessions
        yield from _firing_changes(old, new, firing)
        yield from _name_changes(old, new)


def _under(prefix: str, names: set[str]) -> set[str]:
    return {name.removeprefix(prefix) for name in names if name.startswith(prefix)}


def _came_and_went(noun: str, before: set[str], after: set[str], where: str = "") -> Iterator[Change]:
    yield from (Change(None, f"{noun} went", name, None, where, **BREAKS) for name in sorted(before - after))
    yield from (Change(None, f"{noun} added", None, name, where) for name in sorted(after - before))


def _firing_changes(old: dict[str, set[str]], new: dict[str, set[str]], firing: set[str]) -> Iterator[Change]:
    for hook in sorted((old[FIRING] ^ new[FIRING]) & old[HOOK] & new[HOOK]):
        if hook in old[FIRING]:
            yield Change(None, "hook no longer fires", hook, None, **BREAKS)
        else:
            yield Change(None, "hook now fires", None, hook)
    for hook in sorted(firing):
        had, has = (_under(f"{hook}:", api[FOR_TOOL]) for api in (old, new))
        yield from (Change(None, "hook no longer fires for", tool, None, hook, **BREAKS) for tool in sorted(had - has))
        yield from (Change(None, "hook now fires for", None, tool, hook) for tool in sorted(has - had))
    for order in sorted(old[ORDER]):
        if (reverse := " ".join(order.split()[::-1])) in new[ORDER]:
            yield Change(None, "hook order changed", order, reverse, **BREAKS)


def _name_changes(old: dict[str, set[str]], new: dict[str, set[str]]) -> Iterator[Change]:
    """A name that a module only borrowed is not its own to lose. New names are too many to tell."""
    new_homes = defaultdict(list)
    for name in sorted(new[NAME] - old[NAME]):
        new_homes[name.rpartition(".")[2]].append(name)
    for name in sorted(old[NAME] - new[NAME] - new[REEXPORT] - new[MODULE]):
        module, _, last = name.rpartition(".")
        rank = {"severity": INTERNAL} if "._" in f".{name}" or last in ("logger", "log") else BREAKS
        homes = new_homes[last]
        homes = [each for each in homes if each.startswith(module)] if len(homes) > 1 else homes
        moved_to = homes[0] if len(homes) == 1 and last not in ("logger", "log") else None
        yield Change(None, "name moved" if moved_to else "name went", name, moved_to, module, **rank)
