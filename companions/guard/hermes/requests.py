"""Adds a text to the end of a request, on each wire, and leaves Hermes's own objects as they are."""

from typing import Any


def with_text(request: dict[str, Any], text: str) -> dict[str, Any] | None:
    """None if it does not end with a result or with the user's words."""
    field = "messages" if "messages" in request else "input"
    if not (isinstance(items := request.get(field), list) and items and isinstance(last := items[-1], dict)):
        return None
    key = "output" if last.get("type") == "function_call_output" else "content"
    if key == "content" and last.get("role") not in ("user", "tool"):
        return None
    if isinstance(content := last.get(key), str):
        longer: Any = f"{content}\n\n{text}"
    elif isinstance(content, list) and content and isinstance(content[0], dict):
        kind = (
            {"type": "text" if field == "messages" else "input_text"} if "type" in content[0] else {}
        )  # Bedrock has none
        longer = [*content, {**kind, "text": text}]
    else:
        return None
    return {**request, field: [*items[:-1], {**last, key: longer}]}
