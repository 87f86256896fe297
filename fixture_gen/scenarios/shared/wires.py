"""Proves a format on the other two wires."""

from collections.abc import Callable
from dataclasses import replace

from ....host.wires import CHAT, WIRES
from ...scenario import Case, Format, Role


def _sent_over(case: Case, wire: str) -> Case:
    return replace(case, wire=wire)


def on_every_wire(form: Format, move: Callable[[Case, str], Case] = _sent_over) -> list[Format]:
    """The format itself, and for each other wire a format of its first witness and its first case far over."""
    cases = [next(case for case in form.cases.values() if case.role is role) for role in (Role.WITNESS, Role.FAR_OVER)]
    others = [
        Format(f"{form.name} ({wire})", None, [move(case, wire) for case in cases], form.visible_through)
        for wire in WIRES
        if wire != CHAT.name
    ]
    return [form, *others]
