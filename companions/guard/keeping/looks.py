"""Takes in the state of all the protected files at once."""

import contextlib
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..homes import is_within, leads_to_a_part, leads_to_a_skill, names_in
from ..table import OWN_DATABASES, PLUGIN_DATA, PROGRAM, WITH_LINKS
from . import allowance, damage, link_checks, own_writes
from .areas import COPY, FOLDER, LINK, SYMLINK, UNKEPT, Area, Entries, Entry
from .conversations import residents
from .conversations.census import Census
from .damage import State
from .databases import DATABASES, Databases
from .notifications import Notifications
from .plugin_databases import Glances, PluginDatabases
from .store import COPIES, LINKS, Store, file_of, is_a_link_to
from .visits import Doorkeeper, Visits

ALWAYS_COPIED_BYTES = 2_000_000
MOST_GLANCED = 200


@dataclass
class Look:
    began_ns: int = 0
    state: State = field(default_factory=dict)
    censuses: dict[str, Census | None] = field(default_factory=dict)
    allowance: str = ""
    touched: Collection[str] = ()  # since the look before, and never written
    homes: Entries = field(default_factory=dict)
    unlinked: State = field(default_factory=dict)  # a last look at the folders to which no link leads any more
    pulse: residents.Pulse = field(default_factory=residents.Pulse)  # as it began
    visits: Visits = field(default_factory=Visits)  # since the look before
    glances: Glances = field(default_factory=dict)  # at other plugins' databases
    written: Collection[str] = ()  # since the look before, as the kernel says
    taken_in_ns: dict[str, int] = field(default_factory=dict)  # when a file's state was last brought up to a save

    def known_as_of(self, path: str) -> int:
        return self.taken_in_ns.get(path, self.began_ns)


