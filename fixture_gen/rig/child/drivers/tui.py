"""For testing plugins: speaks to the TUI's backend as the TUI does. Returns the text to draw for each ask."""

import json
import subprocess
import time
from collections.abc import Callable
from typing import Any

from ..programs import command_for

BUSY = 4009  # a turn is marked as over only after its reply has been sent


def run(job: dict[str, Any]) -> list[dict[str, str]]:
    command = command_for("programs", job["source"], "tui_gateway.entry")
    backend = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def read_until(wanted: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
        for line in backend.stdout or ():
            if wanted(message := json.loads(line)):
                return dict(message)
        raise RuntimeError("the TUI's backend ended")

    def request(method: str, **parameters: str) -> dict[str, Any]:
        message = {"jsonrpc": "2.0", "id": method, "method": method, "params": parameters}
        while True:
            print(json.dumps(message), file=backend.stdin, flush=True)
            answer = read_until(lambda each: each.get("id") == method)
            if answer.get("error", {}).get("code") != BUSY:
                return dict(answer["result"])
            time.sleep(0.05)

    session, shown = request("session.create")["session_id"], []
    for ask in job["asks"]:
        if ask["text"].startswith("/"):
            reply = request("slash.exec", session_id=session, command=ask["text"][1:])["output"]
        else:
            request("prompt.submit", session_id=session, text=ask["text"])
            event = read_until(lambda message: message.get("params", {}).get("type") == "message.complete")
            reply = event["params"]["payload"]["text"]
        shown.append({"reply": reply})
    return shown
