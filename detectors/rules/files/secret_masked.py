import re
from collections import Counter
from collections.abc import Iterator

from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.results.reads import lines_shown, path_of, text_on_disk
from ...rule import Rule, never, on_found
from ...tracking.view.lacks import Clipped
from ...tracking.view.pieces import file_named

# Each form keeps the start of the secret. Both patterns open with a literal, which keeps the search quick.
LABELLED = re.compile(r"«redacted:([^\s…»]{1,40})…»")
SHORTENED = re.compile(r"\.\.\.(?<=([\w-]{6})\.\.\.)[\w-]{4}(?![\w-])")
MOST_MASKS = 50


def masks_in(result: ToolResult) -> Counter[tuple[str, str]] | None:
    """Each mask, with the start of the value that it stands for."""
    content = result.text("content")
    labelled = list(LABELLED.finditer(content)) if "«" in content else []
    shortened = list(SHORTENED.finditer(content, dots)) if (dots := content.find("...")) >= 0 else []
    if not labelled and not shortened:
        return None
    masks = Counter((found[0], found[1]) for found in labelled)
    masks.update((found[1] + found[0], found[1]) for found in shortened)
    return masks


def detect(masks: Counter[tuple[str, str]], result: ToolResult) -> Iterator[Cut]:
    text = text_on_disk(result)
    # A mask that the file itself holds is only a quote.
    real = {mask: count for (mask, start), count in masks.most_common(MOST_MASKS) if start in text and mask not in text}
    if real:
        rows = enumerate(result.text("content").split("\n"), lines_shown(result).start)
        lack = Clipped(
            file_named(path_of(result)), [number for number, row in rows if any(mask in row for mask in real)], 1
        )
        yield Cut(0, sum(real.values()), "secrets", subject=path_of(result), lacks=[lack])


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
    checks=[on_found(ToolResult, masks_in, detect, "read_file", slow=True)],
    tell=lambda cut: f"the model saw a mask in place of {cut.total:,} secret-like value{'s' * (cut.total != 1)}",
    deserves_card=never,
)
