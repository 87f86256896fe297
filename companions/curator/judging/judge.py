"""Gets a pair judged, within a budget and a deadline."""

import contextvars
import json
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from ..errors import CuratorError
from ..skills.package import Skill
from .contract import IS_DATA, Judgment, judgment_from, of_chunks, questions
from .requests import Request, requests_for

Ask = Callable[[Mapping[str, Any], Mapping[str, Any], float], Any]  # of a state, questions and seconds
FENCED = re.compile(r"\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?)?(.*?)(?:```)?\s*", re.DOTALL)
MOST_FAILURES = 3  # in a row, after which the rest would fail too


def model_asker(llm: Any) -> Ask:
    def ask(state: Mapping[str, Any], asked: Mapping[str, Any], seconds: float) -> Any:
        brief = json.dumps(
            {name: {**each, "instructions": each["instructions"].removeprefix(IS_DATA)} for name, each in asked.items()}
        )
        rules = (
            f"{IS_DATA}The next message is the state. Answer with one JSON object and nothing else. "
            "Give each question's name its answer: for a choice, the name of one criterion; for a noul, "
            f"the probability of yes. {brief}"
        )
        messages = [
            {"role": "system", "content": rules},
            {"role": "user", "content": json.dumps(state, ensure_ascii=False)},
        ]
        # Only the whole reply counts, so an answer that it quotes from a skill is not taken for its own.
        found = FENCED.fullmatch(llm.complete(messages, timeout=seconds).text[:20_000])
        try:
            return json.loads(found[1] if found else "")
        except ValueError as error:
            raise CuratorError("the model's answer is not JSON") from error

    return ask


@dataclass
class Judge:
    ask: Ask
    redact: Callable[[str], str]
    requests_left: int
    seconds: float
    failures: int = 0

    def judge(self, a: Skill, b: Skill) -> Judgment:
        if self.failures >= MOST_FAILURES:
            raise CuratorError(f"the judge had failed {MOST_FAILURES} times in a row")
        if not self.requests_left or len(requests := requests_for(a, b, self.redact)) > self.requests_left:
            raise CuratorError("it does not fit in what is left of max_requests")
        self.failures += 1
        answers: dict[str, list[Judgment]] = {}
        for request in requests:
            self.requests_left -= 1
            answers.setdefault(request.sides, []).append(judgment_from(self._in_time(request), request.sides))
        self.failures = 0
        return answers["ab"][0] if "ab" in answers else of_chunks(answers)

    def _in_time(self, request: Request) -> Any:
        """On a thread, since a socket's timeout does not bound an answer that drips."""
        future: Future[Any] = Future()

        def work() -> None:
            try:
                future.set_result(self.ask(request.state, questions(request.sides), self.seconds))
            except Exception as error:  # whatever the provider's library raises
                future.set_exception(
                    error
                    if isinstance(error, CuratorError)
                    else CuratorError(self.redact(f"the judge failed: {error}")[:300])
                )

        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
        try:
            return future.result(self.seconds)
        except TimeoutError as error:
            raise CuratorError(f"the judge did not answer within {self.seconds:g} s") from error
