"""What `certify` found, as data that can be saved and merged."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...base.errors import OffcutsError
from ...evidence.standing import release_of
from ...fixture_gen.build_lists import pinned_versions

FORMAT = 1
VERDICTS = BROKEN, UNTESTED, WORKS = "broken", "untested", "works"  # the worst first


@dataclass
class OnBuild:
    version: str
    kind: str
    verdict: str
    reasons: list[str]
    claims: dict[str, str] = field(default_factory=dict)  # a verdict for each
    exercised: list[str] = field(default_factory=list)
    not_exercised: list[str] = field(default_factory=list)


@dataclass
class Certificate:
    plugin: str
    builds: list[OnBuild]

    def __post_init__(self) -> None:
        self.builds.sort(key=lambda each: (release_of(each.version) or (), each.version))

    @property
    def claims(self) -> list[str]:
        return list(dict.fromkeys(claim for build in self.builds for claim in build.claims))

    @property
    def status(self) -> int:
        verdicts = {build.verdict for build in self.builds}
        return 1 if BROKEN in verdicts else 2 if UNTESTED in verdicts else 0

    @property
    def requires_hermes(self) -> str | None:
        """From the first build that works to the last, without any known one between that was not shown to."""
        failing = {release_of(each.version) for each in self.builds if each.verdict != WORKS}
        working = sorted(filter(None, {release_of(each.version) for each in self.builds} - failing))
        if not working:
            return None
        others = sorted(set(filter(None, [*map(release_of, pinned_versions()), *failing])) - set(working))
        between = [f"!={_spelt(each)}" for each in others if working[0] < each < working[-1]]
        ends = [f">={_spelt(working[0])}", f"<={_spelt(working[-1])}"]
        return ",".join([*ends, *between]) if len(working) > 1 else f"=={_spelt(working[0])}"

    def as_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self), "requires_hermes": self.requires_hermes}


def merged(paths: Sequence[Path]) -> Certificate:
    """Where two shards have one build, the worse verdict stands."""
    shards = list(map(_read, paths))
    judged = [shard for shard in shards if any(build.exercised or build.not_exercised for build in shard.builds)]
    if len(names := {shard.plugin for shard in judged}) > 1:
        raise OffcutsError(f"these reports are about different plugins: {', '.join(sorted(names))}")
    builds = sorted((each for shard in shards for each in shard.builds), key=lambda each: -VERDICTS.index(each.verdict))
    return Certificate(
        (judged or shards)[0].plugin, list({(each.version, each.kind): each for each in builds}.values())
    )


def _read(path: Path) -> Certificate:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise OffcutsError(f"{path} was written by a newer Offcuts; update Offcuts")
        builds = [OnBuild(**each) for each in stored["builds"]]
        if not builds or not {v for each in builds for v in (each.verdict, *each.claims.values())} <= set(VERDICTS):
            raise ValueError
        return Certificate(str(stored["plugin"]), builds)
    except OSError as error:
        raise OffcutsError(f"cannot read {path} ({error.strerror})") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise OffcutsError(f"{path} is not what `offcuts certify --json` prints") from error


def _spelt(release: Sequence[int]) -> str:
    return ".".join(map(str, release))
