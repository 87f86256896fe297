from ..findings import Told
from ..rule import Reference

LIMITS = [
    Reference(
        id="output-cap-setting-ignored",
        title="`model.max_tokens` is no longer sent",
        topic="settings",
        told=Told.NOBODY,
        happens="Hermes leaves the configured output cap out of its requests, so the route's own default decides how "
        "long a reply can be.",
        fix="set the cap on the model's server, where it has such a setting.",
        builds="0.21 and 0.22. Earlier builds send it.",
        no_detector="None has been written. `reply-cut-off` reports a reply that reaches whichever cap is in force.",
    ),
]
