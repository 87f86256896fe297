"""Compares two states of a home, and puts back what cannot wait."""

import contextlib
import os
import sqlite3
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence

from ..errors import GuardError
from ..homes import Homes, is_within
from ..table import (
    CHECKPOINTS,
    CONVERSATIONS,
    CREDENTIALS,
    DATABASE,
    DATABASE_ENDINGS,
    GUARD,
    HEART_OF_A_SIGN_IN,
    JOBS,
    KEY_FILES,
    NAME,
    PLUGIN_DATA,
    PLUGINS,
    PROFILES,
    PROGRAM,
    SETTINGS,
    SKILLS,
    Row,
    but_for_skills,
    is_a_belonging,
)
from . import contents, databases, enabling, own_writes, processes, unmarked_writes
from .areas import COPY, DATABASE_FILE, FOLDER, LINK, SYMLINK, UNKEPT, Entries, Entry, entry_of, is_same, seal_of
from .conversations import schema, search_index
from .conversations.census import Census, Rows
from .journal import Change
from .restoring import put_back, separate_the_moved_one
from .side_files import database_of, is_still_needed, without_the_spent
from .store import Store, remove

State = Mapping[str, Entries]  # by area
OPEN_NS = 86_400 * 10**9  # another Hermes process may keep a database open, and write to it, for so long
LARGEST_SETTINGS = 1_000_000
LATE_NEWS_NS = 10**9
QUICKLY_INDEXED_BYTES = 10_000_000  # of a database whose search index is filled again while the call waits


def changes_between(
    before: State,
    after: State,
    store: Store,
    since_ns: int,
    excused: Collection[Row],
    asked_about: Collection[str],
    *,
    with_marked: bool = False,
) -> list[Change]:
    """A new file is no damage, unless the guard asked about it, or its folder has taken a file's place."""
    found: list[Change] = []
    for top in (each for each in {**before, **after} if each != databases.DATABASES):
        old, new = before.get(top, {}), after.get(top, {})
        if new is old or (row := store.homes.row_of(top)) in excused or (row is GUARD and PLUGINS in excused):
            continue
        changes = [
            Change(path, as_kept(entry, new.get(path), store), new.get(path))
            for path, entry in old.items()
            if entry is not new.get(path) and _differs(path, entry, new.get(path))
        ]
        changes += _swapped_while_open(old, new, store) if store.homes.areas.get(top) is PLUGIN_DATA else []
        changes = [each for each in changes if not _is_incidental(each, top, row, new)]
        in_the_way = tuple(each.path + os.sep for each in changes if each.has_become_a_folder)
        added = [*asked_about, *(path for path in (new if in_the_way else ()) if path.startswith(in_the_way))]
        changes += [Change(path, None, new[path]) for path in dict.fromkeys(added) if path in new and path not in old]
        if changes and row is CHECKPOINTS:
            changes = _not_by_git(changes, top, store, since_ns, is_guarded=has_the_guard(top, before, store))
        elif changes and row is CREDENTIALS and store.homes.is_renewed(top):
            changes = changes if _is_beyond_renewal(changes, old) else list(filter(_is_a_chmod_for_others, changes))
        elif row is PROGRAM:
            changes = [each for each in changes if not _is_rebuilt(each.path, new, store)]
        elif changes and row is CONVERSATIONS and not has_the_guard(top, before, store):
            home = _home_of(top, store)
            changes = [each for each in changes if not unmarked_writes.is_logging(each, home, store, since_ns)]
        found += [each for each in changes if with_marked or not _is_by_hermes(each, store, since_ns)]
    found = without_the_spent(found, store, since_ns)
    paths = {each.path for each in found}
    edited = _in_databases(before, after, store, since_ns, excused, asked_about)
    found += [each for each in edited if each.path not in paths]
    return [  # a journal or the like counts only with its database, or while it is open
        each
        for each in found
        if (main := database_of(each.path)) in paths or not main or _counts_alone(each, found, store, since_ns)
    ]


