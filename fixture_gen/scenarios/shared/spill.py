"""What the scenarios about spilled results share."""

from collections.abc import Sequence

from ...inputs.dye import Text
from ...measures.count import Count
from ...rig.probe import TOOLSET
from ...scenario import Case
from ...script import call, together

BLOCK = (
    "<persisted-output>\nThis tool result was too large (100,001 characters, 97.7 KB).\n"
    "Full output saved to: /results/call_0.txt\n\nPreview (first 7 chars):\npreview\n...\n</persisted-output>\n"
)
UNSAVED = "\n\n[Truncated: tool response was 100,002 chars. Full output could not be saved to sandbox.]"


def returning(texts: Sequence[Text], *, saved: bool = True) -> Case:
    """One step in which a plugin's tool returns each text. Older builds can save only once a shell has run."""
    opening = [call("terminal", command="true")] if saved else []
    step = together(*(call("probe_read", path=text.colour) for text in texts))
    measures = [Count(text, ["end"], call=number) for number, text in enumerate(texts, len(opening) + 1)]
    files = {text.colour: text for text in texts}
    return Case("", [*opening, step], measures, files=files, toolsets=("terminal", "file", TOOLSET))
