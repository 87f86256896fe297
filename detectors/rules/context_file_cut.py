import re
from collections.abc import Iterator
from dataclasses import replace

from ..findings import Cut, Told, share
from ..follow_ups import read_the_subject
from ..machine import Machine
from ..rule import Rule, Setting
from ..values import NUMBER, number, rounded_up
from ._rules_files import PROMPT_GAP, SOUL, on_prompt, on_subfolder_files, path_of

MIDDLE = re.compile(
    rf"\n\n\[\.\.\.truncated ([^\n:]{{1,300}}): kept ({NUMBER})\+({NUMBER}) of ({NUMBER}) chars\."
    r"([^\n]{0,8000})\]\n\n"
)
END = re.compile(rf"\n\n\[\.\.\.truncated [^\n:]{{1,300}}: ({NUMBER}) chars total\](?=\n\n|\Z)")
HEADING = re.compile(r"(?<![^\n])## ([^\n]{1,300})\n\n")
# These words came into the marker together with the warning to the user, which no hook carries.
WARNED = " The middle is omitted"
SUBFOLDER = "subfolder"


def middle_cut(text: str, marker: re.Match[str]) -> Cut | None:
    head, tail, total = map(number, marker.group(2, 3, 4))
    if head + tail >= total or marker.start() < head:
        return None
    return Cut(head + tail, total, "chars", kept=text[marker.start() - head : marker.end() + tail])


def in_prompt(prompt: str, machine: Machine) -> Iterator[Cut]:
    for marker in MIDDLE.finditer(prompt):
        if cut := middle_cut(prompt, marker):
            # A real marker stands exactly as far from the start of its file as it says.
            start = marker.start() - number(marker[2])
            heading = HEADING.match(prompt, start)
            if heading or (marker[1] == SOUL and start == 0):
                subject = heading[1] if heading and marker[1] != SOUL else path_of(SOUL, machine)
                told = Told.BOTH if marker[5].startswith(WARNED) else None
                yield replace(cut, subject=subject, told=told, needs=rounded_up(number(marker[4])))


def in_subfolder(path: str, text: str, _: Machine) -> Iterator[Cut]:
    cuts = [middle_cut(text, marker) for marker in MIDDLE.finditer(text) if marker.start() == number(marker[2])]
    cuts += [
        Cut(marker.start(), number(marker[1]), "chars", kept=text)
        for marker in END.finditer(text)
        # The cap is a round number, and the marker does not give it.
        if marker.start() % 1_000 == 0 and 0 < marker.start() < number(marker[1])
    ]
    if cut := next(filter(None, cuts), None):
        yield replace(cut, kind=SUBFOLDER, subject=path)


RULE = Rule(
    id="context-file-cut",
    title="A long rules file is cut",
    topic="context",
    told=Told.MODEL,
    emitter="agent/prompt_builder.py, agent/subdirectory_hints.py",
    happens="A project's rules file, or the agent's own persona file, loses its middle when it is over the cap. Newer "
    "builds scale the cap with the context window, and warn the user. A subfolder's rules file has a lower cap of its "
    "own, and nobody is warned about that one.",
    fix="shorten the file, and move the detail to files that it points to.",
    gaps=f"{PROMPT_GAP} Whether the user was warned is read from the marker's wording. Where several files were "
    "joined and then cut, the first is named.",
    checks=[*on_prompt("context-file-cut", in_prompt), *on_subfolder_files(in_subfolder)],
    tell=lambda cut: f"the model got {share(cut)} of this rules file",
    deserves_card=lambda cut: cut.told is not Told.BOTH,
    made_good_by=read_the_subject,
    rest=lambda finding: f"Read all of {finding.cut.subject} and follow it.",
    setting=Setting("context_file_max_chars", after_restart=True),
)
