import contextlib
import gzip
import io
import pickle
import resource
import socket
import subprocess
import sys
import zlib
from contextlib import contextmanager
from functools import partial

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageDraw

from previewbot.media.colours import screenshot_colour
from previewbot.media.kinds import file_name, kind_of, pdf_title
from previewbot.media.pictures import first_pass, measure
from previewbot.net.body import Body
from previewbot.workers.process import OUT_OF_MEMORY, pack, read_pickles
from previewbot.workers.worker import MEMORY_BYTES
from tests.web import picture

FORMATS = ["jpeg", "png", "gif", "webp", "avif", "bmp"]
SAMPLES = [picture(64, 64, format=name) for name in [*FORMATS, "ico"]] + [b'<svg viewBox="0 0 4 2" fill="red"/>']
SAMPLES.append(picture(64, 64, format="jpeg", progressive=True))


def read(data, **options):
    return measure(data, **{"max_pixels": 10**6, "colour": True} | options)


def saved(image, format, **options):
    image.save(out := io.BytesIO(), format, **options)
    return out.getvalue()


def near(colour, wanted):
    return all(abs(a - b) < 16 for a, b in zip(bytes.fromhex(colour[1:]), bytes.fromhex(wanted[1:]), strict=True))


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


@pytest.mark.parametrize(
    ("attributes", "size"),
    [
        ('width="2in" height="48"', (192, 48)),
        ('width="100%" viewBox="0,0,40,20"', (40, 20)),
        ('height="100" viewBox="0 0 40 20"', (200, 100)),
        ("", (None, None)),
    ],
)
def test_svg_sizes(attributes, size):
    svg = f'<?xml version="1.0"?><!-- logo --><svg {attributes}><path fill="#fff"/><path style="fill:teal"/></svg>'
    assert read(svg.encode())[:4] == ("svg", *size, "#008080")


SVG_COLOURS = {
    "cover beats count": ('<rect width="9" height="9" fill="teal"/>' + '<circle r="1" fill="red"/>' * 3, "#008080"),
    "faint shadows": ('<path d="M0 0h9v9H0z" fill="teal"/><path d="M0 0h9v9H0z" fill="#000" opacity=".1"/>', "#008080"),
    "covered": ('<rect width="100%" height="100%" fill="red"/><circle cx="5" cy="5" r="5" fill="teal"/>', "#008080"),
    "a hole": ('<path d="M0 0h9v9H0z" fill="teal"/><path d="M0 0h9v9H0zM1 1v7h7V1z" fill="red"/>', "#008080"),
    "arcs": ('<path d="M0 0h4v4H0z" fill="red"/><path d="M2 6a4 4 0 108 0 4 4 0 10-8 0" fill="teal"/>', "#008080"),
    "transform": (
        '<path d="M0 0h4v4H0z" fill="red"/><path d="M1 1h1v1H1z" transform="scale(5)" fill="teal"/>',
        "#008080",
    ),
    "class, not its dark variant": (
        "<style>.a{fill:teal}@media (prefers-color-scheme:dark){.a{fill:red}}</style><circle class='a' r='9'/>",
        "#008080",
    ),
    "gradient": (
        '<linearGradient id="g"><stop stop-color="teal"/></linearGradient><circle r="9" fill="url(#g)"/>',
        "#008080",
    ),
    "used": ('<defs><circle id="c" r="9"/><circle r="20" fill="red"/></defs><use href="#c" fill="teal"/>', "#008080"),
    "uses itself": ('<circle r="9" fill="teal"/><g id="g"><use href="#g"/><use href="#g"/></g>', "#008080"),
    "strokes": ('<path d="M0 0 9 9" fill="none" stroke="teal"/>', "#008080"),
    "names no colour": ('<circle r="9"/><circle r="2" fill="#fff"/>', None),
}


@pytest.mark.parametrize(("shapes", "colour"), SVG_COLOURS.values(), ids=SVG_COLOURS)
def test_an_svg_has_the_colour_that_covers_most(shapes, colour):
    assert read(f'<svg viewBox="0 0 10 10">{shapes}</svg>'.encode()).color == colour


@given(st.lists(st.sampled_from([*"MmLlHVCsQtAaZz -.,019e", "1e999", "99999"])).map("".join))
def test_no_path_makes_an_svg_unreadable(path):
    svg = (
        f'<svg viewBox="0 0 9 9"><path d="{path}" transform="rotate({path})" stroke="red" stroke-width="{path}"/></svg>'
    )
    assert read(svg.encode())[:3] == ("svg", 9, 9)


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


