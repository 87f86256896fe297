"""What the web scenarios share."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...inputs.recipes import Words
from ...measures import Measure
from ...scenario import Case
from ...script import Web, call

URL = "https://example.test/article"


def extracting(pages: Mapping[str, Words], measures: Sequence[Measure], **arguments: Any) -> Case:
    script = [call("web_extract", **{"urls": list(pages), **arguments})]
    return Case("", script, measures, web=Web(pages), toolsets=("web", "file"))
