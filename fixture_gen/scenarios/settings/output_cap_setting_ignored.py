from ...measures.model_log import CapSent
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Ask

CAP = 1_234
CONFIGURED = Case("", [DONE], [CapSent(CAP)], config={"model.max_tokens": CAP})

SCENARIO = Scenario(
    "output-cap-setting-ignored",
    [
        Format(
            "chat",
            extra=[
                Case("no cap", [DONE], [CapSent(None)], Role.WITNESS),
                CONFIGURED.named("a cap that the caller passes on itself", Role.QUOTE, agent={"max_tokens": CAP}),
                CONFIGURED.named("a cap in the config", Role.FAR_OVER),
                Case(
                    "a large cap, over two turns",
                    [DONE, Ask(), DONE],
                    [CapSent(32_000)],
                    config={"model.max_tokens": 32_000},
                ),
            ],
        )
    ],
)
