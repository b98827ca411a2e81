"""An SVG's size and colour, read from its markup. No renderer sees it, so it can fetch and run nothing."""

import math
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any, cast

from lxml import etree
from PIL import Image, ImageColor, ImageDraw

from previewbot.media.colours import as_hex, is_white
from previewbot.media.outlines import Polygon, Transform, numbers, outlines, with_transforms

_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}
_LENGTH = re.compile(r"\s*([0-9]{0,9}\.?[0-9]+)\s*([a-z]*)\s*")
_MOST_BYTES = 2**18
_MOST_ELEMENTS = 2000  # Those drawn again by <use> count again, as do their characters.
_SIDE = 64
_FAINT = 0.4  # Shadows and highlights have less opacity.
_GROUPS = ("svg", "g", "a", "switch")
_PROPERTIES = ("fill", "stroke", "stroke-width", "fill-opacity", "stroke-opacity", "opacity", "color", "display")
_AT_RULE = re.compile(r"@[^{}@]*+\{(?:[^{}]*+\{[^{}]*+\})*+\s*\}|/\*.*?(?:\*/|$)", re.S)  # Such as the dark variant.

Element = Any
Style = dict[str, str]


def read_svg(data: bytes, colour: bool) -> tuple[int | None, int | None, str | None]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(data[: _MOST_BYTES if colour else 2**16], parser)
    width = _length(root.get("width"))
    height = _length(root.get("height"))
    box = numbers(root.get("viewBox", ""))
    if len(box) == 4 and all(0 < side < math.inf for side in box[2:]):
        if not width:
            width = height * box[2] / box[3] if height else box[2]
        height = height or width * box[3] / box[2]
    else:
        box = [0, 0, width or 300, height or 150]
    paint = _Sketch(root, complex(*box[:2]), complex(*box[2:])).main_colour() if colour else None
    if not width or not height:
        return None, None, paint
    return max(1, round(width)), max(1, round(height)), paint


def _length(text: str | None) -> float | None:
    match = _LENGTH.fullmatch((text or "")[:40])
    return float(match[1]) * _PIXELS[match[2]] if match and match[2] in _PIXELS else None


