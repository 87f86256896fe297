"""Hands each event to the rules that asked for it, and keeps a faulty rule from harming the others."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..findings import Cut
from ..rule import Check, Rule

MOST_ERRORS = 3
MOST_ROUTES = 1_000  # a model can make up names of tools

Found = list[tuple[Rule, Check, Cut]]
# Runs slow work on an event, and returns what it found if that came in time.
Defer = Callable[[Any, Callable[[], Found]], Found]


class Route(NamedTuple):
    """The checks that an event goes to."""

    plain: list[tuple[Rule, Check]]
    by_key: list[tuple[str, Rule, Check]]
    by_search: list[tuple[Callable[[Any], Any], list[tuple[Rule, Check]]]]


class Dispatcher:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = {rule.id: rule for rule in rules}
        self.errors: Counter[str] = Counter()  # by rule or tracker
        self.last_error: dict[str, Exception] = {}
        self.withdrawn_by: dict[type, set[str]] = {}
        for rule in self.rules.values():
            for event in rule.withdrawn_by:
                self.withdrawn_by.setdefault(event, set()).add(rule.id)
        self._routes: dict[tuple[type, str], Route] = {}

    def disabled(self, rule_id: str) -> bool:
        return self.errors[rule_id] >= MOST_ERRORS

    def failed(self, culprit: str, error: Exception) -> None:
        self.errors[culprit] += 1
        self.last_error[culprit] = error.with_traceback(None)
        if self.disabled(culprit):
            self._routes = {}

    def detect(self, event: Any, tool: str = "", defer: Defer | None = None) -> Found:
        found: Found = []
        plain, by_key, by_search = self._routes.get((type(event), tool)) or self._route(type(event), tool)
        if by_key:
            data = event.data
            for key, rule, check in by_key:
                if data.get(key):
                    found += self._run(rule, check, event)
        for rule, check in plain:
            try:
                for cut in check.detect(event):
                    found.append((rule, check, cut))
            except Exception as error:
                self.failed(rule.id, error)
        for find, checks in by_search:
            try:
                if made := find(event):
                    for rule, check in checks:
                        found += self._run_on(made, event, rule, check, defer)
            except Exception as error:
                for rule, _ in checks:
                    self.failed(rule.id, error)
        return found

    def _run_on(self, made: Any, event: Any, rule: Rule, check: Check, defer: Defer | None) -> Found:
        if check.slow and defer:
            return defer(event, lambda: self._run(rule, check, made, event))
        return self._run(rule, check, made, event)

    def _run(self, rule: Rule, check: Check, *arguments: Any) -> Found:
        try:
            return [(rule, check, cut) for cut in check.detect(*arguments)]
        except Exception as error:
            self.failed(rule.id, error)
            return []

    def _route(self, kind: type, tool: str) -> Route:
        checks = [
            (rule, check)
            for rule in self.rules.values()
            for check in rule.checks
            if check.event is kind and (not check.tools or tool in check.tools) and not self.disabled(rule.id)
        ]
        searches: dict[Callable[[Any], Any], list[tuple[Rule, Check]]] = {}
        for rule, check in checks:
            if check.find:
                searches.setdefault(check.find, []).append((rule, check))
        route = Route(
            [(rule, check) for rule, check in checks if not check.find and not check.key],
            [(check.key, rule, check) for rule, check in checks if check.key],
            list(searches.items()),
        )
        if len(self._routes) < MOST_ROUTES:
            self._routes[kind, tool] = route
        return route
