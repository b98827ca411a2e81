import pytest
from PIL import Image, ImageChops, ImageDraw

from previewbot.media.colours import screenshot_colour
from tests.media.samples import near, read, saved
from tests.web import picture


@pytest.mark.parametrize("backdrop", ["white", (0, 0, 0, 0)])
def test_a_logo_gives_its_exact_colour_not_its_backdrop(backdrop):
    logo = Image.new("RGBA", (64, 64), backdrop)
    ImageDraw.Draw(logo).ellipse((20, 20, 44, 44), "#1e9e50")
    assert read(saved(logo, "png")).color == "#1e9e50"


def test_blank_means_flat_and_a_thin_line_is_not():
    sheet = Image.new("RGB", (900, 900), "white")
    assert read(saved(sheet, "jpeg")).blank
    assert read(saved(sheet, "png"), colour=False).blank
    ImageDraw.Draw(sheet).line((0, 1, 900, 1), "black")
    assert not read(saved(sheet, "png")).blank


def test_sixteen_bit_grey_is_not_taken_for_white():
    image = Image.new("I;16", (60, 60), 0x4040)
    image.paste(0xA0A0, (0, 0, 10, 60))
    assert read(saved(image, "png"))[3:5] == ("#404040", False)


@pytest.mark.parametrize(("lit", "expected"), [(40, "#3c8c32"), (0, "#0c0c0c")])
def test_shadows_are_the_colour_only_of_a_picture_that_is_all_dark(lit, expected):
    scene = Image.new("RGB", (100, 100), "#0c0c0c")
    scene.paste("#3c8c32", (0, 0, lit, 100))
    grain = Image.merge("RGB", [Image.effect_noise(scene.size, 6) for _ in "rgb"])
    assert near(read(saved(ImageChops.add(scene, grain, offset=-128), "png")).color, expected)


def test_screenshots():
    assert near(screenshot_colour(picture(color="#1f7a4d")), "#1f7a4d")
    page = Image.new("RGB", (480, 480), "#1f7a4d")
    page.paste(Image.merge("RGB", [Image.effect_noise((140, 480), 90) for _ in "rgb"]))
    assert near(screenshot_colour(saved(page, "jpeg")), "#1f7a4d")
    assert screenshot_colour(saved(Image.new("RGB", (50, 50), "white"), "png")) is None
