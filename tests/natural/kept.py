"""Keeps a turn that went wrong, with its texts, so that it can be played again on any machine and any build."""

import hashlib
import json
from pathlib import Path

from natural.turns import NaturalTurn, TurnMaker


def keep(turn: NaturalTurn, folder: Path) -> Path:
    """The digest keeps it apart from a turn that the same seed gave with other files."""
    data = json.dumps({"seed": turn.seed, "texts": turn.texts}).encode()
    path = folder / f"{turn.seed}-{hashlib.sha256(data).hexdigest()[:8]}.json"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def kept_turn(path: Path, process_tool: str) -> NaturalTurn:
    kept = json.loads(path.read_bytes())
    return TurnMaker(lambda kind, chars, seed: kept["texts"][seed], kept["seed"], process_tool).make()
