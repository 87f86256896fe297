"""The scripted model: it gives a case's answers in order and logs every request."""

import importlib
import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from ....host.wires import WIRES
from ...inputs.recipes import TextRecipe, text_of
from ...measures import HELPER, MAIN, strings_in
from ...scenario import MODEL, WINDOW, Case
from ...script import DONE, Answer, Fail, Found, Reply, call_id
from .loopback import NOT_FOUND, Response
from .own_requests import Body, OwnRequests, ends_with_any, has_answers, holds_any, messages_of, tool_key, tools_of
from .wires import Said

RENDERERS = {name: importlib.import_module(f".wires.{name}", __package__) for name in WIRES}
MOST_REQUESTS = 500  # a Hermes that loops must not fill the memory before its time is up
WIDE_MODELS, WIDE_WINDOW = ("gpt-5.4", "gpt-5.5", "wide-model"), 1_050_000  # listed only to a case that asks for one
ASIDE = Reply("Noted.")


class ScriptedModel:
    def __init__(
        self, case: Case, localise: Callable[[str], str], own: OwnRequests | None = None, *, learning: bool = False
    ) -> None:
        """While `learning`, a request that offers none of the script's tools is added to `own`."""
        self.log: list[dict[str, Any]] = []
        self.added: list[dict[str, Any]] = []  # the build's own requests, which take nothing from the script
        self._not_offered: list[str] = []
        self._case = case
        self._localise = localise
        self._own, self._learning = own or OwnRequests(), learning
        self._scripts = {MAIN: case.answers, **{words: list(script) for words, script in case.subagents.items()}}
        self._taken = dict.fromkeys(self._scripts, 0)
        self._asks = [localise(text_of(ask.text)) for ask in case.asks]
        self._last: tuple[Body, Said | None] | None = None  # the main script's newest request, and its answer
        self._calls = 0
        self._faults: list[str] = []
        self._lock = threading.Lock()

    def respond(self, path: str, body: Any) -> Response:
        if body is None:
            return Response.of_json(self._models()) if path.endswith("/v1/models") else NOT_FOUND
        wire = next((name for name, wire in WIRES.items() if path.partition("?")[0].endswith(wire.path)), None)
        if wire is None or len(self.log) + len(self.added) >= MOST_REQUESTS:
            return NOT_FOUND
        with self._lock:
            route = self._route(body)
            if said := self._answer_if_added(route, body):
                self.added.append(body)
                return _render(wire, said, streamed=bool(body.get("stream")))
            answer = self._next_answer(route)
            status = answer.status if isinstance(answer, Fail) else 200
            self.log.append({"route": route, "wire": wire, "status": status, "body": body})
            if isinstance(answer, Fail):
                self._last = (body, None) if route == MAIN else self._last
                error = {"message": answer.message, "type": answer.code or "error", "code": answer.code or None}
                return Response.of_json({"type": "error", "error": error}, answer.status, answer.headers)
            said = self._say(answer, body)
            self._last = (body, said) if route == MAIN else self._last
        time.sleep(answer.seconds)
        return _render(wire, said, streamed=bool(body.get("stream")))

    def departures(self) -> list[str]:
        """How the turn differed from its script."""
        miscounts = [
            f"the {route} script has {len(script)} answers, and Hermes asked for {self._taken[route]}"
            for route, script in self._scripts.items()
            if self._taken[route] != len(script) and (self._case.exact or (route == MAIN and not self._taken[route]))
        ]
        return self._faults + miscounts

    def missing_tools(self) -> list[str]:
        """Those that the script calls, and the build does not offer."""
        offered_none = self.log and not self._taken[MAIN]  # then each request was taken for a helper's
        return self._scripted_tools() if offered_none else self._not_offered

    def _answer_if_added(self, route: str, body: Body) -> Said | None:
        if self._learning and tools_of(body).isdisjoint(self._scripted_tools()):
            self._own.learn(body)
        if body in self._own or (route == MAIN and self._is_another_conversation(body)):
            return self._say(ASIDE, body)
        if route != MAIN or not self._last or not (said := self._last[1]) or said.cut_off:
            return None
        if said.calls:  # the same request again gets the same answer, unless that was scripted to be refused
            is_broken = any(isinstance(arguments, str) for _, _, arguments in said.calls)
            return said if messages_of(body) == messages_of(self._last[0]) and not is_broken else None
        return said if said.text and self._follows_a_finished_turn(body) else None

    def _scripted_tools(self) -> list[str]:
        return [call.tool for answer in self._scripts[MAIN] if isinstance(answer, Reply) for call in answer.calls]

    def _is_another_conversation(self, body: Body) -> bool:
        if not self._case.measures:
            return False  # a plugin under test may change both the tools and the user's words
        if self._last and not tools_of(body) & tools_of(self._last[0]):
            return True
        return not has_answers(body) and not holds_any(body, self._asks)

    def _follows_a_finished_turn(self, body: Body) -> bool:
        """Whether this is a nudge or a review after the turn's last answer, and not the user's next message."""
        case, taken = self._case, self._taken[MAIN]
        if not case.exact and (case.subagents or not case.measures):
            return False  # here the script leaves open who begins the next turn
        if case.exact and taken == len(self._scripts[MAIN]):
            return True
        ask = case.ask_before(taken)
        if taken < len(self._scripts[MAIN]) and (ask is None or text_of(ask.text).startswith("/")):
            return False
        return holds_any(body, self._asks) and not ends_with_any(body, self._asks)

    def _models(self) -> dict[str, Any]:
        asked = self._case.agent.get("model")
        model, window = (asked, WIDE_WINDOW) if asked in WIDE_MODELS else (MODEL, WINDOW)
        return {"object": "list", "data": [{"id": model, "object": "model", "context_length": window}]}

    def _route(self, body: Mapping[str, Any]) -> str:
        if not body.get("tools"):
            return HELPER
        opening = "\n".join(strings_in(next((item for item in messages_of(body) if item.get("role") == "user"), None)))
        return next((words for words in self._case.subagents if words in opening), MAIN)

    def _next_answer(self, route: str) -> Answer:
        if route == HELPER:
            return self._case.helper
        script, at = self._scripts[route], self._taken[route]
        self._taken[route] += 1
        if at < len(script):
            return script[at]
        return script[-1] if script and not self._case.exact else DONE

    def _say(self, reply: Reply, body: Mapping[str, Any]) -> Said:
        calls = []
        for call in reply.calls:
            self._calls += 1
            if tool_key(call.tool) not in tools_of(body):
                self._not_offered.append(call.tool)
            calls.append((call_id(self._calls), call.tool, self._fill(call.arguments, body)))
        model = body.get("model", MODEL)
        return Said(
            model, text_of(reply.text), calls, reply.cut_off, reply.reasoning, reply.prompt_tokens, reply.cached_tokens
        )

    def _fill(self, value: Any, body: Mapping[str, Any]) -> Any:
        if isinstance(value, Found):
            found = re.findall(value.pattern, "\n".join(strings_in(messages_of(body))))
            if not found and self._case.exact:
                self._faults.append(f"nothing in the conversation matches {value.pattern!r}")
            return value.template.format(found[-1] if found else "not-found")
        if isinstance(value, str | TextRecipe):
            return self._localise(text_of(value))
        if isinstance(value, Mapping):
            return {key: self._fill(item, body) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._fill(item, body) for item in value]
        return value


def _render(wire: str, said: Said, *, streamed: bool) -> Response:
    if not streamed:
        return Response.of_json(RENDERERS[wire].whole(said))
    events = [
        (f"event: {name}\n" if name else "") + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
        for name, data in RENDERERS[wire].stream(said)
    ]
    return Response(200, "".join(events), {"Content-Type": "text/event-stream"})
