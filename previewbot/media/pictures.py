"""Measuring a picture, and decoding it only when its pixels matter."""

import io
import struct
import warnings
from collections.abc import Callable
from typing import NamedTuple

from previewbot.items import MAX_SIDE, ImageFormat
from previewbot.media.jpeg import first_pass
from previewbot.media.kinds import image_format

_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations.


class Picture(NamedTuple):
    format: ImageFormat
    width: int | None = None  # An SVG may have no size.
    height: int | None = None
    color: str | None = None
    blank: bool = False


def measure(data: bytes, *, cut: bool = False, max_pixels: int, colour: bool) -> Picture | None:
    """None unless it is a picture that a browser would show. One that is cut or too large gets no colour."""
    if not (found := image_format(data)):
        return None
    try:
        picture = _vector(data, colour) if found == "svg" else _raster(data, found, cut, max_pixels, colour)
    except Exception:  # Decoders raise nearly anything on damaged files.
        return None
    return picture if all(side is None or 0 < side <= MAX_SIDE for side in (picture.width, picture.height)) else None


def _vector(data: bytes, colour: bool) -> Picture:
    from previewbot.media.svg import read_svg

    return Picture("svg", *read_svg(data, colour))


def _raster(data: bytes, found: ImageFormat, cut: bool, max_pixels: int, colour: bool) -> Picture:
    from PIL import Image

    from previewbot.media.colours import dominant_colour, is_blank

    if cut and found in _HEADER_READERS:
        return Picture(found, *_HEADER_READERS[found](data))
    size = len(data)
    __import__(f"PIL.{_PLUGINS[found]}ImagePlugin")  # Or Pillow loads all its forty formats.
    # An icon is decoded while it is opened, so Pillow's own limit has to stop that; it raises at twice the value.
    Image.MAX_IMAGE_PIXELS = max_pixels // 2 if found == "ico" else None
    if found == "jpeg" and not cut:
        data = first_pass(data)
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=[found.upper()]) as image:
        width, height = image.size
        # PNG's own getexif() decodes the whole picture to look behind it.
        if "exif" in image.info and Image.Image.getexif(image).get(0x0112) in _SIDEWAYS:
            width, height = height, width
        # A blank picture packs into next to nothing, so a large file need not be decoded to know that it is not.
        maybe_blank = found == "bmp" or size < 4096 + width * height // (30 if found == "jpeg" else 150)
        if cut or width * height > max_pixels or not (colour or maybe_blank):
            return Picture(found, width, height)
        image.draft(None, (64, 64))
        return Picture(found, width, height, dominant_colour(image), is_blank(image))


def _webp_size(data: bytes) -> tuple[int, int]:
    if data[12:16] == b"VP8X":
        return int.from_bytes(data[24:27], "little") + 1, int.from_bytes(data[27:30], "little") + 1
    if data[12:16] == b"VP8L":
        bits = int.from_bytes(data[21:25], "little")
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF


def _avif_size(data: bytes) -> tuple[int, int]:
    """The largest `ispe` box is the picture; the others are its tiles and thumbnails."""
    head = data.partition(b"mdat")[0]
    width, height = max(struct.unpack_from(">II", box, 4) for box in head.split(b"ispe")[1:])
    turned = b"irot" in head and head.partition(b"irot")[2][0] % 2
    return (height, width) if turned else (width, height)


def _ico_size(data: bytes) -> tuple[int, int]:
    return max((data[at] or 256, data[at + 1] or 256) for at in range(6, 6 + 16 * data[4], 16))


# Pillow needs the whole of these files.
_HEADER_READERS: dict[str, Callable[[bytes], tuple[int, int]]] = {
    "webp": _webp_size,
    "avif": _avif_size,
    "ico": _ico_size,
}
_PLUGINS = {"jpeg": "Jpeg", "png": "Png", "gif": "Gif", "webp": "WebP", "avif": "Avif", "ico": "Ico", "bmp": "Bmp"}
