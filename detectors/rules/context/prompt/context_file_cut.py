import re
from collections.abc import Iterator
from dataclasses import replace

from .....base.values import NUMBER, number, rounded_up, whole_number
from ....findings import Cut, Told, share
from ....parsing.rules_files import SOUL, path_of
from ....rule import RestIs, Rule, Setting, on
from ....tracking.trackers.prompts import PromptChanged
from ....tracking.trackers.results import RulesAppended
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import file_named
from ...shared.prompts import PROMPT_GAP

MIDDLE = re.compile(
    rf"\n\n\[\.\.\.truncated ([^\n:]{{1,300}}): kept ({NUMBER})\+({NUMBER}) of ({NUMBER}) chars\."
    r"([^\n]{0,8000})\]\n\n"
)
END = re.compile(rf"\n\n\[\.\.\.truncated [^\n:]{{1,300}}: ({NUMBER}) chars total\](?=\n\n|\Z)")
HEADING = re.compile(r"(?<![^\n])## ([^\n]{1,300})\n\n")
# These words came into the marker together with the warning to the user, which no hook carries.
WARNED = " The middle is omitted"
SUBFOLDER, OLDER_PROMPT = "subfolder", "older prompt"
SETTING = "context_file_max_chars"


def middle_cut(marker: re.Match[str]) -> Cut | None:
    head, tail, total = map(number, marker.group(2, 3, 4))
    if head + tail >= total or marker.start() < head:
        return None
    return Cut(head + tail, total, "chars")


def in_prompt(event: PromptChanged) -> Iterator[Cut]:
    prompt, machine = event.prompt, event.machine
    for marker in MIDDLE.finditer(prompt):
        if cut := middle_cut(marker):
            # A real marker stands exactly as far from the start of its file as it says.
            start = marker.start() - number(marker[2])
            heading = HEADING.match(prompt, start)
            if heading or (marker[1] == SOUL and start == 0):
                subject = heading[1] if heading and marker[1] != SOUL else path_of(SOUL, machine)
                told = Told.MODEL_OR_BOTH if marker[5].startswith(WARNED) else None
                needs, lacks = rounded_up(number(marker[4])), [Missing(file_named(subject))]
                cut = replace(cut, subject=subject, told=told, needs=needs, lacks=lacks)
                would_fit = (whole_number(machine.setting(SETTING)) or 0) >= number(marker[4])
                yield replace(cut, kind=OLDER_PROMPT, needs=None, told=None) if would_fit else cut


def in_subfolder(event: RulesAppended) -> Iterator[Cut]:
    path, text, _ = event
    cuts = [middle_cut(marker) for marker in MIDDLE.finditer(text) if marker.start() == number(marker[2])]
    cuts += [
        Cut(marker.start(), number(marker[1]), "chars")
        for marker in END.finditer(text)
        # The cap is a round number, and the marker does not give it.
        if marker.start() % 1_000 == 0 and 0 < marker.start() < number(marker[1])
    ]
    if cut := next(filter(None, cuts), None):
        yield replace(cut, kind=SUBFOLDER, subject=path, lacks=[Missing(file_named(path))])


def fix_for(cut: Cut) -> str:
    if cut.kind == OLDER_PROMPT:
        return "start a new session. The cap is high enough now, but a session keeps the prompt that it began with."
    return RULE.fix if cut.kind == SUBFOLDER else "move its detail to files that it points to, and start a new session."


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
    checks=[on(PromptChanged, in_prompt, once=True), on(RulesAppended, in_subfolder)],
    tell=lambda cut: f"the model got {share(cut)} of this rules file",
    fix_for=fix_for,
    deserves_card=lambda cut: cut.told is not Told.MODEL_OR_BOTH,
    card_unless_warned=True,
    rest=lambda finding: f"Read all of {finding.cut.subject} and follow it.",
    rest_is=RestIs.RULES,
    setting=Setting(SETTING, after_restart=True, in_a_new_session=True),
)
