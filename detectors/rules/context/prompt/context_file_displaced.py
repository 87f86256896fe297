from collections.abc import Iterator

from ....findings import Cut, Told
from ....parsing.rules_files import NAMES, read_rules, size_of
from ....rule import RestIs, Rule, on
from ....tracking.trackers.prompts import PromptChanged
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import file_named
from ...shared.prompts import PROMPT_GAP

OPENING = 200
LONGEST_POINTER = 200
CURSOR_RULES, MOST_FILES = ".cursor/rules", 50


def detect(event: PromptChanged) -> Iterator[Cut]:
    prompt, machine = event
    name = next((name for name in NAMES if f"## {name}\n\n" in prompt), None)
    if name is None:
        return
    # Unless the loaded file is found here, this is not the folder that Hermes read.
    loaded = read_rules(machine, name)
    body = loaded.partition("\n---")[2].lstrip() if loaded.startswith("---") else loaded
    if not any(text and f"## {name}\n\n{text[:OPENING]}" in prompt for text in (loaded, body)):
        return
    seen = {loaded}  # a link, a copy, or the same file on a disk that ignores case
    # These are loaded together with the last of the names.
    in_the_folder = [
        f"{CURSOR_RULES}/{each}" for each in sorted(machine.entries(CURSOR_RULES)) if each.endswith(".mdc")
    ]
    for other in [*NAMES[NAMES.index(name) + 1 :], *in_the_folder[:MOST_FILES]] if name != NAMES[-1] else ():
        text = read_rules(machine, other)
        only_points = len(text) <= LONGEST_POINTER and name in text
        if text not in seen and text not in prompt and not only_points:
            seen.add(text)
            place = str(machine.locate(other) or "")
            yield Cut(0, size_of(text), "chars", subject=other, place=place, lacks=[Missing(file_named(other))])


def tell(cut: Cut) -> str:
    size = f" ({cut.total:,} chars)" if cut.total else ""
    return f"this rules file{size} was ignored, because one of another name was loaded"


RULE = Rule(
    id="context-file-displaced",
    title="Only one of a project's rules files is loaded",
    topic="context",
    told=Told.NOBODY,
    emitter="agent/prompt_builder.py",
    happens="Hermes knows rules files by several names, and loads the first kind that it finds. The others in the "
    "folder are ignored, and nothing says so.",
    fix="move what matters into the file that is loaded, or have that file point to the other.",
    gaps=f"{PROMPT_GAP} Only the working folder is looked at, and only if the loaded file is there too. A copy of "
    "that file, or a few words that point to it, is no loss.",
    checks=[on(PromptChanged, detect, once=True)],
    tell=tell,
    one_card_ever=True,  # many projects keep one file for each agent on purpose
    rest=lambda finding: f"Read {finding.cut.subject} and follow it as well.",
    rest_is=RestIs.RULES,
)
