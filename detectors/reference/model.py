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
    Reference(
        id="local-server-truncation",
        aliases=["local-server-window-mismatch-silent-truncation"],
        title="A local server cuts the prompt to its own window",
        topic="model",
        told=Told.NOBODY,
        happens="A local server may run a model with a smaller window than Hermes assumes, which is 256,000 tokens "
        "when it can find no figure. Some such servers drop part of a longer prompt and answer as usual.",
        fix="raise the server's window, and set `model.context_length` to it (for Ollama, `model.ollama_num_ctx` too).",
        builds="Every build from 0.13 to 0.22.",
        no_detector="The cut happens in the server, after the whole request has left Hermes. A low token count in the "
        "reply hints at it, but only a real server could prove that: a stand-in reports whatever it is told to.",
    ),
    Reference(
        id="outage-recovery-wait",
        title="A turn waits for minutes on a provider that is down",
        topic="model",
        told=Told.USER,
        happens="When retries and backups are spent on a server fault or a timeout, Hermes counts down and starts "
        "over, five times by default, with waits that grow from 15 to 60 seconds.",
        fix="lower `agent.auto_recovery_cycles`, or add a backup with `hermes fallback add`.",
        builds="0.21 and 0.22.",
        no_detector="None has been written: Hermes shows the countdown, and `hidden-retries` counts the attempts.",
    ),
]
