from ...inputs.dye import Dye, Lines
from ...measures.tool_losses import OnDisk
from ...scenario import Case, Format, Role, Scenario
from ...script import Found, call

SHOWN = "begin (.*?) end"
CAT = call("terminal", command="cat notes.txt")


def writing_back(count: int, prefix: str, first: str = "terminal", ending: str = "") -> Case:
    """The model copies the line as it was shown, and a last call shows the file without what looks like a key."""
    content = "begin " + Lines(Dye(count), prefix=prefix).text().replace("\n", " ") + f"{ending} end\n"
    script = [
        CAT if first == "terminal" else call(first, path="notes.txt"),
        call("write_file", path="copy.txt", content=Found(SHOWN)),
        call("terminal", command="grep -o 'red[0-9]*' copy.txt"),
    ]
    return Case("", script, [OnDisk(Dye(count), written_by=2, shown_by=3)], files={"notes.txt": content})


SCENARIO = Scenario(
    "mask-written",
    [
        Format(
            "write_file",
            extra=[
                writing_back(2, "").named("plain words", Role.WITNESS),
                writing_back(2, "", ending="ghp_ma...0000").named("a file that quotes a mask", Role.QUOTE),
                writing_back(3, "ghp_madeup").named("three keys, seen through the terminal", Role.FAR_OVER),
                writing_back(1, "sk-madeupkey").named("one of another kind"),
                writing_back(2, "ghp_madeup", "read_file").named("two keys, seen through read_file"),
            ],
        )
    ],
)
