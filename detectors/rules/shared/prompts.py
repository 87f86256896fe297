"""For the rules about the system prompt."""

PROMPT_GAP = (
    "Where neither a hook nor the middleware carries the system prompt, it is read from `state.db`, and an agent "
    "that runs without that database is not checked. In stored history, only a file that has not changed since the "
    "session began is compared with it."
)
