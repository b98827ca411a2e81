"""Images, icons, colours, files and oEmbed, against real servers."""

import io
import json

import pytest
from PIL import Image

from previewbot.items import KEYS
from tests.web import Reply, picture, redirect

TITLE = "<title>A page</title>"
TEXT = "<p>The marsh floods twice a day, and the waders follow the edge of the water as it drains.</p>"


def tag(name, content):
    return f'<meta property="{name}" content="{content}">'


def as_json(**data):
    return Reply(json.dumps(data), type="application/json")


def names(record):
    return [image["url"].rpartition("/")[2] for image in record["images"]]


def test_a_whole_record(web, previews):
    web.add("/a.jpg", picture(600, 315, "#c03028", "WEBP", lossless=True))
    web.add("/i.png", picture(64, 64, "#1e9e50"))
    page = TITLE + tag("og:image", "/a.jpg?s=a%2fb|c") + tag("og:video", "/v.mp4") + '<link rel="icon" href="/i.png">'
    web.add("www.site.test/page", page + TEXT)
    record = previews([web.add("/old", redirect(web.url("www.site.test/page"))) + "#part"])[0]
    assert tuple(record) == KEYS
    assert (record["final_url"], record["domain"]) == (web.url("www.site.test/page#part"), "site.test")
    assert web.asked("/a.jpg")[0].target == "/a.jpg?s=a%2fb|c"
    assert record["image"] == record["images"][0]
    assert (record["image"]["width"], record["image"]["format"], record["image"]["color"]) == (600, "webp", "#c03028")
    assert record["favicon"] == {
        "url": web.url("www.site.test/i.png"),
        "width": 64,
        "height": 64,
        "format": "png",
        "path": None,
    }
    assert (record["theme_color"], record["video"]["kind"], record["last_ok_at"]) == (
        "#1e9e50",
        "file",
        record["fetched_at"],
    )
    assert list(record["sources"].values()) == ["title", "body", "og:image", "og:video", "icon", "url", "favicon"]


def test_choosing_images(web, previews):
    for name, size in {"small": (49, 140), "strip": (930, 300), "medium": (300, 200), "large": (600, 200)}.items():
        web.add(f"/{name}.png", picture(*size))
    web.add("/blank.png", picture(color="#101010"))
    web.add("/broken.jpg", picture(900, 900, format="JPEG")[:1500])
    web.add("/stall.png", Reply(fault="stall"))
    web.add("/oembed", as_json(type="link", thumbnail_url="/medium.png"))
    body = "<article>" + "".join(f'<img src="/{name}.png">' for name in ("small", "strip", "medium", "large")) + TEXT
    pages = {
        body: ["large.png", "medium.png"],
        tag("og:image", "/medium.png") + tag("og:image", "/blank.png") + tag("og:image", "/large.png"): [
            "medium.png",
            "large.png",
        ],
        tag("og:image", "/dead.png") + tag("twitter:image", "/blank.png") + body: ["large.png", "medium.png"],
        "<article>" + "".join(f'<img src="/{n}.png" width="16" height="16">' for n in range(9)) + body: [
            "large.png",
            "medium.png",
        ],
        tag("og:type", "image") + body: ["large.png", "medium.png"],
        tag("og:image", "/stall.png") + tag("twitter:image", "/strip.png"): ["strip.png"],
        '<article><img src="/broken.jpg"><img src="/medium.png">' + TEXT: ["medium.png"],
        tag("og:image", "/dead.png") + '<link rel="alternate" type="application/json+oembed" href="/oembed">' + body: [
            "medium.png"
        ],
    }
    records = previews(
        [web.add(f"/{number}", TITLE + page) for number, page in enumerate(pages)], settings={"PREVIEW_TIMEOUT": 4}
    )
    assert [names(record) for record in records] == list(pages.values())
    assert [len(record["warnings"]) for record in records] == [0, 1, 2, 0, 0, 1, 1, 1]


def test_shared_assets_are_fetched_once_and_trackers_never(web, previews):
    web.add("/logo.png", Reply(picture(), delay=0.2))
    web.addresses["doubleclick.net"] = "127.0.0.1"
    advert = web.url("ad.doubleclick.net/logo.png")
    web.add(
        "/page",
        TITLE + tag("og:image", advert) + tag("og:image", "/logo.png") + '<link rel="manifest" href="/app.json">',
    )
    records = previews([web.url(f"/page?{number}") for number in range(40)])
    assert all(names(record) == ["logo.png"] for record in records)
    assert [len(web.asked(place)) for place in ("/logo.png", "/app.json", "/favicon.ico", "/robots.txt")] == [1] * 4