class Lookout:
    def __init__(self, store: Store, notifications: Notifications) -> None:
        self._store, self._notifications = store, notifications
        self.areas: dict[str, Area] = {}
        self._databases = Databases(store)
        self.plugin_databases = PluginDatabases(store)
        self._seen_links: set[str] = set()
        self._kept_as_of: object = None
        self._plugins_places: object = None
        self.doorkeeper, self._began_ns = Doorkeeper(store.homes, notifications), 0

    def look(self, named: Collection[str], *, in_haste: bool = False, patience: float = 0.0) -> Look:
        pulse = residents.pulse(self._store, patience)
        began, homes = time.time_ns(), self._store.homes
        homes.refresh()
        self._follow_the_plugins()
        state: dict[str, Entries] = {}
        self._scan_new_areas(state, in_haste=in_haste)
        if (links := self._links_to_skills()) != set(homes.links):
            homes.links = links
            homes.refresh()
            self._scan_new_areas(state, in_haste=in_haste)
        touched, unlinked = set[str](), {}
        for top in self.areas.keys() - homes.areas.keys():
            state.pop(top, None)
            unlinked[top] = (area := self.areas[top]).scan()
            touched |= area.never_written()
            area.forget()
        self.areas = {top: self.areas[top] for top in homes.areas if top in state}
        state[DATABASES] = self._databases.scan(dict.fromkeys(self._databases_to_copy(named)))
        self._kept_as_of = self._store_stamp()
        touched.update(*(area.never_written() for area in self.areas.values()))
        look = Look(
            began, state, {}, allowance.text_of(self._store), touched, damage.folders_of(homes), unlinked, pulse
        )
        look.visits = self._visits(began)
        look.written = set[str]().union(*(area.written() for area in self.areas.values()))
        return look

    def _follow_the_plugins(self) -> None:
        """What is kept of their folders depends on what has been learnt about them."""
        link_checks.note_by_their_names(self._store)
        homes = self._store.homes
        for database in filter(os.path.lexists, homes.plugins.unsigned):
            with contextlib.suppress(OSError):
                self._store.adopt(database)
        if (places := (homes.plugins.folders, set(homes.plugins.never_linked))) != self._plugins_places:
            self._plugins_places = places
            for area in (each for each in self.areas.values() if each.row is PLUGIN_DATA):
                area.forget()

    def look_again(self, last: Look, put_back: Mapping[str, Entry | None], named: Collection[str]) -> Look:
        """Only those paths count as seen, since a command that is still running may have done more meanwhile."""
        look = self.look(named, in_haste=True)
        state = {**look.state, **last.state, DATABASES: look.state[DATABASES]}
        for top in last.state.keys() & look.unlinked.keys():  # no longer watched, apart from what has gone
            state[top] = {path: each for path, each in state[top].items() if path not in look.unlinked[top]}
        for path, entry in put_back.items():
            top = next((each for each in state if is_within(path, each)), path)
            state[top] = {name: each for name, each in {**state.get(top, {}), path: entry}.items() if each}
        return replace(look, state=state, visits=last.visits)

    def glance(self) -> Glances:
        """Apart from `look`, since a lost journal must be back before a database is opened."""
        return self.plugin_databases.glance(self._of_plugins(), self._databases.entries)

    def _of_plugins(self) -> list[str]:
        return [path for area in self.areas.values() for path in area.linked_databases][:MOST_GLANCED]

    def _databases_to_copy(self, named: Collection[str]) -> Iterator[str]:
        """A plugin's database changes all day, so most are copied only for a call that names them."""
        for area in self.areas.values():
            yield from area.databases
            with contextlib.suppress(OSError):
                if os.path.basename(area.top) in OWN_DATABASES and os.path.getsize(area.top) <= ALWAYS_COPIED_BYTES:
                    yield area.top
            yield from (each for each in area.linked_databases if os.path.basename(each) in named)

    def _visits(self, began_ns: int) -> Visits:
        """If a Hermes with the guard has started unheard, any of it may be the work of its agent."""
        visits = self.doorkeeper.take(self._of_plugins(), own_writes.place_of_starts(self._store))
        since, self._began_ns = self._began_ns, began_ns
        if visits.by_commands and not visits.had_a_start and own_writes.has_started(self._store, since):
            visits.by_others, visits.by_commands = visits.by_others | visits.by_commands, set()
        return visits

    @property
    def left_to_rounds(self) -> list[Area]:
        return [area for area in self.areas.values() if area.is_left_to_rounds]

    def _scan_new_areas(self, state: dict[str, Entries], *, in_haste: bool) -> None:
        for top, row in self._store.homes.areas.items():
            if top not in state:
                area = self.areas[top] = self.areas.get(top) or Area(top, row, self._store, self._notifications)
                state[top] = area.entries if area.is_left_to_rounds else area.scan(in_haste=in_haste)

    def _links_to_skills(self) -> set[str]:
        """One stays so when its skill is deleted."""
        homes = self._store.homes
        areas = (each for top, each in self.areas.items() if each.row in WITH_LINKS and top not in homes.linked_skills)
        links, seen = {link: area.row for area in areas for link in area.links}, self._seen_links
        self._seen_links = set(links)
        return {
            each
            for each, row in links.items()
            if each in homes.links or leads_to_a_skill(each, in_depth=each not in seen) or leads_to_a_part(each, row)
        }

    def keeps(self, paths: Collection[str]) -> bool:
        """Whether a change to these could be undone."""
        areas = (each for top, each in self.areas.items() if any(is_within(p, top) or is_within(top, p) for p in paths))
        unkept = (
            path
            for area in areas
            for path, entry in area.entries.items()
            if entry.kind == LINK and (entry.seal or not entry.reference)
        )
        uncopied = (path for path, entry in self._databases.entries.items() if not entry.reference)
        return not any(each in paths for each in (*unkept, *uncopied))

    def references(self) -> set[str]:
        kept_by: list[Area | Databases] = [*self.areas.values(), self._databases]
        saved = [*(each.saved() for each in kept_by), *(area.base for area in self.areas.values())]
        return self.plugin_databases.references().union(saved, *(_stored(each.entries.values()) for each in kept_by))

    def most_precious(self) -> list[str]:
        """The copies, those of the small areas first. A checkout can be fetched again."""
        areas = sorted((each for each in self.areas.values() if each.row is not PROGRAM), key=lambda e: len(e.entries))
        files = (entry.reference for area in areas for entry in area.entries.values() if entry.kind == COPY)
        return [*files, *self.plugin_databases.references()]

    def saved(self, only: Collection[Area] = ()) -> dict[str, str]:
        """For each area, a reference to its entries."""
        areas = {area.top: area.saved() for area in only or self.areas.values()}
        if self._databases.entries and not only:
            areas[DATABASES] = self._databases.saved()
        self._kept_as_of = self._store_stamp()
        return areas

    def release(self) -> None:
        is_whole = self._kept_as_of == self._store_stamp()
        for area in self.areas.values():
            area.release()
        self._kept_as_of = self._store_stamp() if is_whole else None

    def distrust_the_store(self) -> None:
        self._kept_as_of = None

    def forget_what_the_store_has_lost(self) -> None:
        if (stamp := self._store_stamp()) is not None and stamp == self._kept_as_of:
            return
        with contextlib.suppress(OSError):  # on a full disk, files can still be compared, and linked in the home
            self._store.prepare()
        places = ((each, place) for each in (COPIES, LINKS) for place in self._store.places(each))
        there = {f"{each}/{name}" for each, place in places for name in names_in(place)}
        for area in self.areas.values():
            missing = _stored(area.entries.values()) - there
            if missing and not all(self._link_again(*e) for e in area.entries.items() if e[1].reference in missing):
                area.forget()

    def _link_again(self, path: str, entry: Entry) -> bool:
        """Which is far quicker than to read all of its area anew."""
        with contextlib.suppress(OSError):
            holder = os.path.basename(entry.reference).removesuffix(file_of(entry.reference))
            is_as_it_was = entry.kind == LINK and is_a_link_to(entry.reference, facts := os.lstat(path))
            return is_as_it_was and bool(self._store.link(path, facts, holder))
        return False

    def _store_stamp(self) -> object:
        with contextlib.suppress(OSError):
            return [os.stat(self._store.path(folder)).st_mtime_ns for folder in (COPIES, LINKS)]
        return None


def _stored(entries: Iterable[Entry]) -> set[str]:
    return {each.reference for each in entries if each.kind not in (FOLDER, SYMLINK, UNKEPT)}
