"""`offcuts audit`."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ..base.labels import label_of
from ..history.audit import BYTES_A_TOKEN, OVERSIZED_BYTES, Audit, ToolTotals, make_audit
from .shared.history_options import Source, add_history_options, positive, source_of
from .shared.output import Output, columns, counted, percent, wrapped

HELP = "rank the tools that filled the context of your past sessions"
DEFAULT_LIMIT = 5
SMALL_AVERAGE = 2_000
ADVICE = {
    "terminal": "send bulky output to a file, and read or grep a slice of it.",
    "execute_code": "have scripts print a summary, not their data.",
    "process": "poll a background process with a small limit.",
    "read_file": "search first, then read with offset and limit.",
    "search_files": "narrow the pattern or the path, or ask for file names only.",
    "web_extract": "extract fewer pages, or lower web.extract_char_limit.",
    "web_search": "ask for fewer results.",
    "skill_view": "move a long skill's detail into linked files.",
    "delegate_task": "ask subagents for shorter summaries.",
    "browser_": "ask for one element or value in place of a whole snapshot.",
    "mcp_": "use the server's filters or paging, or call it from a subagent.",
}
METHOD = (
    "Added is what a tool's calls and results put into the context. Carried is an estimate: those bytes again for each "
    "later request, up to the next compaction. Tool schemas and images are not stored, and not counted."
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_history_options(parser, rule=False)
    parser.add_argument("--limit", metavar="N", help=f"how many tools to rank (default: {DEFAULT_LIMIT})")


def run(options: argparse.Namespace) -> Output:
    return audit_of(source_of(options), limit_of(options.limit, "--limit"))


def limit_of(text: str | None, what: str) -> int:
    return DEFAULT_LIMIT if text is None else max(int(positive(text, what)), 1)


def audit_of(source: Source, limit: int) -> Output:
    audit = make_audit(source.sessions(), source.since)
    by_added = sorted(audit.tools, key=lambda tool: -audit.tools[tool].added_bytes)[:limit]
    by_carried = sorted(audit.tools, key=lambda tool: -audit.tools[tool].carried_bytes)[:limit]
    parts = [f"Offcuts · what filled the context: {source.period}", *_paragraphs(audit, by_added, by_carried)]
    text = "\n\n".join([*parts, wrapped(f"{source.coverage()} {METHOD}")])
    return Output(text, _as_json(audit, by_added, by_carried) | source.as_json())


def advice_for(tool: str, totals: ToolTotals) -> str:
    if totals.argument_bytes > totals.result_bytes and totals.argument_bytes > SMALL_AVERAGE * totals.calls:
        return "the arguments are the bulk; patch files in place of writing them whole."
    if totals.result_bytes <= SMALL_AVERAGE * totals.calls:
        return "each call is small; only fewer calls would help."
    known = (advice for start, advice in ADVICE.items() if tool.startswith(start))
    return next(known, "ask it for less, or call it from a subagent, whose context is thrown away.")


def _paragraphs(audit: Audit, by_added: list[str], by_carried: list[str]) -> Iterator[str]:
    calls = sum(totals.calls for totals in audit.tools.values())
    oversized = sum(totals.oversized_arguments for totals in audit.tools.values())
    counts = [
        (audit.sessions, "session"),
        (audit.requests, "request"),
        (calls, "tool call"),
        (audit.compactions, "compaction"),
    ]
    overview = ", ".join(counted(*count) for count in counts)
    yield wrapped(
        f"{overview}; {counted(oversized, 'call')} had over {_size(OVERSIZED_BYTES)} of arguments. {_tokens(audit)}"
    )
    if by_added:
        yield "\n".join(
            ["By bytes added", *(_tool_lines(rank, tool, audit.tools[tool]) for rank, tool in enumerate(by_added, 1))]
        )
    carried = [(label_of(tool), audit.tools[tool].carried_bytes) for tool in by_carried]
    carried += [
        ("the system prompt", audit.system_prompt_carried),
        ("messages and summaries", audit.conversation_carried),
    ]
    if whole := audit.carried_bytes:
        rows = [
            (name, _size(size), percent(size / whole))
            for name, size in sorted(carried, key=lambda item: -item[1])
            if size
        ]
        yield f"By bytes carried along in later requests (estimate)\n{columns(rows, '  ')}"
    if audit.sessions > 1:
        rows = [(label_of(name) or "(no id)", _size(size), "") for size, name in audit.heaviest_sessions]
        yield f"Sessions that carried most (estimate)\n{columns(rows, '  ')}"


def _tool_lines(rank: int, tool: str, totals: ToolTotals) -> str:
    sizes = (
        f"average {_size(totals.added_bytes // max(totals.calls, 1))}, largest result {_size(totals.largest_result)}"
    )
    oversized = f", {totals.oversized_arguments:,} with oversized arguments" if totals.oversized_arguments else ""
    lead = f"  {rank}. "
    line = wrapped(
        f"{label_of(tool)}: {_size(totals.added_bytes)} in {counted(totals.calls, 'call')}, {sizes}{oversized}", lead
    )
    return f"{line}\n{wrapped(f'Advice: {advice_for(tool, totals)}', ' ' * len(lead))}"


def _tokens(audit: Audit) -> str:
    tokens = audit.carried_bytes // BYTES_A_TOKEN
    estimate = f"All requests come to about {tokens:,} tokens (estimate: bytes / {BYTES_A_TOKEN})."
    if not audit.sessions_with_tokens:
        return estimate
    real = f"{audit.input_tokens:,} input and {audit.output_tokens:,} output tokens"
    stored = f"Providers counted {real} in {audit.sessions_with_tokens:,} of these sessions."
    return stored if audit.sessions_with_tokens == audit.sessions else f"{stored} {estimate}"


def _size(size: int) -> str:
    unit, scale = next(each for each in (("GB", 10**9), ("MB", 10**6), ("KB", 10**3), ("B", 0)) if size >= each[1])
    return f"{size / scale:,.1f} {unit}" if scale else f"{size} {unit}"


def _as_json(audit: Audit, by_added: list[str], by_carried: list[str]) -> dict[str, Any]:
    def ranked(tools: list[str]) -> list[dict[str, Any]]:
        return [
            {"tool": tool, "added_bytes": each.added_bytes, **asdict(each), "advice": advice_for(tool, each)}
            for tool, each in zip(tools, map(audit.tools.__getitem__, tools), strict=True)
        ]

    return {
        "sessions": audit.sessions,
        "requests": audit.requests,
        "tool_calls": sum(totals.calls for totals in audit.tools.values()),
        "compactions": audit.compactions,
        "tools": ranked(by_added),
        "tools_by_carried": ranked(by_carried),
        "estimated": {
            "carried_bytes": audit.carried_bytes,
            "system_prompt_carried_bytes": audit.system_prompt_carried,
            "conversation_carried_bytes": audit.conversation_carried,
            "input_tokens": audit.carried_bytes // BYTES_A_TOKEN,
        },
        "tokens": {"input": audit.input_tokens, "output": audit.output_tokens, "sessions": audit.sessions_with_tokens},
        "heaviest_sessions": [{"session_id": name, "carried_bytes": size} for size, name in audit.heaviest_sessions],
    }
