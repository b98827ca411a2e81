"""What holds for every page: no exception, clean values, and time in proportion to size."""

import json
import pickle
import re
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from previewbot.extract import Answer, Extraction, extract, read_manifest, read_oembed
from previewbot.items import CONTENT_KEYS

URL = "https://gull.example/stories/ferry"


def one_of(names):
    return st.sampled_from(names.split())


words = st.one_of(
    st.text(max_size=12),
    one_of("/a.jpg //[ 0;url=/x 2020-05-03 9999-12-31T23:59:59-23:00 oklch(1e999,0,0) İ ٣ ² - : &#0; &amp;#xd800;"),
    one_of("author date icon canonical lead sidebar root refresh password"),
    one_of("og:title og:image og:video og:video:width theme-color article:published_time"),
    st.sampled_from(["3 May 2020 99:99", "By Ada Example", "\ud83d", "a long text " * 9]),
)
keys = one_of("@type @graph @id @value name headline author image url video datePublished html type title icons src")
values = st.recursive(
    st.none() | st.floats() | st.integers() | words | st.sampled_from(["Article", "VideoObject", "video"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=5),
    max_leaves=12,
)
names = one_of("name property content rel href class id itemprop itemscope src srcset http-equiv lang")
tags = st.builds(
    lambda tag, attributes: f"<{tag} " + " ".join(f'{name}="{value}"' for name, value in attributes.items()) + ">",
    one_of("meta meta link title h1 h2 p div a img time br base svg noscript html body /html /p /div"),
    st.dictionaries(names, words, max_size=4),
)
scripts = values.map(lambda value: f'<script type="application/ld+json">{json.dumps(value)}</script>')
pages = st.lists(tags | words | scripts, max_size=25).map("".join)


def assert_clean(found):
    for text in found.title, found.description, found.site_name, found.author, found.language, found.type:
        assert text is None or (text == text.strip() != "" and not re.search("[\x00-\x1f\ud800-\udfff]", text))
    urls = [each.url for each in (*found.images, *found.videos)]
    for url in filter(None, (*urls, found.canonical_url, found.manifest, found.oembed, found.refresh)):
        assert re.fullmatch(r"https?://[!-~]+", url)
    assert re.fullmatch(r"None|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", str(found.published_at))
    assert re.fullmatch(r"None|#[0-9a-f]{6}", str(found.theme_color))
    assert pickle.loads(pickle.dumps(found)) == found


@settings(max_examples=200)
@given(pages | st.binary(), st.sampled_from([URL, "https://gull.example/", "not a url"]))
def test_any_page_gives_clean_values(html, url):
    assert_clean(extract(html, url, answer=Answer(200, {}, "https://gull.example/a/b"), body_images=True))


@settings(max_examples=60)
@given(values.map(lambda value: json.dumps(value).encode()) | st.binary())
def test_any_oembed_or_manifest_gives_clean_values(data):
    assert_clean(extract("", URL, oembed=read_oembed(data, URL)))
    assert all(icon.source == "manifest" for icon in read_manifest(data, URL).icons)


@settings(max_examples=60)
@given(pages, st.frozensets(st.sampled_from(sorted(CONTENT_KEYS))))
def test_fields_choose_keys_and_change_no_value(html, fields):
    whole, part = extract(html, URL), extract(html, URL, fields=fields)
    for key in CONTENT_KEYS.intersection(Extraction.__slots__) - {"images", "videos"}:
        assert getattr(part, key) == (getattr(whole, key) if key in fields else None)
    assert part.images == (whole.images if fields & {"image", "images", "theme_color"} else [])
    assert part.icons == (whole.icons if fields & {"favicon", "theme_color"} else [])
    assert (part.verdict, part.domain, part.refresh) == (whole.verdict, whole.domain, whole.refresh)


@pytest.mark.parametrize("opening", ["<div>", "<font size=2>", "<div><span><b>", "<table><tr><td>"])
def test_nothing_is_lost_past_the_parsers_depth_limit(opening):
    text = "The last paragraph stands below five thousand tags that nobody ever thought of closing."
    found = extract(f"{opening * 5000}<p>{text}</p><meta property=og:title content=Deep>", URL)
    assert (found.title, found.description) == ("Deep", text)


def test_a_flood_of_attributes_costs_only_those_attributes():
    flood = " ".join(f"a{number}='1'" for number in range(100_000))
    began = time.process_time()
    assert extract(f"<meta property=og:title content=Ferry {flood}>", URL).title == "Ferry"
    assert time.process_time() - began < 3


HUGE = {
    "nested headings": ("", "<h1><span class=author>By Ada "),
    "nested items": ("<h1>Ferry</h1>", "<div itemscope itemprop=author>a"),
    "paragraphs": ("", "<p>word word</p>"),
    "breaks": ("<div>", "a<br>"),
    "tags": ("", "<meta property=og:image content=/a.jpg><link rel=icon href=/a>"),
    "pictures": ("", "<a href=/x><img class=logo src=/a.jpg></a>"),
    "roots": ("", "<p>a</html>"),
    "title": ("<title>", "a - "),
    "srcset": ("<img srcset='", ", "),
    "class": ("<h1>Ferry</h1><p class='", "author"),
    "refresh": ("<meta http-equiv=refresh content='0", " "),
    "prefix": ("<html><head prefix='", "a"),
    "json": ("<script type=application/ld+json>", "["),
}


@pytest.mark.parametrize(("start", "piece"), HUGE.values(), ids=HUGE)
def test_a_megabyte_of_anything_is_read_in_a_moment(start, piece):
    html = start + piece * (2**20 // len(piece)) + "'></script>"
    began = time.process_time()
    assert_clean(extract(html, URL))
    assert time.process_time() - began < 3  # Anything quadratic takes minutes.


def test_extruct_is_used_without_its_heavy_imports_and_still_imports():
    program = """if True:
        import sys, previewbot
        assert not {"scrapy", "tinycss2", "w3lib"} & set(sys.modules)
        html = '<script type="application/ld+json">{"@type": "Article", "headline": "Ferry"}</script>'
        print(previewbot.extract(html, "https://gull.example/a").title, "rdflib" in sys.modules)
        import extruct
        print(extruct.extract(html)["json-ld"][0]["headline"], extruct.jsonld.__name__)
    """
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["Ferry", "False", "Ferry", "extruct.jsonld"]
