"""Which provider hears about a link, and what is made of its answer."""

import json
import runpy
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest

from previewbot.extraction import Answer, OEmbed, extract, read_oembed
from previewbot.items import Embed, Video
from previewbot.providers import find_provider, registry
from previewbot.urls import parse_url

SITE = "https://gull.example"
URL = f"{SITE}/stories/ferry"
SCRIPT = str(Path(__file__).parents[1] / "scripts" / "update_providers.py")
ROWS = json.loads(registry.TABLE.read_bytes())["providers"]


def lookup(link):
    return find_provider(parse_url(link if link.startswith("http://") else f"https://{link}"))


def read(answer):
    return read_oembed(json.dumps(answer).encode(), f"{SITE}/oembed")


# The link, the endpoint's host, and the address that it is told if that is another.
ASKED = """
    m.youtube.com/watch?app=x&v=abc            www.youtube.com
    me:secret@youtu.be/abc?si=who&t=1#x        www.youtube.com      youtu.be/abc?t=1
    www.youtube-nocookie.com/embed/abc         www.youtube.com      www.youtube.com/watch?v=abc
    youtube.com/embed/videoseries?list=PL1     www.youtube.com      www.youtube.com/playlist?list=PL1
    vimeo.com/123/0a1b2c                       vimeo.com
    mobile.twitter.com/gull/status/7/photo/1   publish.x.com        x.com/gull/status/7
    x.com/i/web/status/7                       publish.x.com        x.com/i/status/7
    old.reddit.com/r/boats/comments/a1/ferry/  www.reddit.com       www.reddit.com/r/boats/comments/a1/ferry/
    reddit.com/user/ann/comments/a1/ferry/     www.reddit.com       www.reddit.com/r/u_ann/comments/a1/ferry/
    www.reddit.com/gallery/a1                  www.reddit.com       www.reddit.com/r/all/comments/a1/
    redd.it/a1                                 www.reddit.com       www.reddit.com/r/all/comments/a1/
    open.spotify.com/intl-de/track/abc         open.spotify.com     open.spotify.com/track/abc
    m.soundcloud.com/gull/song                 soundcloud.com       soundcloud.com/gull/song
    www.tiktok.com/@gull/video/12              www.tiktok.com
    flic.kr/p/abc                              www.flickr.com
    bsky.app/profile/gull.example/post/3k/x    embed.bsky.app       bsky.app/profile/gull.example/post/3k
    dai.ly/x1                                  www.dailymotion.com  www.dailymotion.com/video/x1
    codepen.io/ann/full/QwErTy                 codepen.io           codepen.io/ann/pen/QwErTy
    me:secret@gull.tumblr.com/post/1#x         www.tumblr.com       gull.tumblr.com/post/1
    www.loom.com/share/abc                     www.loom.com
    www.canva.com/design/a/view?mode=preview   www.canva.com
    app.gong.io/call?id=1                      app.gong.io
"""
NOT_ASKED = """
    gull.example/watch?v=abc
    www.youtube.com/about
    notyoutube.com/watch?v=abc
    youtube.com.gull.example/watch?v=abc
    youtube.com@gull.example/watch?v=abc
    www.youtube.com:8443/watch?v=abc
    gull.example/a.tumblr.com/post/1
    gull.example/?a.tumblr.com/post/1
    nottumblr.com/post/1
    gull.tumblr.com/about#/post/1
    help.vimeo.com/123
    i.redd.it/abc
    app.gong.io/callsid=1
    codepen.io/
    www.instagram.com/p/abc/
    upload.wikimedia.org/Pier_geograph.org.uk_1.jpg
    www.doi.org/the-identifier/
    publisher.example/doi/10.5555/1
"""


@pytest.mark.parametrize("row", ASKED.strip().splitlines(), ids=lambda row: row.split()[0])
def test_forms_of_address(row):
    link, host, *told = row.split()
    endpoint = lookup(link).endpoint
    assert parse_url(endpoint).host == host
    assert unquote(endpoint.partition("url=")[2]) == "https://" + (told[0] if told else link)


@pytest.mark.parametrize("link", NOT_ASKED.split())
def test_a_provider_hears_only_about_its_own_links(link):
    assert lookup(link) is None


def test_every_scheme_of_the_registry_is_found_on_its_own_host_alone():
    for _, endpoint, schemes in ROWS:
        assert parse_url(endpoint).scheme == "https"
        for scheme in schemes:
            link = scheme.replace("*", "a1")
            host, _, path = link.partition("/")
            assert lookup(link) or not path, scheme
            assert not lookup(f"{host}.gull.example/{path}"), scheme
            assert not lookup(f"gull.example/{link}"), scheme


def test_players():
    assert not registry.PLAYERS - {name for name, _, _ in ROWS}
    links = ["youtu.be/abc", "speakerdeck.com/gull/knots", "x.com/gull/status/7", "gull.wordpress.com/ferry"]
    assert [lookup(link).has_player for link in links] == [True, True, False, False]


