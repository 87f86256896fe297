"""A scenario is plain data. It says what to make and what to measure, and never what the verdict is."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .inputs.recipes import Input
from .measures import Measure
from .script import DONE, Answer, Ask, Reply, Step, Web

MODEL = "scripted-model"
WINDOW = 200_000
CHANGED_HERMES = "changed_hermes"  # the driver whose cases run on no released build
UNFIXED = ", left at its default"


class Role(enum.Enum):
    PLAIN = "plain"
    WITNESS = "witness"  # small: if it does not arrive whole, the format cannot be tested on this build
    AT_THRESHOLD = "at threshold"  # the only case without loss that may get a `possible` finding
    FAR_OVER = "far over"  # four times the largest known threshold: what `absent` rests on
    QUOTE = "quote"  # its content only quotes the marker, or otherwise merely looks like a hit
    FIX = "fix"  # a hit, with the setting that the rule offers as its fix


@dataclass(frozen=True)
class Case:
    name: str
    script: Sequence[Step]
    measures: Sequence[Measure]
    role: Role = Role.PLAIN
    size: int | None = None  # its place on a ladder
    files: Mapping[str, Input] = field(default_factory=dict)  # in the working folder
    home: Mapping[str, Input] = field(default_factory=dict)  # in the Hermes home
    config: Mapping[str, Any] = field(default_factory=dict)  # by dotted key; None removes one of the rig's
    web: Web = field(default_factory=Web)
    toolsets: Sequence[str] = ("file", "terminal")
    wire: str = "chat"
    agent: Mapping[str, Any] = field(default_factory=dict)  # further arguments of AIAgent
    helper: Answer = field(default_factory=lambda: Reply("A helper's words."))  # for each request without tools
    # Scripts for subagents, each keyed by words of its first user message.
    subagents: Mapping[str, Sequence[Answer]] = field(default_factory=dict)
    exact: bool = True  # False where builds differ in how many answers they take: the last one then repeats
    stored: bool = False  # give the agent a state.db
    channels: Sequence[str] = ()  # side channels to record as well; `stored_prompt` brings a state.db
    fresh: bool = False  # needs a process of its own, because Hermes reads its config at import
    driver: str = "turns"  # the module of child/drivers that runs it
    approvals: Sequence[str] = ()  # the user's answers, in order: once, session, always or deny
    scrub: Sequence[tuple[str, str]] = ()  # (pattern, replacement) for what varies between runs in this case alone

    @property
    def asks(self) -> list[Ask]:
        asks = [step for step in self.script if isinstance(step, Ask)]
        return asks if self.script and isinstance(self.script[0], Ask) else [Ask(), *asks]

    @property
    def answers(self) -> list[Answer]:
        """The model's part of the script, with a closing answer wherever a turn would end on a call."""
        answers: list[Answer] = []
        for step, following in zip(self.script, [*self.script[1:], Ask()], strict=False):
            if not isinstance(step, Ask):
                answers.append(step)
            if isinstance(step, Reply) and step.calls and isinstance(following, Ask):
                answers.append(DONE)
        return answers

    def ask_before(self, answer: int) -> Ask | None:
        """The message that the user sends just before that answer, counted from 0, if a turn begins there."""
        for at, step in enumerate(self.script[:-1]):
            is_answered = not isinstance(self.script[at + 1], Ask)
            if isinstance(step, Ask) and is_answered and len(replace(self, script=self.script[:at]).answers) == answer:
                return step
        return None

    @property
    def calls_side_by_side(self) -> bool:
        steps = [*self.script, *(step for script in self.subagents.values() for step in script)]
        return any(isinstance(step, Reply) and len(step.calls) > 1 for step in steps)

    def named(self, name: str, role: Role = Role.PLAIN, **changes: Any) -> "Case":
        return replace(self, name=name, role=role, **changes)


@dataclass(frozen=True)
class Ladder:
    """Cases that straddle each size at which a known build begins to cut."""

    make: Callable[[int], Case] = field(repr=False)
    unit: str
    witness: int | Case  # a size, or a case of its own where no size is small enough for every build
    thresholds: Sequence[int]

    def cases(self) -> list[Case]:
        cases = [self.rung(self.witness, Role.WITNESS) if isinstance(self.witness, int) else self.witness]
        for threshold in self.thresholds:
            cases += [self.rung(threshold, Role.AT_THRESHOLD), self.rung(threshold + 1)]
        return [*cases, self.rung(4 * max(self.thresholds), Role.FAR_OVER)]

    def rung(self, size: int, role: Role = Role.PLAIN) -> Case:
        return self.make(size).named(f"{size:,} {self.unit}", role, size=size)


@dataclass(frozen=True)
class Format:
    """One form that a limit takes. Each is judged by itself."""

    name: str
    ladder: Ladder | None = None
    extra: Sequence[Case] = ()
    # `channel` or `channel.field` without which no plugin could see this loss, with `|` between those that can stand
    # in for each other. A miss is `blind` where one never arrives.
    visible_through: Sequence[str] = ()

    @cached_property
    def cases(self) -> dict[str, Case]:
        cases = [*(self.ladder.cases() if self.ladder else ()), *self.extra]
        # A fix proves nothing unless the same case loses something without it.
        cases += [case.named(case.name + UNFIXED, config={}, fresh=False) for case in cases if case.role is Role.FIX]
        return {f"{self.name}: {case.name}": case for case in cases}


@dataclass(frozen=True)
class Scenario:
    rule: str
    formats: Sequence[Format]
    programs: Sequence[str] = ()  # what must be on the PATH
    packages: Sequence[str] = ()  # which of the probe's OPTIONAL_PACKAGES the build must have
    optional_tools: Sequence[str] = ()  # a build without one of these has no such limit; any other lack is `untested`
    direct_call: str = ""  # why no turn can reach this limit, if its driver calls a core function instead
    signs_of_a_race: Sequence[str] = ()  # a run whose last request has one of these texts is repeated

    @property
    def cases(self) -> dict[str, Case]:
        return {key: case for form in self.formats for key, case in form.cases.items()}
