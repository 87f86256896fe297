"""Opens the workbook or document that a read extracted, within limits that a hostile file cannot pass."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from ...events import ToolResult
from ..results.reads import path_of

if TYPE_CHECKING:
    from zipfile import ZipFile

MOST_XML_BYTES = 16_000_000  # for one file, all parts together
MOST_FILE_BYTES = 100_000_000
MOST_DEPTH = 200
BLOCK = 1 << 16


class Unreadable(Exception):
    pass


class Package:
    def __init__(self, archive: "ZipFile") -> None:
        self._archive = archive
        self.names = set(archive.namelist())
        self.identity = hash(tuple((part.filename, part.CRC, part.file_size) for part in archive.infolist()))
        self.allowance = MOST_XML_BYTES

    def parse(
        self,
        part: str,
        start: Callable[[str, dict[str, str]], None],
        end: Callable[[str], None] | None = None,
        text: Callable[[str], None] | None = None,
        share: float = 1,
    ) -> bool:
        """Stream one part, with prefixes taken off its tags. Returns False if its share of the allowance ran out."""
        from xml.parsers import expat

        depth = 0

        def refuse(*_: object) -> None:
            raise Unreadable  # a DOCTYPE, whose entities could expand without end

        def opened(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            if (depth := depth + 1) > MOST_DEPTH:
                raise Unreadable
            start(tag.rpartition(":")[2], attributes)

        def closed(tag: str) -> None:
            nonlocal depth
            depth -= 1
            if end:
                end(tag.rpartition(":")[2])

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = refuse
        parser.StartElementHandler, parser.EndElementHandler = opened, closed
        parser.CharacterDataHandler = text
        floor = self.allowance * (1 - share)
        try:
            with self._archive.open(part) as stream:
                while block := stream.read(BLOCK):
                    self.allowance -= len(block)
                    parser.Parse(block)
                    if self.allowance < floor and len(block) == BLOCK:
                        return False
        except Exception as error:  # zipfile, zlib and expat each have errors of their own
            raise Unreadable from error
        return True


@contextlib.contextmanager
def extracted_package(result: ToolResult) -> Iterator[Package]:
    """Raises `Unreadable` unless the file on this machine has the size of the one that Hermes read."""
    import zipfile

    file = result.machine.open(path_of(result))
    if file is None:
        raise Unreadable
    with file:
        try:
            size = file.seek(0, os.SEEK_END)
            if size != result.count("file_size") or size > MOST_FILE_BYTES:
                raise Unreadable
            archive = zipfile.ZipFile(file)
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
            raise Unreadable from error
        with archive:
            yield Package(archive)


def extracted_from(result: ToolResult) -> str:
    """The suffix of the packed file whose text a read returned, if it did."""
    return "." + path_of(result).lower().rpartition(".")[2] if result.data.get("extracted_document") is True else ""