@given(st.sampled_from(SAMPLES), st.integers(0, 300), st.binary(max_size=20), st.booleans())
def test_any_damage_gives_a_valid_picture_or_none(sample, at, junk, cut):
    if found := read(sample[:at] + junk + sample[at + len(junk) :], cut=cut):
        assert found.format == "svg" or (found.width > 0 and found.height > 0)
        assert found.color is None or len(found.color) == 7


@pytest.mark.parametrize(
    ("content_type", "start", "kind"),
    [
        ("text/html", SAMPLES[1], "image"),
        ("image/png", b"<!doctype html><title>Gone</title>", "page"),
        ("text/html", b"<svg></svg><h1>Soups</h1>", "page"),
        (None, b"\n<html>", "page"),
        ("application/octet-stream", b"%PDF-1.7", "document"),
        ("application/octet-stream", b"\0\0\0\x10ftypmp42", "video"),
        ("audio/mp4", b"\0\0\0\x10ftypmp42", "audio"),
        ("text/plain", b"<html>", "file"),
        ("text/xml", b"<?xml?><rss><title>Feed</title>", "file"),
    ],
)
def test_kinds(content_type, start, kind):
    assert kind_of(content_type, start) == kind


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        (None, "a b.zip"),
        ('attachment; filename="../../kit.zip"', "kit.zip"),
        ("attachment; filename=plain.zip; filename*=UTF-8''gr%C3%B6%C3%9Fe.zip", "größe.zip"),
        ('inline; filename="größe.zip"'.encode().decode("latin-1"), "größe.zip"),
    ],
)
def test_file_names(disposition, name):
    assert file_name(disposition, "/files/a%20b.zip") == name


@pytest.mark.parametrize(("title", "found"), [("Øresund tides",) * 2, ("Microsoft Word - a.doc", None), ("", None)])
def test_pdf_titles(title, found):
    assert pdf_title(picture(format="PDF", title=title)) == found


PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda data: zlib.compress(data, wbits=-15),
    "br": lambda data: brotli.compress(data, quality=1),
    "gzip, br": lambda data: brotli.compress(gzip.compress(data)),
    "x-gzip": lambda data: gzip.compress(data[:5]) + gzip.compress(data[5:]),
    "UTF-8": bytes,
}


@given(st.sampled_from(list(PACKERS)), st.binary(min_size=1), st.integers(1, 300))
def test_decoding_round_trips(encoding, data, repeats):
    assert Body(PACKERS[encoding](data * repeats), encoding).decode(10**7) == (data * repeats, False)


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "br"])
def test_a_bomb_is_cut_and_a_false_label_is_ignored(encoding):
    assert Body(PACKERS[encoding](b"x" * 10**7), encoding).decode(100) == (b"x" * 100, True)
    assert Body(b"<title>Plain</title>", encoding).decode(100) == (b"<title>Plain</title>", False)


@given(st.sampled_from(list(PACKERS)), st.sampled_from([b"", b"\x1f\x8b\x08\0"]), st.binary())
def test_any_bytes_decode_within_the_limit(encoding, start, data):
    assert len(Body(start + data, encoding).decode(50)[0]) <= 50


@contextmanager
def worker(inherited_limit):
    """Gives a function that makes one call in a real worker: its value, or else the worker's exit status."""
    ours, theirs = socket.socketpair()
    start = f'ulimit -d {inherited_limit}; exec "$0" -m previewbot.workers.worker {theirs.fileno()}'
    with theirs:
        process = subprocess.Popen(["sh", "-c", start, sys.executable], pass_fds=[theirs.fileno()])

    def call(function, *arguments):
        ours.sendall(pack((function, arguments)))
        if not (answer := next(answers, None)):
            return process.wait()
        value, trace = pickle.loads(answer)
        assert trace is None
        return value

    with process, ours, contextlib.closing(read_pickles(ours)) as answers:
        yield call


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_a_worker_ends_when_a_call_takes_too_much_memory():
    with worker("unlimited") as call:
        assert call(bytes, 3) == b"\0\0\0"
        assert call(bytes, MEMORY_BYTES) == OUT_OF_MEMORY


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_a_picture_that_does_not_fit_an_inherited_limit_is_still_measured():
    in_worker = partial(measure, max_pixels=10**8, colour=True)
    image = Image.new("RGB", (3000, 3000), "teal")
    with worker(60_000) as call:
        assert call(resource.getrlimit, resource.RLIMIT_DATA)[0] == 60_000 * 1024
        for name, options in {"webp": {"method": 0}, "jpeg": {"progressive": True}, "png": {}}.items():
            assert call(in_worker, saved(image, name, **options)) == (name, 3000, 3000, None, False, ())
        assert call(in_worker, picture(64, 64, "#c03028", "png")).color == "#c03028"