def test_choosing_icons(web, previews):
    for side in (16, 96, 192):
        web.add(f"/{side}.png", picture(side, side))
    web.add("/favicon.ico", picture(48, 48, format="ICO"))
    web.add("/app/m.json", as_json(theme_color="rebeccapurple", icons=[{"src": "../192.png", "sizes": "192x192"}]))
    pages = {
        "".join(f'<link rel="icon" href="/{side}.png">' for side in (16, 192, 96)): (96, "icon"),
        '<link rel="icon" sizes="64x64" href="/dead.png"><link rel="icon" sizes="16x16" href="/16.png">': (16, "icon"),
        '<link rel="icon" href="/dead.png"><link rel="manifest" href="/app/m.json">': (192, "manifest"),
        '<link rel="icon" href="data:image/svg+xml;utf8,<svg viewBox=\'0 0 9 9\'></svg>">': (9, "icon"),
        "": (48, "favicon.ico"),
    }
    records = previews([web.add(f"/{number}", TITLE + page) for number, page in enumerate(pages)])
    assert [(each["favicon"]["width"], each["sources"]["favicon"]) for each in records] == list(pages.values())
    assert (records[2]["theme_color"], records[2]["sources"]["theme_color"]) == ("#663399", "manifest")


@pytest.mark.parametrize(
    ("fields", "filled", "asked"),
    [
        ("title", ["title"], []),
        ("image", ["image"], ["/a.png"]),
        ("theme_color", ["theme_color"], ["/favicon.ico", "/a.png"]),
        ("domain", [], []),
    ],
)
def test_fields_that_are_not_asked_for_cost_nothing(web, previews, fields, filled, asked):
    web.add("/a.png", picture())
    record = previews(
        [web.add("/page", TITLE + tag("og:image", "/a.png") + tag("og:image", "/b.png") + TEXT)], fields=fields
    )[0]
    assert [
        key for key in KEYS[KEYS.index("title") : KEYS.index("sources")] if record[key] and key != "domain"
    ] == filled
    assert {key for key, source in record["sources"].items() if source} == {*filled, "domain"}
    assert [request.path for request in web.requests] == ["/robots.txt", "/page", *asked]


def test_a_white_icon_gives_way_to_the_image_for_the_theme(web, previews):
    Image.new("RGB", (32, 32), "white").save(icon := io.BytesIO(), "ICO")
    web.routes |= {"/favicon.ico": icon.getvalue(), "/a.png": picture()}
    record = previews([web.add("/page", tag("og:image", "/a.png"))])[0]
    assert (record["favicon"]["width"], record["theme_color"]) == (32, "#2a6fb0")


def test_links_that_are_not_pages(web, previews):
    download = {"Content-Disposition": 'attachment; filename="kit.zip"'}
    links = {
        web.add("/paper", Reply(picture(format="PDF", title="Tides"), type="application/pdf")): ("document", "Tides"),
        web.add("/torn.pdf", Reply(b"%PDF-1.7 lost", type="application/pdf")): ("document", "torn.pdf"),
        web.add("/radio", Reply(type="audio/mpeg", fault="drip")): ("audio", "radio"),
        web.add("/get", Reply(b"PK", type="application/zip", headers=download, fault="endless")): ("file", "kit.zip"),
        web.add("/film.mp4", Reply(b"\0" * 99, type="video/mp4", fault="endless")): ("video", "film.mp4"),
        web.add("/huge.png", Reply(picture(), type="image/png", fault="endless")): ("image", "huge.png"),
        web.add("/photo", picture(30, 20)): ("image", "photo"),
    }
    *_, film, huge, photo = records = previews(links)
    assert [(record["type"], record["title"]) for record in records] == list(links.values())
    assert (film["video"]["url"], film["sources"]["video"]) == (web.url("/film.mp4"), "url")
    assert (huge["image"]["width"], huge["image"]["color"]) == (400, None)
    assert (photo["image"]["color"], photo["sources"]["image"], len(web.asked("/photo"))) == ("#2a6fb0", "url", 1)
