"""What the user should do or know first, after damage to a database or to the home."""

from collections.abc import Collection

from ..table import DATABASE_ENDINGS
from ..wording import counted
from .conversations import residents
from .findings import Findings
from .side_files import database_of, has_lost_its_log

QUIT_FIRST = "Hermes is still writing to a file that has gone, so quit it now, and then undo from the shell."
LOG_GONE = "Hermes still writes to the log of that database, which has gone. Restart it now, before another starts."
CARRIED_OVER = "From that one, the real one has got {} that came meanwhile."
NEWCOMER = "A program had begun a new database there. Restart it, since what it writes from now on is not kept."
GIVEN_UP = "Hermes missed that file for a moment, and now stores nothing more. Restart it."
RESTART_THE_OTHERS = "Another Hermes may still be writing to the file that has gone. Restart that one, and then undo."
UNDO_FIRST = "The file is damaged, and Hermes may store nothing more until this is undone."
SAME_INSTANT = "Hermes wrote in the same instant, so such an edit may be its own."
HOME_MOVED = "The home is now a link to another place. Restart Hermes at once, since it still writes to the old files."


def most_urgent(
    found: Findings,
    in_the_way: Collection[str],
    *,
    has_moved: bool,
    is_beyond_use: bool,
    may_be_open_elsewhere: bool,
    is_in_doubt: bool,
) -> str:
    databases = [each for each in found.restored if each.endswith(DATABASE_ENDINGS)]
    cases = {
        HOME_MOVED: has_moved,
        QUIT_FIRST: found.needs_the_shell,
        LOG_GONE: any(map(has_lost_its_log, databases)),
        GIVEN_UP: any(map(residents.has_given_up, databases)),
        RESTART_THE_OTHERS: may_be_open_elsewhere,
        UNDO_FIRST: is_beyond_use,
        SAME_INSTANT: is_in_doubt,
    }
    has_a_newcomer = found.carried_over or any(database_of(each) in found.restored for each in in_the_way)
    carried_over = CARRIED_OVER.format(counted(found.carried_over, "message")) * bool(found.carried_over)
    first = next((words for words, holds in cases.items() if holds), "")
    return " ".join(filter(None, [carried_over, NEWCOMER * bool(has_a_newcomer), first]))
