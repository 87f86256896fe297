"""What the user has pinned to each session. This is the only text of theirs that Offcuts stores."""

import json
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.errors import OffcutsError
from ...base.files import write_whole
from ...host.homes import data_folder

FORMAT = 1
KINDS = TEXT, FILE, SKILL = "text", "file", "skill"


class Pin(NamedTuple):
    kind: str
    value: str  # the text, the path or the skill's name


def _folder(home: Path) -> Path:
    return data_folder(home) / "pins"


def _path(home: Path, session_id: str) -> Path:
    """One file for each session, so that two processes never write to the same."""
    return _folder(home) / f"{session_id.encode(errors='replace').hex()[:200]}.json"


def has_any_pins(home: Path) -> bool:
    """In any session. It spares a profile that never pins all further work."""
    return _folder(home).is_dir() and any(_folder(home).iterdir())


def load_pins(home: Path, lineage: Sequence[str]) -> list[Pin]:
    """`lineage` has the ids that the session has had."""
    path = next((path for each in lineage if (path := _path(home, each)).is_file()), None)
    if not path:
        return []
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise OffcutsError("these pins were saved by a newer Offcuts and are left as they are; update Offcuts")
        return [Pin(KINDS[KINDS.index(each["kind"])], str(each["value"])) for each in stored["pins"]]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise OffcutsError("this session's pins cannot be read; delete them from plugin-data/offcuts/pins") from error


def save_pins(home: Path, lineage: Sequence[str], pins: Sequence[Pin]) -> None:
    path = next((path for each in lineage if (path := _path(home, each)).is_file()), _path(home, lineage[0]))
    try:
        if pins:
            write_whole(path, json.dumps({"format": FORMAT, "pins": [pin._asdict() for pin in pins]}, indent=2) + "\n")
            path.chmod(0o600)
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise OffcutsError(f"the pins were not saved ({error.strerror}); check plugin-data/offcuts") from error


def drop_pins(home: Path, gone_among: Callable[[list[str]], Collection[str]]) -> None:
    """Those of sessions that no longer exist."""
    paths = {bytes.fromhex(path.stem).decode(errors="replace"): path for path in _folder(home).glob("*[0-9a-f].json")}
    for session_id in gone_among(list(paths)) if paths else ():
        paths[session_id].unlink(missing_ok=True)
