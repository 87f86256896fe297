from ..findings import Told
from ..rule import Reference

LIMITS = [
    Reference(
        id="reasoning-effort-clamp",
        aliases=["reasoning-effort-clamp-undisableable"],
        title="Reasoning effort is changed to a level that the route takes",
        topic="model",
        told=Told.NOBODY,
        happens="A level that Hermes believes the route would reject is replaced by a near one. On the Responses wire "
        "`minimal` is sent as `low`, and newer builds send `max` and `ultra` as `xhigh` for most models. Where a "
        "route cannot switch reasoning off, the model's default stays on.",
        fix="pick a level that the model has with /reasoning, or a model that has the level you want.",
        builds="`minimal`: every build from 0.13 to 0.22. The higher levels: from 0.20.",
        no_detector="The level that is sent reaches a plugin only in the `request` argument of `pre_api_request`, "
        "which recordings leave out, so the matrix could not prove a detector. A level chosen with /reasoning for one "
        "session is in no hook.",
    ),
]
