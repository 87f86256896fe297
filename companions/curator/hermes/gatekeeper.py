"""Says why a call of Hermes's own curator may not run. What it does not know to be harmless, it blocks."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..skills.inventory import Inventory
from ..skills.package import MAIN, Skill, split_front_matter
from ..skills.proof import compare, prove
from ..skills.statements import statements_of
from ..survey import PROVED, Survey
from ..wording import cost_of, loss_lines, shown
from . import host
from .runs import inventory, silently

TOOL = "skill_relations"
READING = {
    TOOL,
    "skills_list",
    "skill_view",
    "read_file",
    "search_files",
    "tool_search",
    "tool_describe",
    "todo",
    "todo_list",
}
LOOKING = re.compile(r"(?:ls|cat|head|tail|wc|grep|diff|stat|pwd|du|find)(?: [\w ~/.*'\"=,+:-]*)?")
FIND_ACTION = re.compile(r"-(?:delete|exec|ok|fprint|fls)")
DRY = "This is a dry run, so nothing may be written. Say in your report what you would have done."


def objection(tool: str, arguments: Mapping[str, Any], *, is_dry: bool) -> str:
    if tool in READING or (tool == "terminal" and _only_looks(str(arguments.get("command")))):
        return ""
    if is_dry:
        return DRY
    if tool != "skill_manage":
        return "Change skills only through skill_manage, where each change can be checked."
    listed = arguments.get("operations")
    if listed is not None and not (isinstance(listed, list) and all(isinstance(each, Mapping) for each in listed)):
        return "Give `operations` as a list of objects."
    operations = [{"name": arguments.get("name"), **each} for each in listed or ()] + [arguments] * bool(
        arguments.get("action")
    )
    return next(filter(None, map(_Checker().objection, operations)), "")


def _only_looks(command: str) -> bool:
    return all(
        LOOKING.fullmatch(each.strip(" ")) and not FIND_ACTION.search(re.sub("['\"]", "", each))
        for each in re.split(r"&&|\|", command)
    )


class _Checker:
    def __init__(self) -> None:
        self._inventory: Inventory = inventory()
        self._touched: set[tuple[str, str]] = set()

    @cached_property
    def _authorised(self) -> set[tuple[str, str]]:
        """Worked out afresh, so that a plan is never stale."""
        plans = Survey(self._inventory, 1, 0, silently).plans
        return {(edge.part.name, edge.whole.name) for plan in plans if plan.basis == PROVED for edge in plan.edges}

    def objection(self, operation: Mapping[str, Any]) -> str:
        action, name = operation.get("action"), str(operation.get("name"))
        skill, folders = (
            self._inventory.skills.get(name),
            {each.folder.name: each for each in self._inventory.skills.values()},
        )
        path = posixpath.normpath(str(operation.get("file_path") or MAIN)) if action != "edit" else MAIN
        if (name, path) in self._touched and action != "delete":
            return "Change each file only once in a call."
        self._touched.add((name, path))
        if action == "create":
            is_taken = skill or name in folders or name in map(posixpath.basename, self._inventory.skipped)
            return f"There is already a skill {shown(name)}." if is_taken else ""
        if not skill or folders.get(name, skill) is not skill:
            return f"{shown(name)} is not the name of exactly one skill that can be read now."
        if skill.protected:
            return f"{shown(name)} is protected: {shown(skill.protected)}."
        if action == "delete":
            return self._to_a_delete(skill, str(operation.get("absorbed_into") or ""))
        if action in ("edit", "patch", "write_file"):
            return _to_a_write(skill, path, operation)
        return "That would take something out of a skill, and no plan authorises it."

    def _to_a_delete(self, skill: Skill, into: str) -> str:
        if not (whole := self._inventory.skills.get(into)) or whole is skill:
            return "A skill may go only if `absorbed_into` names another that holds all of it."
        if (skill.name, into) not in self._authorised:
            proof = prove(skill, whole)
            cause = "the plans keep another of these skills" if proof.holds else cost_of(proof)
            return "\n".join([f"No plan authorises that: {cause}.", *loss_lines(proof, 8)])
        if not host.archives_on_delete():
            return "This Hermes would erase it for good. Leave it for `hermes offcuts-curator run --apply`."
        return ""


def _to_a_write(skill: Skill, path: str, operation: Mapping[str, Any]) -> str:
    if path not in skill.files:
        is_new = (
            not (skill.folder / path).exists()
            and not path.startswith(("/", ".."))
            and operation["action"] == "write_file"
        )
        return "" if is_new else f"{shown(path)} is no file of that skill."
    old, new = (
        skill.files[path].text,
        operation.get("file_content" if operation["action"] == "write_file" else "content"),
    )
    part, replacement = operation.get("old_string"), operation.get("new_string")
    if operation["action"] == "patch" and (part or not new):
        if new or not (old and isinstance(part, str) and part and part in old and isinstance(replacement, str)):
            return "Give an `old_string` that is in the file exactly as it is spelt, and a `new_string`."
        new = old.replace(part, replacement)
    if not (old is not None and isinstance(new, str) and path in skill.prose):
        return "That would overwrite a file, and no plan authorises it."
    lost, conflicts = compare(path, statements_of(old), statements_of(new))
    if lost or conflicts or split_front_matter(old)[0] != split_front_matter(new)[0]:
        first = shown((lost or conflicts)[0].text) if lost or conflicts else "its front matter"
        return f"You may add to a skill, but that would lose or contradict {first}."
    return ""
