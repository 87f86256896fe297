from ...inputs.dye import Dye, Lines
from ...inputs.office import Document
from ...measures.count import Count
from ...scenario import Case, Format, Role, Scenario
from ...script import call

PARAGRAPHS = Dye(12)
MEASURE = Count(PARAGRAPHS, ["end"], "paragraphs")


def reading(document: Document) -> Case:
    return Case("", [call("read_file", path="paper.docx")], [MEASURE], files={"paper.docx": document})


SCENARIO = Scenario(
    "document-loss",
    [
        Format(
            "text outside the body",
            extra=[
                # Not a document: builds that refuse them openly, and so lose nothing in silence, can be judged too.
                Case(
                    "a paper as text",
                    [call("read_file", path="paper.txt")],
                    [MEASURE],
                    Role.WITNESS,
                    files={"paper.txt": Lines(PARAGRAPHS)},
                ),
                reading(Document(PARAGRAPHS)).named("a body and nothing else"),
                reading(Document(PARAGRAPHS, aside=1)).named("one footnote"),
                reading(Document(PARAGRAPHS, aside=4, part="endnotes")).named("four endnotes", Role.FAR_OVER),
                reading(Document(PARAGRAPHS, aside=2, part="header1")).named("a header"),
                reading(Document(PARAGRAPHS, aside=3, part="comments")).named("comments"),
                reading(Document(PARAGRAPHS, closing=" word/footnotes.xml <w:footnote>")).named(
                    "a body that speaks of footnotes", Role.QUOTE
                ),
            ],
        )
    ],
)
