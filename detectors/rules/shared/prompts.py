"""For the rules about the system prompt."""

PROMPT_GAP = (
    "The system prompt reaches a plugin on the chat wire first, and on the other wires only on newer builds. "
    "Stored history does not hold it."
)
