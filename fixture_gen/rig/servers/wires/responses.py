"""OpenAI Responses."""

import json
from collections.abc import Iterator
from typing import Any

from . import Event, Said


def whole(said: Said) -> dict[str, Any]:
    status = "incomplete" if said.cut_off else "completed"
    output: list[dict[str, Any]] = []
    if said.reasoning:
        summary = [{"type": "summary_text", "text": said.reasoning}]
        output.append({"type": "reasoning", "id": "rs_scripted", "summary": summary, "encrypted_content": "scripted"})
    if said.text or not (said.calls or said.reasoning):
        content = [{"type": "output_text", "text": said.text, "annotations": []}]
        output.append(
            {"type": "message", "id": "msg_scripted", "role": "assistant", "status": status, "content": content}
        )
    for call_id, tool, arguments in said.calls:
        call = {"id": f"fc_{call_id}", "call_id": call_id, "name": tool, "arguments": json.dumps(arguments)}
        output.append({"type": "function_call", "status": "completed", **call})
    total = said.prompt_tokens + said.completion_tokens
    return {
        "id": "resp_scripted",
        "object": "response",
        "created_at": 0,
        "model": said.model,
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if said.cut_off else None,
        "output": output,
        "usage": {"input_tokens": said.prompt_tokens, "output_tokens": said.completion_tokens, "total_tokens": total},
    }


def stream(said: Said) -> Iterator[Event]:
    for number, (kind, data) in enumerate(_steps(whole(said))):
        yield f"response.{kind}", {"type": f"response.{kind}", "sequence_number": number, **data}


def _steps(response: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "created", {"response": response | {"status": "in_progress", "output": [], "incomplete_details": None}}
    for index, item in enumerate(response["output"]):
        is_message = item["type"] == "message"
        yield "output_item.added", {"output_index": index, "item": item | {"content": []} if is_message else item}
        if is_message:
            part, place = item["content"][0], {"item_id": item["id"], "output_index": index, "content_index": 0}
            yield "content_part.added", place | {"part": part | {"text": ""}}
            yield "output_text.delta", place | {"delta": part["text"], "logprobs": []}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}
