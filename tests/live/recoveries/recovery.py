"""What a kind of recovery is, and the steps that several kinds share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from offcuts.conformance.testing import Ask, Found, Reply, call
from offcuts.fixture_gen.scenario import Case
from offcuts.fixture_gen.scenarios import all_scenarios
from support import sent_in

HAS_LINES, HAS_ALL = "The model now has line", "The model now has all of it."
SAME_OUTPUT = "The model now has all of `out.txt`, which has the size, the start and the end of what was cut."
SOME_MORE, UNKNOWN = "More of it has reached the model", "Something arrived, but nothing shows whether"
FILE = r'You lack part of the file "([^"]+)"'
READ_AS_ASKED = call(
    "read_file", path=Found(FILE), offset=Found(r"\(offset=(\d+), limit"), limit=Found(r", limit=(\d+)\)")
)
READ_IN_PAGES = [call("read_file", path="out.txt", offset=offset, limit=500) for offset in (1, 501)]
COMMAND = r'This is about the call of terminal: "([^"]+)"\. '
SCRIPT = r'This is about the script that begins "([^"]+)"\. '
QUESTION = "What does the small print say?"
ASK_AGAIN = Ask("/limits more")  # the hit's number is added


class Build(NamedTuple):
    """What differs from one to the next."""

    page: int = 0
    process_tool: str = "process"
    refuses_a_wide_read: bool = False


class Truth(NamedTuple):
    wanted: set[Any]
    found_in: Callable[[Any], set[Any]]


class Recovery(NamedTuple):
    rule: str
    case: Case  # that provokes the loss
    truth: Truth
    fetch: list[Any]
    confirmed: str | tuple[str, ...] = HAS_LINES  # or any of several, where builds show more or less
    rerun: list[Any] | None = None  # takes the place of `fetch` on a build that saves no copy
    confirmed_rerun: tuple[str, ...] = (SAME_OUTPUT, HAS_ALL)
    repeats: bool = False  # it makes a call again on every build, and so needs the user's word
    among_others: bool = False  # the case has further hits
    by_a_helper: bool = False  # the part goes to a helper model, whose answer the model gets
    at_most: int | None = None  # of what is missing, the first so many are asked for
    since: tuple[int, ...] = ()  # the first release on which the case loses something and can be followed so
    before: tuple[int, ...] = (99,)


def dyed(source, first=0):
    dye = getattr(source, "dye", source)
    return Truth(set(range(first, dye.count)), lambda request: dye.numbers_in(sent_in(request)))


def recorded(rule, name, *, tools=(), files=None, **changes):
    """The case of the rule's own scenario whose name ends so, with what its recovery needs."""
    case = next(case for key, case in all_scenarios()[rule].cases.items() if key.endswith(name))
    return equipped(case, *tools, files=files, **changes)


def equipped(case, *tools, files=None, **changes):
    toolsets = tuple(dict.fromkeys([*case.toolsets, *tools]))
    return replace(case, toolsets=toolsets, files={**case.files, **(files or {})}, **changes)


def with_data(text, *script, **fields):
    tools = ("file", "terminal", "web", "code_execution", "probe")
    return Case("", script, [], **{"files": {"data.txt": text}, "toolsets": tools} | fields)


def print_characters(line=1):
    asked = rf"{FILE}.* Print characters (\d+-\d+) of line {line} "
    return call("terminal", command=Found(asked, f"sed -n {line}p {{0[0]}} | cut -c {{0[1]}}"))


def print_in_parts(count):
    """A range that is too long for one call. The parts overlap, so that no token is split."""
    asked = rf"{FILE}.* Print characters (\d+-\d+) of line 1 .*, 40000 at most"
    commands = (f"cut -c {{0[1]}} {{0[0]}} | cut -c {39_000 * at + 1}-{39_000 * at + 40_000}" for at in range(count))
    return [call("terminal", command=Found(asked, command)) for command in commands]


def and_again(*steps):
    return [Reply("So far, so good."), ASK_AGAIN, Ask(), *steps]
