"""Thumbnails, from bytes to bytes."""

import io
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from previewbot.media import thumbnails
from previewbot.media.paths import Box
from previewbot.media.pictures import measure
from tests.media.samples import FORMATS, saved
from tests.web import picture

CARD = Box("card", 120, 60)


def read(data, *boxes, **options):
    return measure(data, **{"max_pixels": 10**7, "colour": True, "boxes": boxes} | options)


def thumbnail_of(data, box=CARD):
    ((thumbnail, webp),) = read(data, box).thumbnails
    image = Image.open(io.BytesIO(webp))
    assert (image.format, image.size) == ("WEBP", (thumbnail.width, thumbnail.height))
    return image


def is_near(pixel, wanted):
    return all(abs(a - b) < 14 for a, b in zip(pixel, wanted, strict=True))


def quarters(width=400, height=200):
    image = Image.new("RGB", (2, 2))
    image.putdata([(200, 30, 30), (30, 200, 30), (30, 30, 200), (220, 220, 30)])
    return image.resize((width, height), Image.Resampling.NEAREST)


def corners(image):
    return [image.getpixel((x * image.width // 4, y * image.height // 4)) for y in (1, 3) for x in (1, 3)]


def red_is_blue_profile():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"????", 1).replace(b"bXYZ", b"rXYZ", 1).replace(b"????", b"bXYZ", 1)
    return swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))


@pytest.mark.parametrize(("name", "options"), [(name, {}) for name in FORMATS] + [("jpeg", {"progressive": True})])
def test_thumbnails_change_nothing_else(name, options):
    noise = Image.merge("RGB", [Image.effect_noise((640, 480), 90) for _ in "rgb"])
    data = saved(Image.blend(quarters(640, 480), noise, 0.4), name, **options)
    found = read(data, CARD, Box("big", 900, 900))
    assert found._replace(thumbnails=()) == read(data)
    assert [(each.name, each.width, each.height) for each, _ in found.thumbnails] == [
        ("card", 80, 60),
        ("big", 640, 480),
    ]


@settings(max_examples=40)
@given(*[st.integers(1, 300)] * 4, st.sampled_from(["png", "jpeg", "gif"]))
def test_it_fits_the_box_keeps_its_shape_and_is_never_enlarged(width, height, box_width, box_height, name):
    small = thumbnail_of(picture(width, height, format=name), Box("a", box_width, box_height))
    scale = min(box_width / width, box_height / height, 1)
    assert small.width <= min(width, box_width) and small.height <= min(height, box_height)
    assert abs(small.width - width * scale) < 1 and abs(small.height - height * scale) < 1


@pytest.mark.parametrize("name", ["jpeg", "png", "webp", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_it_is_upright_and_has_no_metadata(name, orientation):
    exif = Image.Exif()
    exif.update({0x0112: orientation, 0x013B: "The photographer"})
    data = saved(quarters(), name, exif=exif, xmp=b"<x>A place</x>")
    small, upright = thumbnail_of(data), ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
    assert small.size == ((30, 60) if orientation > 4 else (120, 60))
    assert all(map(is_near, corners(small), corners(upright)))
    assert not {"exif", "xmp", "icc_profile"} & set(small.info)


@pytest.mark.parametrize(("mode", "name"), [("RGB", "jpeg"), ("RGBA", "png"), ("P", "png")])
def test_a_profile_is_applied_before_it_is_dropped(mode, name):
    red = Image.new("RGBA", (200, 100), (255, 0, 0, 128 if mode == "RGBA" else 255)).convert(mode)
    small = thumbnail_of(saved(red, name, icc_profile=red_is_blue_profile()))
    assert is_near(small.getpixel((9, 9)), (0, 0, 255, 128)[: len(small.mode)])
    assert (small.mode, "icc_profile" in small.info) == ("RGBA" if mode == "RGBA" else "RGB", False)


MODES = {
    "CMYK": (saved(Image.new("CMYK", (300, 300), (0, 255, 255, 0)), "jpeg"), (255, 0, 0)),
    "grey": (saved(Image.new("L", (300, 300), 90), "jpeg"), (90, 90, 90)),
    "grey with alpha": (saved(Image.new("LA", (300, 300), (90, 128)), "png"), (90, 90, 90, 128)),
    "16 bits": (saved(Image.frombytes("I;16", (300, 300), struct.pack("<H", 90 * 257) * 90_000), "png"), (90, 90, 90)),
    "one bit": (saved(Image.new("1", (300, 300), 1), "png"), (255, 255, 255)),
    "a damaged profile": (picture(300, 300, "#c03028", icc_profile=b"nonsense"), (192, 48, 40)),
    "an icon": (picture(128, 128, "#c03028", "ico"), (192, 48, 40)),
    "animated": (
        saved(Image.new("RGB", (90, 90), "red"), "gif", save_all=True, append_images=[Image.new("RGB", (90, 90))]),
        (255, 0, 0),
    ),
}


@pytest.mark.parametrize(("data", "colour"), MODES.values(), ids=MODES)
def test_every_kind_of_pixel(data, colour):
    small = thumbnail_of(data)
    assert is_near(small.getpixel((50, 50)), colour)
    assert small.n_frames == 1


@pytest.mark.parametrize("mode", ["P", "RGB"])
def test_a_transparent_colour_stays_transparent_across_strips(mode, monkeypatch):
    monkeypatch.setattr(thumbnails, "_STRIP_PIXELS", 5000)
    image = quarters().quantize(4).convert(mode)
    small = thumbnail_of(saved(image, "png", transparency=image.getpixel((0, 0))))
    assert [alpha for *_, alpha in corners(small)] == [0, 255, 255, 255]
    assert small.crop((65, 0, 120, 60)).getchannel("A").getextrema() == (255, 255)


def test_the_path_changes_with_the_box_and_with_the_picture():
    cases = [(picture(), CARD), (picture(), CARD._replace(height=61)), (picture(color="red"), CARD)]
    assert len({read(data, box).thumbnails[0][0].path for data, box in cases}) == 3


def test_what_cannot_be_decoded_keeps_its_size_and_gets_none():
    assert read(picture(), CARD, max_pixels=1000) == ("png", 400, 300, None, False, ())
    broken = saved(Image.effect_noise((400, 300), 90), "jpeg", progressive=True)[:-9000]
    assert read(broken, CARD) == read(broken)
    assert read(broken).color
