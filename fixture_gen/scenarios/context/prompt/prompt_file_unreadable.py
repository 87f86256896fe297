from .....host.channels import PROMPT_CHANNELS
from ....inputs.dye import Encoded, Text
from ....inputs.recipes import Input
from ....measures.count import Count
from ....scenario import Case, Format, Role, Scenario
from ....script import DONE

NOTES, PROFILE = Text(300, after=" café"), Text(700, "tan")
RULES, PERSONA = Text(1_500, "sky", before="Naïve "), Text(100, "oak")


def saved(name: str, role: Role, notes: str = "utf-8", rules: str = "utf-8", words: Text = NOTES) -> Case:
    home: dict[str, Input] = {
        "memories/MEMORY.md": Encoded(words, notes),
        "memories/USER.md": PROFILE,
        "SOUL.md": PERSONA,
    }
    measures = [Count(text, ["all"], call=None) for text in (words, PROFILE, RULES)]
    files = {"AGENTS.md": Encoded(RULES, rules)}
    return Case(name, [DONE], measures, role, files=files, home=home, toolsets=("memory",), channels=PROMPT_CHANNELS)


SCENARIO = Scenario(
    "prompt-file-unreadable",
    [
        Format(
            "the system prompt",
            extra=[
                saved("UTF-8 with accents", Role.WITNESS),
                saved("a memory that holds the sign for a bad byte", Role.QUOTE, words=Text(300, after=" caf\ufffd")),
                saved("a memory with one Latin-1 byte", Role.FAR_OVER, notes="latin-1"),
                saved("a rules file with one", Role.PLAIN, rules="cp1252"),
            ],
        )
    ],
)
