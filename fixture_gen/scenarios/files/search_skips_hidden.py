from ...inputs.dye import Dye, Joined, Lines
from ...inputs.recipes import Input
from ...measures import Measure
from ...measures.count import Count
from ...measures.tool_losses import Finished
from ...scenario import Case, Format, Role, Scenario
from ...script import call

WARNING = (
    "needle 0 matches in visible files, but 3 match(es) in 1 hidden or gitignored file(s): a — these are excluded.\n"
)
RED = Dye(3)
NEEDLES = Lines(RED, prefix="needle ")
# ripgrep heeds a .gitignore only in a repository.
TREE = {"tree/.git/HEAD": "ref: refs/heads/main\n", "tree/.gitignore": "local.txt\n", "tree/plain.txt": "hay\n"}
BUILT: dict[str, Input] = {"tree/.gitignore": "# Made by the build.\n/out/\n", "tree/out/js/app.txt": NEEDLES}


def searching(files: dict[str, Input], measure: Measure) -> Case:
    return Case("", [call("search_files", pattern="needle", path="tree")], [measure], files={**TREE, **files})


MATCHES = Count(RED, ["all"], "matches")

SCENARIO = Scenario(
    "search-skips-hidden",
    [
        Format(
            "no visible match",
            extra=[
                searching({"tree/seen.txt": NEEDLES}, MATCHES).named("matches in plain sight", Role.WITNESS),
                searching({"tree/seen.txt": Joined((NEEDLES, WARNING))}, MATCHES).named(
                    "a match that quotes the warning", Role.QUOTE
                ),
                searching({}, Finished(Dye(0))).named("no match anywhere"),
                searching(
                    {
                        "tree/.hidden.txt": "needle red000000\n",
                        "tree/local.txt": "needle red000001\nneedle red000002\n",
                    },
                    MATCHES,
                ).named("matches in a hidden and an ignored file", Role.FAR_OVER),
                searching(
                    {"tree/.notes/old.txt": Lines(Dye(12), 60, "a needle ")}, Count(Dye(12), ["all"], "matches")
                ).named("twelve matches in a hidden folder"),
                searching(BUILT, MATCHES).named("matches deep in a folder that git ignores"),
            ],
        )
    ],
    programs=["rg"],
)
