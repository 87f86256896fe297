"""For the rules about requests that Hermes spends on a reply that it did not take, or stops at a cap."""

from collections.abc import Iterator

from ...findings import Cut
from ...rule import Check, on
from ...tracking.trackers.model_calls import AskedAgain, Refusal


def asked_again(why: Refusal) -> Check:
    def detect(event: AskedAgain) -> Iterator[Cut]:
        if event.why is why:
            yield Cut(event.times, None, "extra requests")

    return on(AskedAgain, detect)


def how_often(cut: Cut) -> str:
    return "once" if cut.seen == 1 else f"{cut.seen} times"


def stopped(cut: Cut) -> str:
    return f"was stopped {f'after {cut.seen:,} steps' if cut.seen else 'at its iteration cap'} and told to sum up"
