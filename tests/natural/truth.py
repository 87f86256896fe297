"""How much of a text reached the model, from comparing the two. No marker is read, and no detector asked."""

import bisect
import json
import operator
import re
from collections.abc import Iterator
from itertools import compress, count
from typing import NamedTuple

from natural.turns import Fetch

from offcuts.fixture_gen.measures import strings_in

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
UNSEEN = re.compile(rf"{COLOUR.pattern}|\r")
NUMBERED = re.compile(r"(?m)^ *\d+(?:\||: ?|:$)")
LISTED = re.compile(r"  (\d+): ?(.*)")
QUOTED = r'("(?:[^"\\]|\\.)*")'
ENTRY = re.compile(rf'"path": {QUOTED}, "line": (\d+), "content": {QUOTED}')
IN_THE_NAME = re.compile(r"\.txt-(\d+)-(.*)")
MASK = re.compile(r"\*{3,4}|«redacted[^»]*»|\[REDACTED PRIVATE KEY\]|(?<=[\w-]{6})\.\.\.(?=\w{4})")
ESCAPES = re.compile(r'(?:\\(?:u[0-9a-f]{4}|[\\"bfnrt]))+')
INLINE_IMAGE = re.compile(r"data:image/[\w+.-]+;base64,[A-Za-z0-9+/=]+")
CLAMPED, OMITTED = "... [truncated]", " [... omitted end of long line]"
SEEDS = (400, 60, 20)  # a stretch of the row counts as the source's if at least so much of it stands there
KEPT_OF_A_PROCESS, BLOCK = 200_000, 4_096
Amount = tuple[str, int, int]  # unit, seen, total


class Measured(NamedTuple):
    lost: bool  # something that the call asked for did not arrive
    amounts: list[Amount]  # each a true way to say how much did


class Listed(NamedTuple):
    path: str
    line: int
    text: str


def plain(text: str) -> str:
    """Colour codes and carriage returns are no part of what a reader would miss."""
    return UNSEEN.sub("", text)


def measure(fetch: Fetch, row: str, returned: str) -> Measured:
    """`row` is from the request, and `returned` is what the tool's handler gave Hermes."""
    if fetch.by_line:  # these tools leave the colour codes in, and may cut a line inside one
        texts = [text.replace("\r", "") for text in _texts_in(row)]
        rows = [line for text in texts for line in NUMBERED.sub("", text).split("\n")]
        listed = _listed_by_a_search(row, texts) if fetch.searched else []
        lost, amounts = _by_line(fetch, [each.text for each in listed] or rows, listed)
    else:
        texts = [plain(text) for text in _texts_in(row)]
        lost = not any(plain(fetch.asked).strip() in text for text in texts)
        amounts = _as_a_whole(fetch.asked, texts) + _with_its_codes(fetch.asked, row)
        if fetch.way == "web_extract":  # an inline image is no part of a page's text
            amounts += _as_a_whole(text, texts) if (text := INLINE_IMAGE.sub("", fetch.asked)) != fetch.asked else []
    if fetch.way == "process, log":  # its finding speaks of what Hermes has kept, where a shell may add a line
        kept = [len(text[-KEPT_OF_A_PROCESS:].splitlines()) for text in (fetch.asked, _read_in_blocks(fetch.asked))]
        totals = {lines + more for lines in kept for more in (0, 1)}
        amounts += [(unit, seen, total) for unit, seen, _ in amounts if unit == "lines" for total in totals]
    if lost and returned not in row:
        amounts += _of_the_result(fetch, row, returned)
    return Measured(lost, amounts)


def _read_in_blocks(text: str) -> str:
    """Some builds decode each block of a pipe alone, so a character that spans two becomes several."""
    data = text.encode()
    return "".join(data[at : at + BLOCK].decode(errors="replace") for at in range(0, len(data), BLOCK))


def _texts_in(row: str) -> list[str]:
    """The row, and the strings of the JSON in it."""
    try:
        return [row, *strings_in(json.JSONDecoder(strict=False).raw_decode(row, row.index("{"))[0])]
    except ValueError:  # JSON that stops in the middle is still quoted
        return [row, row, ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), row)]


