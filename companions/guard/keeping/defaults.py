"""Knows the files that Hermes makes when one is missing. They hold nobody's work, so an undo replaces them."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

from ..errors import GuardError
from ..table import CONVERSATIONS, SKILL_FILE, SKILLS
from .areas import COPY, LINK, Entry, is_only_ever_linked
from .store import Store, write_whole

FILE = "default-personality"  # its checksum on the Hermes that last ran
USUAL_PERSONALITY = "2765a846e1bb371d78d3b93b403dfb0f8d1ba1a9895edb5f608367abfe81194d"  # on 0.19
MANIFEST = ".bundled_manifest"
BOOKKEEPING = (MANIFEST, ".curator_state")


def note_personality(store: Store, text: str) -> None:
    if text:
        write_whole(store.path(FILE), _checksum(text.encode()).encode())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content.strip()).hexdigest()


def is_default(path: str, entry: Entry, store: Store) -> bool:
    name = os.path.basename(path)
    with contextlib.suppress(GuardError, OSError, ValueError, AttributeError):
        if entry.kind != COPY:
            return entry.kind == LINK and not os.path.getsize(path)
        if not (content := store.get(entry.reference)).strip():
            return True
        if name == "jobs.json":
            return not (jobs := json.loads(content)) or jobs.get("jobs") == []
        if name == "SOUL.md":
            return (checksum := _checksum(content)) == USUAL_PERSONALITY or checksum == _text_of(store.path(FILE))
        return store.homes.row_of(path) is SKILLS and (name in BOOKKEEPING or _is_as_bundled(Path(path)))
    return False


def _text_of(path: str | Path) -> str:
    return Path(path).read_text(encoding="utf-8")


def _is_as_bundled(path: Path) -> bool:
    """Hermes lists a checksum of each skill that it has copied from its own."""
    skill = next((each for each in path.parents if (each / SKILL_FILE).is_file()), None)
    manifest = next((each / MANIFEST for each in path.parents if (each / MANIFEST).is_file()), None)
    if not (skill and manifest):
        return False
    checksum, files = hashlib.md5(usedforsecurity=False), sorted(filter(Path.is_file, skill.rglob("*")))
    if any(is_only_ever_linked(each.name) for each in files):
        return False  # which the guard never opens
    for each in files:
        checksum.update(str(each.relative_to(skill)).encode() + each.read_bytes())
    return f":{checksum.hexdigest()}" in _text_of(manifest)


def is_a_fuller_log(path: str, old: Entry, new: Entry, store: Store) -> bool:
    """Hermes writes a running conversation's log anew, with all that the lost one held."""
    with contextlib.suppress(GuardError, OSError, ValueError, LookupError, TypeError):
        if store.homes.row_of(path) is CONVERSATIONS and old.kind == new.kind == COPY:
            earlier, later = (json.loads(store.get(each.reference))["messages"] for each in (old, new))
            return bool(later[: len(earlier)] == earlier)
    return False
