"""How many skills' descriptions reached the model without their end."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..inputs.dye import Text
from . import Received, Truth, strings_in
from .count import shape_of_loss


@dataclass(frozen=True)
class Descriptions:
    sources: Sequence[Text]

    def truth(self, received: Received) -> Truth:
        sent = self.excerpt(received)
        shapes = [shape_of_loss(source.dye.numbers_in(sent), source.dye.count) for source in self.sources]
        return Truth("end" in shapes, not any(shapes), {"descriptions": (None, shapes.count("end"))})

    def excerpt(self, received: Received) -> str:
        texts = strings_in(received.bodies()[-1])
        return "\n".join(text for text in texts if any(source.dye.numbers_in(text) for source in self.sources))
