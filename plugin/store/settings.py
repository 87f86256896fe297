"""The user's switches, kept for each profile."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...base.errors import OffcutsError
from ...base.files import write_whole
from ...host.homes import data_folder

FORMAT = 1
CARD_MODES = ("auto", "on", "off")


@dataclass(frozen=True)
class Settings:
    notes: bool = True
    sheet: bool = True
    strict: bool = False
    cards: str = "auto"  # on local surfaces only
    auto_verify: bool = False
    muted: list[str] = field(default_factory=list)  # rules
    muted_causes: list[str] = field(default_factory=list)  # hashes


# The user may have switched these off, and we can no longer tell.
WHEN_UNREADABLE = Settings(notes=False, sheet=False)


def _path(home: Path) -> Path:
    return data_folder(home) / "settings.json"


def load_settings(home: Path) -> Settings:
    advice = "delete plugin-data/offcuts/settings.json in the Hermes home to start afresh"
    try:
        stored = json.loads(_path(home).read_bytes())
        if stored["format"] > FORMAT:
            raise OffcutsError("the settings were saved by a newer Offcuts and are left as they are; update Offcuts")
        values = {key: stored.get(key, default) for key, default in asdict(Settings()).items()}
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise OffcutsError(f"the settings cannot be read; {advice}") from error
    settings = Settings(**values)
    wrong_type = any(type(values[key]) is not type(default) for key, default in asdict(Settings()).items())
    wrong_type = wrong_type or not all(isinstance(name, str) for name in (*settings.muted, *settings.muted_causes))
    if wrong_type or settings.cards not in CARD_MODES:
        raise OffcutsError(f"the settings hold a value of the wrong kind; {advice}")
    return settings


def settings_in_force(home: Path) -> Settings:
    try:
        return load_settings(home)
    except OffcutsError:
        return WHEN_UNREADABLE


def save_settings(home: Path, settings: Settings) -> None:
    try:
        write_whole(_path(home), json.dumps({"format": FORMAT, **asdict(settings)}, indent=2) + "\n")
    except OSError as error:
        raise OffcutsError(f"the setting was not saved ({error.strerror}); check plugin-data/offcuts") from error
