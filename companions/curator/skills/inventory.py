"""Every skill of a profile, and what protects it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import CuratorError
from .package import MAIN, Skill, read_skill

NOT_SKILLS = ("venv", "node_modules", "site-packages", "__pycache__")
SUPPORT_FOLDERS = ("references", "templates", "scripts", "assets")
PATH_INTO_A_SKILL = re.compile(rf"/([\w.-]{{1,100}})/(?:{'|'.join(SUPPORT_FOLDERS)})/")
MOST_DEPTH = 6


class Inventory(NamedTuple):
    skills: dict[str, Skill]
    skipped: dict[str, str]  # by folder, why


def take_inventory(home: Path, disabled: Collection[str] = ()) -> Inventory:
    root, found, skipped = home / "skills", list[Skill](), dict[str, str]()
    for folder in _skill_folders(root, 0):
        try:
            found.append(read_skill(folder))
        except (CuratorError, OSError) as error:
            skipped[folder.relative_to(root).as_posix()] = getattr(error, "strerror", None) or str(error)
    counts = Counter(skill.name for skill in found)
    for skill in found:
        if counts[skill.name] > 1:
            skipped[skill.folder.relative_to(root).as_posix()] = f"another skill is also named {skill.name}"
    skills = {skill.name: skill for skill in sorted(found, key=lambda each: each.name) if counts[skill.name] == 1}
    _protect(skills, home, disabled)
    return Inventory(skills, skipped)


def _skill_folders(folder: Path, depth: int) -> Iterator[Path]:
    is_a_skill = depth > 0 and (folder / MAIN).exists()
    yield from [folder] * is_a_skill
    try:
        children = sorted(folder.iterdir()) if depth < MOST_DEPTH else []
    except OSError:
        return
    for child in children:
        if child.name[0] != "." and child.name not in NOT_SKILLS + SUPPORT_FOLDERS * is_a_skill and child.is_dir():
            yield from _skill_folders(child, depth + 1)


def _protect(skills: Mapping[str, Skill], home: Path, disabled: Collection[str]) -> None:
    root, unreadable = home / "skills", list[str]()

    def record(path: Path, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, AttributeError, TypeError):
            unreadable.append(path.relative_to(home).as_posix())
            return {}

    usage = record(root / ".usage.json", lambda text: {name: dict(each) for name, each in json.loads(text).items()})
    lists = {
        "pinned": {name for name, each in usage.items() if each.get("pinned")},
        "bundled": record(
            root / ".bundled_manifest", lambda text: {line.partition(":")[0].strip() for line in text.splitlines()}
        ),
        "installed from the hub": record(root / ".hub" / "lock.json", _installed_in),
        "used by a scheduled job": record(home / "cron" / "jobs.json", _used_by_jobs),
    }
    users: dict[str, set[str]] = {}
    for skill in skills.values():
        for folder in PATH_INTO_A_SKILL.findall(skill.text):
            users.setdefault(folder, set()).add(skill.name)
    for skill in skills.values():
        facts = usage.get(skill.name, {})
        reasons = [f"unknown, because {each} cannot be read" for each in unreadable]
        reasons += [reason for reason, names in lists.items() if skill.name in names or skill.folder.name in names]
        reasons += [
            f"its files are used by {name}" for name in sorted(users.get(skill.folder.name, set()) - {skill.name})
        ]
        reasons += ["a link to another place"] * (
            skill.folder.resolve() != root.resolve() / skill.folder.relative_to(root)
        )
        reasons += ["it holds another skill"] * any(
            path.endswith(f"/{MAIN}") and not path.startswith(SUPPORT_FOLDERS) for path in skill.files
        )
        skill.protected, skill.unavailable = next(iter(reasons), ""), "disabled" * (skill.name in disabled)
        skill.is_the_users = facts.get("created_by") != "agent" and facts.get("agent_created") is not True
        skill.uses = uses if isinstance(uses := facts.get("use_count"), int) else 0


def _installed_in(text: str) -> set[str]:
    installed = json.loads(text).get("installed") or {}
    return {*installed, *(Path(each.get("install_path") or "").name for each in installed.values())}


def _used_by_jobs(text: str) -> set[str]:
    stored, names = json.loads(text), set(PATH_INTO_A_SKILL.findall(text))
    for job in stored if isinstance(stored, list) else stored.get("jobs") or ():
        for given in (job.get("skills"), job.get("skill")):
            names |= {Path(each.strip()).name for each in ([given] if isinstance(given, str) else given or ())}
    return names
