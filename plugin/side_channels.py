"""Gets what no hook carries: the system prompt, once the request is on its way, and a few lines of the log."""

import contextlib
import logging
import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ..detectors.engine.turn import Turn
from ..detectors.tracking.trackers.prompts import prompt_in
from ..history.database.session_index import stored_prompt
from ..host.channels import LOG_LINES
from ..host.wires import prompt_of
from .host import hermes_home, known_hooks


def sent_prompt(request: Mapping[str, Any]) -> Mapping[str, Any]:
    return {"system_prompt": prompt} if (prompt := prompt_of(request)) else {}


def promise_stored_prompt(turn: Turn, request_hook: Mapping[str, Any]) -> None:
    """Once a turn, and again after a compaction, which on these builds opens a session with a prompt of its own."""
    session_id = turn.session_id
    if turn.prompt_asked_of != session_id:
        turn.prompt_asked_of = session_id
        if not prompt_in(request_hook):
            turn.unexamined.append(("stored_prompt", partial(_stored_prompt, hermes_home()), session_id))


def _stored_prompt(home: Path, session_id: str) -> Mapping[str, Any]:
    return {"system_prompt": stored_prompt(home, session_id)}


def listen_to_the_log(hand_on: Callable[[Mapping[str, Any]], None]) -> Callable[[], None]:
    """Returns what ends it. A filter that passes everything changes no level, and outlasts a change of handlers."""
    filters = [
        (logging.getLogger(logger), partial(_read, name, re.compile(line.pattern), hand_on))
        for name, line in LOG_LINES.items()
        if line.unless not in (known_hooks() or ())
        for logger in line.loggers
    ]
    for logger, read in filters:
        logger.addFilter(read)

    def stop() -> None:
        for logger, read in filters:
            logger.removeFilter(read)

    return stop


def _read(
    name: str, pattern: re.Pattern[str], hand_on: Callable[[Mapping[str, Any]], None], record: logging.LogRecord
) -> bool:
    with contextlib.suppress(Exception):  # a line that cannot be formatted is for Hermes's handlers to report
        if found := pattern.match(record.getMessage()):
            fields: dict[str, Any] = found.groupdict()
            if error := sys.exception():
                fields["status_code"] = getattr(getattr(error, "response", error), "status_code", None)
                fields["error"] = {"type": type(error).__name__, "message": str(error)}
            hand_on({"line": name, "session_id": getattr(record, "session_tag", "").strip(" []"), **fields})
    return True
