"""extruct reads OpenGraph, and our own reader adds the tags that it misses."""

import pytest

from previewbot.extraction import Candidate, extract
from previewbot.extraction.page.structured import extruct_module
from previewbot.items import Video

SITE = "https://gull.example"
URL = f"{SITE}/stories/ferry"


def tag(key, content, attribute="property"):
    return f'<meta {attribute}="{key}" content="{content}">'


def page(head, body=""):
    return f"<html><head>{head}</head><body>{body}</body></html>"


@pytest.fixture
def marked(monkeypatch):
    """What extruct reads comes out in capitals."""
    extractor = extruct_module("opengraph").OpenGraphExtractor
    extract_items = extractor.extract_items

    def in_capitals(self, document):
        for graph in extract_items(self, document):
            yield graph | {"properties": [(key, content.upper()) for key, content in graph["properties"]]}

    monkeypatch.setattr(extractor, "extract_items", in_capitals)


def test_extruct_supplies_an_ordinary_pages_values(marked):
    head = tag("og:title", "Ferry") + tag("fb:app_id", "7") + tag("og:description", "It runs.")
    found = extract(page(head + tag("og:image", "/a.jpg") + tag("article:author", "Ada Example")), URL)
    assert found.title == "FERRY"
    assert found.description == "IT RUNS."
    assert found.images == [Candidate(f"{SITE}/A.JPG", "og:image")]
    assert found.author == "ADA EXAMPLE"


MISSED = {
    "in the body": page(tag("og:type", "website"), tag("og:title", "Ferry")),
    "after a stray element": page("<div></div>" + tag("og:title", "Ferry")),
    "under name": page(tag("og:title", "Ferry", "name")),
    "capitals": page(tag("OG:Title", "Ferry")),
    "padded": page(tag(" og:title ", "Ferry")),
    "twitter": page(tag("twitter:title", "Ferry")),
    "value for content": page('<meta property="og:title" content="" value="Ferry">'),
    "endless prefixes": f'<head prefix="{"a" * 5000}">{tag("og:title", "Ferry")}',
}


@pytest.mark.parametrize("html", MISSED.values(), ids=MISSED)
def test_our_reader_adds_what_extruct_misses(html, marked):
    assert extract(html, URL).title == "Ferry"


def test_a_detail_stays_with_its_picture_whoever_reads_it(marked):
    head = tag("og:image", "/a.jpg", "name") + tag("og:image:alt", "First")
    head += tag("og:image", "/b.jpg") + tag("og:image:alt", "Second", "name")
    head += tag("og:image", "/c.jpg")
    assert extract(page(head, tag("og:image:alt", "Third")), URL).images == [
        Candidate(f"{SITE}/a.jpg", "og:image", "FIRST"),
        Candidate(f"{SITE}/B.JPG", "og:image", "Second"),
        Candidate(f"{SITE}/C.JPG", "og:image", "Third"),
    ]


def test_equal_details_stay_with_their_videos():
    head = tag("og:video", "/a.mp4") + tag("og:video:width", 640, "name")
    head += tag("og:video", "/b.mp4", "name") + tag("og:video", "/c.mp4") + tag("og:video:width", 640)
    assert extract(page(head), URL).videos == [
        Video(f"{SITE}/a.mp4", "file", width=640),
        Video(f"{SITE}/b.mp4", "file"),
        Video(f"{SITE}/c.mp4", "file", width=640),
    ]
