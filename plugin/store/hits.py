"""A finding, reduced to what may be kept."""

import hashlib
import json
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...base.labels import command_label, name_of, plain, source_label
from ...base.values import string
from ...detectors.findings import Cut, Finding, Told
from ...detectors.policy import Outcome

NOTE_GIVEN, NOTE_DISPLACED = "given", "displaced"
NOTE_KEY = "_offcuts"
LONGEST_DETAIL, LONGEST_TEXT = 300, 100_000
IN_A_SUBAGENT, IN_A_JOB = "in a subagent", "in a scheduled job"
CALL_ID = re.compile(r"[A-Za-z0-9_.:|=-]{0,200}")
PLAIN_NAME = re.compile(r"[A-Za-z0-9_.:-]{0,80}")


@dataclass
class Hit:
    """The fields up to `standing` are the columns of the ledger."""

    id: str
    at: float
    session: str
    rule: str
    tool: str
    certain: bool
    seen: int | None
    total: int | None
    unit: str
    kind: str
    told: str
    needs: int | None
    cause: str  # a hash; a dot and more follow where the hit mattered to one turn, which has a card of its own
    name: str  # a hash of the file's name or the site, for `saw`
    outcome: Outcome = Outcome.DUE
    note: str = ""
    note_chars: int = 0
    call_id: str = ""
    standing: str = ""  # of its rule, at the time
    subject: str = field(default="", repr=False)
    command: str = field(default="", repr=False)  # whose output was cut, where there is no subject
    sought: str = field(default="", repr=False)  # the pattern of a search
    rest: str = field(default="", repr=False)
    detail: str = field(default="", repr=False)
    text: str = field(default="", repr=False)  # what the user was meant to read
    origin: str = field(default="", repr=False)  # where it happened, if that was not the user's own turn
    suspects: Sequence[str] = field(default=(), repr=False)
    number: int = field(default=0, compare=False)  # in its session
    finding: Finding | None = field(default=None, repr=False, compare=False)  # without any text of its source
    matters: str = field(default="", repr=False)  # why, as a sentence
    line: int = 0  # that this sentence names
    missing: str = field(default="", repr=False)  # its lines and what stands in them, as a sentence

    @classmethod
    def of(cls, finding: Finding, session_id: str, told: Told, cause: str) -> "Hit":
        cut = finding.cut
        return cls(
            id=os.urandom(8).hex(),
            at=time.time(),
            session=session_id,
            rule=finding.rule,
            tool=finding.tool if PLAIN_NAME.fullmatch(finding.tool) else "",
            certain=cut.certain,
            seen=cut.seen,
            total=cut.total,
            unit=cut.unit,
            kind=cut.kind,
            told=told.name,
            needs=cut.needs,
            cause=cause,
            name=name_hash(cut.subject),
            call_id=finding.call_id if CALL_ID.fullmatch(finding.call_id) else "",
            subject=cut.subject[:2000],
            command="" if cut.subject else finding.source,
            sought=string(finding.arguments.get("pattern"))[:200] if finding.tool == "search_files" else "",
            detail=plain(cut.detail or (f"the copy is {name_of(cut.saved)}" if cut.saved else ""), LONGEST_DETAIL),
            text=cut.text[:LONGEST_TEXT],
            suspects=cut.suspects,
            finding=replace(finding, arguments={}, cut=replace(cut, lacks=(), text="")),
        )

    @property
    def label(self) -> str:
        """Its source, as a card names it."""
        return source_label(self.subject) if self.subject else command_label(self.command)

    @property
    def lasting_cause(self) -> str:
        return self.cause.partition(".")[0]

    @property
    def cut(self) -> Cut:
        return Cut(self.seen, self.total, self.unit, bool(self.certain), self.kind, Told[self.told], self.needs)


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def name_hash(subject: str) -> str:
    name = name_of(subject).casefold()
    return hashed(name) if name else ""


def note_entry(note: str) -> str:
    """A note as it stands in a result."""
    return f"{json.dumps(NOTE_KEY)}: {json.dumps(note, ensure_ascii=False)}"
