"""What the rules about `read_file` share."""

from ..events import ToolResult
from ..findings import Finding
from ..follow_ups import brings_new_text, names
from ..values import string, whole_number


def path_of(result: ToolResult) -> str:
    return string(result.arguments.get("path"))


def lines_shown(result: ToolResult) -> range:
    """The numbers of the lines in a page."""
    content = result.text("content")
    if not content:
        return range(0)
    first = whole_number(content[:16].partition("|")[0]) or max(result.asked("offset") or 1, 1)
    # Older builds add an empty row after the last line.
    last_row = content[content.rfind("\n") + 1 :]
    surplus = last_row.endswith("|") and last_row[:-1].strip().isdigit()
    count = content.count("\n") + 1
    asked = result.asked("limit")
    if surplus and count != asked and count % 100:
        count -= 1
    return range(first, first + count)


def read_other_lines(finding: Finding, later: ToolResult) -> bool:
    if not names(later, finding.cut.subject):
        return False
    if later.tool != "read_file":
        return brings_new_text(later, finding.cut.kept, finding.cut.subject)
    shown, lines = finding.cut.facts["lines"], lines_shown(later)
    return (
        bool(lines) and lines.start <= (finding.cut.total or 0) and (lines.start not in shown or lines[-1] not in shown)
    )


def read_on(finding: Finding) -> str:
    return f"Read {finding.cut.subject} from line {max(finding.cut.facts['lines'].stop, 1)} to its end, in pages."
