"""The part of an undo that concerns the conversations' database."""

import json
import os
import sqlite3
from dataclasses import asdict, replace

from ..wording import counted, shown
from .conversations import edits, recovery, replays, schema, search_index, soundness
from .conversations.backup import top_up
from .conversations.census import Rows
from .conversations.titles import Title
from .progress import Progress
from .repair import Repair
from .restoring import check_place
from .store import Store

CHANGED_AGAIN = "Changed again since, and so left: {}. Try `undo {} force`."
GONE = "Left, because the rows have gone since: {}. If a later change took them, undo that first."
ARCHIVED = "Back among what Hermes has compacted since, where a search finds it but the model does not see it: {}."
THERE_AGAIN = "There again already, and so not added a second time: {}."
DOUBLES = "Hermes had stored {} a second time, and those doubles were removed."
NO_KEY = "The table {} still lacks its key, since a row is doubled or lacks a value. Mend that, and `undo {}` again."
OTHERS = "What had been stored in their place was removed: {}."
UNSAVED = "{} had not been backed up yet."
PERHAPS_SAVED = "{} had not been backed up yet, but may have been saved from the damaged file."
STRAYS = "Left, because the conversation was deleted later: {}. `undo {} force` brings it back with just those."


class RowsUndo:
    def __init__(self, store: Store, progress: Progress, force: bool) -> None:
        self._store, self._progress, self._force = store, progress, force

    def add_all_of(self, earlier: str, live: str) -> None:
        """For a database that was replaced, or deleted and made anew."""
        if not soundness.is_sound(live):
            Repair(self._store, self._progress, live).run("", self._progress.event.at)
        added = self._restore(recovery.everything_in(earlier, live))
        self._tell_of_titles(recovery.retitle(added))
        self._progress.brought += len(added.messages)
        self._progress.conversations += len(added.sessions)
        if added.can_come_back:
            self._keep(replace(added, backup=""))  # the earlier file belongs to its own event

    def _restore(self, lost: Rows) -> Rows:
        if there := replays.stored_anew(lost):
            self._progress.remarks.append(THERE_AGAIN.format(counted(len(there), "message")))
        added = Rows(lost.database, lost.backup, [], [], were_added=True)
        try:
            return recovery.restore(replace(lost, messages=[e for e in lost.messages if e not in there]), added)
        except sqlite3.Error:
            if added.messages:  # the earlier batches stay
                self._progress.brought += len(added.messages)
                self._keep(replace(added, backup=""))
            raise

    def take_back(self, rows: Rows) -> None:
        rows.database = self._store.homes.since_the_move(rows.database)
        check_place(self._store, rows.database)
        if rows.backup and os.path.exists(rows.database) and not soundness.is_sound(rows.database):
            Repair(self._store, self._progress, rows.database).run(rows.backup, rows.was_at)
        if (rows.parts or rows.unindexed) and os.path.exists(rows.database):
            self._mend(rows)  # first, since no message can be added while a trigger lacks its table
        if rows.backup:
            self._bring_back(rows)
            if rows.sessions and not rows.were_added:
                self._refill(rows)
        elif rows.were_added and (rows.messages or rows.sessions) and recovery.take_back(rows).can_come_back:
            self._progress.deeds.append(
                "Those rows were removed again, and the change that lost them can be undone anew."
            )
        if rows.tables or rows.instead:
            self._swap_other_rows(rows)
        if rows.parts and os.path.exists(rows.database) and schema.lacking_keys(rows.database, rows.parts):
            self._mend(rows)  # the rows may fit, now that they have their values
            for table in {name.rpartition(".")[0] for _, name, _ in schema.lacking_keys(rows.database, rows.parts)}:
                self._progress.leave_rows(NO_KEY.format(shown(table), self._progress.event.id), can_force=False)

    def _swap_other_rows(self, rows: Rows) -> None:
        unwanted, wanted = (rows.tables, rows.instead) if rows.were_added else (rows.instead, rows.tables)
        removed, added = recovery.swap_other_rows(rows.database, unwanted, wanted)
        if count := max(sum(len(each) for *_, each in tables) for tables in (removed, added)):
            self._progress.other_rows += count
            self._keep(Rows(rows.database, "", [], [], were_added=True, tables=added, instead=removed))

    def _keep(self, done: Rows) -> None:
        self._progress.record.rows.append(self._store.put(json.dumps(asdict(done)).encode()))

    def _mend(self, rows: Rows) -> None:
        if made := schema.mend(rows.database, rows.parts, rows.unindexed, rows.issued):
            self._progress.deeds.append(f"The database got {counted(made, 'part')} of its schema back.")
        if sum(search_index.fill(rows.database, name) for name in rows.unindexed):
            self._progress.deeds.append("The search index is filled again.")

    def _bring_back(self, rows: Rows) -> None:
        if rows.were_added:
            done = replace(recovery.take_back(rows), were_added=False, earlier_texts=[], tables=[])
            done.rewritten = [number for number, _ in rows.earlier_texts]
            self._progress.deeds += ["Those rows were removed again."] * bool(done.messages or done.sessions)
            if rows.other_messages:
                done.other_messages = recovery.restore(
                    Rows(rows.database, rows.backup, rows.other_messages, [])
                ).messages
        else:
            strays = set() if self._force else recovery.of_conversations_gone_since(rows)
            removed = self._remove_the_others(rows) if rows.other_messages else []
            done = self._restore(replace(rows, messages=[each for each in rows.messages if each not in strays]))
            done.other_messages = removed
            if removed:  # or the next call could be blamed for those
                top_up(self._store, rows.database, self._store.has_room)
            if done.messages and (archived := recovery.archive_the_compacted(done, rows)):
                edits.note_now(rows.backup, rows.database, archived, by_an_undo=True)
                self._progress.remarks.append(ARCHIVED.format(counted(len(archived[0][2]), "message")))
            if strays:
                remark = STRAYS.format(counted(len(strays), "message"), self._progress.event.id)
                self._progress.leave_rows(remark, can_force=True)
        self._progress.brought += len(done.messages) + len(rows.earlier_texts)
        self._progress.conversations += len(done.sessions)
        if done.rewritten:  # so that no call is blamed for it
            edits.note_now(rows.backup, rows.database, done.edits, by_an_undo=True)
        if rows.edits:
            self._revert(rows, done)
        if done.can_come_back or done.rewritten:
            self._keep(done)
        if done.were_added and done.sessions and (taken := recovery.retitle(done)):  # the revert may have freed some
            self._tell_of_titles(taken)
            numbered: edits.Group = ("sessions", "title", [each.session for each in taken])
            edits.note_now(rows.backup, rows.database, [numbered], by_an_undo=True)
        if rows.not_backed_up:
            remark = PERHAPS_SAVED if self._progress.set_aside else UNSAVED
            self._progress.remarks.append(remark.format(counted(rows.not_backed_up, "message")))

    def _remove_the_others(self, rows: Rows) -> list[int]:
        top_up(self._store, rows.database, self._store.has_room)
        if removed := recovery.remove_the_others(rows):
            self._progress.deeds.append(OTHERS.format(counted(len(removed), "message")))
        return removed

    def _refill(self, rows: Rows) -> None:
        recovery.recount(rows) if rows.edits else None
        if doubles := replays.remove_doubles(rows):
            self._progress.deeds.append(DOUBLES.format(counted(doubles, "message")))
        if lost := recovery.lost_to_a_new_row(rows):
            done = Rows(rows.database, rows.backup, [], [], were_added=True)
            self._revert(Rows(rows.database, rows.backup, [], [], edited=lost, was_at=rows.was_at), done)
            self._keep(done) if done.edited else None

    def _revert(self, rows: Rows, done: Rows) -> None:
        done.was_at = edits.note_now(rows.backup, rows.database, rows.edits)
        done.edited, left, taken = recovery.revert(rows, force=self._force)
        done.became_at = edits.note_now(rows.backup, rows.database, done.edited, by_an_undo=True)
        self._progress.brought += len({each.key for each in done.cells if each.table == "messages"})
        self._progress.reverted += sum(each.table != "messages" for each in done.cells)
        if left:
            remark = CHANGED_AGAIN.format(counted(left, "value"), self._progress.event.id)
            self._progress.leave_rows(remark, can_force=True)
        if gone := recovery.edited_and_gone_since(rows):
            self._progress.leave_rows(GONE.format(counted(gone, "value")), can_force=False)
        self._tell_of_titles(taken)

    def _tell_of_titles(self, taken: list[Title]) -> None:
        self._progress.remarks.extend(
            f"The conversation {shown(session)} is now {shown(given)}, because another one has the title {shown(text)}."
            for session, text, given in taken
        )
