"""Every way to type each line that `hermes limits help` lists."""

import itertools
import re

EXAMPLES = {
    "LINE": "700",
    "NAME": "notes.txt",
    "DAYS": "7",
    "ID": "read-page",
    "N": "1",
    "TEXT": "Use tabs.",
    "FILE": "notes.txt",
    "SKILL": "deploy",
    "FOLDER": ".",
}


def forms_in(help_text):
    """A placeholder that `EXAMPLES` lacks is a KeyError, so a new word cannot slip through untried."""
    for usage, description in re.findall(r"^  (\S+(?: \S+)*)  +(.*(?:\n {4,}.*)*)", help_text, re.MULTILINE):
        also = re.search(r"also takes (.*)", " ".join(description.split()))
        words = usage.split() + [f"[{word}]" for word in (re.split(r", | and ", also[1]) if also else [])]
        choices = [word.strip("[]").split("|") + [""] * word.startswith("[") for word in words]
        for chosen in itertools.product(*choices):
            yield re.sub(r"[A-Z]+", lambda placeholder: EXAMPLES[placeholder[0]], " ".join(chosen)).split()
