"""What the rules about URLs that `web_extract` did not bring share."""

from collections.abc import Mapping
from typing import Any

from ..events import ToolResult
from ..findings import Finding
from ..values import items, mapping, string


def pages_of(result: ToolResult) -> list[Mapping[str, Any]]:
    return [mapping(page) for page in items(result.data.get("results"))]


def urls_asked_for(result: ToolResult) -> list[str]:
    return [string(url) or string(mapping(url).get("url")) for url in items(result.arguments.get("urls"))]


def fetched_later(finding: Finding, later: ToolResult) -> bool:
    missing = finding.cut.facts["missing"]
    if later.tool == "web_extract":
        return any(page.get("url") in missing and page.get("content") for page in pages_of(later))
    aim = string(later.arguments.get("url") or later.arguments.get("command"))
    return any(url and url in aim for url in missing)


def fetch_singly(finding: Finding) -> str:
    return f"Fetch these again, one URL a call: {', '.join(finding.cut.facts['missing'])}."
