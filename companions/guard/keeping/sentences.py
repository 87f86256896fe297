"""Words what was found."""

import contextlib
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ..errors import GuardError
from ..homes import is_within
from ..table import CREDENTIALS, DATABASE, DATABASE_ENDINGS, PROFILES, SETTINGS
from ..wording import MOST_NAMED, amounts, command_for, counted, in_full, listed, of_second_names, shown
from . import standalone
from .areas import FOLDER, LINK, SYMLINK, UNKEPT, is_only_ever_linked
from .conversations import schema
from .conversations.backup import last_in
from .conversations.census import AllRows, Rows
from .conversations.sqlite import SHADOWS
from .journal import Change
from .moved_keys import moved_among
from .plugin_databases import Wipe
from .restoring import with_a_second_name
from .side_files import database_of
from .store import Store

QUIT_NOW = "Hermes has it open. Quit it now, and undo from the shell."
MOVED_KEY = "Still there under another name, and only linked, so undo before anything writes to it: {}."
NEVER_LINKED = "That plugin may refuse a link to its files. If they were only moved, move them back yourself."
PUT_ASIDE = "The database that had taken its place, with whatever was stored there, is kept as {}."
SWITCHED_OFF = "That would have switched off the guard. If it was you, do it again while no call is running."
NOUNS = {"messages": "message", "sessions": "conversation", "system_prompts": "system prompt"}


def _rewritten(rows: Rows) -> str:
    counts = {
        noun: len({key for table, _, keys in rows.edited if table == name for key in keys})
        for name, noun in NOUNS.items()
    }
    columns = sorted({column for _, column, _ in rows.edited})
    return f"{amounts(**counts)} rewritten" + f" ({_some(columns)})" * (columns != ["content"])


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:MOST_NAMED])) + ", …" * (len(names) > MOST_NAMED)


def sentences(
    changes: Sequence[Change],
    restored: Collection[str],
    losses: Sequence[Rows],
    moves: Sequence[list[str]],
    store: Store,
) -> Iterator[str]:
    def names(chosen: Sequence[Change]) -> str:
        paths = {each.path for each in chosen}
        return listed(
            sorted(each for each in paths if os.path.dirname(each) not in paths and database_of(each) not in paths),
            store.homes,
        )

    links = [e.path for e in changes if e.before and e.after and e.after.kind == SYMLINK and e.path not in restored]
    for link in (links := [each for each in links if os.path.exists(each) and os.path.islink(each)])[:MOST_NAMED]:
        yield f"{listed([link], store.homes)} is now a link to {shown(os.path.realpath(link))}."
    behind = tuple(each + os.sep for each in links)
    changes = [e for e in changes if e.after or not (e.path.startswith(behind) and os.path.lexists(e.path))]
    moves = [each for each in moves if not (each[0].startswith(behind) and os.path.lexists(each[0]))]
    for origin, place in moves[:MOST_NAMED]:
        yield f"Moved: {listed([origin], store.homes)} to {listed([place], store.homes)}."
    if len(moves) > MOST_NAMED:
        yield f"And {counted(len(moves) - MOST_NAMED, 'more skill')} moved."
    changes = [each for each in changes if not any(is_within(each.path, origin) for origin, _ in moves)]
    homes = store.homes.all()  # of which only the mode can change
    unkept_folders = [each for each in changes if each.before and each.before.kind == UNKEPT]
    shut = tuple(each.path + os.sep for each in changes if each.shuts_its_owner_out)
    edited = [each.path for each in changes if each.after and not each.is_only_of_the_mode]
    told_by_its_mode = {*homes, *(str(folder) for path in edited for folder in Path(path).parents)} - set(edited)
    told_otherwise = told_by_its_mode.union(links[:MOST_NAMED], (each.path for each in changes if not each.after))
    groups = {
        "Deleted: {}.": [each for each in changes if not (each.after or each.path.startswith(shut))],
        "Out of reach, or deleted: {}.": [each for each in changes if not each.after and each.path.startswith(shut)],
        "Changed: {}.": [each for each in changes if each.after and each.path not in told_otherwise],
        "Put back at once: {}.": [each for each in changes if each.path in restored],
        "This cannot be brought back, because it was overwritten in place or could not be kept: {}.": [
            each for each in changes if each.is_final and each not in unkept_folders
        ],
        "No copy had found room under the guard's cap (`most_megabytes`) or on its disk: {}.": [
            each
            for each in changes
            if each.is_final and each.before and each.before.seal and not _is_never_copied(each, store)
        ],
        "Never kept, and so to be made or fetched again: {}.": unkept_folders,
        "The size is as it was, so perhaps the content is too: {}.": [e for e in changes if _growth_of(e) == 0],
        "It has grown, so perhaps it was only added to: {}.": [e for e in changes if _growth_of(e) > 0],
    }
    yield from (sentence.format(names(group)) for sentence, group in groups.items() if group)
    yield from [NEVER_LINKED] * any(e.is_final and not store.homes.plugins.may_link(e.path) for e in changes)
    if any(store.homes.row_of(each) is SETTINGS for each in restored):
        yield SWITCHED_OFF
    yield from _of_wholes(changes, restored, store)
    if moved := sorted(path for path, _ in moved_among(changes, store)):
        yield MOVED_KEY.format(listed(moved, store.homes))
    for path, before, after in changes:
        if path in restored and path.endswith(DATABASE_ENDINGS) and before and after and after.kind == LINK:
            with contextlib.suppress(GuardError):
                yield from [PUT_ASIDE.format(in_full(store.find(after.reference)))] * (
                    after.reference != before.reference
                )
    relinked = [each.path for each in changes if each.path in restored and not database_of(each.path)]
    yield from of_second_names(with_a_second_name(store, list(filter(os.path.isfile, relinked))), store.homes)
    modes: dict[str, list[Change]] = {}
    for each in changes:
        if (
            each.before
            and each.after
            and each.has_a_new_mode
            and (each.is_only_of_the_mode or each.path not in restored)
        ):
            how = f"from {each.before.mode:03o} to {each.after.mode:03o}"
            if each.path == store.homes.root:
                yield f"The mode of the home folder went {how}."
            else:
                modes.setdefault(how, []).append(each)
    yield from (f"The mode went {how}: {names(group)}." for how, group in list(modes.items())[:MOST_NAMED])
    for rows in losses:
        yield from of_a_database(rows, store)


