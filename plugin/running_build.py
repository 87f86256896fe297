"""Recognises the running Hermes, and keeps each rule's standing on it."""

from pathlib import Path

from ..base.errors import OffcutsError
from ..base.threads import in_background
from ..detectors.engine.dispatch import MOST_ERRORS, Dispatcher
from ..detectors.registry import rule_digests
from ..evidence.local import EVIDENCE_NAME, load_local, local_folder
from ..evidence.standing import DISABLED, Standing, build_with, release_of, standings
from ..evidence.verdicts import Evidence, load_evidence
from ..host.builds import fingerprint
from ..host.config import has_comments
from .host import hermes_home, hermes_source, hermes_version

KEEPS_COMMENTS = (0, 20)  # the first build whose `hermes config set` does


class RunningBuild:
    """Making one reads all of Hermes's source, so it is never done in a hook."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.version = hermes_version()
        self.fingerprint: str | None = None
        self._dispatcher = dispatcher
        self._shipped: Evidence | str | None = None
        self._cached: tuple[object, dict[str, Standing]] = (None, {})
        self._judged_again = {hermes_home()}
        self._recognise()
        self.standings(hermes_home())

    @property
    def shipped(self) -> Evidence | str:
        """The shipped evidence, or why there is none."""
        if self._shipped is None:
            try:
                self._shipped = load_evidence()
            except OffcutsError as error:
                self._shipped = str(error)
        return self._shipped

    @property
    def is_pinned(self) -> bool:
        return not isinstance(self.shipped, str) and build_with(self.shipped, self.fingerprint) is not None

    def deletes_comments(self, home: Path) -> bool:
        """Whether `hermes config set` would cost this profile a comment."""
        return (release_of(self.version) or KEEPS_COMMENTS) < KEEPS_COMMENTS and has_comments(home)

    def local(self, home: Path) -> Evidence | None:
        return load_local(home, self.fingerprint) if self.fingerprint else None

    def standings(self, home: Path) -> dict[str, Standing]:
        known = self.fingerprint
        key = (home, known, _changed_at(local_folder(home, known) / EVIDENCE_NAME) if known else None)
        cached_key, found = self._cached
        if key != cached_key:
            local = self.local(home)
            if known and local and local.detectors != rule_digests() and home not in self._judged_again:
                self._judged_again.add(home)  # one process can serve several profiles
                in_background(lambda: self._update_local_evidence(home, known))
            found = standings(rule_digests(), self.shipped, local, self.version, known)
            self._cached = key, found
        off = Standing(DISABLED, f"it raised {MOST_ERRORS} times in this process")
        return found | {rule_id: off for rule_id in list(self._dispatcher.errors) if self._dispatcher.disabled(rule_id)}

    def _recognise(self) -> None:
        try:
            if source := hermes_source():
                found = fingerprint(source)
                self._update_local_evidence(hermes_home(), found)
                self.fingerprint = found
        except (OSError, ValueError):
            pass  # an unknown build: its rules stay `carried`

    @staticmethod
    def _update_local_evidence(home: Path, found: str) -> None:
        if (local := load_local(home, found)) and local.detectors != rule_digests():
            from ..conformance.jobs.verify import judge_again

            judge_again(home, found)


def _changed_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None