def _is_by_hermes(change: Change, store: Store, since_ns: int) -> bool:
    """That a file is the one which Hermes saved says nothing of who set its mode."""
    return (own_writes.is_marked if change.is_only_of_the_mode else own_writes.explains)(store, change.path, since_ns)


def _counts_alone(journal: Change, changes: Sequence[Change], store: Store, since_ns: int) -> bool:
    """Not if its own plugin has replaced the database, since the old journal would spoil the new one."""
    database = database_of(journal.path)
    if store.homes.row_of(database) is PLUGIN_DATA and own_writes.is_marked(store, database, since_ns):
        return False
    return _is_open_here(journal, store) or _is_a_lost_log(journal) or _is_a_plugins_log(journal, changes, store)


def _is_a_plugins_log(change: Change, changes: Sequence[Change], store: Store) -> bool:
    """That has gone alone, and for whose rows no fresh copy may stand in."""
    is_a_plugins = bool(database := database_of(change.path)) and store.homes.row_of(database) is PLUGIN_DATA
    return is_a_plugins and all(each.path != database for each in changes) and is_still_needed(change, changes, store)


def _swapped_while_open(old: Entries, new: Entries, store: Store) -> list[Change]:
    """A plugin would go on writing to the file that has gone."""
    swapped = (
        Change(path, entry, now)
        for path, entry in old.items()
        if entry.kind == LINK and (now := new.get(path)) and now.kind == LINK and now.reference != entry.reference
    )
    return [each for each in swapped if DATABASE_FILE.fullmatch(each.path) and _is_open_here(each, store)]


def _is_a_lost_log(change: Change) -> bool:
    """With its link, so that nothing says whether it is open."""
    return change.is_final and os.path.basename(change.path) == f"{DATABASE}-wal"


def _is_beyond_renewal(changes: Sequence[Change], before: Entries) -> bool:
    """Of a sign-in that its own program keeps rewriting: its heart or all of it went, or its size is far off."""
    files = {path for path, entry in before.items() if entry.kind != FOLDER}
    gone = {each.path for each in changes if not each.after}
    if len(before) == 1:
        return any(map(_has_an_odd_size, changes))
    return bool(gone) and (files <= gone or any(HEART_OF_A_SIGN_IN.fullmatch(os.path.basename(each)) for each in gone))


def _is_a_chmod_for_others(change: Change) -> bool:
    return change.is_only_of_the_mode and _opens_it_to_others(change)


def _has_an_odd_size(change: Change) -> bool:
    """A list of accounts may grow, but a single token that has doubled is more likely a page of errors."""
    path, before, after = change
    if not (before and after):
        return bool(before)
    return 2 * after.size < before.size or (path.endswith("_token.json") and after.size > 2 * before.size > 0)


def _is_incidental(change: Change, top: str, row: Row | None, entries: Entries) -> bool:
    """A skill's logs, the inside of its history, and what is never kept count only with the folder that they are in."""
    parts = change.path[len(top) :].split(os.sep)
    names = but_for_skills(parts + [""] * bool(change.before and change.before.kind == FOLDER))
    at = next((at for at, name in enumerate(names) if row is SKILLS and is_a_belonging(name)), None)
    if any(each and each.kind == UNKEPT for each in (change.before, change.after)):
        at = len(parts) - 1
    elif at is not None and parts[at] == ".git":
        at += 1
    return at is not None and top + os.sep.join(parts[:at]) in entries


def folders_of(homes: Homes) -> Entries:
    """The homes themselves, for their modes."""
    found = {}
    for home in (*homes.all(), os.path.realpath(os.path.join(homes.root, PROFILES))):
        with contextlib.suppress(OSError):
            if stat.S_ISDIR(mode := os.lstat(home).st_mode):
                found[home] = Entry(FOLDER, "", stat.S_IMODE(mode))
    return found


def new_modes(before: Entries, after: Entries) -> list[Change]:
    return [
        Change(path, old, after[path])
        for path, old in before.items()
        if path in after and _differs(path, old, after[path])
    ]


