import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from previewbot.media.pictures import first_pass
from tests.media.samples import FORMATS, near, read, saved
from tests.web import picture

SAMPLES = [picture(64, 64, format=name) for name in [*FORMATS, "ico"]] + [b'<svg viewBox="0 0 4 2" fill="red"/>']
SAMPLES.append(picture(64, 64, format="jpeg", progressive=True))


@pytest.mark.parametrize("name", FORMATS)
def test_size_format_and_colour(name):
    found = read(picture(300, 200, "#c03028", name))
    assert found[:3] == (name, 300, 200)
    assert near(found.color, "#c03028")
    assert not found.blank


@pytest.mark.parametrize(("name", "options"), [(name, {}) for name in FORMATS] + [("webp", {"lossless": True})])
def test_a_cut_picture_is_measured_from_its_header(name, options):
    data = saved(Image.effect_noise((300, 200), 60).convert("RGB"), name, **options)
    assert read(data[:2000], cut=True) == (name, 300, 200, None, False, ())


@pytest.mark.parametrize("name", ["jpeg", "png", "webp", "avif"])
def test_sizes_are_as_displayed(name):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert read(picture(300, 200, format=name, exif=exif.tobytes()))[1:3] == (200, 300)


def test_a_progressive_jpeg_is_coloured_from_its_first_pass():
    grain = Image.effect_noise((800, 600), 60).convert("RGB")
    data = saved(Image.blend(Image.new("RGB", grain.size, "#c03028"), grain, 0.1), "jpeg", progressive=True, quality=95)
    assert len(first_pass(data)) < len(data) / 10
    assert read(data)[:3] == ("jpeg", 800, 600)
    assert near(read(data).color, "#ba3831")
    assert first_pass(SAMPLES[0]) == SAMPLES[0]


def test_too_many_pixels_are_measured_but_not_decoded():
    assert read(saved(Image.new("1", (4000, 4000)), "png")) == ("png", 4000, 4000, None, False, ())


def test_an_icon_cannot_smuggle_a_huge_frame():
    frame = saved(Image.new("1", (4000, 4000)), "png")
    entry = bytes([16, 16, 0, 0, 1, 0, 32, 0]) + len(frame).to_bytes(4, "little") + (22).to_bytes(4, "little")
    assert read(b"\0\0\1\0\1\0" + entry + frame) is None


def test_other_formats_are_never_opened():
    assert read(picture(format="TIFF")) is None
    assert read(picture(format="EPS")) is None


@given(st.sampled_from(SAMPLES), st.integers(0, 300), st.binary(max_size=20), st.booleans())
def test_any_damage_gives_a_valid_picture_or_none(sample, at, junk, cut):
    if found := read(sample[:at] + junk + sample[at + len(junk) :], cut=cut):
        assert found.format == "svg" or (found.width > 0 and found.height > 0)
        assert found.color is None or len(found.color) == 7
