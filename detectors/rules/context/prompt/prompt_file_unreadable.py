from collections.abc import Iterator

from .....base.paths import file_name
from ....findings import Cut, Told
from ....rule import Rule, on
from ....tracking.trackers.prompts import FileUnreadable
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import file_named
from ...shared.prompts import PROMPT_GAP

ITS_OWN, ANOTHERS = "its own byte", "another file's byte"


def detect(file: FileUnreadable) -> Iterator[Cut]:
    kind, where = (ITS_OWN, "") if file.faulty == file.path else (ANOTHERS, f" of {file_name(file.faulty)}")
    detail = f"see byte 0x{file.byte:02X} in line {file.line:,}{where}"
    yield Cut(
        0, file.chars, "chars", kind=kind, subject=file.path, detail=detail, lacks=[Missing(file_named(file.path))]
    )


def tell(cut: Cut) -> str:
    return (
        f"the model got none of this file, because {'it' if cut.kind == ITS_OWN else 'the other memory'} is not UTF-8"
    )


RULE = Rule(
    id="prompt-file-unreadable",
    title="One byte that is not UTF-8 keeps a memory or a rules file out",
    topic="context",
    told=Told.NOBODY,
    emitter="tools/memory_tool.py, agent/prompt_builder.py",
    happens="Hermes reads the memories, the persona and the rules files as UTF-8, and leaves out a file that is not, "
    "such as one saved as Latin-1 or UTF-16. On older builds one bad memory file takes the other with it.",
    fix="save the file that has the byte as UTF-8, and start a new session.",
    gaps=f"{PROMPT_GAP} A subfolder's rules file is not checked, nor is the prompt of a subagent or a scheduled job.",
    checks=[on(FileUnreadable, detect, once=True)],
    tell=tell,
)
