"""What the rules about `execute_code` share."""

from ..events import ToolResult
from ..findings import Finding


def ran_another_script(finding: Finding, later: ToolResult) -> bool:
    """A script is rewritten, never repeated, so any later one that ran to its end counts."""
    return later.tool == "execute_code" and later.text("status") == "success"
