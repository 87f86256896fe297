"""Tells work in the user's own project from harm to a skill that is linked to it."""

import os
from collections.abc import Collection

from ..homes import Homes, is_within

Folders = tuple[str | None, str | None, str | None]  # where Hermes began, and the terminal before and after the call


class Projects:
    def __init__(self) -> None:
        self._entered: set[str] = set()  # through their links, while the terminal stays there

    def worked_on(self, homes: Homes, folders: Folders, named: Collection[str], text: str) -> list[str]:
        """The linked skills that one of the folders is in or above, unless the call goes through the home to them."""
        skills, user = homes.linked_skills, os.path.realpath(os.path.expanduser("~")) if homes.linked_skills else ""
        _, terminal, afterwards = folders
        places = [each for each in folders if each and not (is_within(user, each) or is_within(homes.root, each))]
        by_link = {
            target
            for target, link in skills.items()
            if link[len(homes.root) + 1 :] in text or any(is_within(each, link) for each in named)
        }
        by_link |= {each for each in self._entered if is_within(terminal or "", each)}
        self._entered = {each for each in by_link if is_within(afterwards or "", each)}
        near = (each for each in skills if any(is_within(each, place) or is_within(place, each) for place in places))
        return [each for each in near if each not in by_link]
