"""Compares the conversation with how the last hook showed it."""

from collections import Counter
from collections.abc import Collection, Iterator

from ...parsing.compaction_marks import summary_in
from ..changes import Change
from ..outline import EMPTIED, Call, Message
from .losses import LossWitnessed, Stage
from .shortfall import SMALLEST_LOSS


def losses_in(change: Change, explained: Collection[str], *, certain: bool) -> Iterator[LossWitnessed]:
    """`explained` has the calls that a rule has just spoken of. A compaction explains all that comes with it."""
    if not change.rewritten or any(map(summary_in, change.fresh)):
        return
    before, now = change.before, change.now
    versions = {mark[1] for mark in now.marks}
    with_a_twin = {mark[0] for mark in before.marks if mark[1] in versions}
    for call_id, chars in change.replaced.items():
        row, call = now.rows[call_id], now.calls.get(call_id, Call())
        is_known = call_id in explained or call_id in with_a_twin or row.form in EMPTIED
        if not is_known and chars - row.chars >= SMALLEST_LOSS:
            yield LossWitnessed(Stage.HISTORY, row.chars, chars, "chars", certain, call.subject, call.tool, call_id)
    if removed := _removed(change):
        total = len(before.messages)
        yield LossWitnessed(Stage.HISTORY, total - len(removed), total, "messages", certain)


def _removed(change: Change) -> list[Message]:
    """Not the last ones, which an undo or a retry takes back, and not one that was only reworded or joined."""
    left = Counter((message.role, message.name) for message in change.now.messages)
    gone: list[Message] = []
    since_kept: list[Message] = []
    follows_a_summary = False  # which a second compaction may have written in the same words
    for message in change.before.messages:
        if left[message.role, message.name]:
            left[message.role, message.name] -= 1
            follows_a_summary = message.form == "summary"
            gone, since_kept = [*gone, *since_kept] if since_kept else gone, []
        elif message.role != "system" and not follows_a_summary:
            since_kept.append(message)
    # New messages of a role stand in for lost ones, unless they come after all that was kept.
    fresh = {id(message) for message in change.fresh}
    last_kept = max((at for at, message in enumerate(change.messages) if id(message) not in fresh), default=0)
    new = [
        each
        for each, message in zip(change.now.messages[:last_kept], change.messages, strict=False)
        if id(message) in fresh
    ]
    for role in {message.role for message in gone}:
        lost, added = (sum(each.chars for each in some if each.role == role) for some in (gone, new))
        if lost - added >= SMALLEST_LOSS and sum(each.role == role for each in gone) > sum(
            each.role == role for each in new
        ):
            return gone
    return []
