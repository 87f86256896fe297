"""What happens before and after a tool call."""

import contextlib
import json
import os
import re
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..homes import is_within, root_of
from ..keeping import allowance, databases, processes
from ..keeping.background import Start
from ..keeping.journal import ASKED, REFUSED, Event
from ..keeping.own_work import all_in
from ..keeping.rounds import RUNNERS, Call, Waits
from ..keeping.watch import Watch
from ..reading.acts import MOST_CHARS, Reading, Verb
from ..reading.calls import Terminal, read_call
from ..ruling import Ruling, excused_by, only_touched, ruling_on
from ..table import CONVERSATIONS, DATABASE, DATABASE_ENDINGS, JOBS, MEMORIES, PLUGIN_DATA, PROGRAM, SKILLS, Stance
from ..wording import asked, question, refusal
from . import host
from .approvals import Approvals
from .keeper import WAIT_SECONDS, Keeper
from .projects import Projects
from .telling import Teller

# These write nothing, or only through Hermes's own code. Any other tool may, a plugin's or an MCP server's too.
HARMLESS = frozenset({
    "read_file", "search_files", "web_search", "web_extract", "x_search", "skill_view", "skills_list", "session_search",
    "vision_analyze", "video_analyze", "clarify", "todo", "todo_list", "tool_search", "tool_describe", "delegate_task",
    "memory", "skill_manage", "cronjob", "cronjob_manage", "send_message", "browser_navigate", "browser_snapshot",
    "browser_click", "browser_type", "browser_scroll", "browser_back", "browser_press", "browser_vision",
})  # fmt: skip
ROW_OF_A_TOOL = {"skill_manage": SKILLS, "cronjob": JOBS, "cronjob_manage": JOBS, "memory": MEMORIES}
LOSING = {"delete", "remove", "remove_file", "edit", "patch", "replace", "update", "write_file"}  # of their actions
THREADS = re.compile(r"\b(?:Thread|Timer|start_new_thread)\b")
DELETING = re.compile(r"(?i)\b(?:delete\s+from|drop\s+table)\b")
NEEDS_NO_READERS = re.compile(r"(?i)wal_checkpoint|journal_mode")
FILE_NAME = re.compile(r"[\w.-]+")
BACKUP_SECONDS = 5.0
HANDING_OVER = {"tmux", "screen", "systemd-run"}
Directive = dict[str, str] | None


class Question(NamedTuple):
    directive: Directive
    event: Event
    session: str