@pytest.mark.parametrize(
    ("link", "http_status", "status"),
    [
        ("x.com/gull/status/7", 404, "not_found"),
        ("x.com/gull/status/7", 403, "login_required"),
        ("x.com/gull/status/7", 429, "rate_limited"),
        ("x.com/gull/status/7", 503, None),
        ("x.com/explore", 404, None),
        ("youtu.be/abc", 403, "login_required"),
        ("youtu.be/abc", 401, None),
        ("vimeo.com/123", 403, None),
        ("redd.it/a1", 403, None),
        ("soundcloud.com/discover", 404, None),
        ("www.nytimes.com/section/world", 404, None),
        ("doi.org/10.5555/1", 404, None),
    ],
)
def test_what_an_error_means(link, http_status, status):
    assert lookup(link).meaning(http_status) == status


def test_a_doi_is_asked_for_as_a_citation():
    found = lookup("http://me:secret@dx.doi.org/10.5555/a%3Cb?via=x#y")
    assert found.endpoint == "https://doi.org/10.5555/a%3Cb"
    assert found.accept == "application/vnd.citationstyles.csl+json"
    assert found.fallback_only


def test_the_script_keeps_only_schemes_that_are_the_providers_own():
    schemes = """http://www.gull.example/v/* https://gull.example/v/* https://*.*.gull.example/p/* gull:* https://*/v/*
        https://*.com/* https://*.co.uk/* https://*.github.io/* https://*gull.example/* https://gull.*/*
        https://gull.example/#/v/* http://localhost/*"""
    endpoints = [
        {"url": "http://gull.example/oembed.{format}", "schemes": schemes.split()},
        {"url": "https://gull.example/xml", "schemes": [f"{SITE}/*"], "formats": ["xml"]},
        {"url": "https://graph.facebook.com/oembed", "schemes": [f"{SITE}/*"]},
        {"url": "https://gull.example/by-discovery"},
    ]
    table = runpy.run_path(SCRIPT)["table_of"]([{"provider_name": "Gull", "endpoints": endpoints}])
    expected = ["Gull", f"{SITE}/oembed.json?format=json&url=", ["*.gull.example/p/*", "gull.example/v/*"]]
    assert json.loads(table)["providers"] == [expected]


@pytest.mark.parametrize("content", ["<html>", "[]", '{"error": 1}', "[{}]"])
def test_the_script_leaves_the_table_alone_on_bad_input(content, tmp_path, monkeypatch):
    source = tmp_path / "providers.json"
    source.write_text(content)
    monkeypatch.setattr(registry, "TABLE", tmp_path / "table.json")
    monkeypatch.setattr(sys, "argv", [SCRIPT, str(source)])
    with pytest.raises(SystemExit, match="Cannot read the oEmbed registry"):
        runpy.run_path(SCRIPT, run_name="__main__")
    assert not registry.TABLE.exists()


def post(text, author="Gull"):
    html = f"<blockquote><p>{text}</p>&mdash; {author} <a href=/7>May 5, 2014</a></blockquote><script>"
    return {"type": "rich", "author_name": author, "html": html}


WORDLESS = OEmbed(title="Post by Gull", author="Gull", published_at="May 5, 2014")
ANSWERS = {
    "video": (
        {"type": "video", "title": "Knots", "thumbnail_url": "/t.jpg", "width": "480", "html": "<iframe src='/e'>"},
        OEmbed(
            title="Knots",
            image=f"{SITE}/t.jpg",
            video=Video(f"{SITE}/e", "embed", width=480),
            embed=Embed(f"{SITE}/e", 480),
        ),
    ),
    "photo": ({"type": "photo", "url": "/p.jpg", "thumbnail_url": "/t.jpg"}, OEmbed(image=f"{SITE}/p.jpg")),
    "post": (
        post("High<br>tide <a>pic.twitter.com/x1</a>"),
        OEmbed(title="High tide", description="High tide", author="Gull", published_at="May 5, 2014"),
    ),
    "post of a picture": (post("<a>pic.x.com/x1</a>"), WORDLESS),
    "post by a handle": (post("<a>[image or embed]</a>", "Gull (@gull.example)"), WORDLESS),
    "a widget is no video": (
        {"type": "rich", "width": "100%", "html": "<iframe src=/e height=152 onload=x()>"},
        OEmbed(embed=Embed(f"{SITE}/e", None, 152)),
    ),
    "script as a frame": ({"type": "video", "html": "<iframe src='javascript:x()'>"}, None),
    "a whole article": ({"type": "link", "html": "<blockquote><p>Quoted</blockquote><iframe src=/e>"}, None),
    "wrong types": ({"title": 7, "thumbnail_url": [], "html": {}, "type": ["video"]}, None),
    "not an object": ([], None),
    "citation": (
        {
            "DOI": "10.5555/1",
            "title": ["<i>Patella</i> at p<0.05 and n>9"],
            "author": [{"given": "Ada", "family": "Example"}, {"name": "Shore Group"}, 7],
            "container-title": [],
            "publisher": "Gull Press",
            "abstract": "<jats:title>Abstract</jats:title><jats:p>CO<jats:sub>2</jats:sub>.</jats:p><jats:p>More.",
            "issued": {"date-parts": [[2021, 6]]},
            "published-online": {"date-parts": [[2021, "6", 4]]},
        },
        OEmbed(
            title="Patella at p<0.05 and n>9",
            description="CO2. More.",
            author="Ada Example, Shore Group",
            site_name="Gull Press",
            published_at="2021-06-04",
        ),
    ),
    "citation of wrong types": ({"title": {}, "author": "Ada", "issued": {"date-parts": [[None]]}}, None),
}


