import re
from collections import Counter
from collections.abc import Iterator

from ...events import ToolResult
from ...findings import Cut, Told
from ...parsing.masks import TELLING, Mask, masks_in
from ...parsing.results.reads import MOST_SOURCE_BYTES, lines_shown, path_of, text_on_disk
from ...parsing.results.searches import matches_in
from ...rule import Rule, never, on_found
from ...tracking.view.lacks import Clipped, Lack, Masked
from ...tracking.view.pieces import PROCESS_TOOLS, file_named
from ...tracking.view.printed import code_of

MOST_MASKS, MOST_WORDS = 50, 8
TEXT_KEYS = {"read_file": "content", "search_files": "matches_text"}
SEPARATOR = re.compile(r"""[\s'"`;|<>(),=]""")


def find(result: ToolResult) -> Counter[Mask] | None:
    if "matches" in result.data:
        return masks_in("\n".join(match.text for match in matches_in(result)))
    return masks_in(result.text(TEXT_KEYS.get(result.tool, "output")) or result.text("output_preview"))


def detect(masks: Counter[Mask], result: ToolResult) -> Iterator[Cut]:
    unquoted = {mask: count for (mask, _), count in masks.most_common(MOST_MASKS) if TELLING.match(mask)}
    for path, text in _files_behind(result):
        unquoted = {mask: count for mask, count in unquoted.items() if mask not in text}
        # A mask that the file itself holds is only a quote.
        real = {mask: n for (mask, start), n in masks.most_common(MOST_MASKS) if start in text and mask not in text}
        if real:
            masked = Masked(file_named(path), frozenset(map(hash, real)))
            lacks: list[Lack] = [masked]
            if result.tool == "read_file":
                rows = enumerate(result.text("content").split("\n"), lines_shown(result).start)
                numbers = [number for number, row in rows if any(mask in row for mask in real)]
                lacks = [masked._replace(lines=numbers), Clipped(file_named(path), numbers, 1)]
            yield Cut(0, sum(real.values()), "secrets", subject=path, lacks=lacks)
            return
    if unquoted and result.tool not in TEXT_KEYS:  # a program's own output
        yield Cut(0, sum(unquoted.values()), "secrets", certain=False)


def tell(cut: Cut) -> str:
    values = f"{cut.total:,} secret-like value{'s' * (cut.total != 1)}"
    return f"the model {'saw' if cut.certain else 'may have seen'} a mask in place of {values}"


def _files_behind(result: ToolResult) -> Iterator[tuple[str, str]]:
    if result.tool == "read_file":
        yield path_of(result), text_on_disk(result)
    elif result.machine.runs_tools_here():
        code = code_of(result) or result.text("command") or path_of(result)
        words = [each.strip("'\";") for each in code.split()[1 : 1 + MOST_WORDS]]
        words += [word for word in SEPARATOR.split(code) if "/" in word or "." in word][:MOST_WORDS]
        for word in dict.fromkeys(words):
            yield word, result.machine.read(word, MOST_SOURCE_BYTES) or ""


RULE = Rule(
    id="secret-masked",
    aliases=["secret-redaction-sentinels"],
    title="Values that look like secrets are masked",
    topic="files",
    told=Told.NOBODY,
    emitter="agent/redact.py",
    happens="Whatever looks like a key, a token or a phone number is masked in a tool's result, real or not. "
    "Older builds keep its two ends, which can pass for the value; newer builds put a label in a file's text. A model "
    "that writes such text back stores the mask.",
    fix="have the agent patch other lines of such a file and not rewrite it, and edit the secret yourself.",
    gaps="Only a file on this machine that the call names can tell a mask from a quote of one. In a program's own "
    "output, the mask of a phone number, a private key, a URL's credentials or a well-known token is `possible`, and "
    "any other is missed. A `***` counts only after a name or in a URL. Masks past the first 50 different ones are "
    "missed.",
    checks=[on_found(ToolResult, find, detect, *TEXT_KEYS, "terminal", "execute_code", *PROCESS_TOOLS, slow=True)],
    tell=tell,
    on_purpose=True,
    deserves_card=never,
)