class Guard:
    def __init__(self, teller: Teller) -> None:
        self.teller = teller
        self._keepers: dict[str, Keeper] = {}
        self._roots: dict[str, str] = {}  # of each home, also once a link to it has gone
        self._terminal, self._projects = Terminal(), Projects()
        self._started_in = host.starting_folder()
        self._questions: dict[tuple[str, str, str], Question] = {}  # until the call or its turn is over
        self.approvals = Approvals(self.keeper)
        self._lock = threading.Lock()
        if hasattr(os, "register_at_fork"):  # their threads do not come along
            os.register_at_fork(after_in_child=self._keepers.clear)

    def keeper(self) -> Keeper:
        with self._lock:
            if (root := self._roots.setdefault(home := host.home(), root_of(home))) not in self._keepers:
                self._keepers[root] = Keeper(host.capped_store(), self.teller.tell)
                self._keepers[root].start()
            return self._keepers[root]

    def _follow_a_moved_home(self) -> None:
        """To where a link in its place leads, as the next start would. The call that moved it is seen out first."""
        with self._lock:
            for home, root in list(self._roots.items()):
                if (
                    os.path.islink(root)
                    and os.path.isdir(root)
                    and not (root in self._keepers and self._keepers[root].watch.calls)
                ):
                    del self._roots[home]

    @property
    def has_started(self) -> bool:
        return bool(self._keepers)

    def close_all(self) -> None:
        for keeper in list(self._keepers.values()):
            keeper.do(lambda watch: watch.close(list(watch.calls)))
            keeper.do(Watch.end_round)
            keeper.do(Watch.wind_up)

    def stop(self) -> None:
        while self._keepers:
            self._keepers.popitem()[1].stop()

    def has_unsaved_damage(self) -> bool:
        """After one more try. A bare undo would then take back an older change."""
        keepers = [each for each in list(self._keepers.values()) if each.watch.recorder.unsaved]
        for keeper in keepers:
            keeper.do(Watch.save_what_waits)
        return any(event.can_undo for each in keepers for event, _ in each.watch.recorder.unsaved)

    def look_a_last_time(self) -> None:
        """At Hermes's end, when the watch's own thread has gone."""
        for keeper in self._keepers.values():
            keeper.watch.wind_up()

    def before(
        self,
        tool_name: str = "",
        args: Any = None,
        task_id: str = "",
        session_id: str = "",
        tool_call_id: str = "",
        is_loading: bool = False,  # so that Hermes may not yet have the hook that asks
        **_: Any,
    ) -> Directive:
        if tool_name in HARMLESS:
            if (row := ROW_OF_A_TOOL.get(tool_name)) and _can_lose_something(tool_name, args):
                own = Call(tool_name, session_id, [row], is_opaque=False)  # so that it leaves a quiet snapshot
                self.keeper().do(lambda watch: watch.open((task_id, tool_name, tool_call_id), own))
            return None
        self._follow_a_moved_home()
        keeper, key = self.keeper(), (task_id, tool_name, tool_call_id)
        session_id = session_id or _session_of_its_script(keeper, task_id)
        homes, folder = keeper.store.homes, host.terminal_folder(task_id)
        homes.refresh()
        linked, waiting = homes.linked_skills, session_id or self.teller.only_session()
        scope = self._terminal.scope(folder, {**os.environ, "HERMES_HOME": host.home()})
        reading = read_call(
            tool_name if host.runs_tools_here() else "",
            args if isinstance(args, Mapping) else {},
            scope,
            homes.concerns,
        )
        checkouts = [top for top, row in homes.areas.items() if row is PROGRAM]
        unguarded = [PROGRAM] * any(self._is_being_developed(top, folder) for top in checkouts)
        folders = (self._started_in, folder, scope.cwd)
        projects = self._projects.worked_on(homes, folders, reading.named, str(args)) if linked else []
        made = {act.path for act in reading.acts if keeper.watch.own_work.holds(waiting, act.path)}
        acts = [act for act in reading.acts if not (act.path in made or any(is_within(act.path, e) for e in projects))]
        written = [act.path for act in acts if act.verb is Verb.WRITE]
        ruling = ruling_on(acts, homes, unguarded)
        is_allowed = bool(allowance.minutes_left(keeper.store, profile := host.home()))
        if ruling and (ruling.stance is Stance.NEVER or (ruling.stance is Stance.REFUSE and not is_allowed)):
            return self._refuse(ruling, tool_name, session_id)
        theirs = (each for each in written if each in reading.overwritten and homes.row_of(each) is PLUGIN_DATA)
        if not is_allowed and (for_good := list(filter(databases.is_too_large, dict.fromkeys(theirs)))):
            too_large = Ruling(Stance.REFUSE, Verb.WRITE, PLUGIN_DATA, for_good)
            return self._refuse(too_large, tool_name, session_id, ", which is too large for a snapshot")
        if ruling and not (is_allowed or host.can_ask()):
            return self._refuse(ruling, tool_name, session_id, ", and this Hermes cannot ask first")
        if ruling and is_loading and not is_allowed:
            return self._refuse(ruling, tool_name, session_id, ", and Hermes could not ask while it loaded its plugins")
        if ruling and ruling.row is CONVERSATIONS:
            keeper.back_up(BACKUP_SECONDS)
        excused = {*unguarded, *(() if reading.is_opaque else excused_by(reading.acts))}
        asked_about = [path for act in acts if (each := ruling_on([act], homes)) for path in each.paths]
        call = Call(
            tool_name,
            session_id,
            excused,
            asked_about,
            () if reading.is_opaque else only_touched(reading.acts),
            not unguarded
            and any(os.path.basename(top) in str(args) or is_within(folder or "", top) for top in checkouts),
            waiting,
            projects,
            {act.path for act in acts if act.verb is Verb.HERMES},
            excused_by(reading.acts) if "hermes" in reading.programs else None,
            _databases_in(args, reading),
            speaks_of_deleting=bool(DELETING.search(_code_of(args)[:MOST_CHARS])),
            needs_no_readers=bool(NEEDS_NO_READERS.search(_code_of(args)[:MOST_CHARS])),
            is_opaque=reading.is_opaque,
            waits=Waits.PERHAPS if ruling and not is_allowed else Waits.NO,
            its_own=made.union(each for each in written if homes.row_of(each) and not os.path.lexists(each)),
        )
        start = _start_of(tool_name, args, reading)

        def open_call(watch: Watch) -> bool:
            watch.open(key, call, start)
            return not ruling or (
                watch.lookout.keeps(ruling.paths) and is_allowed == bool(allowance.minutes_left(watch.store, profile))
            )

        is_kept = keeper.watch_a_call(open_call, session_id)
        if is_kept is not None and homes.linked_skills.keys() - linked.keys():  # which the ruling did not know
            keeper.do(lambda watch: watch.close([key]))
            return self.before(tool_name, args, task_id, session_id, tool_call_id)
        if ruling and not is_kept:
            keeper.do(lambda watch: watch.close([key]))
            return self._refuse(
                ruling._replace(stance=Stance.NEVER),
                tool_name,
                session_id,
                ", and it could keep no snapshot" + " on so full a disk" * (not keeper.store.has_room()),
            )
        keeper.watch.own_work.foresee(call)
        keeper.proofreader.catch_up() if call.needs_no_readers else None
        if tool_name == "terminal":
            self._terminal.remember(scope)
        if ruling and not is_allowed:
            text = question(ruling, homes, host.without_secrets(_code_of(args)))
            directive = {
                "action": "approve",
                "message": text,
                "rule_key": allowance.rule_for(ruling.row, keeper.store, for_a_guest=self.teller.is_a_guests(waiting)),
            }
            event = Event(ASKED, asked(ruling, homes), ruling.paths, tool_name)
            self._questions[key] = Question(directive, event, session_id)
            keeper.do(lambda watch: watch.recorder.record(event, session_id))
        return None

    def _is_being_developed(self, checkout: str, folder: str | None) -> bool:
        """The user started Hermes in it. A gateway's service may start there too, but its terminals begin elsewhere."""
        return all(is_within(each or "", checkout) for each in (self._started_in, host.starting_folder(), folder))

    def ask(self, tool_name: str = "", task_id: str = "", tool_call_id: str = "", **_: Any) -> Directive:
        """Apart from `before`, and registered last: on some builds the first answer wins, and another's block must."""
        if asking := self._questions.get(key := (task_id, tool_name, tool_call_id)):
            self._questions[key] = asking._replace(directive=None)  # a script's calls all have one key
        return asking.directive if asking else None

    def _refuse(self, ruling: Ruling, tool: str, session: str, because: str = "") -> Directive:
        keeper = self.keeper()
        for_the_user, for_the_model = refusal(ruling, keeper.store.homes, because)
        keeper.do(lambda watch: watch.recorder.record(Event(REFUSED, for_the_user, ruling.paths, tool), session))
        return {"action": "block", "message": for_the_model}

    def after(self, tool_name: str = "", task_id: str = "", tool_call_id: str = "", **call: Any) -> None:
        """Up to three hooks lead here for one call, in an order that differs by build. The first does the work."""
        if tool_name == "skill_manage":
            self._saw_a_skill_made(call.get("args"), call.get("result"), call.get("session_id") or "")
        if tool_name in HARMLESS and tool_name not in ROW_OF_A_TOOL:
            return
        keeper = self.keeper()
        # Older builds give the call's id only afterwards, and newer ones never say that a script's own calls are over.
        own = [(task_id, tool_name, tool_call_id), (task_id, tool_name, "")]
        open_question = self._questions.pop(own[0], None)
        if call.get("status") == "blocked":
            self.approvals.starts(tool_name, task_id, tool_call_id)
        elif open_question and open_question.event.paths:  # it has run, and whatever it changed is told by itself
            self.teller.withdraw(open_question.event, keeper.store)
        keys = [key for key in list(keeper.watch.calls) if key in own]
        if keys:
            nested = [
                key
                for key in list(keeper.watch.calls)
                if tool_name == "execute_code" and isinstance(key, tuple) and key[::2] == (task_id, "")
            ]
            keeper.watch_a_call(lambda watch: watch.close([*keys, *nested]), call.get("session_id") or "")
            keeper.back_up()

    def _saw_a_skill_made(self, arguments: Any, result: Any, session: str) -> None:
        """Hermes's tool is not watched, but its result names what it wrote."""
        with contextlib.suppress(ValueError, TypeError, LookupError):
            work, answer = self.keeper().watch.own_work, json.loads(result)
            session = session or self.teller.only_session()
            if answer["success"] and arguments["action"] == "create":
                path = os.path.realpath(answer["skill_md"])
                inside = all_in(folder := os.path.dirname(path))  # which may be an older category of that name
                work.add(session, inside if inside == [folder, path] else [path])
            elif answer["success"] and arguments["action"] == "write_file":
                path = os.path.realpath(answer["path"])
                if (skill := path.removesuffix(os.sep + os.path.normpath(arguments["file_path"]))) in work.of(session):
                    work.add(session, (each for each in all_in(skill) if is_within(path, each)))

    def end_turn(self, session: str) -> None:
        """Closes what no hook has closed: a call that was denied."""
        keeper, names = self.keeper(), self.teller.names_of(session)
        for key in [key for key, each in list(self._questions.items()) if each.session in names]:
            self._questions.pop(key, None)
        if keys := [key for key, call in list(keeper.watch.calls.items()) if call.session in (*names, "")]:
            keeper.do(lambda watch: watch.close(keys))
        if keeper.watch.background:
            keeper.do(Watch.tick)
            keeper.do(lambda watch: watch.background.end_turn(names))
        if any(call.session in (*names, "") for *_, calls in list(keeper.watch.patrol.spans) for call in calls):
            keeper.do(Watch.end_round)
        for name in names:
            keeper.watch.own_work.forget(name)
        keeper.proofreader.wait(names, WAIT_SECONDS)
        keeper.back_up()


