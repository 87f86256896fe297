"""Finds a Hermes's folders, and says which row of the table a path belongs to."""

import contextlib
import fnmatch
import functools
import glob
import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from . import table
from .plugin_places import ADOPTED, NEVER_LINKED, PluginPlaces
from .table import (
    CREDENTIALS,
    GUARD,
    HOME,
    KEY_FILES,
    LEFTOVER,
    MEMORIES,
    NAME,
    PLUGIN_DATA,
    PROFILE,
    PROFILES,
    PROGRAM,
    SKILLS,
    TOP_LEVEL,
    Row,
)

ROWS = {os.path.normcase(name): row for name, row in TOP_LEVEL.items()}


def is_within(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def real_place(folder: str, name: str) -> str:
    """In a folder whose own path has no link."""
    return os.path.realpath(path) if os.path.islink(path := os.path.join(folder, name)) else path


def leads_to_a_skill(link: str, *, in_depth: bool) -> bool:
    """Or to a category of them, or to a plugin. A skill's link to a folder of data or to a program does not."""
    if os.path.basename(link) != NAME and os.path.exists(os.path.join(link, "plugin.yaml")):
        return True
    if os.path.basename(link) == table.SKILL_FILE or _is_a_skill(link):
        return True
    return in_depth and any(glob.iglob(os.path.join(glob.escape(link), "*", table.SKILL_FILE)))


def leads_to_a_part(link: str, row: Row) -> bool:
    """One of the user's files, or a folder of memories or of a skill's own parts, as a tool for dotfiles links them."""
    if os.path.basename(link) == NAME or not is_within(
        target := os.path.realpath(link), os.path.realpath(os.path.expanduser("~"))
    ):
        return False
    is_a_part = row is MEMORIES or os.path.basename(link) in table.PARTS_OF_A_SKILL
    return os.path.isfile(target) or (is_a_part and os.path.isdir(target))


def default_home() -> str:
    local = os.environ.get("LOCALAPPDATA") if os.name == "nt" else None
    return os.environ.get("HERMES_HOME") or (
        os.path.join(local, "hermes") if local else os.path.expanduser("~/.hermes")
    )


def _way_to_the_root(home: str) -> str:
    parent = os.path.dirname(home := os.path.abspath(home))
    folder, name = os.path.split(os.path.dirname(parent) if os.path.basename(parent) == PROFILES else home)
    return os.path.join(os.path.realpath(folder), name)


def root_of(home: str) -> str:
    return os.path.realpath(_way_to_the_root(home))


def store_of(root: str) -> str:
    state = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_STATE_HOME")
    chosen, name = os.environ.get("OFFCUTS_GUARD_STORE"), hashlib.sha256(os.fsencode(root)).hexdigest()[:12]
    folder = chosen or os.path.join(state or os.path.expanduser("~/.local/state"), NAME)
    outside, inside = os.path.join(os.path.realpath(folder), name), os.path.join(root, f".{NAME}", name)
    return inside if _must_be_inside(outside, inside, is_chosen=bool(chosen)) else outside


@functools.cache
def _must_be_inside(outside: str, inside: str, *, is_chosen: bool) -> bool:
    """A service may be allowed to write only to the home. Each Hermes that starts later follows it there."""
    return _is_out_of_reach(outside) or (os.path.isdir(inside) and not is_chosen)


def _is_out_of_reach(store: str) -> bool:
    """For good, and not through a mode that a call has set, which is mended."""
    there = next((each for each in (Path(store), *Path(store).parents) if os.path.lexists(each)), Path(store))
    with contextlib.suppress(OSError, AttributeError):  # Windows has no `statvfs`
        is_read_only = os.statvfs(there).f_flag & os.ST_RDONLY
        return bool(is_read_only) or (there.stat().st_uid != os.getuid() and not os.access(there, os.W_OK))
    return False


class Homes:
    """The default home and all of its profiles, whichever is active."""

    def __init__(self, home: str, checkout: str = "", store: str = "") -> None:
        self.root = root_of(home)
        self.way_in = way if (way := _way_to_the_root(home)) != self.root else ""  # a symbolic link to it
        self.store = store or store_of(self.root)
        self.spare = os.path.join(self.root, "plugin-data", NAME)  # the store's records once more
        self.checkout = "" if is_within(checkout or self.root, self.root) else checkout
        self.areas: dict[str, Row] = {}
        self.targets: dict[str, str] = {}  # of the areas that are symbolic links, each with its link
        self.links: Collection[str] = ()  # among the skills; the watch knows them, and so no call waits for a search
        self.linked_skills: dict[str, str] = {}  # those of the targets
        self._linked_homes: dict[str, str] = {}  # each profile that is elsewhere, with its place under the root
        self.plugins = PluginPlaces(self.root)
        self.refresh()

    def all(self) -> list[str]:
        return [self.root, *self._profiles()]

    def _profiles(self) -> dict[str, str]:
        folder = os.path.join(self.root, PROFILES)
        places = (os.path.join(folder, name) for name in names_in(folder) if name[0] != ".")
        real = {os.path.realpath(e) if os.path.islink(e) or os.path.islink(folder) else e: e for e in places}
        return {path: place for path, place in real.items() if not is_within(self.root, path)}

    def lacks_the_guard(self, home: str) -> bool:
        """A cloned profile's settings name the guard, but its folder was not cloned."""
        has_it = {each: os.path.exists(os.path.join(each, "plugins", NAME)) for each in (*self.all(), home)}
        return any(has_it.values()) and not has_it[home]

    def since_the_move(self, path: str) -> str:
        """Of a path from before the user moved the home, and left a link in its place."""
        return _by_its_link(path, {self.way_in: self.root}) if self.way_in not in ("", path) else path

    def profile(self, name: str) -> str:
        return os.path.join(self.root, PROFILES, name)

    def databases(self) -> list[str]:
        paths = (real_place(home, table.DATABASE) for home in self.all())
        return list(filter(os.path.isfile, paths))

    def refresh(self) -> None:
        areas, targets = {self.checkout: PROGRAM} if self.checkout else {}, {}
        adopted, never_linked = (names_in(os.path.join(self.store, each)) for each in (ADOPTED, NEVER_LINKED))
        self.plugins.read(adopted, never_linked, names_in(os.path.join(self.root, PROFILES)))
        self._linked_homes = {path: place for path, place in self._profiles().items() if path != place}
        if os.path.islink(folder := os.path.join(self.root, PROFILES)) and not is_within(
            self.root, os.path.realpath(folder)
        ):
            self._linked_homes[os.path.realpath(folder)] = folder
        ways = {
            self.way_in: HOME,
            **dict.fromkeys(self._linked_homes.values(), PROFILE),
        }
        areas |= {path: row for path, row in ways.items() if os.path.islink(path)}
        for path, row in self._top_level():
            areas[path] = row
            if os.path.islink(path) and not is_within(self.root, target := os.path.realpath(path)):
                areas[target], targets[target] = row, path
        skills = _targets_of(tuple((each, _text_of(each)) for each in self.links), (self.root, self.store, *areas))
        self.targets, self.linked_skills = targets | skills, skills
        self.areas = areas | {target: its for target, link in skills.items() if (its := self.row_of(link))}

    def find_links(self) -> None:
        """For an undo, which has no watch. A link counts also if its skill has gone."""
        self.links = ()
        self.refresh()
        tops = [top for top, row in self.areas.items() if row in table.WITH_LINKS]
        paths = (os.path.join(at, name) for top in tops for at, inner, files in os.walk(top) for name in inner + files)
        self.links = list(filter(os.path.islink, paths))
        self.refresh()

    def is_in_a_skill(self, path: str) -> bool:
        """Whatever its name."""
        return any(row is SKILLS and is_within(path, top) for top, row in self.areas.items())

    def may_adopt(self, path: str) -> bool:
        """A database in a home, unless it is protected already or its place says that it can be made again."""
        place = self.name_in_its_home(path)
        is_passing = table.PASSING.search(place) or place.partition("/")[0] in table.WORKPLACES
        return bool(place and not (is_passing or self.row_of(path) or _is_leftover(place.split("/"))))

    def _top_level(self) -> Iterator[tuple[str, Row]]:
        yield from ((each, PLUGIN_DATA) for each in self.plugins.tops())
        for home in self.all():
            for name in (names := names_in(home)):
                if row := ROWS.get(os.path.normcase(name)):
                    yield os.path.join(home, name), row
            for pattern, row in table.FURTHER_DOWN.items():
                for name in glob.glob(pattern, root_dir=home) if pattern.partition("/")[0] in names else ():
                    folder, last = os.path.split(os.path.join(home, name))
                    if os.path.realpath(folder) == os.path.normpath(folder) and not LEFTOVER.fullmatch(last):
                        yield os.path.join(os.path.normpath(folder), last), row

    def row_of(self, path: str) -> Row | None:
        """Of an absolute path in which only the last part may be a symbolic link."""
        if is_within(path, self.store):
            return GUARD
        if path == self.way_in:
            return HOME
        if path in self.plugins.with_their_sides:
            return PLUGIN_DATA
        if is_within(path, self.root):
            row = self._row_in_root(path[len(self.root) :].split(os.sep)[1:])
            return row or (PLUGIN_DATA if self.plugins.is_beside_a_database(path) else None)
        if (linked := _by_its_link(path, self.targets, self._linked_homes)) != path:
            return self.row_of(linked)
        if self.checkout and is_within(path, self.checkout):
            return None if _is_leftover(path[len(self.checkout) :].split(os.sep)) else PROGRAM
        return None

    def under_its_own_name(self, path: str) -> str:
        """Of a hard link to a key or a database, as a move and its undo leave one."""
        with contextlib.suppress(OSError):
            if not self.row_of(path) and (facts := os.lstat(path)).st_nlink > 1:
                return self.name_in_a_home(facts) or path
        return path

    def name_in_a_home(self, facts: os.stat_result) -> str:
        """Empty unless the file is one of a home's own keys or databases."""
        keys = (os.path.join(home, name) for home in self.all() for name in table.KEY_FILES)  # an undo's may be new
        for top in (*(each for each, row in self.areas.items() if row.edit > table.ASK), *keys):
            with contextlib.suppress(OSError):
                if os.path.samestat(facts, os.lstat(top)):
                    return top
        return ""

    def row_under(self, folder: str) -> Row | None:
        """What would go with a folder that is not itself protected."""
        outside = {self.root: HOME, self.store: GUARD, **dict.fromkeys(self._linked_homes, PROFILE), **self.areas}
        return next((row for path, row in outside.items() if is_within(path, folder)), None)

    def is_built(self, path: str) -> bool:
        """Whether a build of Hermes writes it anew."""
        tops = (top for top, row in self.areas.items() if row is PROGRAM and is_within(path, top))
        return any(table.is_built(path[len(top) :].split(os.sep)) for top in tops) and self.row_of(path) is PROGRAM

    def name_in_its_home(self, path: str) -> str:
        """With slashes. Empty if it is in no home that is there."""
        path = _by_its_link(path, self.targets)
        home = max((each for each in self.all() if is_within(path, each)), key=len, default="")
        return path[len(home) + 1 :].replace(os.sep, "/") if home else ""

    def is_always_read(self, path: str) -> bool:
        return self.name_in_its_home(path) in table.ALWAYS_READ

    def is_renewed(self, path: str) -> bool:
        return self.name_in_its_home(path) in table.RENEWED

    def is_scratch(self, path: str, *, is_an_edit: bool) -> bool:
        top, *parts = self.name_in_its_home(path).split("/")
        if top not in ("skills", "plugins", "scripts", "memories") or not parts or NAME in parts:
            return False
        if is_an_edit and top != "memories" and table.STATE_OF_A_SCRIPT.fullmatch(parts[-1]):
            return True
        for name in reversed(parts):  # up to the skill that it is in
            if name == table.SKILL_FILE or _is_a_skill(path):
                return False
            path = os.path.dirname(path)
            if table.SCRATCH.fullmatch(name) or (name in table.SCRATCH_OF_A_SKILL and _is_a_skill(path)):
                return True
        return False

    def concerns(self, folder: str) -> bool:
        return bool(self.row_of(folder) or self.row_under(folder))

    def _row_in_root(self, parts: list[str]) -> Row | None:
        if not parts:
            return HOME
        if parts[0] == PROFILES:
            if len(parts) <= 2:
                return None if _is_leftover(parts) else PROFILE
            parts = parts[2:]
        if parts[:2] in (["plugins", NAME], ["plugin-data", NAME]) or parts in (["plugin-data"], ["plugins"]):
            return None if _is_leftover(parts) else GUARD
        if parts[-1] in KEY_FILES and parts[0] not in table.WORKPLACES:
            return CREDENTIALS
        named = table.but_for_skills(parts) if parts[0] == "skills" else parts
        if _is_leftover(named) or tuple(parts[:2]) == table.OUTPUT_OF_JOBS:
            return None
        further = (row for pattern, row in table.FURTHER_DOWN.items() if _begins_with(parts, pattern.split("/")))
        return ROWS.get(os.path.normcase(parts[0])) or next(further, None)

    def short(self, path: str) -> str:
        path = _by_its_link(path, self.linked_skills, self._linked_homes)
        return os.path.relpath(path, self.root) if is_within(path, self.root) and path != self.root else path


def _by_its_link(path: str, *links: Mapping[str, str]) -> str:
    """Each of `links` leads from a target to the link that stands for it."""
    for target, link in (pair for each in links for pair in each.items()):
        path = link + path[len(target) :] if is_within(path, target) else path
    return path


def _text_of(link: str) -> str:
    try:
        return os.readlink(link)
    except OSError:
        return ""


@functools.lru_cache(maxsize=4)
def _targets_of(links: tuple[tuple[str, str], ...], others: tuple[str, ...]) -> dict[str, str]:
    """Each with its link, unless it overlaps what is watched already. A home may have hundreds."""
    found: dict[str, str] = {}
    for target, link in sorted((os.path.realpath(link), link) for link, text in links if text):
        if not any(is_within(target, each) or is_within(each, target) for each in (*others, *found)):
            found[target] = link
    return found


def _is_a_skill(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, table.SKILL_FILE))


def _begins_with(parts: list[str], patterns: list[str]) -> bool:
    return len(parts) >= len(patterns) and all(map(fnmatch.fnmatch, parts, patterns))


def _is_leftover(parts: list[str]) -> bool:
    return any(map(LEFTOVER.fullmatch, parts))
