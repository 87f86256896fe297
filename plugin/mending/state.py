"""What one session owes its model, and what became of the last request for more."""

from ...detectors.engine.conversation import Conversation
from ...detectors.findings import Finding
from ...detectors.tracking.view.sources import Source
from ...detectors.tracking.view.view import View
from ..store.hits import Hit
from .ends import Ends, ends_of
from .outcomes import arrivals_in, of_a_call, of_a_file, of_images
from .requests import Request

MOST_ENDS = 50


class Mending:
    def __init__(self) -> None:
        self.request = ""  # that is to go with the next message
        self.request_is_for = 0  # the number of its hit
        self.has_pins = False
        self.lost_skills: list[Finding] = []  # of which the model was not told
        self.pinned = ""  # fixed at each compaction, so that the provider's cache lasts until the next
        self.compactions_seen = 0
        self.outcome = ""  # of the last request
        self._asked: tuple[Hit, Request] | None = None
        self._parts_before: dict[Source, int] | None = None  # while the turn that is to fetch it is under way
        self._ends: dict[str, Ends] = {}  # by the id of a hit, which keeps no text

    def keep_ends(self, hit: Hit, finding: Finding) -> None:
        if hit.rest and not finding.cut.saved and (ends := ends_of(finding)):
            self._ends[hit.id] = ends
            if len(self._ends) > MOST_ENDS:
                del self._ends[next(iter(self._ends))]

    def ask(self, hit: Hit, request: Request) -> None:
        self._asked, self._parts_before, self.outcome = None if request.is_a_task else (hit, request), None, ""
        if hit.finding:  # one from stored history still has its text
            self.keep_ends(hit, hit.finding)

    def begin_turn(self, view: View) -> None:
        self._parts_before = {source: len(source.parts) for source in view} if self._asked else None

    def news(self, conversation: Conversation) -> str:
        """Empty unless this turn was to fetch something."""
        if not self._asked or self._parts_before is None:
            return ""
        (hit, request), arrivals = self._asked, arrivals_in(conversation.view, self._parts_before)
        if request.images:
            outcome = of_images(request, arrivals)
        elif hit.finding and not request.path:
            outcome = of_a_call(hit.finding, request, self._ends.get(hit.id), arrivals, conversation)
        else:
            outcome = of_a_file(request, conversation.view, arrivals)
        self.outcome = f"[{hit.number}] {outcome}"
        return self.outcome

    def end_turn(self, conversation: Conversation) -> None:
        if self.news(conversation):
            self._asked, self._parts_before = None, None
