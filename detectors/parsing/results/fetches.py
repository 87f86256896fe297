"""Reads the calls and results of `web_extract`."""

from collections.abc import Mapping
from typing import Any

from ....base.values import items, mapping, string
from ...events import ToolResult

MOST_URLS = 5  # that one call fetches


def pages_of(result: ToolResult) -> list[Mapping[str, Any]]:
    return list(map(mapping, items(result.data.get("results"))))


def urls_asked_for(result: ToolResult) -> list[str]:
    return [string(url) or string(mapping(url).get("url")) for url in items(result.arguments.get("urls"))]
