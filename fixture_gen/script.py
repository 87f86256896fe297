"""What the stand-ins say: the user, the scripted model and the web backend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .inputs.recipes import Words


@dataclass(frozen=True)
class Found:
    """An argument that the model copies from its conversation: the last match of `pattern`, put into `template`."""

    pattern: str
    template: str = "{}"


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Mapping[str, Any] | str  # a string is sent as it is, JSON or not


@dataclass(frozen=True)
class Reply:
    """One answer of the model. Its calls get the ids `call_1`, `call_2`, ... in the order of the whole case."""

    text: Words = ""
    calls: Sequence[Call] = ()
    cut_off: bool = False
    reasoning: str = ""
    prompt_tokens: int = 100
    cached_tokens: int = 0  # that the server reports apart, on the chat wire, and leaves out of `prompt_tokens`
    seconds: float = 0  # that the model takes to answer


@dataclass(frozen=True)
class Fail:
    """An HTTP error in place of an answer. Status 0 closes the connection instead."""

    status: int
    message: str = "scripted failure"
    code: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Ask:
    """The user starts a turn. `options` are for the case's driver."""

    text: Words = "Go on."
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Web:
    pages: Mapping[str, Words] = field(default_factory=dict)
    hits: int = 0  # how many results a search could return
    snippet: str = ""
    status: int = 200
    slow: Mapping[str, float] = field(default_factory=dict)  # seconds by URL


Answer = Reply | Fail
Step = Answer | Ask
DONE = Reply("Done.")


def call(tool: str, **arguments: Any) -> Reply:
    return Reply(calls=[Call(tool, arguments)])


def together(*replies: Reply) -> Reply:
    """Several calls in one step."""
    return Reply(calls=[one for reply in replies for one in reply.calls])


def call_id(number: int) -> str:
    return f"call_{number}"
