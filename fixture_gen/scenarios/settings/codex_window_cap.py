from ...measures.model_log import Premature
from ...rig.sandbox import API_KEY, SERVER
from ...rig.servers.model_server import WIDE_WINDOW
from ...scenario import Case, Format, Role, Scenario
from ..shared.model_calls import grown

# Not the signed-in Codex route: there Hermes asks the vendor for its catalogue.
ROUTE = {"name": "relay", "base_url": f"{SERVER}/v1", "api_key": API_KEY, "api_mode": "codex_responses"}


def reaching(name: str, role: Role, model: str, tokens: int = 240_000, pin: int | None = None) -> Case:
    config = {"model.default": model, "model.context_length": pin, "custom_providers": [ROUTE]}
    measure = Premature(tokens, pin or WIDE_WINDOW)
    return grown(name, role, measure, config=config, agent={"model": model}, wire="responses")


SCENARIO = Scenario(
    "codex-window-cap",
    [
        Format(
            "a custom Responses route",
            extra=[
                reaching("a model that Codex does not serve", Role.WITNESS, "wide-model"),
                reaching("the user pinned the same window", Role.QUOTE, "gpt-5.5", 100_000, pin=272_000),
                reaching("a Codex model", Role.FAR_OVER, "gpt-5.5"),
                reaching("an older Codex model, with a fuller prompt", Role.PLAIN, "gpt-5.4", 310_000),
            ],
            visible_through=["post_api_request.context_length"],
        )
    ],
)
