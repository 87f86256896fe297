import re
from collections.abc import Iterator

from ...events import ToolResult
from ...findings import Cut, Told, share
from ...parsing.files.office import Package, Unreadable, extracted_from, extracted_package
from ...parsing.results.reads import path_of
from ...rule import Rule, on_found
from ...tracking.view.lacks import OutOfReach
from ...tracking.view.pieces import file_named

OUTSIDE_THE_BODY = re.compile(r"word/(footnotes|endnotes|comments|header|footer)[0-9]{0,2}\.xml")
MARGINS = ("header", "footer")


class Paragraphs:
    def __init__(self, package: Package, part: str) -> None:
        self.with_words = self.most_lines = self._depth = 0
        self._in_text = self._has_words = False
        if not package.parse(part, self._start, self._end, self._text):
            raise Unreadable

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._in_text = tag == "t"
        self._depth += tag == "p"
        # A text box is a paragraph inside a paragraph, and is extracted with each.
        self.most_lines += 1 if tag == "p" else self._depth if tag in ("br", "cr") else 0

    def _text(self, text: str) -> None:
        if self._in_text:
            self._has_words |= any(map(str.isalpha, text))  # a bare page number is no loss
            self.most_lines += self._depth * (len(f"{text}.".splitlines()) - 1)

    def _end(self, tag: str) -> None:
        self._in_text = False
        if tag == "p":
            self.with_words += self._has_words
            self._depth, self._has_words = self._depth - 1, False


def detect(suffix: str, result: ToolResult) -> Iterator[Cut]:
    if suffix != ".docx" or (extracted := result.count("total_lines")) is None:
        return
    try:
        with extracted_package(result) as package:
            parts = [found for name in package.names if (found := OUTSIDE_THE_BODY.fullmatch(name))]
            outside = [(part[1], Paragraphs(package, part[0]).with_words) for part in parts]
            if not any(count for _, count in outside):
                return
            body = Paragraphs(package, "word/document.xml")
    except Unreadable:
        return
    if extracted <= body.most_lines:
        kind = "notes" if any(count and part not in MARGINS for part, count in outside) else "margins"
        total = body.with_words + sum(count for _, count in outside)
        path = path_of(result)
        yield Cut(body.with_words, total, "paragraphs", kind=kind, subject=path, lacks=[OutOfReach(file_named(path))])


def tell(cut: Cut) -> str:
    parts = "footnotes, endnotes and comments" if cut.kind == "notes" else "headers and footers"
    return f"read_file extracts only the body, {share(cut)}; {parts} are left out"


RULE = Rule(
    id="document-loss",
    title="A document's notes and margins are not read",
    topic="files",
    told=Told.NOBODY,
    emitter="tools/read_extract.py",
    happens="read_file turns only the body of a .docx file into text. Footnotes, endnotes, comments, headers and "
    "footers are left out, unmarked. Builds without this limit refuse the file as binary.",
    fix="ask the agent to read the document's notes and comments with code.",
    gaps="The detector opens the file to count, so it is silent where the file is on a remote backend, has changed, "
    "was named relative to a folder that the agent moved to, or holds over 16 MB of XML.",
    checks=[on_found(ToolResult, extracted_from, detect, "read_file", slow=True)],
    tell=tell,
    deserves_card=lambda cut: cut.kind == "notes",
    note=lambda cut: f"In this document {tell(cut)}. Use code to read them.",
    rest=lambda finding: (
        f"Open {finding.cut.subject} with code, as a zip file, and print the text of its footnotes, endnotes, "
        "comments, headers and footers."
    ),
)