def _listed_by_a_search(row: str, texts: list[str]) -> list[Listed]:
    """The matches and the lines around them, in either of Hermes's two forms."""
    quoted = ENTRY.findall(row) if '"matches": [' in row else []
    listed = [Listed(json.loads(path), int(line), json.loads(text).replace("\r", "")) for path, line, text in quoted]
    for text in () if listed else texts[1:]:
        path = ""
        for line in text.split("\n"):
            if found := LISTED.fullmatch(line):
                listed.append(Listed(path, int(found[1]), found[2]))
            else:
                path = line
    return listed


def _as_a_whole(source: str, texts: list[str]) -> list[Amount]:
    pieces = max((list(_pieces_of(source, text)) for text in texts[1:] or texts), key=lambda each: sum(map(len, each)))
    # Hermes counts some texts before it takes out their colours or carriage returns, and some after.
    forms = (str, plain, lambda text: COLOUR.sub("", text), lambda text: text.replace("\r", ""))
    lines = len("".join(pieces).splitlines())
    blank = len(source) - len(source.rstrip("\n")) > 1  # a last line that is empty leaves no trace in a row
    amounts = [("lines", lines + more, len(source.splitlines())) for more in range(1 + blank)]
    for form in forms:
        seen, total = form("".join(pieces)), form(source)
        amounts += [("chars", len(seen), len(total)), ("bytes", len(seen.encode()), len(total.encode()))]
    return amounts


def _with_its_codes(source: str, row: str) -> list[Amount]:
    """Where the codes arrived, they say which of two like stretches did."""
    texts = [text for text in _texts_in(row) if COLOUR.search(text)]
    return [("chars", sum(stop - start for start, stop in _spans(source, text)), len(source)) for text in texts]


def _pieces_of(source: str, text: str) -> Iterator[str]:
    """The stretches of `source` that stand in `text`, with the colour codes that they had."""
    bare, places, removed = plain(source), [0], [0]
    for code in UNSEEN.finditer(source):
        places.append(code.start() - removed[-1])
        removed.append(removed[-1] + len(code[0]))
    for start, stop in _spans(bare, text):
        yield source[
            start + removed[max(bisect.bisect_left(places, start) - 1, 0)] : stop
            + removed[bisect.bisect_right(places, stop) - 1]
        ]


def _spans(source: str, text: str) -> Iterator[tuple[int, int]]:
    at = after = 0
    while at + SEEDS[-1] <= len(text):
        if text[at : at + SEEDS[-1]] not in source:
            at += 1
            continue
        seeds = (text[at : at + size] for size in SEEDS)
        start = next(found for seed in seeds for since in (after, 0) if (found := source.find(seed, since)) >= 0)
        size = _alike_for(source[start : start + len(text) - at], text[at:])
        yield start, start + size
        at, after = at + size, start + size


def _alike_for(one: str, other: str) -> int:
    return next(compress(count(), map(operator.ne, one, other)), min(len(one), len(other)))


def _by_line(fetch: Fetch, rows: list[str], listed: list[Listed]) -> tuple[bool, list[Amount]]:
    """Each row stands for one line at most, so a line that the source repeats must arrive as often."""
    asked, left = [line.rstrip() for line in fetch.asked.splitlines()], [row.rstrip() for row in rows]
    raw, whole, begun, at = fetch.asked.splitlines(), 0, [], 0
    only_masked = []
    for number, line in enumerate(asked):
        place = _place_of(line, left, at, among_others=bool(fetch.searched))
        if place is None:
            if fetch.whole:  # a page has no holes
                break
            continue
        at = place + 1
        if left[place] == line:
            whole += 1
        else:
            begun.append(("".join(line[start:stop] for start, stop in _spans(line, left[place])), raw[number]))
            only_masked += begun[-1:] * bool(MASK.search(left[place]) and not left[place].endswith(CLAMPED))
    total = len((fetch.whole or fetch.asked).splitlines())
    amounts = [(unit, whole + len(begun), total) for unit in ("lines", "matches")]
    if fetch.whole and whole and not asked[whole + len(begun) - 1]:  # Hermes may add an empty row of its own
        amounts.append(("lines", whole + len(begun) - 1, total))
    if fetch.searched:
        amounts += _of_a_search(fetch.searched, listed)
        amounts.append(("matches", whole, sum(len(re.findall(fetch.pattern, line)) for line in asked)))
    # A line with a mask in it is changed too, but by another limit than the one that cuts long lines.
    for lines_begun in filter(None, (begun, [each for each in begun if each not in only_masked])):
        seen, full = ("".join(each) for each in zip(*lines_begun, strict=True))
        amounts += [("chars", len(seen), len(full)), ("bytes", len(seen.encode()), len(full.encode()))]
    return whole < len(asked), amounts


