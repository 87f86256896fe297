import re
from collections.abc import Iterator

from .....host.machine import Machine
from ....findings import Cut, Told
from ....parsing.rules_files import SOUL, path_of, read_rules, size_of
from ....rule import Rule, on
from ....tracking.trackers.prompts import PromptChanged
from ....tracking.trackers.results import RulesAppended
from ....tracking.view.lacks import Missing
from ....tracking.view.pieces import file_named
from ...shared.prompts import PROMPT_GAP

NOTICE = re.compile(r"\[BLOCKED: ([^\n]{1,300}?) contained potential prompt injection \([^\n]{1,2000}")


def withheld(path: str, notice: re.Match[str], machine: Machine) -> Iterator[Cut]:
    text = read_rules(machine, path)
    if not text.startswith(notice[0]):  # or the file only opens with a copy of the notice
        yield Cut(0, size_of(text), "chars", subject=path, lacks=[Missing(file_named(path))])


def in_prompt(event: PromptChanged) -> Iterator[Cut]:
    prompt, machine = event
    for notice in NOTICE.finditer(prompt):
        name, start = notice[1], notice.start()
        if prompt.endswith(f"## {name}\n\n", 0, start) or (name == SOUL and start == 0):
            yield from withheld(path_of(name, machine), notice, machine)


def in_subfolder(event: RulesAppended) -> Iterator[Cut]:
    path, text, machine = event
    if (notice := NOTICE.match(text)) and path.endswith(notice[1]):
        yield from withheld(path, notice, machine)


RULE = Rule(
    id="context-file-blocked",
    title="A rules file is withheld whole for one suspect phrase",
    topic="context",
    told=Told.MODEL,
    emitter="agent/prompt_builder.py",
    happens="Hermes scans each rules file for signs of prompt injection. One match, even a phrase quoted as an example "
    "or an invisible character, and the model gets a notice in place of the whole file. Only the log says so.",
    fix="if you trust the file, reword the phrase or remove the character that Hermes's log points to, and start a "
    "new session.",
    gaps=f"{PROMPT_GAP} The size is that of the file as it is now, and unknown where it cannot be read.",
    on_purpose=True,
    checks=[on(PromptChanged, in_prompt, once=True), on(RulesAppended, in_subfolder)],
    tell=lambda cut: "the model got none of this rules file, because Hermes took part of it for a prompt injection",
)
