"""Minimal workbooks and documents of dye, whose bytes are the same everywhere."""

import io
import zipfile
from dataclasses import dataclass
from xml.sax.saxutils import escape

from .dye import Dye

OOXML = "http://schemas.openxmlformats.org"
SPREADSHEET = f'xmlns="{OOXML}/spreadsheetml/2006/main"'
WORD = f'xmlns:w="{OOXML}/wordprocessingml/2006/main"'
RELATION = f"{OOXML}/officeDocument/2006/relationships"


@dataclass(frozen=True)
class Sheet:
    rows: tuple[tuple[str, ...], ...] | Dye
    across: bool = False  # lay the dye along one row
    hidden: bool = False

    def xml(self) -> str:
        rows = self.rows
        if isinstance(rows, Dye):
            rows = (tuple(rows.tokens()),) if self.across else tuple((token,) for token in rows.tokens())
        cell = '<c t="inlineStr"><is><t>{}</t></is></c>'
        body = "".join(f"<row>{''.join(cell.format(escape(value)) for value in row)}</row>" for row in rows)
        return f"<worksheet {SPREADSHEET}><sheetData>{body}</sheetData></worksheet>"


@dataclass(frozen=True)
class Workbook:
    sheets: tuple[Sheet, ...]

    def content(self) -> bytes:
        parts, entries, relations = {}, "", ""
        for number, sheet in enumerate(self.sheets, 1):
            state = "hidden" if sheet.hidden else "visible"
            parts[f"xl/worksheets/sheet{number}.xml"] = sheet.xml()
            entries += f'<sheet name="Sheet{number}" sheetId="{number}" state="{state}" r:id="r{number}"/>'
            target = f"worksheets/sheet{number}.xml"
            relations += f'<Relationship Id="r{number}" Type="{RELATION}/worksheet" Target="{target}"/>'
        parts["xl/workbook.xml"] = f'<workbook {SPREADSHEET} xmlns:r="{RELATION}"><sheets>{entries}</sheets></workbook>'
        parts["xl/_rels/workbook.xml.rels"] = (
            f'<Relationships xmlns="{OOXML}/package/2006/relationships">{relations}</Relationships>'
        )
        return _package(parts)


@dataclass(frozen=True)
class Document:
    """One token a paragraph. The last `aside` of them go into `part`, outside the body."""

    dye: Dye
    aside: int = 0
    part: str = "footnotes"
    closing: str = ""

    def content(self) -> bytes:
        tokens = self.dye.tokens()
        split = len(tokens) - self.aside
        body = _paragraphs([*tokens[: split - 1], tokens[split - 1] + self.closing])
        parts = {"word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>"}
        if self.aside:
            root = {"header1": "hdr", "footer1": "ftr"}.get(self.part, self.part)
            inner = _paragraphs(tokens[split:])
            if root == self.part:
                inner = f'<w:{root[:-1]} w:id="2">{inner}</w:{root[:-1]}>'
            parts[f"word/{self.part}.xml"] = f"<w:{root} {WORD}>{inner}</w:{root}>"
        return _package(parts)


def _paragraphs(texts: list[str]) -> str:
    return "".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in texts)


def _package(parts: dict[str, str]) -> bytes:
    types = (
        f'<Types xmlns="{OOXML}/package/2006/content-types"><Default Extension="xml" ContentType="text/xml"/></Types>'
    )
    buffer = io.BytesIO()
    # Stored, not deflated: Hermes reports the file's size, which would depend on the machine's zlib.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as archive:
        for name, xml in {"[Content_Types].xml": types, **parts}.items():
            archive.writestr(zipfile.ZipInfo(name), xml)
    return buffer.getvalue()
