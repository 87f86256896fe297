from ....inputs.dye import Text
from ....scenario import Case, Format, Ladder, Role, Scenario
from ...shared.spill import returning

COLOURS = ("red", "tan", "sky", "ash", "jet", "fig", "oak", "sea", "tea")


def one_step(chars: int, *, saved: bool = True) -> Case:
    """Results of `chars` in all, none of them large enough to be spilled alone."""
    count = max(3, -(-chars // 90_000))
    size, extra = divmod(chars, count)
    texts = [Text(size + (extra if number == 0 else 0), COLOURS[number]) for number in range(count)]
    return returning(texts, saved=saved)


def quoting() -> Case:
    return returning([Text(48_000, colour, before="the words <persisted-output>\n") for colour in COLOURS[:6]])


SCENARIO = Scenario(
    "turn-budget",
    [
        Format(
            "one step",
            Ladder(one_step, "chars", witness=9_000, thresholds=[200_000]),
            [
                one_step(240_000, saved=False).named("before any shell has run"),
                quoting().named("six results that hold the tag", Role.QUOTE),
            ],
        )
    ],
)
