"""The scripted model: it gives a case's answers in order and logs every request."""

import json
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any

from .inputs import TextRecipe, text_of
from .loopback import NOT_FOUND, Response
from .measures import HELPER, MAIN, strings_in
from .scenario import MODEL, WINDOW, Case
from .script import DONE, Answer, Fail, Found, Reply, call_id
from .wires import Said, anthropic, chat, responses

WIRES = {"chat": chat, "anthropic": anthropic, "responses": responses}
MOST_REQUESTS = 500  # a Hermes that loops must not fill the memory before its time is up
WIDE_MODELS, WIDE_WINDOW = ("gpt-5.5", "wide-model"), 1_050_000  # listed only to a case that asks for one


class ScriptedModel:
    def __init__(self, case: Case, localise: Callable[[str], str]) -> None:
        self.log: list[dict[str, Any]] = []
        self._case = case
        self._localise = localise
        self._scripts = {MAIN: case.answers, **{words: list(script) for words, script in case.subagents.items()}}
        self._taken = dict.fromkeys(self._scripts, 0)
        self._calls = 0
        self._faults: list[str] = []
        self._lock = threading.Lock()

    def respond(self, path: str, body: Any) -> Response:
        if body is None:
            return Response.of_json(self._models()) if path.endswith("/v1/models") else NOT_FOUND
        wire = next((name for name, wire in WIRES.items() if path.partition("?")[0].endswith(wire.PATH)), None)
        if wire is None or len(self.log) >= MOST_REQUESTS:
            return NOT_FOUND
        with self._lock:
            route = self._route(body)
            answer = self._next_answer(route)
            status = answer.status if isinstance(answer, Fail) else 200
            self.log.append({"route": route, "wire": wire, "status": status, "body": body})
            if isinstance(answer, Fail):
                error = {"message": answer.message, "type": answer.code or "error", "code": answer.code or None}
                return Response.of_json({"type": "error", "error": error}, answer.status, answer.headers)
            return _render(wire, self._say(answer, body), streamed=bool(body.get("stream")))

    def departures(self) -> list[str]:
        """How the turn differed from its script."""
        miscounts = [
            f"the {route} script has {len(script)} answers, and Hermes asked for {self._taken[route]}"
            for route, script in self._scripts.items()
            if self._taken[route] != len(script) and (self._case.exact or (route == MAIN and not self._taken[route]))
        ]
        return self._faults + miscounts

    def _models(self) -> dict[str, Any]:
        asked = self._case.agent.get("model")
        model, window = (asked, WIDE_WINDOW) if asked in WIDE_MODELS else (MODEL, WINDOW)
        return {"object": "list", "data": [{"id": model, "object": "model", "context_length": window}]}

    def _route(self, body: Mapping[str, Any]) -> str:
        if not body.get("tools"):
            return HELPER
        messages = body.get("messages") or body.get("input") or ()
        opening = "\n".join(strings_in(next((item for item in messages if item.get("role") == "user"), None)))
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
            calls.append((call_id(self._calls), call.tool, self._fill(call.arguments, body)))
        model = body.get("model", MODEL)
        return Said(model, text_of(reply.text), calls, reply.cut_off, reply.reasoning, reply.prompt_tokens)

    def _fill(self, value: Any, body: Mapping[str, Any]) -> Any:
        if isinstance(value, Found):
            found = re.findall(value.pattern, "\n".join(strings_in(body.get("messages") or body.get("input"))))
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
        return Response.of_json(WIRES[wire].whole(said))
    events = [
        (f"event: {name}\n" if name else "") + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
        for name, data in WIRES[wire].stream(said)
    ]
    return Response(200, "".join(events), {"Content-Type": "text/event-stream"})