def _of_a_search(source: str, listed: list[Listed]) -> list[Amount]:
    """Counts the lines around each match too."""
    lines = source.replace("\r", "").split("\n")
    shown = [(each, *_seen_of_its_line(each, lines)) for each in listed]
    changed = [(each.text, seen, line) for each, seen, line in shown if seen < len(line.rstrip())]
    return [
        ("lines", len(listed), 0),
        ("chars", sum(_seen_if_cut(*each) for each in changed), 0),
        ("chars", sum(seen + 1 for _, seen, _ in shown), sum(len(line) + 1 for _, _, line in shown)),
        *[("secrets", 0, 0)] * any(MASK.search(text) for text, _, _ in changed),
    ]


def _seen_if_cut(text: str, alike: int, line: str) -> int:
    """A masked line was cut too if its end is missing, and what follows a mask has arrived like the rest."""
    if not MASK.search(text) or text.removesuffix(OMITTED) in line:
        return alike
    *parts, last = MASK.split(text.removesuffix(OMITTED).rstrip())
    is_whole = line.rstrip().endswith(last) if last else len(line.rpartition(parts[-1] or " ")[2].split()) <= 1
    return 0 if is_whole else max(line.find(parts[0]), 0) + sum(len(part) for part in (*parts, last) if part in line)


def _seen_of_its_line(listed: Listed, lines: list[str]) -> tuple[int, str]:
    """Hermes may take the start of a line, up to a number in it, for a part of the file's name."""
    number, start = listed.line, 0
    if split := IN_THE_NAME.search(listed.path):
        number = int(split[1])
        start = re.match(rf"{re.escape(split[2])}[:-]0*{listed.line}[:-]", lines[number - 1]).end()
    line = lines[number - 1]
    return start + _alike_for(line[start:], listed.text), line


def _place_of(line: str, rows: list[str], since: int, *, among_others: bool) -> int | None:
    if among_others and line in rows[since:]:  # a line before a match may begin as the match does
        return rows.index(line, since)
    for place in range(since, len(rows)):
        if rows[place] == line or _is_alike(line, rows[place]):
            return place
    return None


def _is_alike(line: str, row: str) -> bool:
    """The row is the start of the line, with a few characters more at most, or the line with a word masked."""
    if set(MASK.findall(row)) - set(MASK.findall(line)):
        return all(part[5:-5] in line for part in MASK.split(row.removesuffix(CLAMPED))) and row[:3] == line[:3]
    start = _alike_for(line, row)
    return 40 <= start <= len(line) and len(row) < len(line) + 20 and start >= len(row) - 20 and start >= 0.7 * len(row)


def _of_the_result(fetch: Fetch, row: str, returned: str) -> list[Amount]:
    """Where the row is not what the tool returned, sizes may be those of the result, with its quoting and its keys."""
    amounts = []
    for form in (returned, max(_texts_in(returned)[1:] or [returned], key=len)):
        sizes = [stop - start for start, stop in _spans(form, row)]
        lost_before = [
            total - kept for unit, kept, total in measure(fetch, returned, returned).amounts if unit == "chars"
        ]
        # A notice may name a folder that the result names too, and the preview is then only the longest stretch.
        for seen in {sum(sizes), max(sizes, default=0)}:
            amounts += [("chars", seen, len(form) + lost) for lost in (0, *lost_before)]
    return amounts + measure(fetch, returned, returned).amounts