def _session_of_its_script(keeper: Keeper, task: str) -> str:
    """Hermes does not name it for a call inside `execute_code`."""
    calls = list(keeper.watch.calls.items())
    return next(
        (call.session for key, call in calls if isinstance(key, tuple) and key[:2] == (task, "execute_code")), ""
    )


def _code_of(arguments: Any) -> str:
    return str(arguments.get("command") or arguments.get("code") or "") if isinstance(arguments, Mapping) else ""


def _can_lose_something(tool: str, arguments: Any) -> bool:
    """Older builds never say that a call of the memory tool is over."""
    steps = [arguments, *(arguments.get("operations") or ())] if isinstance(arguments, Mapping) else []
    actions = {str(each.get("action")) for each in steps if isinstance(each, Mapping)}
    return bool(actions & LOSING) and (tool != "memory" or host.can_ask())


def _databases_in(arguments: Any, reading: Reading) -> set[str]:
    words = [*FILE_NAME.findall(str(arguments)[:MOST_CHARS]), *(os.path.basename(each.path) for each in reading.acts)]
    return {each for each in words if each.endswith(DATABASE_ENDINGS)} - {DATABASE}


def _start_of(tool: str, arguments: Any, reading: Reading) -> Start | None:
    """Of a call that may leave something running. A browser or an MCP server is Hermes's own helper."""
    has_threads = tool == "execute_code" and bool(THREADS.search(str(arguments)))
    if not (reading.lingers or has_threads or (reading.is_opaque and tool in RUNNERS)):
        return None
    hands_over = bool(HANDING_OVER & reading.programs)
    helpers = (
        {each: processes.time_at_work(each) for each in processes.descendants_of(os.getpid()) or ()}
        if has_threads
        else None
    )
    return Start(
        processes.listed(), reading.lingers or has_threads, hands_over, host.count_background_commands, helpers
    )
