"""Gets each event to the model with the next result or request, and to the user by the end of the turn."""

import contextlib
import json
import threading
import time
from dataclasses import replace
from typing import Any

from ..homes import is_within
from ..keeping import markers
from ..keeping.journal import ASKED, KEPT, REFUSED, WARNED, Event, Journal
from ..keeping.rounds import A_JOB, IN_THE_BACKGROUND
from ..keeping.store import UNTOLD, Store
from . import api_server, chat, host, requests
from .chat import UNATTENDED
from .courier import Courier, mark_told, print_card
from .notices import Note, Turn, card_of, joined
from .owner import LOCAL, Audience

LONGEST_TURN_SECONDS, MOST_ENDED = 3_600, 500
MOST_OVERTAKEN = 20
REDRAW_SECONDS = 2.0


class Teller:
    def __init__(self, ctx: Any) -> None:
        self.ctx = ctx
        self._turns: dict[str, Turn] = {}
        self._ended: dict[str, Turn] = {}  # each conversation's last, for what its background commands do later
        self._parents: dict[str, str] = {}
        self._renamed: dict[str, str] = {}  # the present id of each conversation that had another
        self._notes: dict[str, list[Note]] = {}
        self.courier = Courier()
        self._last_told: tuple[Event | None, str] = None, ""
        self._lock = threading.RLock()

    def saw_subagent(self, parent: str, child: str) -> None:
        self._parents[child] = parent

    def begin(self, session: str, platform: str, store: Store, audience: Audience, name: str) -> None:
        with self._lock:
            stale = time.time() - LONGEST_TURN_SECONDS  # after a fatal error, no hook says that a turn is over
            earlier = self._turns.pop(session, Turn(""))
            self._turns = {name: turn for name, turn in self._turns.items() if turn.began > stale}
            turn = Turn(platform, self._parents.pop(session, ""), waiting=earlier.waiting, name=name)
            turn.overtaken = tuple(filter(None, (*earlier.overtaken, earlier.name)))[-MOST_OVERTAKEN:]
            self._renamed.pop(session, None)  # it has been resumed
            turn.send, turn.audience = chat.sender_for(platform), audience
            if audience is Audience.OWNER_ALONE and not self._turns:
                on_their_way, untold = set(self.courier.on_their_way), _untold_in(store)
                turn.waiting = [(each, store) for each in untold if each.id not in on_their_way] or turn.waiting
            self._turns[session] = turn

    def follow(self, session: str, name: str) -> str:
        """If this is a running turn's conversation under a new id, it returns the earlier one."""
        if not session or session in self._turns or session in self._ended:
            return ""
        with self._lock:
            here = threading.current_thread()
            same = (key for key, e in reversed(self._turns.items()) if (e.name == name if name else e.thread is here))
            if earlier := next(same, ""):
                self._turns[session] = self._turns.pop(earlier)
                self._notes |= {session: notes} if (notes := self._notes.pop(earlier, None)) else {}
                self._renamed |= dict.fromkeys(self.names_of(earlier), session)
                for turn in (each for each in (*self._turns.values(), *self._ended.values()) if each.parent == earlier):
                    turn.parent = session
            return earlier

    def names_of(self, session: str) -> list[str]:
        return [session, *(earlier for earlier, now in list(self._renamed.items()) if now == session)]

    @property
    def is_in_a_turn(self) -> bool:
        return bool(self._turns)

    def is_in_another_turn(self, session: str, name: str) -> bool:
        """As when a client sends a second request before the first is answered."""
        return bool(name and (turn := self._turns.get(session)) and turn.name not in ("", name))

    def resume(self, session: str, name: str) -> None:
        """If that turn goes on after a later one of its conversation has ended."""
        if session not in self._turns and (ended := self._ended.get(session)) and name in ended.overtaken:
            others = tuple(each for each in ended.overtaken if each != name)
            with self._lock:
                self._turns.setdefault(session, replace(ended, name=name, overtaken=others, waiting=[]))

    def only_session(self) -> str:
        """Older builds do not say whose call it is, and then only a lone turn does."""
        sessions = list(self._turns)
        return sessions[0] if len(sessions) == 1 else ""

    def is_a_guests(self, session: str) -> bool:
        turn = self._turns.get(self._line_of(session)[-1])
        return bool(turn and turn.audience is Audience.GUEST)

    def find_the_stream(self, session: str) -> None:
        if (turn := self._turns.get(session)) and turn.platform == api_server.PLATFORM:
            turn.agent = turn.agent or api_server.calling_agent()

    def tell(self, event: Event, session: str, store: Store) -> None:
        with self._lock:
            line = self._line_of(session)
            can_outlast = len(line) > 1 or event.tool == IN_THE_BACKGROUND  # the turn that the user sees
            is_late = can_outlast and line[-1] not in self._turns and bool(line[-1] or not self._turns)
            if event.kind not in (REFUSED, ASKED, KEPT, WARNED):  # the model learns of the first two from Hermes
                self._leave_note(Note(event, store), line)
            if self._last_told[0] is event and self._last_told[1] == line[-1]:  # through another of its subagents
                return
            self._last_told = event, line[-1]
            if host.is_a_kanban_worker() and event.kind not in (ASKED, KEPT):  # at once, since it may work for hours
                Journal(store).leave_for_the_gateway(event)
            if is_late and event.kind != ASKED and self._tell_between_turns([(event, store)], line[-1]):
                return
            if (turn := self._turn_to_tell(line)) and (event.kind != KEPT or _follows_a_refusal(event, turn)):
                turn.waiting.append((event, store))
            elif (is_late or line == [A_JOB]) and event.kind not in (ASKED, KEPT):
                self.courier.send_home([(event, store)])

    def withdraw(self, event: Event, store: Store) -> None:
        with self._lock:
            for turn in self._turns.values():
                turn.waiting = [each for each in turn.waiting if each[0] is not event]
        Journal(store).mark_told(event)

    def _leave_note(self, note: Note, line: list[str]) -> None:
        """For the agent that did it, and for the one that answers the user."""
        at_work = next((each for each in line if each in self._turns), line[-1])
        for each in {at_work, line[-1]} - {A_JOB}:
            self._notes.setdefault(each, []).append(note)

    def _tell_between_turns(self, waiting: list[tuple[Event, Store]], session: str) -> bool:
        """False if nobody attends that conversation."""
        ended = self._ended.get(session := session or next(reversed(self._ended), ""))
        if not ended or ended.platform in UNATTENDED:
            return False
        if any(event.kind != KEPT for event, _ in waiting):
            self._deliver(replace(ended, waiting=waiting), session)
        return True

    def _turn_to_tell(self, line: list[str]) -> Turn | None:
        """The outermost that is running. Where Hermes does not say whose call it was, any will do."""
        running = [self._turns[each] for each in line if each in self._turns]
        others = (each for each in self._turns.values() if line != [A_JOB] or each.audience is Audience.OWNER_ALONE)
        turn = running[-1] if running else next(others, None)
        while turn and turn.parent in self._turns:
            turn = self._turns[turn.parent]
        return turn

    def _line_of(self, session: str) -> list[str]:
        """It, and the conversations that delegated to it, whether their turns have ended or not."""
        line = [self._renamed.get(session, session)]
        while (turn := self._turns.get(line[-1]) or self._ended.get(line[-1])) and turn.parent not in ("", *line):
            line.append(turn.parent)
        return line

    def note_for(self, session: str) -> str:
        with self._lock:
            return joined([*self._notes.pop(session, ()), *self._notes.pop("", ())])

    def note_for_the_parent_of(self, session: str) -> str:
        turn = self._turns.get(session)
        return self.note_for(turn.parent) if turn and turn.parent else ""

    def with_note(self, result: Any, session: str) -> str | None:
        if not (self._notes and isinstance(result, str) and (note := self.note_for(session))):
            return None
        with contextlib.suppress(ValueError):
            if isinstance(parsed := json.loads(result), dict):
                return json.dumps({"_guard": note, **parsed}, ensure_ascii=False)
        return f"{result}\n\n[Guard: {note}]"

    def with_request(self, request: dict[str, Any], session: str) -> dict[str, Any] | None:
        """For what was found after its call had returned. No request is stored, so the note also waits for a result."""
        if not (notes := self._notes.get(session) or self._notes.get("")):
            return None
        return requests.with_text(request, f"[Guard: {joined(notes)}]")

    def with_reply(self, reply: str, session: str) -> str | None:
        turn = self._turns.get(session)
        if not (turn and turn.waiting and self._may_add_to(reply, turn)):
            return None
        turn.appended = card_of(turn)
        if turn.agent:
            api_server.add_to_the_stream(turn.agent, f"\n\n{turn.appended}")
        return f"{reply}\n\n{turn.appended}"

    def _may_add_to(self, reply: str, turn: Turn) -> bool:
        if turn.platform == api_server.PLATFORM:
            return api_server.may_add_to(reply)
        if turn.platform == "cli" or hasattr(self.ctx, "post_message"):
            return False
        if turn.platform in UNATTENDED:
            return turn.platform == "cron" and "[SILENT]" not in reply
        return not (turn.send and host.drops_additions_to_a_stream())

    def end(self, session: str, reply: str = "", *, was_interrupted: bool = False) -> None:
        with self._lock:
            if turn := self._turns.pop(session, None):
                earlier = [each for each in self._ended.items() if each[0] != session][-MOST_ENDED:]
                self._ended = {**dict(earlier), session: replace(turn, waiting=[], appended="", agent=None)}
        if turn and turn.waiting and was_interrupted and turn.platform == "cli" and print_card(turn):
            again = threading.Timer(REDRAW_SECONDS, self._print_again, [turn])
            again.daemon = True  # if Hermes ends first, the next start tells of it
            again.start()
        elif turn and turn.waiting and not (turn.parent and self._hand_up(turn)):
            self._deliver(turn, session, reply)

    def _hand_up(self, turn: Turn) -> bool:
        """What a subagent that has outlived its parent's turn has left to tell. False if nobody attends that chat."""
        with self._lock:
            if outer := self._turns.get(first := self._line_of(turn.parent)[-1]):
                outer.waiting += turn.waiting
            return bool(outer) or self._tell_between_turns(turn.waiting, first)

    def _print_again(self, turn: Turn) -> None:
        """After Ctrl-C the CLI draws its screen anew, without what plugins printed. A next turn tells of it itself."""
        if not self._turns and print_card(turn):
            mark_told(turn)

    def _deliver(self, turn: Turn, session: str, reply: str = "") -> None:
        """What could not be told stays marked in the store, for the owner's next turn."""
        is_in_the_reply = turn.appended and turn.appended in reply
        if turn.platform in UNATTENDED:
            if not is_in_the_reply or (turn.platform == "cron" and not host.delivers_its_job()):
                self.courier.send_home(turn.waiting)
        elif hasattr(self.ctx, "post_message"):
            threading.Thread(target=self._post, args=[turn], name="offcuts", daemon=True).start()
        elif print_card(turn) if turn.platform == "cli" else is_in_the_reply:
            mark_told(turn)
        elif turn.send:
            self.courier.send(turn, turn.send)
        elif turn.platform in LOCAL and host.show_in_tui(session, card_of(turn)):
            mark_told(turn)
        else:
            with self._lock:  # another plugin's version of the reply was used, or this was a subagent's turn
                outer = next(iter(self._turns.values()), None) if turn.platform == "cli" else None
                (outer or self._turns.setdefault(session, Turn(turn.platform))).waiting += turn.waiting

    def end_all(self) -> None:
        for session in list(self._turns):
            self.end(session)

    def _post(self, turn: Turn) -> None:
        with contextlib.suppress(Exception):
            if self.ctx.post_message(card_of(turn)).ok or (turn.platform == "cli" and print_card(turn)):
                mark_told(turn)


def _untold_in(store: Store) -> list[Event]:
    """Oldest first, and without a question that is still open in another Hermes."""
    untold = list(Journal(store).newest_first(UNTOLD))[::-1]
    waiting = [call for each in (markers.elsewhere(store) if untold else ()) for call in each.calls if call.waits]
    return [e for e in untold if e.kind != ASKED or not any(call.foresaw(path) for call in waiting for path in e.paths)]


def _follows_a_refusal(event: Event, turn: Turn) -> bool:
    """Or else the user would read that those files were saved, after a supported command has taken them."""
    refused = [path for each, _ in turn.waiting if each.kind == REFUSED for path in each.paths]
    return any(is_within(path, each) for each in refused for path in event.paths)
