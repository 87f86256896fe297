"""For testing plugins: types each ask into `hermes chat` on a terminal. Returns what was written to it for each.

An ask's option `until` is a pattern to wait for. Without it, the wait ends once the terminal has been quiet.
"""

import os
import re
import select
import subprocess
import time
from typing import Any

from ...programs import command_for

CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[=>])|\r")
PROMPT = "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}"
DECLINE = "No thanks"  # the default answer when 0.22 first starts and asks about metrics
LONGEST_SECONDS, QUIET_SECONDS = 40, 2.5


def run(job: dict[str, Any]) -> list[dict[str, str]]:
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 100))
    command = command_for("programs", job["source"], "hermes_cli.main", "chat", "-t", ",".join(job["toolsets"]))
    environment = os.environ | {"TERM": "xterm-256color", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as hermes:
        os.close(theirs)
        try:
            if PROMPT not in _read(ours, f"{PROMPT}|{DECLINE}"):
                os.write(ours, b"\r")
                _read(ours, PROMPT)
            return [{"screen": _type(ours, ask)} for ask in job["asks"]]
        finally:
            hermes.kill()


def _type(terminal: int, ask: dict[str, Any]) -> str:
    os.write(terminal, ask["text"].encode())
    time.sleep(0.3)  # or Enter is taken for part of a paste
    os.write(terminal, b"\r")
    return _read(terminal, ask.get("until", ""))


def _read(terminal: int, until: str) -> str:
    written, deadline = b"", time.monotonic() + LONGEST_SECONDS
    while time.monotonic() < deadline:
        text = CODES.sub("", written.decode(errors="replace"))
        has_come = bool(until and re.search(until, text))
        if select.select([terminal], [], [], 0.3 if has_come else QUIET_SECONDS)[0]:
            written += os.read(terminal, 1 << 16)
        elif has_come or not until:
            break
    return CODES.sub("", written.decode(errors="replace"))
