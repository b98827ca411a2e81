import gzip
from base64 import b64encode
from urllib.parse import quote

import pytest
import resvg_py
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from PIL import Image

from previewbot.media.svg import self_contained
from tests.media.samples import read, saved
from tests.web import Reply

RED_PNG = saved(Image.new("RGB", (8, 8), "red"), "png")
NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
TEAL = '<rect width="10" height="10" fill="teal"/>'


def drawing(shapes):
    return f'<svg {NAMESPACES} viewBox="0 0 10 10">{shapes}</svg>'


def embedded(data, media_type):
    return f"data:{media_type};base64,{b64encode(data).decode()}"


def image(href, attribute="href"):
    return f'<image width="10" height="10" {attribute}="{href}"/>'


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
    svg = f'<?xml version="1.0"?><!-- logo --><svg {attributes}><circle r="20" style="fill:teal"/></svg>'
    assert read(svg.encode())[:4] == ("svg", *size, "#008080")


SVG_COLOURS = {
    "cover beats count": ('<rect width="9" height="9" fill="teal"/>' + '<circle r="1" fill="red"/>' * 3, "#008080"),
    "faint shadows": ('<path d="M0 0h9v9H0z" fill="teal"/><path d="M0 7h9v2H0z" fill="#000" opacity=".1"/>', "#008080"),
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
    "hairlines": ('<path d="M0 0 9 7" stroke-width=".02" stroke="#123457"/>', "#123457"),
    "a filter": ('<filter id="f"><feOffset/></filter><circle r="9" fill="#123457" filter="url(#f)"/>', "#123457"),
    "wide gamut": ('<circle r="9" fill="teal" style="fill:color(display-p3 0 .5 .5);opacity:1"/>', "#008080"),
    "styled at the root": ('<style>:root{fill:teal}</style><circle r="9"/>', "#008080"),
    "an embedded bitmap": (f'<image width="9" height="9" href="{embedded(RED_PNG, "image/png")}"/>', "#ff0000"),
    "an editor's notes": ('<e:view xmlns:e="urn:e" e:zoom="1"/><x:y z:a="1"/><circle r="9" fill="teal"/>', "#008080"),
    "cut short": ('<circle r="9" fill="teal"/><g><path d="M0', "#008080"),
    "only text": ('<text y="9" font-size="12" fill="teal">M</text>', None),
    "black": ('<circle r="9" fill="#000"/>', "#000000"),
    "names no colour": ('<circle r="9"/><circle r="2" fill="#fff"/>', None),
}


@pytest.mark.parametrize(("shapes", "colour"), SVG_COLOURS.values(), ids=SVG_COLOURS)
def test_an_svg_has_the_colour_that_covers_most(shapes, colour):
    assert read(f'<svg viewBox="0 0 10 10">{shapes}</svg>'.encode()).color == colour


@settings(deadline=None)
@given(st.lists(st.sampled_from([*"MmLlHVCsQtAaZz -.,019e", "1e999", "99999"])).map("".join))
def test_no_path_makes_an_svg_unreadable(path):
    svg = (
        f'<svg viewBox="0 0 9 9"><path d="{path}" transform="rotate({path})" stroke="red" stroke-width="{path}"/></svg>'
    )
    assert read(svg.encode())[:3] == ("svg", 9, 9)


DIALECTS = {
    "a prefix": '<svg:svg xmlns:svg="http://www.w3.org/2000/svg"><svg:circle r="99" fill="teal"/></svg:svg>',
    "entities": (
        '<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg"><!ENTITY paint "fill:teal">]>'
        '<svg xmlns="&ns;"><circle r="99" style="&paint;"/></svg>'
    ),
    "xlink": drawing('<defs><circle id="c" r="9"/></defs><use xlink:href="#c" fill="teal"/>'),
    "undeclared xlink": '<svg><defs><circle id="c" r="99"/></defs><use xlink:href="#c" fill="teal"/></svg>',
    "a thin strip": '<svg width="9000" height="2"><rect width="100%" height="100%" fill="teal"/></svg>',
}


