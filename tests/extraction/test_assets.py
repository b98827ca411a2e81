"""Pictures, icons, colours, videos and manifests."""

import json
from base64 import b64encode

import pytest

from previewbot.extraction import Candidate, Manifest, extract, read_manifest
from previewbot.items import Video

SITE = "https://gull.example"
URL = f"{SITE}/stories/ferry"


def tags(*pairs):
    return "".join('<meta property="{}" content="{}">'.format(*pair.split("=", 1)) for pair in pairs)


def paths(candidates):
    return [candidate.url.removeprefix(SITE) for candidate in candidates]


def test_every_source_is_offered_in_order_and_once():
    html = (
        '<link rel=image_src href="/c.jpg"><img src="/body.jpg">'
        '<script type="application/ld+json">{"@type": "Article", "image": [{"url": "/d.jpg"}, "/a.jpg"]}</script>'
    ) + tags("twitter:image=/b.jpg", "og:image=/a.jpg", "og:image:secure_url=/s.jpg", "og:image:alt=A boat")
    declared = [
        Candidate(f"{SITE}/a.jpg", "og:image", "A boat"),
        Candidate(f"{SITE}/b.jpg", "twitter:image"),
        Candidate(f"{SITE}/c.jpg", "image_src"),
        Candidate(f"{SITE}/d.jpg", "json-ld"),
    ]
    assert extract(html, URL).images == declared
    assert extract(html, URL, body_images=True).images == [*declared, Candidate(f"{SITE}/body.jpg", "body")]


PICTURES = {
    "base": ("<base href=/v2/>" + tags("og:image=a b.jpg?x=%2f&amp;y"), ["/v2/a%20b.jpg?x=%2f&y"]),
    "not urls": (tags("og:image=undefined", "og:image={{src}}", "og:image=file:///a.png", "og:image=#"), []),
    "trackers": (tags("og:image=//ad.doubleclick.net/a.jpg") + "<img src=//www.facebook.com/tr?id=1>", []),
    "lazy": ('<img src="data:image/gif;base64,R0lG" data-lazy-src=/a.jpg>', ["/a.jpg"]),
    "srcset": ('<img src=/s.jpg srcset="/w_9,c/a.jpg 900w,/w_3,c/a.jpg 300w">', ["/w_9,c/a.jpg"]),
    "densities": ('<img srcset="/a.jpg, /b.jpg 2x">', ["/b.jpg"]),
    "picture": ("<picture><source srcset=/a.webp><img></picture>", ["/a.webp"]),
    "noscript": ("<div><noscript><img src=/a.jpg></noscript></div>", ["/a.jpg"]),
    "furniture": ("<img src=/site-logo.png><img class=avatar src=/u.jpg><footer><img src=/f.jpg></footer>", []),
    "teaser": ("<h1>Ferry</h1><a href=/other><img src=/t.jpg></a><a href=/big.jpg><img src=/a.jpg></a>", ["/a.jpg"]),
    "lead first": ("<h1>Ferry</h1><img src=/b.jpg><div class=hero><img src=/a.jpg></div>", ["/a.jpg", "/b.jpg"]),
    "far from the headline": ("<h1>Ferry</h1>" + "<p>Text</p>" * 400 + "<img src=/a.jpg>", ["/a.jpg"]),
}


@pytest.mark.parametrize(("html", "expected"), PICTURES.values(), ids=PICTURES)
def test_pictures(html, expected):
    assert paths(extract(html, URL).images) == expected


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


VIDEOS = {
    "details and respellings": (
        tags("og:video=/a", "og:video:url=/a", "og:video:secure_url=/s", "og:video:type=video/mp4; codecs=x")
        + tags("og:video:width=640", "og:video:height=auto", "og:video:url=/b", "twitter:player=/p"),
        [Video(f"{SITE}/a", "file", "video/mp4", 640), Video(f"{SITE}/b", "embed")],
        "og:video",
    ),
    "flash gives way": (
        tags("og:video=/a.swf", "twitter:player=/p", "twitter:player:height=90"),
        [Video(f"{SITE}/p", "embed", height=90)],
        "twitter:player",
    ),
    "link": ("<link rel=video_src href=/a.webm>", [Video(f"{SITE}/a.webm", "file")], "video_src"),
    "in an article": (
        '<script type="application/ld+json">{"@type": "Article", "video": {"embedUrl": "/e"}}</script>',
        [Video(f"{SITE}/e", "embed")],
        "json-ld",
    ),
    "another scheme": (tags("og:video=javascript:play()"), [], None),
}


@pytest.mark.parametrize(("html", "videos", "source"), VIDEOS.values(), ids=VIDEOS)
def test_videos(html, videos, source):
    found = extract(html, URL)
    assert (found.videos, found.sources.video) == (videos, source)


def test_manifest():
    icons = [{"src": "i.png", "sizes": "96x96"}, {"src": "m.png", "purpose": "monochrome"}, {"src": 1}, "i.png"]
    data = json.dumps({"theme_color": "teal", "icons": icons}).encode("utf-8-sig")
    expected = Manifest("#008080", [Candidate(f"{SITE}/app/i.png", "manifest", side=96)])
    assert read_manifest(data, f"{SITE}/app/m.json") == expected
    assert read_manifest(b"<html>", URL) == Manifest()


DECLARED_ODDLY = {
    "no scheme": (tags("og:image=gull.example/a.jpg"), [f"{SITE}/a.jpg"]),
    "a folder with a dot": (tags("og:image=v1.old/a.jpg"), [f"{SITE}/stories/v1.old/a.jpg"]),
    "microdata": ("<link itemprop=image href=/a.jpg>", [f"{SITE}/a.jpg"]),
    "the publisher's": ("<p itemscope itemtype=//schema.org/Organization><meta itemprop=image content=/a.jpg>", []),
    "poster": ("<h1>Ferry</h1><video poster=/a.jpg></video>", [f"{SITE}/a.jpg"]),
}


@pytest.mark.parametrize(("html", "urls"), DECLARED_ODDLY.values(), ids=DECLARED_ODDLY)
def test_a_picture_that_is_named_oddly(html, urls):
    assert [image.url for image in extract(html, URL).images] == urls


def test_an_icon_for_dark_mode_counts_only_alone():
    dark = '<link rel=icon href=/dark.png media="(prefers-color-scheme: dark)">'
    assert [icon.url for icon in extract(dark + "<link rel=icon href=/a.png>", URL).icons] == [f"{SITE}/a.png"]
    assert [icon.url for icon in extract(dark, URL).icons] == [f"{SITE}/dark.png"]


def test_an_inline_manifest_is_read_in_place():
    manifest = b64encode(json.dumps({"theme_color": "teal", "icons": [{"src": "/i.png"}]}).encode()).decode()
    found = extract(f'<link rel=manifest href="data:application/json;base64,{manifest}">', URL)
    assert (found.theme_color, found.sources.theme_color, found.manifest) == ("#008080", "manifest", None)
    assert found.icons == [Candidate(f"{SITE}/i.png", "manifest")]
