"""`offcuts saw`."""

import argparse
from pathlib import Path

from ..base.errors import OffcutsError
from ..base.labels import printable
from ..detectors.tracking.view import sources
from ..history.database.state_db import newest_session_id
from ..history.views import view_of
from ..host.homes import current_home
from ..host.machine import Disk
from .shared.extents import as_json, how_to_get_the_rest, in_words, only_by_words, sources_called, with_rest
from .shared.history_options import PATH_HELP, Source
from .shared.output import Output, wrapped

HELP = "show what the model has of a file, a page, a skill or a command's output, and what is missing"
NOT_STORED = "Stored history does not show the files in the system prompt, or an attached image."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a path, a URL, a skill, or some words of a command")
    parser.add_argument("path", nargs="?", type=Path, metavar="PATH", help=PATH_HELP)
    text = "the session to look at; the start of its id will do (default: the newest)"
    parser.add_argument("--session", metavar="ID", default="", help=text)


def run(options: argparse.Namespace) -> Output:
    wanted = options.name.strip().strip("'\"`")
    if not wanted:
        raise OffcutsError("name a file or a URL, as in `offcuts saw report.xlsx`")
    history = Source(options.path or current_home(), session=options.session)
    history.session = history.session or _newest_in(history.path)
    session_id, found, disk = _look_up(wanted, history)
    blocks = [with_rest(in_words(each, disk, pages_may_be_summaries=True), how_to_get_the_rest(each)) for each in found]
    nothing = wrapped(f"No call of this session read {printable(wanted, 80)}. {NOT_STORED}")
    heading = [f"{heading_for(session_id)}, as a resume would load it"] if session_id else []
    doubt = [wrapped(history.coverage())] if history.reading.skipped or history.reading.doubt else []
    text = "\n\n".join(filter(None, [*heading, only_by_words(wanted, found), *(blocks or [nothing]), *doubt]))
    return Output(
        text,
        {"text": text, "session_id": session_id or None, "sources": list(map(as_json, found)), **history.as_json()},
    )


def heading_for(session_id: str) -> str:
    return f"Offcuts · session {printable(session_id, 60)}"


def _look_up(wanted: str, history: Source) -> tuple[str, list[sources.Source], Disk]:
    """Of a transcript's sessions, the newest that has the source is taken. Without times, that is the last."""
    answers: list[tuple[str, list[sources.Source], Disk]] = []
    starts: list[float] = []
    for session in history.sessions():
        starts.append(session.started_at)
        found = sources_called(wanted, view_of(session, history.playback()))
        # Only the session's own folder can say that a relative path is the same file.
        answers.append((session.id, found, Disk(Path(session.cwd)) if session.cwd else Disk()))
        if history.session and session.id == history.session:
            return answers[-1]
    if history.session and len(answers) > 1:
        raise OffcutsError(
            f"{len(answers)} sessions begin with {printable(history.session, 40)!r}; give more of the id"
        )
    answers = [answers[at] for at in sorted(range(len(answers)), key=starts.__getitem__)]
    return next((answer for answer in answers[::-1] if answer[1]), answers[-1] if answers else ("", [], Disk()))


def _newest_in(path: Path) -> str:
    home = path.parent if path.name == "state.db" else path
    return newest_session_id(home) if (home / "state.db").is_file() else ""
