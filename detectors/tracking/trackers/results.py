"""Events about one tool result, for which the result alone is not enough."""

from typing import NamedTuple

from ....host.machine import Machine
from ...events import Row


class RulesAppended(NamedTuple):
    """Hermes put a subfolder's rules file after a result."""

    path: str
    text: str
    machine: Machine


class CopyRead(NamedTuple):
    """The model read the saved copy of a result that it had only a preview of."""

    row: Row
    path: str
    chars: int  # of the whole result
