"""Marking the controls in a screenshot with their refs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...shared.ignoring import ignoring
from ..page.content import Box, Marks
from ..page.records import DocumentGone
from ..snapshots.lines import Line
from ..snapshots.outline import CONTROL
from ..tabs.view import Document

if TYPE_CHECKING:
    from PIL.Image import Image

Rectangle = tuple[float, float, float, float]
EVERYWHERE = (-1e9, -1e9, 1e9, 1e9)
_COLOURS = ["#c2185b", "#1565c0", "#2e7d32", "#6a1b9a", "#bf360c", "#00695c"]


@dataclass(frozen=True)
class Place:
    """Of a frame's viewport in the tab's."""

    x: float = 0
    y: float = 0
    scale: float = 1
    clip: Rectangle = EVERYWHERE

    def of(self, box: Box) -> Rectangle:
        left, right = (self.x + box[side] * self.scale for side in ("left", "right"))
        top, bottom = (self.y + box[side] * self.scale for side in ("top", "bottom"))
        return overlap((left, top, right, bottom), self.clip)


def overlap(a: Rectangle, b: Rectangle) -> Rectangle:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def has_area(box: Rectangle) -> bool:
    return box[0] < box[2] and box[1] < box[3]


async def survey(document: Document, *, whole_page: bool) -> Marks:
    controls = [line.key - document.base for line in document.lines if line.flags & CONTROL and line.takes_ref]
    frames = [key - document.base for key, inner in document.inner.items() if isinstance(inner, Document)]
    return await document.reader.content.marks(controls, frames, whole_page=whole_page)


async def controls_in(document: Document, marks: Marks, place: Place) -> list[tuple[Line, Rectangle]]:
    """With those of its frames."""
    lines = {line.key - document.base: line for line in document.lines}
    found = [(lines[control.id], place.of(control.box)) for control in marks.controls]
    for frame in marks.frames:
        inner = document.inner[document.base + frame.id]
        assert isinstance(inner, Document)
        x, y, scale = frame.place
        inside = Place(place.x + x * place.scale, place.y + y * place.scale, place.scale * scale, place.of(frame.box))
        with ignoring("the frame has gone since the picture", DocumentGone):
            found += await controls_in(inner, await survey(inner, whole_page=False), inside)
    return [(line, box) for line, box in found if has_area(box)]


def draw(image: "Image", marks: Sequence[tuple[str, Rectangle]], scale: float) -> "Image":
    """On a copy. `scale` is its pixels for each of a box's."""
    from PIL import ImageDraw, ImageFont

    marked = image.convert("RGB")
    pen = ImageDraw.Draw(marked)
    size = 12 * max(scale, 1)
    font = ImageFont.load_default(size)
    boxes = [(box[0] * scale, box[1] * scale, box[2] * scale, box[3] * scale) for _, box in marks]
    for number, box in enumerate(boxes):
        pen.rectangle(box, outline=_COLOURS[number % len(_COLOURS)], width=max(1, round(1.5 * scale)))
    labels: list[Rectangle] = []
    for number, ((ref, _), (left, top, right, bottom)) in enumerate(zip(marks, boxes, strict=True)):
        width, height = pen.textlength(ref, font) + 4, size + 2
        spots: list[Rectangle] = []
        inside = [(left, top), (right - width, top), (left, bottom - height), (right - width, bottom - height)]
        beside = [(left, top - height), (right, top), (left - width, top), (left, bottom), (left, top)]
        has_room = bottom - top > 2.5 * height and right - left > 2 * width
        for x, y in inside if has_room else beside:
            x, y = min(max(x, 0), marked.width - width), min(max(y, 0), marked.height - height)
            spots.append((x, y, x + width, y + height))
        # Where it hides no other label, and the least of the controls.
        near = [
            box for box in boxes if has_area(overlap(box, (left - width, top - height, right + width, bottom + height)))
        ]
        label = min(spots, key=lambda spot: 10 * _hidden(spot, labels) + _hidden(spot, near))
        labels.append(label)
        pen.rectangle(label, fill=_COLOURS[number % len(_COLOURS)])
        pen.text((label[0] + 2, label[1]), ref, fill="white", font=font)
    return marked


def _hidden(label: Rectangle, boxes: Sequence[Rectangle]) -> float:
    parts = [overlap(label, box) for box in boxes]
    return sum((part[2] - part[0]) * (part[3] - part[1]) for part in parts if has_area(part))
