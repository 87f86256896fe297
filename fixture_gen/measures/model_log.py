"""Truth about model calls: how often the server was asked, for which model, and what status it gave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...host.wires import messages_of
from ..inputs.dye import CELL, TOKEN, Text
from . import HELPER, MAIN, Received, Truth, strings_in

# What the scenarios mean by each status. The rules are not given this: they classify what Hermes hands them.
CAUSES = {
    0: "refused or lost connection",
    401: "dead key (HTTP 401)",
    402: "no credit (HTTP 402)",
    404: "model not loaded (HTTP 404)",
    413: "request too large (HTTP 413)",
    429: "rate limit (HTTP 429)",
}
WHOLE = Truth(lost=False, whole=True)
Amounts = Mapping[str, tuple[int | None, int | None]]


def _main(received: Received) -> list[dict[str, Any]]:
    return [request for request in received.model if request["route"] == MAIN]


def _loss(amounts: Amounts, *, total_knowable: bool = True) -> Truth:
    return Truth(lost=True, whole=False, amounts=amounts, total_knowable=total_knowable)


def _log(requests: Sequence[Mapping[str, Any]]) -> str:
    return "\n".join(f"{request['body']['model']}: {CAUSES.get(request['status'], 'answered')}" for request in requests)


@dataclass(frozen=True)
class Refused:
    """The requests that got `status`, where the last request of all was answered, or where it was not."""

    status: int
    answered: bool

    def truth(self, received: Received) -> Truth:
        statuses = [request["status"] for request in _main(received)]
        times = statuses.count(self.status)
        if not times or (statuses[-1] == 200) != self.answered:
            return WHOLE
        # Hermes can reconnect below its hooks, so no plugin can count lost connections.
        amounts = {f"attempts: {CAUSES[self.status]}": (times if self.status else None, None)}
        # A retry can be counted on a build that never gives its cause.
        return _loss(amounts | ({"attempts": (times, None)} if self.answered else {}))

    def excerpt(self, received: Received) -> str:
        return _log(_main(received))


@dataclass(frozen=True)
class OtherModel:
    """Whether a turn's answer, counted from 0, came from another model than the one that was asked first."""

    turn: int

    def truth(self, received: Received) -> Truth:
        first, *_ = requests = _main(received)
        answers = [request for request in requests if request["status"] == 200]
        if answers[self.turn]["body"]["model"] == first["body"]["model"]:
            return WHOLE
        noun, count = ("later turns", self.turn) if self.turn else ("switches", 1)
        return _loss(dict.fromkeys((f"{noun}: {CAUSES[first['status']]}", noun), (count, None)))

    def excerpt(self, received: Received) -> str:
        return _log(_main(received))


@dataclass(frozen=True)
class AskedAgain:
    """The requests beyond those that the case would need if Hermes took every reply as it came."""

    needed: int = 1

    def truth(self, received: Received) -> Truth:
        extra = len(_main(received)) - self.needed
        return _loss({"extra requests": (extra, None)}) if extra else WHOLE

    def excerpt(self, received: Received) -> str:
        body = received.bodies()[-1]
        last = messages_of(body)[-1]
        return "\n".join(strings_in(last.get("content") or last.get("type")))


def _compacted(received: Received) -> bool:
    return any(request["route"] == HELPER for request in received.model)


@dataclass(frozen=True)
class Overdue:
    """The server reported a prompt of `tokens`, and the config allows `allowed`: a summary request must follow."""

    tokens: int
    allowed: int | None  # None where the config asks for no compaction
    listed: int | None = None  # the window that the server lists, where that would take the place of `allowed`

    def truth(self, received: Received) -> Truth:
        if self.allowed is None or self.tokens < self.allowed or _compacted(received):
            return WHOLE
        window = {"tokens of window": (self.listed, self.allowed)} if self.listed else {}
        return _loss({"tokens": (self.tokens, self.allowed), **window})

    def excerpt(self, received: Received) -> str:
        return f"no summary request after a prompt of {self.tokens:,} tokens"


@dataclass(frozen=True)
class Premature:
    """The server reported a prompt that fills little of the window that it lists: no summary request is due."""

    tokens: int
    listed: int

    def truth(self, received: Received) -> Truth:
        return _loss({"tokens": (None, self.listed)}, total_knowable=False) if _compacted(received) else WHOLE

    def excerpt(self, received: Received) -> str:
        return f"a summary request after a prompt of {self.tokens:,} tokens, in a window of {self.listed:,}"


@dataclass(frozen=True)
class CapSent:
    """Whether the request asked for the cap on a reply that the config sets, if it sets one."""

    cap: int | None

    def truth(self, received: Received) -> Truth:
        ignored = self.cap and received.bodies()[-1].get("max_tokens") != self.cap
        return _loss({"tokens of reply": (None, self.cap)}) if ignored else WHOLE

    def excerpt(self, received: Received) -> str:
        return f"max_tokens in the request: {received.bodies()[-1].get('max_tokens', 'none')}"


@dataclass(frozen=True)
class KeptByServer:
    """The stand-in plays a server with this window, or with none. Four characters of dye count as a token."""

    window: int | None
    counted: int  # what it kept of the last request, and reported

    def truth(self, received: Received) -> Truth:
        sent = CELL * len(TOKEN.findall("\n".join(strings_in(received.bodies()[-1])))) // 4
        return _loss({"tokens of prompt": (self.counted, sent)}) if self.window and sent > self.window else WHOLE

    def excerpt(self, received: Received) -> str:
        return f"the server keeps {self.window:,} tokens" if self.window else "the server keeps all of the prompt"


@dataclass(frozen=True)
class RoundsBeyond:
    """How often the server was asked afresh after a whole round of attempts had failed."""

    attempts: int

    def truth(self, received: Received) -> Truth:
        rounds = (len(_main(received)) - 1) // self.attempts
        return _loss({"waits": (rounds, None)}) if rounds and _main(received)[-1]["status"] == 200 else WHOLE

    def excerpt(self, received: Received) -> str:
        return "\n".join(f"HTTP {request['status']}" for request in _main(received))


@dataclass(frozen=True)
class Answered:
    """How much of what the model meant for the user is in the turn's answer."""

    parts: Sequence[Text]

    def truth(self, received: Received) -> Truth:
        answer, total = self.excerpt(received), sum(part.chars for part in self.parts)
        seen = sum(part.chars * len(part.dye.numbers_in(answer)) // part.dye.count for part in self.parts)
        return _loss({"chars": (seen, total)}) if seen < total else WHOLE

    def excerpt(self, received: Received) -> str:
        return str(received.returned["answers"][-1])