def with_their_profiles(changes: list[Change], before: Entries, after: Entries, root: str) -> list[Change]:
    gone = (Change(path, entry, None) for path, entry in before.items() if path not in after and path != root)
    emptied = [each for each in gone if any(is_within(change.path, each.path) for change in changes)]
    return changes + [each for each in emptied if not os.path.lexists(each.path)]


def _is_rebuilt(path: str, entries: Entries, store: Store) -> bool:
    """What was built comes back only with a folder of source that it went with."""
    folder = path
    while store.homes.is_built(folder):
        folder = os.path.dirname(folder)
    return folder != path and folder in entries


def _in_databases(
    before: State, after: State, store: Store, since_ns: int, excused: Collection[Row], asked_about: Collection[str]
) -> Iterator[Change]:
    for path, old in before.get(databases.DATABASES, {}).items():
        new, row = after.get(databases.DATABASES, {}).get(path), store.homes.row_of(path)
        if not new or new is old or row in excused or own_writes.is_marked(store, path, since_ns):
            continue
        if path in asked_about:
            is_damaged = not contents.holds_the_same(old, new, store)
        elif row is not PLUGIN_DATA and _is_used_by_hermes(path, before, store, since_ns):
            is_damaged = bool(contents.rows_of_lost_tables(old, new, store))
        else:
            is_damaged = not contents.has_only_grown(old, new, store)
        if is_damaged:
            yield Change(path, old, new)


def _is_used_by_hermes(path: str, state: State, store: Store, since_ns: int) -> bool:
    top = next((each for each, row in store.homes.areas.items() if row is JOBS and is_within(path, each)), "")
    if top and not has_the_guard(top, state, store) and unmarked_writes.is_in_use(_home_of(top, store), since_ns):
        return True
    with contextlib.suppress(OSError):
        if processes.is_open_here(os.stat(path)):
            return True
    return own_writes.is_marked(store, path + own_writes.OPENED, since_ns - OPEN_NS)


def with_new_times(state: State, touched: Collection[str], store: Store) -> State:
    """A file that is only linked is known by its size and time, so one that was only touched gets a new seal."""
    resealed = dict(state)
    for path in touched:
        for top, entries in resealed.items():
            with contextlib.suppress(GuardError, OSError):
                entry = entries.get(path)
                facts = entry and entry.kind == LINK and entry.seal and os.lstat(store.find(entry.reference))
                if entry and facts and facts.st_size == entry.size and seal_of(facts) != entry.seal:
                    resealed[top] = {**entries, path: entry._replace(seal=seal_of(facts))}
    return resealed


def with_broken_seals(state: State, written: Collection[str], since_ns: int) -> State:
    """A linked file that was written cannot be as it was, even if a program gave it its old time again."""
    broken = dict(state)
    for top, entries in state.items():
        sealed = {path: entries[path] for path in written if path in entries and entries[path].kind == LINK}
        # The news of a write can come a moment after the look that saw it.
        older = {path: e for path, e in sealed.items() if e.seal and e.time_ns < since_ns - LATE_NEWS_NS}
        if older:
            broken[top] = {**entries, **{path: each._replace(seal=f"{each.size}-") for path, each in older.items()}}
    return broken


def as_kept(entry: Entry, now: Entry | None, store: Store) -> Entry:
    """The call may have harmed the store too. A link keeps nothing of a file that was overwritten in place."""
    try:
        if entry.kind == COPY:
            store.get(entry.reference)
        elif entry.kind == LINK:
            facts = os.lstat(store.find(entry.reference))
            is_kept = entry.reference.endswith(f"-{facts.st_ino}") and entry.seal in ("", seal_of(facts))
            return entry if is_kept else entry._replace(reference="")
    except (GuardError, OSError):
        return entry if now and is_same(entry._replace(mode=now.mode), now) else entry._replace(reference="")
    return entry


