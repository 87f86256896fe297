"""The trackers that a live conversation has."""

from .compactions import CompactionTracker
from .exchanges import ExchangeTracker
from .images import ImageTracker
from .model_calls import ModelCallTracker
from .prompts import PromptTracker
from .results import MaskTracker, PageTracker, ProcessTracker
from .server_counts import ServerCountTracker
from .skills import SkillTracker
from .tool_calls import ToolCallTracker
from .tracker import Tracker
from .windows import WindowTracker

# The first takes from the view what the conversation has lost, and the second reads that there.
TRACKERS: tuple[type[Tracker], ...] = (
    CompactionTracker, SkillTracker, PromptTracker, ImageTracker, ModelCallTracker, WindowTracker, ToolCallTracker,
    ExchangeTracker, MaskTracker, PageTracker, ProcessTracker, ServerCountTracker,
)  # fmt: skip
