"""Archives what a plan absorbs. It is the only code of the curator's that changes a skill."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import CuratorError
from ..skills.package import Skill, read_skill
from ..survey import PROVED, Edge, Plan, Progress
from ..wording import shown
from . import host
from .runs import inventory, log


@dataclass
class Applied:
    snapshot: str = ""
    archived: list[dict[str, str]] = field(default_factory=list)
    declined: list[str] = field(default_factory=list)
    failure: str = ""


def apply(plans: Sequence[Plan], agrees: Callable[[Plan], bool], progress: Progress) -> Applied:
    if host.skill_writes_need_approval():  # Hermes's archiving would pass by the user's queue of approvals
        raise CuratorError("skills.write_approval is on, so nothing was archived; turn it off to use --apply")
    applied, edges = Applied(), list[Edge]()
    for plan in plans:
        if plan.basis == PROVED or agrees(plan):
            edges += plan.edges
        else:
            applied.declined += [edge.part.name for edge in plan.edges]
    if not edges:
        return applied
    progress("Taking a snapshot")
    if not (snapshot := host.function("agent.curator_backup", "snapshot_skills")("before offcuts-curator")):
        raise CuratorError("Hermes took no snapshot, so nothing was archived; see whether curator.backup is enabled")
    applied.snapshot, now = str(snapshot), inventory().skills
    try:
        for edge in edges:
            if not all(each.name in now and now[each.name].digest == each.digest for each in (edge.part, edge.whole)):
                raise CuratorError(f"{shown(edge.part.name)} or {shown(edge.whole.name)} has changed; run it again")
            if blocker := edge._replace(part=now[edge.part.name], whole=now[edge.whole.name]).blocker:
                raise CuratorError(shown(blocker))
        for edge in edges:
            _archive(edge, applied, progress)
    except (CuratorError, OSError) as error:
        applied.failure = str(error)
    return applied


def _is_unchanged(skill: Skill, folder: Path) -> bool:
    return folder.is_dir() and read_skill(folder).digest == skill.digest


def _archive(edge: Edge, applied: Applied, progress: Progress) -> None:
    part, whole, archive = edge.part, edge.whole, host.home() / "skills" / ".archive"
    if not (_is_unchanged(part, part.folder) and _is_unchanged(whole, whole.folder)):
        raise CuratorError(f"{shown(part.name)} or {shown(whole.name)} has changed; run it again")
    before = set(archive.glob("*"))
    log("archiving", f"{part.name} into {whole.name}, after the snapshot {applied.snapshot}")
    progress(f"Archiving {shown(part.name)}")
    is_done, message = host.function("tools.skill_usage", "archive_skill")(part.name)
    if not is_done:
        raise CuratorError(f"Hermes would not archive {shown(part.name)}: {shown(message, 300)}")
    place = next(iter(set(archive.glob("*")) - before), archive / part.name)
    command = f"hermes curator restore {shlex.quote(place.name)}"
    applied.archived.append({"name": part.name, "into": whole.name, "restore": command})
    if part.folder.exists() or not (_is_unchanged(part, place) and _is_unchanged(whole, whole.folder)):
        raise CuratorError(f"the archiving of {shown(part.name)} could not be confirmed; restore it")