def _is_never_copied(change: Change, store: Store) -> bool:
    return is_only_ever_linked(os.path.basename(change.path)) or store.homes.row_of(change.path) is CREDENTIALS


def _growth_of(change: Change) -> int:
    """Of a file that was only linked and then written. It is negative where nothing is known."""
    _, before, after = change
    return after.size - before.size if change.is_final and before and after and before.size >= 0 else -1


def _of_wholes(changes: Sequence[Change], restored: Collection[str], store: Store) -> Iterator[str]:
    """What a list of names would understate."""
    homes, gone = store.homes, {each.path for each in changes if not each.after}
    profiles = [each for each in gone if os.path.dirname(each) == os.path.join(homes.root, PROFILES)]
    harmed = {each.path for each in changes if not each.is_only_of_the_mode}  # Hermes makes some anew at once
    is_all = all(os.path.join(homes.root, each) in harmed for each in ("config.yaml", "SOUL.md", DATABASE))
    is_all &= any(os.path.join(homes.root, each) in gone for each in ("plugins", "skills"))
    if is_all or profiles:
        what = "The whole home" if is_all else f"All of {listed(sorted(profiles), homes)}"
        yield f"{what} went or was moved, and the guard does not keep its other files, such as a workspace or logs."
    all_homes = homes.all()
    for each in changes:
        was_a_folder = each.before and each.before.kind == FOLDER and os.path.dirname(each.path) in all_homes
        if was_a_folder and os.path.isfile(each.path):
            name, command = listed([each.path], homes), command_for(store.path(standalone.FILE))
            yield f"{name} is a file now, so Hermes may not start again. Without Hermes, {command} takes this back."
        is_swapped = each.after and not (each.is_only_of_the_mode or each.path in restored)
        if is_swapped and each.before and os.path.basename(each.path) == DATABASE:
            yield f"{listed([each.path], homes)} is a new file, and lacks the earlier conversations until an undo."


def of_a_wipe(wipe: Wipe, store: Store) -> Iterator[str]:
    name = listed([wipe.change.path], store.homes)
    harms = {
        "lost {} from its schema": wipe.dropped,
        "lost all or most rows of {}": [each for each in wipe.lost if each not in wipe.dropped],
        "had a text overwritten in every row of {}": wipe.overwritten,
    }
    for harm, all_tables in harms.items():
        if tables := [each for each in all_tables if not each.endswith(SHADOWS)]:
            yield f"{name} {harm.format(_some(tables))}."
    if wipe.lost and all(each.endswith(SHADOWS) for each in wipe.lost):
        yield f"{name} lost all or most of its search index."
    if wipe.is_spoilt:
        yield f"The file {name} is damaged, and what its plugin stores from now on may be lost."
        yield from [QUIT_NOW] * wipe.is_spoilt_while_open
    if wipe.lacks_rows:
        yield f"{name} was written to after its last copy, so its newest rows may be beyond recovery."
        yield "An undo may also bring back rows that were deleted since that copy."


def of_a_database(rows: Rows, store: Store) -> Iterator[str]:
    may_be_rewritten = bool(rows.edited) and not (rows.messages or rows.sessions)  # only the backup could tell
    gone = len(rows.messages) + rows.not_backed_up * (not may_be_rewritten)
    lost = amounts(message=gone, conversation=len(rows.sessions))
    harms = [f"lost {'up to ' * isinstance(rows, AllRows)}{lost}"] * bool(lost)
    edited = [name for name, *_ in rows.instead]
    shrunk = [name for name, *_ in rows.tables if name not in edited]
    harms += [f"lost rows of {_some(shrunk)}"] * bool(shrunk)
    harms += [f"had rows of {_some(edited)} rewritten"] * bool(edited)
    harms += [f"had {_rewritten(rows)}"] * bool(rows.edited)
    parts = [each for each in schema.named(rows.parts) if each not in (name for name, *_ in rows.tables)]
    harms += [f"lost {_some(parts)} from its schema"] * bool(parts)
    harms += ["lost rows of its search index"] * bool(rows.unindexed and not rows.parts)
    yield f"{listed([rows.database], store.homes)} {' and '.join(harms)}."
    if rows.parts_are_back:
        yield "The schema was put back at once, since Hermes can store no message without it."
    if rows.unindexed and not rows.indexes_are_back:
        yield "Until this is undone, a search of the conversations misses messages."
    if unkept := [shown(name) for name, *_, kept in rows.tables if not kept]:
        yield f"Not in the backup, and so beyond recovery: the rows of {', '.join(unkept)}."
    if rows.not_backed_up:
        why = "Newer than the last backup" if last_in(rows.backup) else "In no backup that can be read"
        perhaps = "perhaps " * isinstance(rows, AllRows)
        yield f"{why}, and so {perhaps}beyond recovery: {counted(rows.not_backed_up, 'message')}."
