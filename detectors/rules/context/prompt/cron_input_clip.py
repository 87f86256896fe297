import re
from collections.abc import Iterator

from ....findings import Cut, Told, share
from ....rule import Rule, never, on
from ....tracking.trackers.exchanges import TurnBegan

CAP = 8_000
OPENING = re.compile(r"^## (?:Output from job '[^'\n]{1,100}'|Your previous run's output)\n[^\n]{1,400}\n\n```\n", re.M)
END_CUT = "\n\n[... output truncated ...]\n```"
MIDDLE_CUT = re.compile(r"\n\n\[\.\.\. ([0-9]{1,12}) chars omitted \.\.\.\]\n\n")


def detect(event: TurnBegan) -> Iterator[Cut]:
    prompt = event.message
    for opening in OPENING.finditer(prompt) if event.surface == "cron" else ():
        # A real marker stands at a fixed distance from the start of its block.
        middle = MIDDLE_CUT.match(prompt, opening.end() + CAP // 2)
        if middle and prompt.startswith("\n```", middle.end() + CAP // 2):
            yield Cut(CAP, CAP + int(middle[1]), "chars")
        elif prompt.startswith(END_CUT, opening.end() + CAP):
            yield Cut(CAP, None, "chars")


RULE = Rule(
    id="cron-input-clip",
    aliases=["cron-context-from-8000-clip"],
    title="A scheduled job gets only part of an earlier job's output",
    topic="context",
    told=Told.MODEL,
    emitter="cron/scheduler.py; later cron/scheduler_prompt.py",
    happens="Output that one job hands to another through `context_from` is cut. Older builds keep its start, and "
    "newer ones both ends.",
    fix="have the first job write a file, and the second one read it.",
    gaps="Older builds do not say how long the output was. It is not looked for in stored history.",
    checks=[on(TurnBegan, detect)],
    tell=lambda cut: f"the job got only {share(cut)} of an earlier job's output",
    deserves_card=never,  # nobody is there to read one
)
