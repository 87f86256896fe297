"""Whether a reply is the model's way of saying nothing.

Hermes's own tests differ by build and by route. This one is wider than all of them, since a card that waits a turn
costs little, and one that breaks a silence sends the marker to a whole group.
"""

import re

MARKERS = {"SILENT", "SILENCE", "NOREPLY", "NORESPONSE", "静默", "沉默"}
OPENINGS = ("[SILENT]", "[静默]", "[沉默]")
EMPTY = "(empty)"  # Hermes's stand-in for no reply, which it knows again only if it stands alone
DIRECTIVE = re.compile(r"\[\[\w+\]\]|MEDIA:\S+")
LONGEST_MARKER_LINE = 200


def is_silence(reply: str) -> bool:
    text = reply.strip()
    if text == EMPTY or "NO_REPLY" in text or text[:8].upper().startswith(OPENINGS):
        return True
    if len(text) <= LONGEST_MARKER_LINE and not any(map(str.isalnum, text)):
        return True  # nothing, a dot or a muted speaker
    return any(map(_is_marker, (text, text.partition("\n")[0], text.rpartition("\n")[2])))


def _is_marker(line: str) -> bool:
    return len(line) <= LONGEST_MARKER_LINE and "".join(filter(str.isalnum, DIRECTIVE.sub("", line))).upper() in MARKERS
