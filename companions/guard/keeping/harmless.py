"""Changes that are part of ordinary work. They raise no alarm, and are kept all the same."""

import os
from collections.abc import Sequence

from ..homes import Homes
from .areas import FOLDER
from .journal import Change

OWNER, OTHERS_USE = 0o700, 0o066


def harmless_among(changes: Sequence[Change], homes: Homes) -> set[Change]:
    """What went or changed together with real damage stays with that, so that one undo takes back all of it."""
    harmless = {each for each in changes if _is_harmless(each, homes)}
    return harmless if len(harmless) == len(set(changes)) else set()


def _is_harmless(change: Change, homes: Homes) -> bool:
    before, after = change.before, change.after
    if before and after and change.is_only_of_the_mode:  # as `chmod +x` or `chmod 600` does
        return not (before.mode & ~after.mode & OWNER or after.mode & ~before.mode & OTHERS_USE)
    if before and not after and before.kind == FOLDER:  # with nothing in it, or that would be among the changes
        return os.path.isdir(homes.root)
    return homes.is_scratch(change.path, is_an_edit=bool(after))
