from ...inputs.dye import Dye, Joined, Lines, Text
from ...measures.count import Count
from ...scenario import Case, Format, Ladder, Role, Scenario
from ...script import call


def searching(line: Text, others: int = 0) -> Case:
    """With five matches or more, newer builds list them as text."""
    content = Joined((line, "\n", Lines(Dye(others, "tan"), prefix="needle ")))
    script = [call("search_files", pattern="needle", path="haystack.txt")]
    return Case("", script, [Count(line, ["end"], total_knowable=False)], files={"haystack.txt": content})


def match_first(chars: int, others: int = 0) -> Case:
    return searching(Text(chars, per_line=0, before="needle "), others)


SCENARIO = Scenario(
    "search-line-clip",
    [
        Format(
            "few matches",
            Ladder(match_first, "chars", witness=100, thresholds=[500]),
            [
                searching(Text(900, per_line=0, after=" needle")).named("the match stands past the cut"),
                searching(Text(3_000, per_line=0, separator="漢", after=" needle")).named("another script"),
                searching(Text(499, per_line=0, after=" needle... [truncated]")).named(
                    "a whole line that looks cut", Role.QUOTE
                ),
            ],
        ),
        Format(
            "many matches",
            Ladder(lambda chars: match_first(chars, others=6), "chars", witness=100, thresholds=[500]),
            [searching(Text(906, per_line=0, after=" needle"), others=6).named("cut just after a space")],
        ),
    ],
    programs=["rg"],
)
