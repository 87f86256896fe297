from ....host.channels import REPLY
from ...inputs.dye import Joined, Text
from ...measures.count import Count, Shape
from ...scenario import Case, Format, Role, Scenario
from ...script import DONE, Ask, Reply
from ..shared.model_calls import talk


def saying(name: str, role: Role, before: str = "", after: str = "", *shapes: Shape, chars: int = 600) -> Case:
    """The next turn's request shows what Hermes kept of the reply."""
    block = Text(chars, before=before, after=after)
    reply = Reply(Joined(("I will look at the file now, and then tell you what is in it.\n", block)))
    return talk(name, role, [reply, Ask(), DONE], Count(block, shapes, call=None), channels=[REPLY])


SCENARIO = Scenario(
    "tool-markup-stripped",
    [
        Format(
            "a call written as text",
            extra=[
                saying("plain text", Role.WITNESS),
                saying("the tag is only named", Role.QUOTE, "Some models write `<tool_call>` here: ", "", "all"),
                # This goes too, but it is reasoning, and is kept as such.
                saying("a block of reasoning", Role.PLAIN, "<think>", "</think>"),
                saying("a call", Role.FAR_OVER, '<tool_call>{"name": "write_file", "text": "', '"}</tool_call>', "all"),
                saying(
                    "a long one in another tag",
                    Role.PLAIN,
                    "<function_calls>\n",
                    "\n</function_calls>",
                    "all",
                    chars=3_000,
                ),
            ],
        )
    ],
)
