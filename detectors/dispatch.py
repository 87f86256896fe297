"""Hands each event to the rules that asked for it, and keeps a faulty rule from harming the others."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from .findings import Cut
from .rule import Rule

MOST_ERRORS = 3
MOST_ROUTES = 1_000  # a model can make up names of tools

Detect = Callable[..., Iterable[Cut]]
# The checks that an event goes to, grouped by the search that they share, if any.
Route = list[tuple[Callable[[Any], Any] | None, list[tuple[Rule, Detect]]]]


class Dispatcher:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = {rule.id: rule for rule in rules}
        self.errors: Counter[str] = Counter()
        self.last_error: dict[str, Exception] = {}
        self._routes: dict[tuple[str, str], Route] = {}

    def disabled(self, rule_id: str) -> bool:
        return self.errors[rule_id] >= MOST_ERRORS

    def failed(self, rule_id: str, error: Exception) -> None:
        self.errors[rule_id] += 1
        self.last_error[rule_id] = error.with_traceback(None)
        if self.disabled(rule_id):
            self._routes = {}

    def detect(self, kind: str, event: Any, tool: str = "") -> list[tuple[Rule, Cut]]:
        cuts = []
        route = self._routes.get((kind, tool))
        for find, checks in self._route(kind, tool) if route is None else route:
            try:
                if find and not (found := find(event)):
                    continue
            except Exception as error:
                for rule, _ in checks:
                    self.failed(rule.id, error)
                continue
            for rule, detect in checks:
                try:
                    for cut in detect(found, event) if find else detect(event):
                        cuts.append((rule, cut))
                except Exception as error:
                    self.failed(rule.id, error)
        return cuts

    def _route(self, kind: str, tool: str) -> Route:
        groups: dict[Callable[[Any], Any] | None, list[tuple[Rule, Detect]]] = {None: []}
        for rule in self.rules.values():
            for check in rule.checks:
                if check.event == kind and (not check.tools or tool in check.tools) and not self.disabled(rule.id):
                    groups.setdefault(check.find, []).append((rule, check.detect))
        route = [(find, checks) for find, checks in groups.items() if checks]
        if len(self._routes) < MOST_ROUTES:
            self._routes[kind, tool] = route
        return route