class _Sketch:
    """The shapes in flat colours on a small canvas, each over those before it."""

    def __init__(self, root: Element, corner: complex, view: complex) -> None:
        self._view = view
        self._canvas = Image.new("RGBA", (_SIDE, _SIDE))
        self._by_id = {element.get("id"): element for element in root.iterfind(".//*[@id]")}
        self._rules = _style_rules("".join(sheet.text or "" for sheet in root.iter("{*}style")))
        self._elements_left = _MOST_ELEMENTS
        self._characters_left = _MOST_BYTES
        self._named: list[tuple[int, ...]] = []
        to_canvas = Transform(_SIDE / view.real, 1j * _SIDE / view.imag).around(Transform(origin=-corner))
        with suppress(ArithmeticError, ValueError, RecursionError):  # What was drawn until then still counts.
            self._draw(root, {}, to_canvas)

    def main_colour(self) -> str | None:
        """None if it names no paint but white: it then takes the colour of the text around it."""
        named = [rgb for rgb in self._named if not is_white(rgb)]
        if not named:
            return None
        counted = cast("list[tuple[int, tuple[int, ...]]]", self._canvas.getcolors(_SIDE**2))
        inked = [(count, rgba) for count, rgba in counted if rgba[3] and not is_white(rgba[:3])]
        return as_hex(max(inked)[1] if inked else named[0])

    def _draw(self, element: Element, inherited: Style, transform: Transform) -> None:
        self._elements_left -= 1
        self._characters_left -= sum(map(len, element.values()))
        if self._elements_left < 0 or self._characters_left < 0:
            return
        style = inherited | self._style(element)
        if style.get("display") == "none" or _opacity(style, "opacity") < _FAINT:
            return
        tag = _tag(element)
        transform = with_transforms(transform, element.get("transform", ""))
        children = element.iterchildren("{*}*") if tag in _GROUPS else []
        if tag == "use" and (target := self._target(element)) is not None:
            transform = with_transforms(transform, f"translate({element.get('x', 0)} {element.get('y', 0)})")
            children = target.iterchildren("{*}*") if _tag(target) == "symbol" else [target]
        for child in children:
            self._draw(child, style, transform)
        polygons = outlines(tag, element.attrib, self._view)
        if polygons or tag in ("text", "path"):
            self._paint([[transform.apply(point) for point in each] for each in polygons], style, abs(transform.x))

    def _paint(self, polygons: list[Polygon], style: Style, scale: float) -> None:
        polygons = [each for each in polygons if all(abs(point) < 100 * _SIDE for point in each)]
        pen = ImageDraw.Draw(self._canvas)
        fill = self._colour(style, "fill") if "fill" in style else (0, 0, 0)
        if fill and polygons:
            # As one polygon that returns to its start after each part, so that inner parts are holes.
            joined = [point for each in polygons for point in (*each, each[0], polygons[0][0])]
            pen.polygon(_pairs(joined), fill)
        if stroke := self._colour(style, "stroke"):
            width = (numbers(style.get("stroke-width", "")) or [1])[0] * scale
            for each in polygons:
                pen.line(_pairs(each), stroke, round(min(max(width, 1), _SIDE)))

    def _colour(self, style: Style, name: str) -> tuple[int, ...] | None:
        paint = style.get(name, "none")
        if paint.lower() == "currentcolor":
            paint = style.get("color", "none")
        if reference := re.match(r"url\(['\"]?#([^'\")]*)", paint):
            paint = self._middle_stop(self._by_id.get(reference[1]))
        try:
            red, green, blue, alpha = cast("tuple[int, ...]", ImageColor.getcolor(paint, "RGBA"))
        except ValueError:
            return None
        if _opacity(style, f"{name}-opacity") * alpha / 255 < _FAINT:
            return None
        self._named.append((red, green, blue))
        return red, green, blue

    def _middle_stop(self, gradient: Element | None) -> str:
        if gradient is not None and not len(gradient):
            gradient = self._target(gradient)  # Editors keep the stops in a second gradient.
        stops = [] if gradient is None else [dict(stop.attrib) | self._style(stop) for stop in gradient[:9]]
        if not stops or sum(_opacity(stop, "stop-opacity") for stop in stops) < _FAINT * len(stops):
            return "none"
        return str(stops[(len(stops) - 1) // 2].get("stop-color", "black"))

    def _target(self, element: Element) -> Element | None:
        reference = element.get("href") or element.get("{http://www.w3.org/1999/xlink}href", "")
        return self._by_id.get(reference.removeprefix("#"))

    def _style(self, element: Element) -> Style:
        style = {name: value for name, value in element.items() if name in _PROPERTIES}
        classes = [f".{name}" for name in element.get("class", "").split()]
        for selector in ("*", _tag(element), *classes, f"#{element.get('id')}"):
            style |= self._rules.get(selector, {})
        style |= _declarations(element.get("style", ""))
        return {name: value.strip()[:100] for name, value in style.items() if value != "inherit"}


def _style_rules(sheet: str) -> dict[str, Style]:
    """By the last tag, class or id of each selector."""
    rules: defaultdict[str, Style] = defaultdict(dict)
    for rule in _AT_RULE.sub("", sheet).split("}"):
        selectors, _, block = rule.partition("{")
        declarations = _declarations(block)
        for selector in selectors.replace(":root", "svg").split(","):
            if parts := re.findall(r"[.#]?[\w*-]+", selector):
                rules[parts[-1]] |= declarations
    return rules


def _declarations(block: str) -> Style:
    pairs = (declaration.replace("!important", "").partition(":") for declaration in block.split(";"))
    wanted = (*_PROPERTIES, "stop-color", "stop-opacity")
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip() in wanted}


def _opacity(style: Style, name: str) -> float:
    text = style.get(name, "")
    value = (numbers(text) or [1])[0]
    return value / 100 if "%" in text else value


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _pairs(points: Polygon) -> list[tuple[float, float]]:
    return [(point.real, point.imag) for point in points]
