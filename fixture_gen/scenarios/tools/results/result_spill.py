from ....inputs.dye import Text
from ....measures.count import Count
from ....scenario import Case, Format, Ladder, Role, Scenario
from ...shared.spill import BLOCK, UNSAVED, returning
from ...shared.web import URL, extracting


def cut_twice() -> Case:
    text = Text(640_000)
    return extracting({URL: text}, [Count(text, ["end"])], char_limit=9_000_000)


SCENARIO = Scenario(
    "result-spill",
    [
        Format(
            "saved",
            Ladder(lambda chars: returning([Text(chars)]), "chars", witness=3_000, thresholds=[100_000]),
            [
                returning([Text(150_000), Text(3_000, "tan")]).named("beside a small result"),
                returning([Text(50_000)]).named("a small context window", config={"model.context_length": 65_536}),
                returning([Text(3_000, before=BLOCK)]).named("a result that starts with the block", Role.QUOTE),
                returning([Text(150_000, after=f"\n{BLOCK}.")]).named("a large result that quotes the block"),
                cut_twice().named("a page that was cut before it was spilled"),
            ],
        ),
        Format(
            "not saved",
            Ladder(lambda chars: returning([Text(chars)], saved=False), "chars", 3_000, thresholds=[100_000]),
            [
                returning([Text(1_500, after=UNSAVED)], saved=False).named(
                    "a result that ends in the notice", Role.QUOTE
                )
            ],
        ),
    ],
)
