import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.media.samples import read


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
