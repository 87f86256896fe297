"""Which findings deserve a card. The plugin and the history report share it."""

from collections.abc import Iterable

from .findings import Cut, Finding, Told
from .rule import Rule
from .turn import Turn

MOST_BULLETS = 3


def told_of(rule: Rule, cut: Cut) -> Told:
    return cut.told or rule.told


def fix_of(rule: Rule, cut: Cut) -> str:
    return rule.fix_for(cut) if rule.fix_for else rule.fix


def cause_of(finding: Finding) -> str:
    """Two findings with one cause get one card in a session: the same limit, in the same way, on the same thing."""
    return "\0".join((finding.rule, finding.cut.unit, finding.cut.subject))


def why_no_card(rule: Rule, finding: Finding, turn: Turn) -> str:
    """Empty if a limit bit, the model did not follow up, and the user can act."""
    if turn.followed_up(finding):
        return "followed up"
    if turn.conversation.is_subagent:
        return "in a subagent"
    return "" if rule.deserves_card(finding.cut) else "minor"


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Certain before possible, then by the share that was lost."""

    def rank(finding: Finding) -> tuple[bool, float]:
        cut = finding.cut
        return not cut.certain, (cut.seen or 0) / cut.total if cut.total else 0.5

    return sorted(findings, key=rank)