@pytest.mark.parametrize(("answer", "expected"), ANSWERS.values(), ids=ANSWERS)
def test_answers(answer, expected):
    assert read(answer) == expected


def test_an_xml_answer_cannot_read_a_file(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    xml = f'<!DOCTYPE oembed [<!ENTITY s SYSTEM "{secret.as_uri()}">]><oembed><title>Knots &s;</title></oembed>'
    assert read_oembed(xml.encode(), URL) == OEmbed(title="Knots")
    assert read_oembed(b"<html><title>Not found</title></html>", URL) is None


def test_an_answer_alone_is_a_preview():
    found = extract("", URL, oembed=ANSWERS["video"][1])
    assert (found.title, found.images[0].url, found.videos[0].url) == ("Knots", f"{SITE}/t.jpg", f"{SITE}/e")
    assert found.verdict is None
    assert extract("", URL, oembed=WORDLESS).published_at == "2014-05-05T00:00:00Z"


def test_a_paper_by_many_keeps_its_first_authors():
    authors = [{"given": "Ada", "family": f"Example{'e' * number}"} for number in range(80)]
    found = extract("", URL, oembed=read({"DOI": "10.5555/1", "title": "Limpets", "author": authors}))
    assert found.author.startswith("Ada Example, Ada Examplee, ")


def test_discovery_prefers_json():
    xml = '<link rel=alternate type="text/xml+oembed" href=/x>'
    header = {"link": '</a,b>; rel="preload", </h>; rel="alternate"; type="application/json+oembed"'}
    assert extract(xml, URL).oembed == f"{SITE}/x"
    assert extract(xml + '<link rel=alternate type="application/json+oembed" href=/j>', URL).oembed == f"{SITE}/j"
    assert extract(xml, URL, answer=Answer(200, header, URL)).oembed == f"{SITE}/h"


def tag(name, content):
    return f'<meta property="{name}" content="{content}">'


def linked(**node):
    return f'<script type="application/ld+json">{json.dumps(node)}</script>'


PLAYER = Embed(f"{SITE}/e")
EMBEDS = {
    "player card": (tag("twitter:player", "/e") + tag("twitter:player:width", 480), Embed(f"{SITE}/e", 480)),
    "after a file": (tag("og:video", "/v.mp4") + tag("og:video", "/e"), PLAYER),
    "Flash": (tag("og:video", "/v.swf"), None),
    "the page's subject": (linked(**{"@type": "VideoObject", "contentUrl": "/v.mp4", "embedUrl": "/e"}), PLAYER),
    "an illustration": (linked(**{"@type": "Article", "video": {"embedUrl": "/e"}}), None),
    "script": (tag("twitter:player", "javascript:x()"), None),
    "private host": (tag("twitter:player", "http://192.168.0.1/reboot"), None),
    "credentials": (tag("twitter:player", "https://me:pw@gull.example/e"), None),
}


@pytest.mark.parametrize(("html", "expected"), EMBEDS.values(), ids=EMBEDS)
def test_embed(html, expected):
    assert extract(html, URL).embed == expected


def test_the_providers_player_comes_first():
    assert extract(tag("twitter:player", "/card"), URL, oembed=OEmbed(embed=PLAYER)).embed == PLAYER


GENERIC = {
    "the site's name": ('<title> - Gull</title><meta name=description content="Share your videos.">', True),
    "no title": ("<div id=player></div>", True),
    "name and motto": ("<title>Gull - Make some waves</title>", True),
    "the site's own tags": (tag("og:title", "Gull") + tag("og:image", "/logo.png"), True),
    "own title": ("<title>Knots - Gull</title>", False),
    "own title after the name": ("<title>Gull - Knots</title><h1>Knots</h1>", False),
    "own text": ("<title>Gull: Knots</title><p>" + "A bowline holds, and is easy to untie. " * 8, False),
    "own tag": ("<title>Gull</title>" + tag("og:title", "Knots"), False),
    "own picture": ("<title>Gull</title>" + tag("og:image", "/knots.png"), False),
    "own data": ("<title>Gull</title>" + linked(**{"@type": "VideoObject", "name": "Knots"}), False),
}


@pytest.mark.parametrize(("html", "expected"), GENERIC.values(), ids=GENERIC)
def test_generic_pages(html, expected):
    assert extract(html, URL, fields=frozenset()).generic == expected
    assert not extract(html, SITE).generic
