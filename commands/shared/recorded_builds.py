"""Finds the recordings of a build that a user names: those that we ship, or those that `verify` kept."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from ...base.errors import OffcutsError
from ...conformance.changes.plugin_api import record_api, shipped_apis
from ...conformance.changes.profiles import Side
from ...conformance.jobs.verify import local_recording
from ...evidence.local import all_local, local_folder
from ...evidence.standing import build_with
from ...evidence.verdicts import BuildEvidence, load_evidence
from ...fixture_gen.locate import VERSION, is_checkout, resolve_build
from ...fixture_gen.storage.recordings import Recording, load_recordings
from ...host.builds import fingerprint
from ...host.homes import current_home

OWN = "local"  # names the user's own Hermes


@dataclass(frozen=True)
class RecordedBuild:
    build: BuildEvidence
    folder: Path | None = None  # where the user's own run is kept

    @property
    def label(self) -> str:
        return f"{self.build.label} {self.build.fingerprint[:8]}" if self.folder else self.build.label

    def recording_of(self, name: str) -> Recording | None:
        if self.folder:
            return local_recording(self.folder, name)
        return load_recordings(name, only=self.build.version).get(self.build.version)

    def as_side(self, name: str | None) -> Side:
        """A build that `verify` recorded has all of its plugin API only while `name` still leads to it."""
        api = None if self.folder else shipped_apis().get(self.build.version)
        if self.folder:
            with contextlib.suppress(OffcutsError):
                build = resolve_build(None if name == OWN else name)
                api = record_api(build) if build.fingerprint == self.build.fingerprint else None
        return Side(self.label, self.recording_of, api, self.build)


def find_recorded(name: str | None) -> list[RecordedBuild]:
    """The shipped build, the user's own run, or both in that order where they have the same source."""
    shipped, home = load_evidence(), current_home()
    local = {build.fingerprint: build for evidence in all_local(home) for build in evidence.builds}
    name = None if name == OWN and not Path(OWN).exists() else name
    version = (name or "").removeprefix("v")
    for build in shipped.builds:
        if version in (build.version, build.version.partition(".post")[0]):
            return [RecordedBuild(build)]
    verified = [build.fingerprint for build in local.values() if version == build.version]
    if len(verified) > 1:
        raise OffcutsError(f"you verified several builds of {name}; name one by fingerprint: {', '.join(verified)}")
    if name and (name in local or build_with(shipped, name)):
        identity = name
    else:
        identity = verified[0] if verified else _fingerprint_of(name)
    found = [RecordedBuild(pinned)] if (pinned := build_with(shipped, identity)) else []
    found += [RecordedBuild(local[identity], local_folder(home, identity))] if identity in local else []
    if not found:
        how = f"offcuts verify --hermes {name}" if name else "offcuts verify"
        raise OffcutsError(f"{name or 'your Hermes'} has not been recorded; run `{how}` first")
    return found


def _fingerprint_of(name: str | None) -> str:
    if name and is_checkout(Path(name)):
        return fingerprint(Path(name))  # no interpreter is needed to read what was recorded
    if name and VERSION.fullmatch(name) and not Path(name).exists():
        raise OffcutsError(f"{name} is not a recorded build; `offcuts matrix` lists them")
    return resolve_build(name).fingerprint
