"""Recordings on disk: one file a scenario, holding every build's run of it."""

import functools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError
from ..measures import Received, Truth
from .frames import fill, split
from .packing import Packer, Unpacker, compact

FORMAT = 2
FIXTURES = Path(__file__).parents[2] / "fixtures"
# Format 1 had one digest for a whole scenario. This gives, for each that was released, the digests of its cases.
FORMAT_1_CASES = Path(__file__).with_name("format_1_cases.json")


@dataclass(frozen=True)
class Recording:
    """One scenario on one build. A case has `hooks`, `model`, `web`, `returned` and `truth`."""

    fingerprint: str
    digests: Mapping[str, str]  # of each case, as the scenario had it then
    cases: Mapping[str, Mapping[str, Any]]
    thresholds: Mapping[str, int]  # by format, the largest size that lost nothing
    pin: str = ""  # the digest of the pin that the build was installed from
    unrun: Mapping[str, str] = field(default_factory=dict)  # why a case did not run as scripted; it is not in `cases`

    def why_unrun(self, keys: Iterable[str]) -> str:
        """The cause for the first of these cases that did not run as scripted. Empty if there is none."""
        return next((self.unrun[key] for key in keys if key in self.unrun), "")


def received_in(case: Mapping[str, Any]) -> Received:
    return Received(case["model"], case["web"], case["returned"])


def truths_in(case: Mapping[str, Any]) -> list[Truth]:
    return [Truth(**truth) for truth in case["truth"]]


def recordings_file(name: str, folder: Path = FIXTURES) -> Path:
    return folder / f"{name}.json"


def load_recordings(name: str, folder: Path = FIXTURES, *, only: str | None = None) -> dict[str, Recording]:
    """A scenario's recordings by build."""
    path = recordings_file(name, folder)
    return read_recordings(path, only=only) if path.exists() else {}


def read_recordings(path: Path, *, only: str | None = None) -> dict[str, Recording]:
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] not in (1, FORMAT):
            raise OffcutsError(f"{path} has format {stored['format']}, and this Offcuts reads {FORMAT}; update Offcuts")
        unpacker, recordings = Unpacker(stored["values"]), {}
        unpack_cases = functools.cache(lambda packed: _unpack_cases(json.loads(packed), unpacker))  # builds often agree
        for build, entry in stored["builds"].items():
            if only in (None, build):
                cases = unpack_cases(compact(entry["cases"]))
                if stored["format"] == 1:
                    digests = dict(zip(cases, _format_1_cases().get(entry.pop("scenario"), ()), strict=False))
                else:
                    digests = dict(unpacker.unpack(entry["digests"]))
                recordings[build] = Recording(**entry | {"cases": cases, "digests": digests})
        return recordings
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise OffcutsError(f"{path} is damaged ({error!r}); restore it, or delete it and record again") from error


@functools.cache
def _format_1_cases() -> dict[str, list[str]]:
    return dict(json.loads(FORMAT_1_CASES.read_text(encoding="utf-8")))


def render_recordings(recordings: Mapping[str, Recording]) -> str:
    """One line a build and one a value, so that a diff shows just what changed."""
    packer = Packer()
    builds = {build: _entry(each, packer) for build, each in recordings.items()}
    sections = [
        f'"{name}":{{\n' + ",\n".join(f"{compact(key)}:{compact(value)}" for key, value in entries) + "\n}"
        for name, entries in (("builds", builds.items()), ("values", sorted(packer.values.items())))
    ]
    return f'{{"format":{FORMAT},\n' + ",\n".join(sections) + "}\n"


def _entry(recording: Recording, packer: Packer) -> dict[str, Any]:
    fields = {name: value for name, value in vars(recording).items() if name != "unrun" or value}
    return fields | {"cases": _pack_cases(recording.cases, packer), "digests": packer.pack(dict(recording.digests))}


def _pack_cases(cases: Mapping[str, Mapping[str, Any]], packer: Packer) -> Any:
    frames, fillings = zip(*map(split, cases.values()), strict=True) if cases else ((), ())
    return packer.pack({"names": list(cases), "frames": frames, "fillings": fillings})


def _unpack_cases(packed: Any, unpacker: Unpacker) -> dict[str, Mapping[str, Any]]:
    cases = unpacker.unpack(packed)
    return dict(zip(cases["names"], map(fill, cases["frames"], cases["fillings"]), strict=True))
