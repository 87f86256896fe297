from collections.abc import Iterator

from ...findings import Cut, Told
from ...parsing.results.reads import path_of
from ...rule import Rule, on
from ...tracking.trackers.results import MasksWritten


def detect(event: MasksWritten) -> Iterator[Cut]:
    yield Cut(0, event.masks, "secrets", subject=path_of(event.result))


def tell(cut: Cut) -> str:
    masks = "a mask" if cut.total == 1 else f"{cut.total:,} masks"
    return f"the model wrote {masks} that it had been shown in place of a secret, so the file lacks the real value"


RULE = Rule(
    id="mask-written",
    title="The model writes a secret's mask into a file",
    topic="files",
    told=Told.NOBODY,
    emitter="agent/redact.py",
    happens="A model that was shown a mask in place of a value takes it for the file's text. When it writes that text "
    "back, the mask replaces the value on disk.",
    fix="put the real value back yourself, from version control or from where it was issued.",
    gaps="Only a mask that `secret-masked` has found in this process is known, and only write_file and patch are "
    "watched.",
    on_purpose=True,
    checks=[on(MasksWritten, detect)],
    tell=tell,
)
