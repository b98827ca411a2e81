import json
from base64 import b64encode

import pytest

from previewbot.extraction import Candidate, Manifest, extract, read_manifest

SITE = "https://gull.example"
URL = f"{SITE}/stories/ferry"


def tags(*pairs):
    return "".join('<meta property="{}" content="{}">'.format(*pair.split("=", 1)) for pair in pairs)


def test_icons_by_rank():
    html = """<link rel=apple-touch-icon href=/t.png><link rel="Shortcut Icon" href=/s.ico sizes="16x16 48X48">
    <link rel=mask-icon href=/m.svg><link rel=icon href="data:,"><link rel=icon href=//stats.wp.com/i.png>
    <link rel=icon href=/v.svg><link rel=icon href="data:image/png;base64,iVBO"><link rel=manifest href=app.json>"""
    found = extract(html, URL)
    assert found.icons == [
        Candidate(f"{SITE}/v.svg", "icon", scalable=True),
        Candidate("data:image/png;base64,iVBO", "icon"),
        Candidate(f"{SITE}/s.ico", "shortcut icon", side=48),
        Candidate(f"{SITE}/t.png", "apple-touch-icon"),
    ]
    assert found.manifest == f"{SITE}/stories/app.json"


COLOURS = {
    "#A0b": "#aa00bb",
    "1a2b3c": "#1a2b3c",
    "#11223380": "#112233",
    "RebeccaPurple": "#663399",
    "rgb(300 0 128)": "#ff0080",
    "hsl(240deg, 100%, 50%)": "#0000ff",
    "oklch(62.796% 0.25768 29.234)": "#ff0000",
    "lab(100 0 0)": "#ffffff",
    "color(display-p3 0 0 0)": "#000000",
    **dict.fromkeys(("transparent", "currentColor", "var(--x)", "#12", "rgb(")),
}


@pytest.mark.parametrize(("text", "colour"), COLOURS.items(), ids=list(COLOURS))
def test_colour(text, colour):
    assert extract(tags(f"theme-color={text}"), URL).theme_color == colour


def test_the_light_colour_wins():
    html = '<meta name=theme-color media="(prefers-color-scheme: dark)" content=black>' + tags("theme-color=white")
    found = extract(html, URL)
    assert (found.theme_color, found.sources.theme_color) == ("#ffffff", "theme-color")


def test_manifest():
    icons = [{"src": "i.png", "sizes": "96x96"}, {"src": "m.png", "purpose": "monochrome"}, {"src": 1}, "i.png"]
    data = json.dumps({"theme_color": "teal", "icons": icons}).encode("utf-8-sig")
    expected = Manifest("#008080", [Candidate(f"{SITE}/app/i.png", "manifest", side=96)])
    assert read_manifest(data, f"{SITE}/app/m.json") == expected
    assert read_manifest(b"<html>", URL) == Manifest()


def test_an_icon_for_dark_mode_counts_only_alone():
    dark = '<link rel=icon href=/dark.png media="(prefers-color-scheme: dark)">'
    assert [icon.url for icon in extract(dark + "<link rel=icon href=/a.png>", URL).icons] == [f"{SITE}/a.png"]
    assert [icon.url for icon in extract(dark, URL).icons] == [f"{SITE}/dark.png"]


def test_an_inline_manifest_is_read_in_place():
    manifest = b64encode(json.dumps({"theme_color": "teal", "icons": [{"src": "/i.png"}]}).encode()).decode()
    found = extract(f'<link rel=manifest href="data:application/json;base64,{manifest}">', URL)
    assert (found.theme_color, found.sources.theme_color, found.manifest) == ("#008080", "manifest", None)
    assert found.icons == [Candidate(f"{SITE}/i.png", "manifest")]
