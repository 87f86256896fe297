from ....host.channels import REPLY
from ...inputs.dye import Joined, Text
from ...measures.model_log import Answered
from ...scenario import Case, Format, Role, Scenario
from ...script import Reply
from ..shared.model_calls import talk

FIRST, SECOND, THIRD = Text(1_000, "sky"), Text(2_000), Text(1_500, "tan")


def answering(name: str, role: Role, *parts: Text | str, meant: tuple[Text, ...] = (FIRST, SECOND)) -> Case:
    return talk(name, role, [Reply(Joined(parts))], Answered(meant), channels=[REPLY])


SCENARIO = Scenario(
    "answer-cut-at-tag",
    [
        Format(
            "a quoted tag",
            extra=[
                answering("plain text", Role.WITNESS, FIRST, "\n", SECOND),
                answering("a tag inside a sentence", Role.QUOTE, FIRST, " as `<think>` does ", SECOND),
                answering("real reasoning first", Role.QUOTE, "<think>", THIRD, "</think>\n", FIRST, "\n", SECOND),
                answering("a line that starts with the tag", Role.FAR_OVER, FIRST, "\n<think> ", SECOND),
                answering(
                    "a pair of tags in a code block",
                    Role.PLAIN,
                    *(FIRST, "\n```\n<thinking>\n", THIRD, "\n</thinking>\n```\n", SECOND),
                    meant=(FIRST, THIRD, SECOND),
                ),
            ],
            visible_through=[REPLY],
        )
    ],
)
