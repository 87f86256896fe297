"""Where in the homes other plugins keep their data, as far as the guard has learnt that."""

import os
from collections.abc import Collection, Iterator
from urllib.parse import quote, unquote

from .table import KEY_OR_SETTING, PROFILES, SHARED_FOLDERS, SIDE_FILES, is_passing

ADOPTED = "adopted"  # in the store: a sign for each database that a plugin keeps in a place of its own choice
NEVER_LINKED = "never-linked"  # and one for each place whose plugin may refuse a file with a second name


class PluginPlaces:
    def __init__(self, root: str) -> None:
        self._root = root
        self.databases: Collection[str] = ()
        self.unsigned: Collection[str] = ()  # those that a renamed profile may have
        self.with_their_sides: Collection[str] = ()
        self.folders: Collection[str] = ()  # between a home and such a database
        self.never_linked: Collection[str] = ()

    def sign_of(self, path: str) -> str:
        return quote(path.removeprefix(self._root + os.sep), safe="")

    def read(self, adopted: Collection[str], never_linked: Collection[str], profiles: Collection[str]) -> None:
        """From the names of the signs, and those of the profiles."""
        databases, self.never_linked = (sorted(set(self._paths(each, profiles))) for each in (adopted, never_linked))
        self.unsigned = [each for each in databases if self.sign_of(each) not in adopted]
        if databases != self.databases:
            self.with_their_sides = {each + side for each in databases for side in ("", *SIDE_FILES)}
            self.folders = {folder for each in databases for folder in self._folders_above(each)}
            self.databases = databases

    def _paths(self, signs: Collection[str], profiles: Collection[str]) -> Iterator[str]:
        """A profile that has gone may have been renamed, and so may be any of the others."""
        for place in map(unquote, signs):
            yield os.path.join(self._root, place)
            top, *rest = place.split(os.sep)
            if top == PROFILES and len(rest) > 1 and rest[0] not in profiles:
                yield from (os.path.join(self._root, top, each, *rest[1:]) for each in profiles)

    def tops(self) -> Iterator[str]:
        """Each is an area, and the databases come before the folders that they are in."""
        yield from filter(os.path.lexists, sorted(self.with_their_sides))
        outermost = (each for each in self.folders if os.path.dirname(each) not in self.folders)
        yield from (each for each in sorted(outermost) if os.path.isdir(each) and not os.path.islink(each))

    def is_beside_a_database(self, path: str) -> bool:
        """A folder above one, or a key or setting in such a folder, without which it may be of no use."""
        folder, name = os.path.split(path)
        is_needed = folder in self.folders and KEY_OR_SETTING.fullmatch(name) and not is_passing(name)
        return path in self.folders or bool(is_needed and not os.path.isdir(path))

    def place_of(self, database: str) -> str:
        """The folder that its plugin has to itself, or else that very file."""
        folders = self._folders_above(database)
        is_in_plugin_data = bool(folders) and os.path.basename(folders[0]) == "plugin-data"
        return [*folders[is_in_plugin_data:], database][0]

    def may_link(self, path: str) -> bool:
        rests = (path.removeprefix(each) for each in self.never_linked if path.startswith(each))
        return not any(each in ("", *SIDE_FILES) or each.startswith(os.sep) for each in rests)

    def _folders_above(self, database: str) -> list[str]:
        """Outermost first. There are none if Hermes keeps files of its own there."""
        parts = os.path.relpath(database, self._root).split(os.sep)
        home = 2 * (parts[0] == PROFILES)
        if len(parts) <= home or parts[home] in (os.pardir, *SHARED_FOLDERS):
            return []
        return [os.path.join(self._root, *parts[:end]) for end in range(home + 1, len(parts))]
