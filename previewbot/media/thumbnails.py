"""WebP thumbnails of a decoded picture: upright, in sRGB, never enlarged, with no metadata."""

import io
from functools import lru_cache

from PIL import Image, ImageCms
from PIL.WebPImagePlugin import WebPImageFile  # Or saving loads all of Pillow's forty formats.

from previewbot.items import Thumbnail
from previewbot.media.kinds import SIDEWAYS, Size
from previewbot.media.paths import Box, thumbnail_path

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
QUALITY = 80
EFFORT = 0
_STRIP_PIXELS = 2**20


def make_thumbnails(
    image: Image.Image, boxes: tuple[Box, ...], orientation: int, copy: str
) -> tuple[tuple[Thumbnail, bytes], ...]:
    """`copy` is the path of the picture's own copy. A JPEG that is not loaded yet is decoded no larger than needed."""
    sizes = [_fit(image.size, box, orientation) for box in boxes]
    largest = (max(width for width, _ in sizes), max(height for _, height in sizes))
    image.draft(None, largest)
    profile = image.info.get("icc_profile")
    factor = min(image.width // largest[0], image.height // largest[1])
    reduced = _reduce(image, factor)
    extent = (0, 0, image.width / factor, image.height / factor)  # The last row and column may be partly outside.
    made = []
    for box, size in zip(boxes, sizes, strict=True):
        small = _in_srgb(reduced.resize(size, Image.Resampling.BICUBIC, extent, reducing_gap=2), profile)
        if orientation in _TURNS:
            small = small.transpose(_TURNS[orientation])
        file = io.BytesIO()
        small.save(file, WebPImageFile.format, quality=QUALITY, method=EFFORT)
        made.append((Thumbnail(box.name, thumbnail_path(copy, box), *small.size), file.getvalue()))
    return tuple(made)


def _fit(size: Size, box: Box, orientation: int) -> Size:
    """The size, before it is turned upright, at which the picture fits the box."""
    width, height = size
    room = (box.height, box.width) if orientation in SIDEWAYS else (box.width, box.height)
    scale = min(room[0] / width, room[1] / height, 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _reduce(image: Image.Image, factor: int) -> Image.Image:
    """By a whole factor, which is quick. In strips, so that a large picture is not held twice."""
    mode = _working_mode(image)
    if mode == image.mode and not image.has_transparency_data:
        return image.reduce(factor) if factor > 1 else image
    reduced = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
    rows = max(_STRIP_PIXELS // image.width // factor, 1) * factor
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if strip.mode.startswith("I"):  # 16-bit grey would be clipped to white.
            strip = strip.point(lambda value: value / 257)
        reduced.paste(strip.convert(mode).reduce(factor), (0, top // factor))
    return reduced


def _working_mode(image: Image.Image) -> str:
    """One that can be resampled, in the colour space that the picture's profile describes."""
    if image.mode == "CMYK":
        return "CMYK"
    colours = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
    return f"{colours}A" if image.has_transparency_data else colours


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    colours = image.mode.removesuffix("A")
    transform = _transform(profile, colours) if profile else None
    if transform is None:
        return image
    converted = transform.apply(image.convert(colours))
    if colours != image.mode:
        converted.putalpha(image.getchannel("A"))
    return converted


@lru_cache(4)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, and for a damaged or unfitting profile, which browsers ignore too."""
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB"):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
