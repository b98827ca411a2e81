"""Dominant colours. White and transparent pixels are background, and win only when there is nothing else."""

import io
import math
import warnings
from collections import Counter
from functools import partial
from typing import cast

from PIL import Image

from previewbot.media.rgb import as_hex, is_white

_SAMPLE = (48, 48)
_NOISE = 6  # What JPEG leaves on a flat field.
_LEAST_SHARE = 0.02
_FLAT_SHARE = 0.3


def dominant_colour(image: Image.Image) -> str | None:
    """By Pillow's quantiser, which is sixty times as fast as colorthief."""
    visible = [(count, rgba[:3]) for count, rgba in _count_colours(_sample(image)) if rgba[3] >= 128]
    least = _LEAST_SHARE * sum(count for count, _ in visible)
    inked = [(count, rgb) for count, rgb in visible if count >= least and not is_white(rgb)]
    return as_hex(max(inked or visible)[1]) if visible else None


def screenshot_colour(data: bytes) -> str | None:
    """By colorthief, as See-Link does."""
    from colorthief import ColorThief

    thief = ColorThief(io.BytesIO(data))
    thief.image = _sample(thief.image)
    try:
        with warnings.catch_warnings(action="ignore"):  # It calls the deprecated getdata().
            palette = thief.get_palette(5, quality=1)
    except Exception:  # Its way of saying that the page is all white.
        return None
    # Its own first choice is the most varied cluster, which may be a thin stripe. Take the one that covers most.
    cover: Counter[tuple[int, ...]] = Counter()
    for count, rgba in cast("list[tuple[int, tuple[int, ...]]]", thief.image.getcolors(_SAMPLE[0] * _SAMPLE[1])):
        if not is_white(rgba[:3]):
            cover[min(palette, key=partial(math.dist, rgba[:3]))] += count
    return as_hex(cover.most_common(1)[0][0]) if cover else None


def is_blank(image: Image.Image) -> bool:
    """The sample settles it for nearly every picture, but can miss thin lines."""
    return _is_flat(_sample(image)) and _is_flat(_rgba(image))


def _count_colours(sample: Image.Image) -> list[tuple[int, tuple[int, ...]]]:
    """A logo's flat colour is kept exact; the shades of a photograph are gathered into clusters."""
    exact = cast("list[tuple[int, tuple[int, ...]]]", sample.getcolors(256) or [])
    inked = [count for count, rgba in exact if rgba[3] >= 128 and not is_white(rgba[:3])]
    if inked and max(inked) >= _FLAT_SHARE * sum(inked):
        return exact
    clusters = sample.quantize(12, Image.Quantize.FASTOCTREE)
    palette, counts = clusters.getpalette("RGBA") or [], cast("list[tuple[int, int]]", clusters.getcolors())
    return [(count, tuple(palette[4 * at : 4 * at + 4])) for count, at in counts]


def _sample(image: Image.Image) -> Image.Image:
    return _rgba(image.resize(_SAMPLE, Image.Resampling.NEAREST))


def _rgba(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey would be clipped to white.
        image = image.point(lambda value: value / 257)
    return image.convert("RGBA")


def _is_flat(image: Image.Image) -> bool:
    ranges = cast("tuple[tuple[int, int], ...]", image.getextrema())
    return ranges[3][1] == 0 or all(high - low <= _NOISE for low, high in ranges)
