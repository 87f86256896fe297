from ...measures.model_log import Overdue
from ...scenario import WINDOW, Case, Format, Role, Scenario
from ..shared.model_calls import grown

SEEN_IN = ["pre_api_request.conversation_history"]


def reaching(name: str, role: Role, tokens: int, threshold: float, *, enabled: bool = True) -> Case:
    config = {"compression.threshold": threshold, "compression.enabled": enabled}
    return grown(name, role, Overdue(tokens, int(threshold * WINDOW) if enabled else None), config=config)


SCENARIO = Scenario(
    "compaction-threshold-floor",
    [
        Format(
            "a share of the window",
            extra=[
                # Without this, a conversation that cannot be compacted at all would pass for a hit.
                reaching("over any floor", Role.WITNESS, 160_000, 0.4),
                reaching("compaction is off", Role.QUOTE, 100_000, 0.4, enabled=False),
                reaching("half the window", Role.FAR_OVER, 100_000, 0.4),
            ],
            visible_through=SEEN_IN,
        ),
        Format(
            "a number of tokens",
            extra=[
                reaching("under the threshold", Role.WITNESS, 19_000, 0.1),
                reaching("three times the threshold", Role.FAR_OVER, 60_000, 0.1),
                reaching("just over a higher threshold", Role.PLAIN, 51_000, 0.25),
            ],
            visible_through=SEEN_IN,
        ),
    ],
)