def with_lasting_links(changes: list[Change], store: Store) -> list[Change]:
    """A key that was only moved or replaced may come back, and its link would be given up with the others."""

    def pinned(change: Change) -> Change:
        with contextlib.suppress(GuardError, OSError):
            _, before, after = change
            if before and before.kind == LINK and not (after and after.reference == before.reference):
                return change._replace(before=before._replace(reference=store.pin(before.reference)))
        return change

    return [pinned(each) if os.path.basename(each.path) in KEY_FILES else each for each in changes]


def _home_of(top: str, store: Store) -> str:
    return os.path.dirname(store.homes.targets.get(top, top))


def has_the_guard(top: str, state: State, store: Store) -> bool:
    """In a profile without it, Hermes writes its logs and checkpoints all day and leaves no mark."""
    settings = os.path.join(home := _home_of(top, store), "config.yaml")
    if store.homes.lacks_the_guard(home):
        return False
    with contextlib.suppress(KeyError, GuardError, OSError):
        target = os.path.realpath(settings)
        return (entry := state[target][target]).kind == COPY and enabling.names_the_guard(store.get(entry.reference))
    return False


def _not_by_git(changes: list[Change], top: str, store: Store, since_ns: int, *, is_guarded: bool) -> list[Change]:
    """To take a checkpoint, git replaces a few files. Only when it tidies does it delete any."""
    if any(os.path.basename(each.path) == "HEAD" for each in changes):
        return changes
    if is_guarded:
        ran, tidied = (
            own_writes.is_marked(store, top + each, since_ns) for each in (own_writes.GIT_RAN, own_writes.GIT_TIDIED)
        )
    else:
        ran = unmarked_writes.is_in_use(_home_of(top, store), since_ns)
        tidied = ran and unmarked_writes.is_like_tidying([each for each in changes if not each.after])
    return [
        each
        for each in changes
        if not ((ran or tidied) and unmarked_writes.is_like_git(each, store) if each.after else tidied)
    ]


def _differs(path: str, old: Entry, new: Entry | None) -> bool:
    if not new or new.kind != old.kind:
        return not (new and {old.kind, new.kind} == {COPY, LINK} and _is_untouched(path, old, new))
    if old.kind == LINK and not old.seal:
        if not os.path.basename(path).startswith(DATABASE):
            return old.reference == new.reference and bool(old.mode & ~new.mode & 0o600)
        return old.reference != new.reference or not _only_shuts_others_out(old, new)
    if old.kind == FOLDER:
        return bool(old.mode & ~new.mode & 0o700 or new.mode & ~old.mode & 0o077)
    return not is_same(old._replace(mode=new.mode) if old.seal and _only_shuts_others_out(old, new) else old, new)


def _opens_it_to_others(change: Change) -> bool:
    before, after = change.before, change.after
    return bool(before and after and change.has_a_new_mode and not _only_shuts_others_out(before, after))


def _only_shuts_others_out(old: Entry, new: Entry) -> bool:
    return new.mode == old.mode & new.mode and not (old.mode ^ new.mode) & 0o700


def _is_untouched(path: str, old: Entry, new: Entry) -> bool:
    """A file that was only linked while the disk was full, or by an earlier guard that did not watch its edits."""
    if old.kind == LINK and not old.seal:
        return old.reference.endswith(f"-{os.lstat(path).st_ino}")
    return old.kind == LINK and old.seal == seal_of(os.lstat(path))


def _is_open_here(change: Change, store: Store) -> bool:
    with contextlib.suppress(GuardError, OSError):
        return processes.is_open_here(os.stat(store.find(change.before.reference if change.before else "")))
    return False


def of_databases_in_use(changes: Sequence[Change], store: Store) -> list[Change]:
    """By this process, which so was running before they went. A log alone may have been adopted by a new file."""
    paths = {each.path for each in changes}
    of_files = [e for e in changes if DATABASE_FILE.fullmatch(e.path) and e.before and e.before.kind == LINK]
    held = (e.path for e in of_files if database_of(e.path) not in paths and _is_open_here(e, store))
    in_use = {database_of(each) or each for each in held}
    return [each for each in of_files if (database_of(each.path) or each.path) in in_use]


