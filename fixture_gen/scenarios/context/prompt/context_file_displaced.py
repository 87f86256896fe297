from dataclasses import replace

from ....inputs.dye import Text
from ....scenario import Case, Role, Scenario
from ...shared.rules_files import RULES, on_each_wire, prompted

TEXT = Text(900)
# Hermes's own advice on coding names the second file, and would be taken for part of the scenario.
HERMES_PROSE = [(r"(?m)^- (?:Match the project's|Context files:)[^\n]*\n+", "")]


def beside(first: Text) -> Case:
    return replace(prompted(TEXT, "all", "CLAUDE.md", {RULES: first}), scrub=HERMES_PROSE)


SCENARIO = Scenario(
    "context-file-displaced",
    on_each_wire(
        prompted(TEXT, "all").named("one file"),
        beside(Text(400, "tan")).named("two files"),
        [
            beside(TEXT).named("a copy under another name", Role.QUOTE),
            replace(
                prompted(Text(5_000, per_line=0), "all", ".cursorrules", {"AGENTS.md": Text(90, "tan")}),
                scrub=HERMES_PROSE,
            ).named("an editor's long file behind a short one"),
            replace(
                prompted(TEXT, "all", ".cursor/rules/style.mdc", {"AGENTS.md": Text(90, "tan")}), scrub=HERMES_PROSE
            ).named("a file in an editor's folder of rules"),
        ],
    ),
)
