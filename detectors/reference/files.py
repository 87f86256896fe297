"""Limits on files that no detector covers."""

from ..findings import Told
from ..rule import Reference

LIMITS = [
    Reference(
        id="attachment-not-inlined",
        aliases=["gateway-text-attachment-100kb-inline"],
        title="A large text attachment in a chat is not put into the message",
        topic="files",
        told=Told.MODEL,
        happens="A messaging adapter copies a text attachment into the user's message only up to 102,400 bytes. Of a "
        "larger one the model gets just the path.",
        fix="ask the agent to read the attached file.",
        builds="0.13.0 to 0.23.0",
        no_detector="It happens in a platform adapter before the turn begins, and the recorder runs no adapter.",
    ),
]
