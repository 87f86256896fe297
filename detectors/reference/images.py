from ..findings import Told
from ..rule import Reference

LIMITS = [
    Reference(
        id="image-routing-fallback",
        aliases=["cli-image-routing-exception-text-fallback"],
        title="The CLI has an image described when its routing fails",
        topic="images",
        told=Told.NOBODY,
        happens="If the code that chooses between pixels and a description raises an error, the CLI takes the "
        "description, even for a model that can see. The error goes to the debug log.",
        fix="look in the debug log for the routing error, and mend what it names.",
        builds="0.13 to 0.22",
        no_detector="A plugin gets the same message as when a description was chosen on purpose, and "
        "`attached-image-described` reports both.",
    ),
    Reference(
        id="mcp-images-as-paths",
        title="Images in an MCP result reach the model only as paths",
        topic="images",
        told=Told.NOBODY,
        happens="Hermes saves each image and puts a `MEDIA:` line with its path into the result's text. The model gets "
        "no pixels. Later builds attach some: see `mcp-image-cap`.",
        fix="ask the agent to look at those paths with vision_analyze.",
        builds="0.13 to 0.21",
        no_detector="A plugin gets one text, where such a line looks the same whether Hermes or the server wrote it.",
    ),
    Reference(
        id="image-format-skipped",
        aliases=["format-transcode-skip"],
        title="An attachment that cannot be converted to PNG is skipped",
        topic="images",
        told=Told.USER,
        happens="HEIC, AVIF, TIFF and BMP attachments are converted to PNG first. Without a decoder for the format, "
        "the image is left out. The CLI prints how many it skipped.",
        fix="convert the image to PNG or JPEG, and attach that.",
        builds="0.18 to 0.22",
        no_detector="The image is dropped before the turn begins, and the message that a plugin gets need not name it.",
    ),
    Reference(
        id="image-detail-unset",
        aliases=["openai-detail-never-set"],
        title="Images go to the Responses API without a detail setting",
        topic="images",
        told=Told.NOBODY,
        happens="Hermes passes on a `detail` value that an image already has, but gives none to attachments or to "
        "images from vision_analyze. The provider then chooses the resolution at which its model looks.",
        fix="crop the image to the part that matters.",
        builds="0.16, 0.19 and 0.22; the others were not read",
        no_detector="The missing field is easy to see, but every pixel reaches the server. Any loss happens inside the "
        "provider, where a stand-in cannot measure it.",
    ),
    Reference(
        id="attachment-size-cap",
        aliases=["surface-attach-byte-caps"],
        title="An uploaded image over 25 MiB is refused",
        topic="images",
        told=Told.USER,
        happens="The server behind the TUI and the desktop app refuses a larger upload with an error. Those clients "
        "may have lower caps of their own, which were not read.",
        fix="make the image smaller, or give the agent its path.",
        builds="0.17 to 0.22",
        no_detector="The upload is refused before any turn begins, so no hook is called.",
    ),
    Reference(
        id="telegram-photo-compression",
        title="Telegram compresses a photo before Hermes gets it",
        topic="images",
        told=Told.NOBODY,
        happens="Hermes takes the largest copy that Telegram offers, but Telegram has already scaled and re-encoded "
        "whatever was sent as a photo.",
        fix="send the image as a file, and not as a photo.",
        builds="0.13 to 0.22",
        no_detector="The original never reaches the machine, so there is nothing to compare with.",
    ),
    Reference(
        id="wsl-paste-timeout",
        aliases=["wsl-clipboard-paste-timeout"],
        title="Pasting an image under WSL gives up after a few seconds",
        topic="images",
        told=Told.USER,
        happens="Hermes asks PowerShell for the clipboard, and allows 8 seconds to find an image and 15 to save it. If "
        "PowerShell is slower, nothing is attached.",
        fix="save the image to a file, and attach that.",
        builds="0.13 to 0.22; the times were read on 0.13",
        no_detector="The paste fails before any turn begins, so no hook is called.",
    ),
]
