import re
from collections.abc import Iterator

from ....findings import Cut, Told
from ....parsing.rules_files import BETWEEN_ENTRIES, memory_path, read_rules
from ....rule import Rule, on
from ....tracking.trackers.prompts import PromptChanged
from ...shared.prompts import PROMPT_GAP

NOTICE = re.compile(r"\n(\[BLOCKED: ((?:MEMORY|USER)\.md) entry contained threat pattern[^\n]{1,1000})")


def detect(event: PromptChanged) -> Iterator[Cut]:
    prompt, machine = event
    notices = NOTICE.findall(prompt)
    for name in dict.fromkeys(name for _, name in notices):
        path = memory_path(name, machine)
        memory = read_rules(machine, path)
        # A notice that the file itself holds is only a quote.
        withheld = sum(each == name and notice not in memory for notice, each in notices)
        entries = len({entry.strip() for entry in memory.split(BETWEEN_ENTRIES)} - {""})
        if 0 < withheld <= entries:
            yield Cut(entries - withheld, entries, "entries", subject=path)


RULE = Rule(
    id="memory-entry-blocked",
    title="A memory entry that looks like an injection is withheld",
    topic="context",
    told=Told.MODEL,
    emitter="tools/memory_tool.py; later tools/memory_tool_store.py",
    happens="Hermes scans memory for phrases that look like prompt injection, also where they are only quoted. It puts "
    "a notice in the system prompt in place of such an entry. The entry stays in the file.",
    fix="reword that entry in the file, which is under `memories` in the Hermes home, and start a new session.",
    gaps=f"It needs the memory file, to tell a notice from an entry that quotes one. {PROMPT_GAP}",
    on_purpose=True,
    checks=[on(PromptChanged, detect, once=True)],
    tell=lambda cut: f"the model got {cut.seen} of {cut.total} memories; Hermes took the rest for a prompt injection",
)
