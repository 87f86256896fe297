"""Hands each event to the rules that asked for it, and keeps a faulty rule from harming the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from .findings import Cut
from .rule import Check, Rule

MOST_ERRORS = 3
MOST_TOOLS = 1_000


class Dispatcher:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = {rule.id: rule for rule in rules}
        self.errors: Counter[str] = Counter()
        self.last_error: dict[str, Exception] = {}
        self._by_event: dict[str, list[tuple[Rule, Check]]] = defaultdict(list)
        for rule in self.rules.values():
            for check in rule.checks:
                self._by_event[check.event].append((rule, check))
        self._by_tool: dict[tuple[str, str], list[tuple[Rule, Check]]] = {}

    def disabled(self, rule_id: str) -> bool:
        return self.errors[rule_id] >= MOST_ERRORS

    def failed(self, rule_id: str, error: Exception) -> None:
        self.errors[rule_id] += 1
        self.last_error[rule_id] = error.with_traceback(None)

    def detect(self, kind: str, event: Any, tool: str = "") -> list[tuple[Rule, Cut]]:
        found = []
        checks = self._by_tool.get((kind, tool))
        for rule, check in self._checks_for(kind, tool) if checks is None else checks:
            if self.errors and self.disabled(rule.id):
                continue
            try:
                for cut in check.detect(event):
                    found.append((rule, cut))
            except Exception as error:
                self.failed(rule.id, error)
        return found

    def _checks_for(self, kind: str, tool: str) -> list[tuple[Rule, Check]]:
        checks = [(rule, check) for rule, check in self._by_event[kind] if not check.tools or tool in check.tools]
        if len(self._by_tool) < MOST_TOOLS:  # a model can make up names
            self._by_tool[kind, tool] = checks
        return checks