@pytest.mark.parametrize("svg", DIALECTS.values(), ids=DIALECTS)
def test_ways_to_write_an_svg(svg):
    assert read(svg.encode()).color == "#008080"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with red files in it."""
    red = '<rect id="r" width="10" height="10" fill="red"/>'
    for name in "red.png", "#red.png":
        (tmp_path / name).write_bytes(RED_PNG)
    (tmp_path / "red.svg").write_text(drawing(red))
    (tmp_path / "red.svgz").write_bytes(gzip.compress(drawing(red).encode()))
    (tmp_path / "red.css").write_text("rect { fill: red }")
    (tmp_path / "red.xml").write_text(red)
    monkeypatch.chdir(tmp_path)
    return tmp_path


INNER = drawing(image("red.png"))
REFERENCES = {
    "absolute": image("FOLDER/red.png"),
    "relative": image("red.png"),
    "file URL": image("file://FOLDER/red.png"),
    "like a fragment": image("#red.png"),
    "like a data URL": image("data:image/png;base64,/../red.png"),
    "xlink": image("red.png", "xlink:href"),
    "another prefix": image("red.png", 'xmlns:a="http://www.w3.org/1999/xlink" a:href'),
    "beside a harmless one": image("red.png", 'href="#a" xlink:href'),
    "another SVG": image("red.svg"),
    "a packed SVG": image("red.svgz"),
    "feImage": '<filter id="f"><feImage href="red.png"/></filter><path d="M0 0h9v9H0z" fill="teal" filter="url(#f)"/>',
    "pattern": f'<pattern id="p" width="1" height="1">{image("red.png")}</pattern><circle r="20" fill="url(#p)"/>',
    "use": '<use href="red.svg#r"/>',
    "paint": '<rect width="10" height="10" style="fill:URL( \'red.svg#r\' )"/>',
    "import": '<style>@import "red.css"; @import url(red.css);</style>',
    "include": '<include xmlns="http://www.w3.org/2001/XInclude" href="red.xml"/>',
    "entity as markup": "&markup;",
    "entity as a name": image("&name;"),
    "entity as a file": "&file;",
    "nested": image(embedded(INNER.encode(), "image/svg+xml")),
    "nested as text": image(f"data:image/svg+xml,{quote(INNER)}"),
    "nested and packed": image(embedded(gzip.compress(INNER.encode()), "image/svg+xml")),
    "nested under a false type": image(embedded(INNER.encode(), "image/png")),
}
PROLOGUE = f"""<?xml-stylesheet href="red.css"?><!DOCTYPE svg [<!ENTITY name "red.png">
<!ENTITY markup '{image("red.png")}'><!ENTITY file SYSTEM "red.xml">]>"""


@pytest.mark.parametrize("reference", REFERENCES.values(), ids=REFERENCES)
def test_a_local_file_is_never_drawn(reference, folder):
    svg = PROLOGUE + drawing(TEAL + reference.replace("FOLDER", str(folder)))
    assert read(svg.encode()).color == "#008080"
    copy = etree.tostring(self_contained(etree.fromstring(svg, etree.XMLParser(resolve_entities=False))))
    assert b"red." not in copy
    assert b"data:" not in copy


@pytest.mark.parametrize("name", ["absolute", "relative", "like a fragment", "another SVG"])
def test_resvg_by_itself_would_draw_the_file(name, folder):
    svg = drawing(TEAL + REFERENCES[name].replace("FOLDER", str(folder)))
    assert read(resvg_py.svg_to_bytes(svg, skip_system_fonts=True)).color == "#ff0000"


def test_a_packed_svg_is_no_picture():
    assert read(gzip.compress(drawing(TEAL).encode())) is None


def chain(link, length):
    return "".join(link.format(this=f"n{number}", next=f"#n{number + 1}") for number in range(length))


MASK = '<mask id="{this}"><rect width="9" height="9" fill="#fff" mask="url({next})"/></mask>'
COSTLY = {
    "a chain of masks": chain(MASK, 5000) + '<g mask="url(#n0)"><circle r="9"/></g>',
    "doubling": chain('<g id="{this}"><use href="{next}"/><use href="{next}"/></g>', 40),
    "dashes": '<path d="M0 0 9 9" stroke="red" stroke-dasharray=".00002" stroke-linecap="round"/>' * 500,
}


@pytest.mark.parametrize("name", ["a chain of masks", "doubling", pytest.param("dashes", marks=pytest.mark.slow)])
def test_an_svg_that_resvg_refuses_or_dies_of_loses_only_its_colour(name, web, previews, capfd):
    link = web.add("/a.svg", Reply(drawing(TEAL + COSTLY[name]), type="image/svg+xml"))
    (record,) = previews([link], fields="image")
    assert record["image"]["width"] == 10
    assert record["image"]["color"] is None
    assert capfd.readouterr().err == ""
