"""The words of `hermes offcuts-curator` and `/offcuts-curator`."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .. import wording
from ..errors import CuratorError
from ..records import Records
from ..survey import Plan, Survey
from ..wording import counted, shown
from . import host, runs
from .applying import apply

WORDS = {
    "status": "the mode, the skills and what was last done",
    "scan": "the pairs that overlap",
    "review NAME": "exactly what one skill's merges would lose",
    "graph": "which skill is in which",
    "plan": "the merges that could be made",
    "run": "all of that, as a page; with --apply, carry out the plans",
    "doctor": "check the settings, the judge and this Hermes",
}
VERDICTS = Path(__file__).parents[1] / "verdicts.json"
MOST_IN_A_CHAT, MOST_OF_A_PLAN = 25, 10


class Answer(NamedTuple):
    lines: Sequence[str]
    data: Mapping[str, Any]
    status: int = 0


@dataclass
class Commands:
    ctx: Any
    in_a_chat: bool

    def answer(self, words: Sequence[str]) -> tuple[str, int]:
        try:
            answer = self._answer([word for word in words if word != "--json"] or ["status"])
        except (CuratorError, OSError) as error:
            answer = Answer([f"The curator could not do that: {error}."], {"error": str(error)}, 2)
        lines = list(answer.lines)
        if self.in_a_chat and len(lines) > MOST_IN_A_CHAT:
            lines[MOST_IN_A_CHAT:] = ["`hermes offcuts-curator` shows the rest in a terminal."]
        return json.dumps(answer.data) if "--json" in words else "\n".join(lines), answer.status

    def _answer(self, words: list[str]) -> Answer:
        command, rest = words[0].lower(), words[1:]
        if command == "help":
            return Answer([f"{name}: {purpose}" for name, purpose in WORDS.items()], {})
        if not (usage := next((each for each in WORDS if each.split()[0] == command), "")):
            raise CuratorError(f"{shown(command)} is none of {', '.join(WORDS)}")
        if command == "review" and rest:
            return self._review(" ".join(rest))
        if command == "run" and rest in ([], ["--apply"]):
            return self._run(applies=bool(rest))
        if rest or command == "review":
            raise CuratorError(f"it is written `{usage}`")
        if command in ("status", "doctor"):
            return self._status() if command == "status" else self._doctor()
        return {"scan": _scan, "graph": _graph, "plan": _plan}[command](self._survey())

    def _progress(self, text: str) -> None:
        if not self.in_a_chat:
            print(f"{text}…", file=sys.stderr, flush=True)

    def _survey(self, only: str = "") -> Survey:
        """A chat gets the judgments that there are, since new ones would hold it up for minutes."""
        return runs.survey(self.ctx, self._progress, only, may_ask=not self.in_a_chat)

    def _status(self) -> Answer:
        settings, found, log, version = (
            host.settings(),
            runs.inventory(),
            Records(host.home()).newest(5),
            host.version(),
        )
        protected = {name: skill.protected for name, skill in found.skills.items() if skill.protected}
        builds = json.loads(VERDICTS.read_bytes())["builds"] if VERDICTS.is_file() else []
        claims: dict[str, str] = next(
            (e["claims"] for e in builds if e["version"].partition(".post")[0] == version.partition(".post")[0]), {}
        )
        unproved = [f"Not proved here: {claim}." for claim, verdict in claims.items() if verdict != "works"]
        judge = settings.provider if settings.may_judge else None
        lines = [
            f"The mode is {settings.mode}. "
            + (f"The judge is {judge}." if judge else "No skill's text leaves this machine."),
            f"{counted(len(found.skills), 'skill')}, of which {len(protected):,} are protected.",
            f"{counted(len(claims) - len(unproved), 'claim')} proved on Hermes {shown(version)}.",
            *unproved,
            *(f"Setting: {shown(each)}." for each in settings.problems),
            *_skipped(found.skipped),
            *(f"{time.strftime('%d %b %H:%M', time.localtime(e['at']))} {e['kind']}: {shown(e['text'])}" for e in log),
        ]
        facts = {"mode": settings.mode, "judge": judge, "skills": len(found.skills), "protected": protected}
        return Answer(lines, facts | {"skipped": found.skipped, "claims": claims, "log": log})

    def _doctor(self) -> Answer:
        """It sends nothing."""
        settings, found = host.settings(), runs.inventory()
        checks: list[Callable[[], object]] = [
            lambda: host.function("tools.skill_usage", "archive_skill"),
            lambda: host.function("agent.curator_backup", "snapshot_skills"),
            Records(host.home()).judgments,
            lambda: settings.may_judge and runs.judge_for(settings, self.ctx),
        ]
        problems = [*settings.problems, *(f"{name} is skipped: {why}" for name, why in found.skipped.items())]
        problems += {
            f"protection is {each.protected}" for each in found.skills.values() if each.protected.startswith("unknown")
        }
        for check in checks:
            try:
                check()
            except CuratorError as error:
                problems.append(str(error))
        return Answer(
            [shown(each, 300) for each in problems] or ["All is well."], {"problems": problems}, int(bool(problems))
        )

    def _review(self, name: str) -> Answer:
        survey, lines = self._survey(name), []
        skill = survey.inventory.skills[name]
        for pair in survey.pairs:
            opinion = (
                f" Judged {pair.judgment.relation}."
                if pair.judgment
                else f" Not judged: {shown(pair.unjudged, 300)}." * bool(pair.unjudged)
            )
            lines.append(f"Into {shown(pair.other(skill).name)}: {wording.cost_of(pair.proof(skill))}.{opinion}")
            lines += [f"  That skill is wholly in {shown(name)}."] * pair.proof(pair.other(skill)).holds
            lines += wording.loss_lines(pair.proof(skill), 5 if self.in_a_chat else None)
        opening = [f"{shown(name)} is protected: {shown(skill.protected)}."] * bool(skill.protected)
        data = {"name": name, "protected": skill.protected, "pairs": list(map(wording.pair_data, survey.pairs))}
        return Answer(opening + (lines or ["It overlaps no other skill."]), data)

    def _run(self, *, applies: bool) -> Answer:
        if applies and self.in_a_chat:
            raise CuratorError("a chat's run is always dry; use `hermes offcuts-curator run --apply` in a terminal")
        if applies and host.settings().mode != "apply":
            raise CuratorError("--apply needs `hermes config set plugins.entries.offcuts-curator.settings.mode apply`")
        with (records := Records(host.home())).alone():
            survey = self._survey()
            runs.write_report(survey)
            plans, data, _ = _plan(survey)
            lines, data = [*plans, f"The page is {shown(records.page, 1_000)}."], {**data, "page": str(records.page)}
            if not applies:
                return Answer([*lines, "No skill was changed."], data)
            applied = apply(survey.plans, _agrees, self._progress)
        lines += [
            f"Archived {shown(each['name'])}. To bring it back: {shown(each['restore'], 400)}"
            for each in applied.archived
        ]
        lines += [f"Left {shown(name)}, for want of your yes at a terminal." for name in applied.declined]
        lines += [f"The snapshot is {shown(applied.snapshot, 1_000)}; `hermes curator rollback` restores it."] * bool(
            applied.snapshot
        )
        lines += [f"Stopped: {applied.failure}."] * bool(applied.failure)
        return Answer(lines, data | asdict(applied), int(bool(applied.failure)))


def _agrees(plan: Plan) -> bool:
    if not sys.stdin.isatty():
        return False
    print(*wording.plan_lines(plan, None), "Archive? Type yes: ", sep="\n", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() == "yes"


def _skipped(skipped: Mapping[str, str]) -> Iterator[str]:
    return (f"Skipped {shown(name)}: {shown(why)}." for name, why in skipped.items())


def _scan(survey: Survey) -> Answer:
    lines = [
        f"{counted(len(survey.inventory.skills), 'skill')}, and {counted(len(survey.pairs), 'pair')} that overlap."
    ]
    lines += [*map(wording.pair_line, survey.pairs), *_skipped(survey.inventory.skipped)]
    lines += [f"{survey.left_out:,} lesser pairs are beyond max_pairs."] * bool(survey.left_out)
    skills = [
        {"name": name, "digest": each.digest, "protected": each.protected}
        for name, each in survey.inventory.skills.items()
    ]
    return Answer(
        lines,
        {"skills": skills, "pairs": list(map(wording.pair_data, survey.pairs)), "skipped": survey.inventory.skipped},
    )


def _graph(survey: Survey) -> Answer:
    lines = [
        f"{shown(edge.part.name)} is in {shown(edge.whole.name)}, by {edge.basis}"
        + f"; but {shown(edge.blocker)}" * bool(edge.blocker)
        for edge in survey.edges
    ]
    return Answer(lines or ["No skill is in another."], {"edges": list(map(wording.edge_data, survey.edges))})


def _plan(survey: Survey) -> Answer:
    lines = [line for plan in survey.plans for line in wording.plan_lines(plan, MOST_OF_A_PLAN)] or [
        "There is no safe merge."
    ]
    lines += [
        f"{shown(edge.part.name)} stays beside {shown(edge.whole.name)}: {shown(edge.blocker)}."
        for edge in survey.blocked
    ]
    lines += [
        f"Some pairs were not judged: {shown(why, 300)}."
        for why in dict.fromkeys(e.unjudged for e in survey.near)
        if why
    ]
    data = {
        "plans": list(map(wording.plan_data, survey.plans)),
        "blocked": list(map(wording.edge_data, survey.blocked)),
    }
    return Answer([*lines, *_skipped(survey.inventory.skipped)], data | {"skipped": survey.inventory.skipped})