def put_back_what_cannot_wait(
    changes: Sequence[Change], in_the_way: Collection[str], store: Store, *, with_the_guard: bool
) -> list[str]:
    """A database that Hermes is still writing to, and whatever would switch off the guard."""
    restored = []
    for change in sorted(changes, key=lambda each: (not database_of(each.path), each.path)):
        is_a_database = os.path.basename(database_of(change.path) or change.path) == DATABASE
        has_gone = not change.after or (change.kinds == {LINK} and not change.is_only_of_the_mode)
        is_a_database |= bool(DATABASE_FILE.fullmatch(change.path)) and has_gone and _is_open_here(change, store)
        is_a_database |= _is_a_plugins_log(change, changes, store)
        if change.is_only_of_the_mode and change.after and change.after.mode & 0o600 == 0o600 and is_a_database:
            continue  # Hermes can still use it
        with contextlib.suppress(GuardError, OSError):
            if is_a_database or (with_the_guard and lifts_the_guard(change, store)):
                for side in (e for e in in_the_way if database_of(e) == change.path and e not in restored):
                    remove(side)
                put_back(store, change.path, change.before)
                restored.append(change.path)
    for path in (each for each in restored if each.endswith(DATABASE_ENDINGS)):
        with contextlib.suppress(OSError, sqlite3.Error):  # the user is then warned of that name
            separate_the_moved_one(store, path)
    return restored


def mend_what_cannot_wait(rows: Rows, census: Census) -> bool:
    """The schema, if Hermes can store no message without it. Returns whether it changed the database."""
    is_mended = False
    if rows.parts and schema.blocks_writes(rows.parts, schema.Shape(*census.shape)):
        with contextlib.suppress(sqlite3.Error):
            schema.mend(rows.database, rows.parts, rows.unindexed, rows.issued)
            is_mended, rows.parts_are_back = True, not schema.lacking_keys(rows.database, rows.parts)
            if census.size <= QUICKLY_INDEXED_BYTES:
                for name in rows.unindexed:
                    search_index.fill(rows.database, name)
                rows.indexes_are_back = True
    return is_mended


def _texts_of(change: Change, store: Store) -> list[bytes]:
    texts = [store.get(each.reference) if each and each.kind == COPY else b"" for each in (change.before, change.after)]
    if change.after and change.after.kind == SYMLINK:  # as to a folder of dotfiles
        with contextlib.suppress(OSError):
            facts = os.lstat(target := os.path.realpath(change.path))
            entry = entry_of(target, facts, store, edits_matter=True, may_copy=facts.st_size <= LARGEST_SETTINGS)
            texts[1] = store.get(entry.reference) if entry and entry.kind == COPY else b""
    return texts


def disables_the_guard(change: Change, store: Store) -> bool:
    """Which none of Hermes's own commands may do either, as `setup --reset` would."""
    with contextlib.suppress(GuardError, OSError):
        is_an_edit = store.homes.row_of(change.path) is SETTINGS and change.after and change.after.kind == COPY
        return bool(is_an_edit) and enabling.disables_it(*_texts_of(change, store))
    return False


def is_beyond_a_command(change: Change, store: Store, *, may_lift_the_guard: bool = False) -> bool:
    """None of Hermes's overwrites a key in place, apart from `import`, or opens a file to others."""
    is_a_lost_key = change.is_final and os.path.basename(change.path) in KEY_FILES
    return is_a_lost_key or _opens_it_to_others(change) or (not may_lift_the_guard and lifts_the_guard(change, store))


def lifts_the_guard(change: Change, store: Store) -> bool:
    row = store.homes.row_of(change.path)
    if row is SETTINGS and change.before and change.before.kind == COPY:
        return enabling.switches_it_off(*_texts_of(change, store))
    if change.shuts_its_owner_out and (row is GUARD or change.path in store.homes.all()):
        return True
    if change.is_only_of_the_mode and change.after and change.after.mode & stat.S_IRUSR:
        return False
    return change.path == store.homes.way_in or (row is GUARD and NAME in change.path.split(os.sep))
