"""Showing a text with its read and skipped words, and any scanpath, in a terminal or as a picture."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import distribution

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from neat_env.envs.core import Core
from neat_env.text.corpus import Example
from neat_env.text.wrapping import wrap

Colour = tuple[int, ...]

_SKIPPED, _READ, _CURRENT, _AHEAD = range(4)
_ANSI = ("\x1b[2;9m", "\x1b[1;34m", "\x1b[7m", "")
_PAPER, _INK = (255, 255, 255), (20, 20, 20)
_COLOURS = (((165, 165, 165), _PAPER), (_INK, (158, 202, 235)), (_INK, (255, 190, 80)), (_INK, _PAPER))
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WIDTH, _HEIGHT, _MARGIN, _LINE, _CAPTION_LINES = 960, 720, 16, 21, 2
_PAGE_LINES = (_HEIGHT - 2 * _MARGIN) // _LINE - _CAPTION_LINES - 1
_SCANPATH_SPACING = 3
_FIRST_READING, _REREADING = (0, 90, 170), (213, 94, 0)


def render_lane(core: Core, lane: int, mode: str | None) -> str | NDArray[np.uint8]:
    """Render a lane as ``ansi`` text, or else as an array ``[720, 960, 3]``."""
    if not core.started:
        raise ResetNeeded("call reset() before render()")
    lanes = core.lanes
    example, cursor = lanes.corpus[lanes.examples[lane]], int(lanes.cursors[lane])
    states = np.full(len(example.spans), _AHEAD)
    states[: cursor if lanes.going[lane] else None] = _SKIPPED
    states[lanes.fixated[lane, : len(states)]] = _READ
    if lanes.going[lane]:
        states[cursor] = _CURRENT
    caption = core.task.caption(lanes, lane)
    scanpath = core.movement.scanpaths(lanes, np.array([lane]))
    if mode != "ansi":
        colours = [_COLOURS[state] for state in states]
        return draw_text(example, colours, caption, min(cursor, len(states) - 1), scanpath)
    words = (
        f"{space}{_ANSI[state]}{word}\x1b[0m" for (space, word), state in zip(_spaced(example), states, strict=True)
    )
    shown = f"{_CONTROL.sub('?', caption)}\n\n{''.join(words)}\n"
    if scanpath is not None:
        names = [word for _, word in _spaced(example)]
        shown += "\n" + " > ".join(f"{names[int(word)]} ({ms:.0f} ms)" for word, _, ms in scanpath) + "\n"
    return shown


def draw_text(
    example: Example,
    colours: Sequence[tuple[Colour, Colour]],
    caption: str,
    focus: int = 0,
    scanpath: np.ndarray | None = None,
) -> NDArray[np.uint8]:
    """Draw each word in its (ink, background) colours. Of a text too long to fit, draw the page with word ``focus``.

    A ``scanpath`` is drawn above the words, whose lines are then further apart.
    """
    image = Image.new("RGB", (_WIDTH, _HEIGHT), _PAPER)
    draw, plain, bold = ImageDraw.Draw(image), _font("DejaVuSans"), _font("DejaVuSans-Bold")
    for line, x, word in _placed([(" ", word) for word in caption.split()], bold):
        if line < _CAPTION_LINES:
            draw.text((x, _MARGIN + line * _LINE), word, _INK, bold)
    places = _placed(list(_spaced(example)), plain)
    spacing = 1 if scanpath is None else _SCANPATH_SPACING
    page_lines = _PAGE_LINES // spacing
    first = places[focus][0] // page_lines * page_lines
    boxes = {}
    for i, ((line, x, word), (ink, background)) in enumerate(zip(places, colours, strict=True)):
        if first <= line < first + page_lines:
            y = _MARGIN + ((line - first + 1) * spacing + _CAPTION_LINES - 0.5) * _LINE
            width = plain.getlength(word)
            draw.rectangle((x, y, x + width, y + _LINE - 4), background)
            draw.text((x, y), word, ink, plain)
            boxes[i] = x, y, width / len(word)
    if scanpath is not None:
        _draw_scanpath(draw, scanpath, boxes)
    return np.array(image)


def _draw_scanpath(
    draw: ImageDraw.ImageDraw, scanpath: np.ndarray, boxes: Mapping[int, tuple[float, float, float]]
) -> None:
    """A circle's area is a fixation's duration. ``boxes`` has each shown word's left, top and width of a letter."""
    last, furthest = None, 0
    for word, character, ms in scanpath.tolist():
        is_rereading, furthest = word < furthest, max(furthest, word)
        if int(word) not in boxes:
            last = None
            continue
        left, top, letter_width = boxes[int(word)]
        x, y = left + character * letter_width, top - (28 if is_rereading else 12)
        colour = _REREADING if is_rereading else _FIRST_READING
        if last and last[2] == top:
            draw.line((*last[:2], x, y), colour)
        draw.circle((x, y), 0.45 * ms**0.5, outline=colour, width=2)
        last = x, y, top


def _spaced(example: Example) -> Iterator[tuple[str, str]]:
    """Each word, after the space that comes before it, if any. Control characters are shown as ``?``."""
    last = 0
    for start, end in example.spans:
        space = " " if start > last else ""
        yield space, _CONTROL.sub("?", example.text[start:end])
        last = end


def _placed(words: Sequence[tuple[str, str]], font: ImageFont.FreeTypeFont) -> list[tuple[int, float, str]]:
    """The line, the left edge and the text of each word, given with the space before it."""
    widths, joined = [font.getlength(word) for _, word in words], [not space for space, _ in words]
    places = wrap(widths, _WIDTH - 2 * _MARGIN, font.getlength(" "), joined, _MARGIN)
    return [(line, _MARGIN + left, word) for (line, left), (_, word) in zip(places, words, strict=True)]


@cache
def _font(name: str) -> ImageFont.FreeTypeFont:
    """One of matplotlib's fonts, which cover far more letters than Pillow's own."""
    return ImageFont.truetype(
        str(distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{name}.ttf")), 15
    )
