"""Hands each event to the rules that asked for it, and keeps a faulty rule from harming the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from .findings import Cut
from .rule import Check, Rule

MOST_ERRORS = 3


class Dispatcher:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = {rule.id: rule for rule in rules}
        self.errors: Counter[str] = Counter()
        self.last_error: dict[str, Exception] = {}
        by_event: dict[str, list[tuple[Rule, Check]]] = defaultdict(list)
        for rule in self.rules.values():
            for check in rule.checks:
                by_event[check.event].append((rule, check))
        self._checks = {
            (event, tool): [(rule, check) for rule, check in checks if not check.tools or tool in check.tools]
            for event, checks in by_event.items()
            for tool in {"", *(tool for _, check in checks for tool in check.tools)}
        }

    def disabled(self, rule_id: str) -> bool:
        return self.errors[rule_id] >= MOST_ERRORS

    def failed(self, rule_id: str, error: Exception) -> None:
        self.errors[rule_id] += 1
        self.last_error[rule_id] = error.with_traceback(None)

    def detect(self, kind: str, event: Any, tool: str = "") -> list[tuple[Rule, Cut]]:
        found = []
        for rule, check in self._checks.get((kind, tool)) or self._checks.get((kind, "")) or ():
            if self.errors and self.disabled(rule.id):
                continue
            try:
                found += [(rule, cut) for cut in check.detect(event)]
            except Exception as error:
                self.failed(rule.id, error)
        return found
