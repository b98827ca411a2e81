"""Making pictures and measuring them."""

import io

from previewbot.media.pictures import measure

FORMATS = ["jpeg", "png", "gif", "webp", "avif", "bmp"]


def read(data, **options):
    return measure(data, **{"max_pixels": 10**6, "colour": True} | options)


def saved(image, format, **options):
    image.save(out := io.BytesIO(), format, **options)
    return out.getvalue()


def near(colour, wanted):
    return all(abs(a - b) < 16 for a, b in zip(bytes.fromhex(colour[1:]), bytes.fromhex(wanted[1:]), strict=True))
