import json

import pytest

from previewbot.extraction import OEmbed, extract
from previewbot.items import Embed, Video

SITE = "https://gull.example"
URL = f"{SITE}/stories/ferry"


def tags(*pairs):
    return "".join('<meta property="{}" content="{}">'.format(*pair.split("=", 1)) for pair in pairs)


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
