"""An SVG's size and colour, read from its markup. It is never drawn, so it can fetch and run nothing."""

import re
from collections import Counter
from contextlib import suppress

from lxml import etree
from PIL import ImageColor

from previewbot.media.rgb import as_hex, is_white

_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}
_LENGTH = re.compile(r"\s*([0-9]{0,9}\.?[0-9]+)\s*([a-z]*)\s*")
_PAINT = re.compile(rb"(?:fill|stroke|stop-color)\s{0,9}[=:]\s{0,9}[\"']?(#\w{3,8}|\w{3,20}(?:\([^)]{1,40}\))?)")


def read_svg(data: bytes, colour: bool) -> tuple[int | None, int | None, str | None]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(data[: 2**16], parser)
    width, height = _length(root.get("width")), _length(root.get("height"))
    with suppress(ValueError, ZeroDivisionError):
        _, _, across, down = map(float, root.get("viewBox", "").replace(",", " ").split())
        width = width or (height * across / down if height else across)
        height = height or width * down / across
    paint = _main_paint(data) if colour else None
    return (max(1, round(width)), max(1, round(height)), paint) if width and height else (None, None, paint)


def _length(text: str | None) -> float | None:
    match = _LENGTH.fullmatch((text or "")[:40])
    return float(match[1]) * _PIXELS[match[2]] if match and match[2] in _PIXELS else None


def _main_paint(data: bytes) -> str | None:
    """The paint named most often; of equals the first, which is usually the backdrop."""
    for name, _ in Counter(_PAINT.findall(data[: 2**18])).most_common(20):
        with suppress(ValueError):
            if not is_white((rgb := ImageColor.getrgb(name.decode()))[:3]):
                return as_hex(rgb)
    return None
