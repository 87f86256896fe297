"""For the rules about results that became a preview."""

from ...events import Row
from ...findings import Cut, Finding, share
from ...parsing.messages import subject_of
from ...parsing.results.spills import Spill
from ...tracking.view.lacks import Missing, OnlyEnds
from ...tracking.view.pieces import names_in, result_of

NOT_SAVED = "not saved"


def cut_of(spill: Spill, row: Row) -> Cut:
    whole = result_of(row.result)
    lacks = [Missing(name) for name in names_in(row.result) if name != whole]
    return Cut(
        len(spill.head) + len(spill.tail) - spill.frame,
        spill.total - spill.frame,
        "chars",
        kind="saved" if spill.saved else NOT_SAVED,
        subject=subject_of(row.result.arguments),
        saved=spill.saved,
        lacks=[OnlyEnds(whole, spill.head, spill.tail, spill.total, spill.saved), *lacks],
    )


def tell_preview(cut: Cut) -> str:
    saw = "saw" if cut.certain else "may have seen only"
    return f"the model {saw} a preview, {share(cut)}" + ("; the rest was not saved" if cut.kind == NOT_SAVED else "")


def fix_for_preview(cut: Cut) -> str:
    if cut.kind == NOT_SAVED:
        return "ask the agent to repeat the call in smaller parts, one at a time."
    return "ask the agent to search the saved result with the terminal."


def ask_for_the_rest(finding: Finding) -> str:
    if finding.cut.saved:
        return f"Use the terminal to search or read the full result in {finding.cut.saved}."
    return "Make that call again in smaller parts, one at a time."
