import json
from typing import Any


def count_lines(tool_name: str, result: Any, **_: Any) -> str | None:
    if tool_name != "terminal":
        return None
    data = json.loads(result)
    return json.dumps({"lines": len(data["output"].splitlines()), **data})


def register(ctx: Any) -> None:
    ctx.register_hook("transform_tool_result", count_lines)
