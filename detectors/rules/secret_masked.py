import re
from collections import Counter
from collections.abc import Iterator

from ..events import ToolResult
from ..findings import Cut, Told
from ..rule import Rule, never, on_result
from ._originals import text_on_disk
from ._reads import path_of

# Each form keeps the start of the secret. Both patterns open with a literal, which keeps the search quick.
LABELLED = re.compile(r"«redacted:([^\s…»]{1,40})…»")
SHORTENED = re.compile(r"\.\.\.(?<=([\w-]{6})\.\.\.)[\w-]{4}(?![\w-])")
MOST_MASKS = 50


def detect(result: ToolResult) -> Iterator[Cut]:
    content = result.text("content")
    labelled = list(LABELLED.finditer(content)) if "«" in content else []
    shortened = list(SHORTENED.finditer(content))
    if not labelled and not shortened:
        return
    masks = Counter((found[0], found[1]) for found in labelled)
    masks.update((found[1] + found[0], found[1]) for found in shortened)
    text = text_on_disk(result)
    # A mask that the file itself holds is only a quote.
    masked = sum(count for (mask, start), count in masks.most_common(MOST_MASKS) if start in text and mask not in text)
    if masked:
        yield Cut(0, masked, "secrets", subject=path_of(result))


RULE = Rule(
    id="secret-masked",
    aliases=["secret-redaction-sentinels"],
    title="Values that look like secrets are masked",
    topic="files",
    told=Told.NOBODY,
    emitter="agent/redact.py",
    happens="Whatever looks like a key or a token is masked in a tool's result, real or not. Older builds keep its two "
    "ends, which can pass for the value; newer builds put a label in a file's text. A model that writes such text back "
    "stores the mask.",
    fix="have the agent patch other lines of such a file and not rewrite it, and edit the secret yourself.",
    gaps="Only read_file is watched, because only a file on this machine can tell a mask from a quote of one. Masks "
    "that keep nothing of the value, such as `***`, are missed, as is any past the first 50 different ones.",
    checks=[on_result(detect, "read_file")],
    tell=lambda cut: f"the model saw a mask in place of {cut.total:,} secret-like value{'s' * (cut.total != 1)}",
    deserves_card=never,
)
