"""Author, date, and whose page it is."""

import json

import pytest

from previewbot.extraction import extract

URL = "https://harbour-news.example/stories/ferry"
TOP = "<title>Ferry runs</title><body><article><h1>Ferry runs</h1>"
FAR = "<p>Some text.</p>" * 60


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


def ld(*nodes):
    return f'<script type="application/ld+json">{json.dumps({"@graph": nodes})}</script>'


AUTHORS = {
    "tag": (meta("author", "By Ada Example"), "Ada Example"),
    "job after the name": (meta("author", "Ada Example, professor of marine biology"), "Ada Example"),
    "names with particles": (meta("author", "Ada Example, Bo van der Sample"), "Ada Example, Bo van der Sample"),
    "rank under a poster's name": (
        '<h1>Kelp</h1><div class="author"><a href="/u-7.html">Seagull</a><br>Board Owner</div>',
        "Seagull",
    ),
    "citation": (
        meta("citation_author", "Example, Ada") + meta("citation_author", "Bo Sample"),
        "Ada Example, Bo Sample",
    ),
    "reference": (
        ld({"@type": "Article", "author": {"@id": "#a"}}, {"@id": "#a", "name": "Ada Example"}),
        "Ada Example",
    ),
    "markup": (meta("author", "<a href=/a>Ada Example</a>"), "Ada Example"),
    "with the date": (meta("author", "Ada Example, May 3, 2020 10:43"), "Ada Example"),
    "weekday": (TOP + "<p class=byline>Ada Example Sunday, 3 May</p>", "Ada Example"),
    "url": (meta("article:author", "https://social.example/ada"), None),
    "the site": (meta("og:site_name", "The Gull") + meta("author", "The Gull"), None),
    "the site and a person": (meta("og:site_name", "Gull") + meta("author", "Gull - Ada Example"), "Ada Example"),
    "default account": (meta("author", "admin"), None),
    "login gives way": (meta("author", "aexample") + TOP + "<p class=byline>Ada Example</p>", "Ada Example"),
    "microdata": (
        TOP + "<p itemprop=author itemscope><i itemprop=jobTitle>Editor</i> <b itemprop=name>Ada Example</b></p>",
        "Ada Example",
    ),
    "profile links": (
        TOP + "<a rel=author href=/a>Ada Example</a> & <a href=/author/bo>Bo Sample</a>",
        "Ada Example, Bo Sample",
    ),
    "byline": (TOP + "<p class=byline>By Ada van Example and Bo Sample on 3 May</p>", "Ada van Example, Bo Sample"),
    "job title": (TOP + "<p class=author><b>Ada Example</b> <i>Harbour Desk</i></p>", "Ada Example"),
    "words alone": (TOP + "<p>3. Mai 2020, von Ada Example</p>", "Ada Example"),
    "a sentence": (TOP + "<p>By Monday the ferry will run.</p>", None),
    "commenter": (TOP + "</article><div id=comments><b class=author>Bo Sample</b></div>", None),
    "teaser": (TOP + FAR + "</article><article><b class=author>Bo Sample</b></article>", None),
    "name within a name": (ld({"@type": "Article", "author": {"name": {"name": "Ada Example"}}}), "Ada Example"),
    "twice over": (TOP + "<p class=byline><a>Ada Example</a><span>Ada Example</span></p>", "Ada Example"),
    "first name": (meta("author", "Ada") + ld({"@type": "Recipe", "author": "Ada Example"}), "Ada Example"),
    "a place": (meta("author", "Lyon, France"), None),
    "a forum's button": (TOP + "<p class=author_buttons><a>Find</a></p>", None),
    "after the date": (TOP + "<p>3 May 2020 | Ada Example</p>", "Ada Example"),
    "section after the date": (TOP + "<p>3 May 2020 | Press Release</p>", None),
    "a member, outside a forum": (TOP + "<a href=/members/12>gull_77</a>", None),
    "in Indonesian": (TOP + "<p>Ditulis oleh Ada Example</p>", "Ada Example"),
    "in Arabic": (TOP + "<p>بقلم: ليلى المثال</p>", "ليلى المثال"),
    "in Japanese": (TOP + "<p>投稿者：見本花子</p>", "見本花子"),
    "label above the name": (TOP + "<dt>Autor:</dt><dd>Ada Example</dd>", "Ada Example"),
    "sign-off": (f"{TOP}<p>{'Words. ' * 30}</p>{FAR}<p>Text: Ada Example</p>", "Ada Example"),
    "signature": (f"{TOP}<p>{'Words. ' * 30}</p>{FAR}<p align=right>Lê Phương</p>", "Lê Phương"),
    "last words": (f"{TOP}<p>{'Words. ' * 30}</p>{FAR}<p>Frohe Ostern</p>", None),
    "customer": (ld({"@type": "Product"}, {"@type": "Review", "author": "Bo Sample"}) + TOP + "<p>By Bo Sample", None),
    "photographer": (TOP + "<p class=photo-author>Bo Sample</p>", None),
}


@pytest.mark.parametrize(("html", "author"), AUTHORS.values(), ids=AUTHORS)
def test_author(html, author):
    assert extract(html, URL).author == author


MOMENTS = {
    "2020-05-03T23:30:00-02:00": "2020-05-04T01:30:00Z",
    "2020-05-03T10:00:00.123+0200": "2020-05-03T08:00:00Z",
    "2020-05-03 10:00": "2020-05-03T10:00:00Z",
    "Sun, 03 May 2020 10:00:00 +0100": "2020-05-03T09:00:00Z",
    "May 3, 2020 1:05 PM EDT": "2020-05-03T17:05:00Z",
    "Sun May  3 12:00:00 CEST 2020": "2020-05-03T10:00:00Z",
    "Sun May 03 10:00:00 +0000 2020": "2020-05-03T10:00:00Z",
    "20200503100000": "2020-05-03T10:00:00Z",
    "2563-05-03T17:00:00+07:00": "2020-05-03T10:00:00Z",
    "1403/01/01": "2024-03-20T00:00:00Z",
    "1404/01/01": "2025-03-21T00:00:00Z",
    **dict.fromkeys(
        (
            *("3 Mayıs 2020", "2020. május 3.", "3 Mei 2020", "3 травня 2020", "3 मई 2020", "٣ مايو ٢٠٢٠"),
            *("ngày 3 tháng 5 năm 2020", "3 พ.ค. 2563", "۱۴ اردیبهشت ۱۳۹۹", "令和2年5月3日"),
            *("3 พฤษภาคม ค.ศ. 2020", "3\u200f.5\u200f.2020"),
        ),
        "2020-05-03T00:00:00Z",
    ),
    "1588500000": "2020-05-03T10:00:00Z",
    **dict.fromkeys(
        ("20200503", "2020/5/3", "03.05.2020", "3. Mai 2020", "3 de mayo de 2020", "3 мая 2020", "2020年5月3日"),
        "2020-05-03T00:00:00Z",
    ),
    **dict.fromkeys(("2020", "0001-01-01T00:00:00Z", "1970-01-01", "2020-02-31", "yesterday", "{{date}}")),
}


@pytest.mark.parametrize(("text", "moment"), MOMENTS.items(), ids=list(MOMENTS))
def test_spelling_of_dates(text, moment):
    assert extract(meta("article:published_time", text), URL).published_at == moment


DATES = {
    "json-ld": (ld({"@type": "BlogPosting", "dateModified": "2021-01-01", "datePublished": "2020-05-03"}), True),
    "microdata": (TOP + "<b itemprop=datePublished content=2020-05-03>Sunday</b>", True),
    "dublin core": (meta("DCTERMS.issued", "2020-05-03"), True),
    "time, not the revision": (TOP + "<time class=updated datetime=2021-01-01></time><time datetime=2020-05-03>", True),
    "dateline": (TOP + "<p>Harbour, 3 May 2020</p>", True),
    "day first": ("<html lang=fr>" + TOP + "<p>03/05/2020</p>", True),
    "month first": ("<html lang=en-US>" + TOP + "<p>05/03/2020</p>", True),
    "labelled": (TOP + FAR + "<p class=post-date>3 May 2020</p>", True),
    "worded": (TOP + FAR + "<p>Veröffentlicht am 03.05.2020</p>", True),
    "copyright": (TOP + "</article><footer>© 2020</footer>", False),
    "in a sentence": (
        TOP + "<p>The old landing stage was closed by the harbour master on 3 May 2020 after a storm.",
        False,
    ),
    "comment": (TOP + FAR + "</article><div class=comments><time datetime=2020-05-03></time></div>", False),
    "product": (meta("og:type", "product") + meta("date", "2020-05-03") + TOP + "<p>3 May 2020</p>", False),
    "event": (ld({"@type": "MusicEvent"}) + TOP + "<time datetime=2020-05-03></time>", False),
    "review": (TOP + "<p itemprop=review><meta itemprop=datePublished content=2020-05-03></p>", False),
    "teaser": (
        "<h1>Blog</h1><article><h2><a href=/a>The ferry will run again from Monday</a></h2><time>3 May 2020</time>",
        False,
    ),
    "future": (TOP + "<time datetime=2150-05-03></time>", False),
}


@pytest.mark.parametrize(("html", "dated"), DATES.values(), ids=DATES)
def test_date(html, dated):
    assert extract(html, URL).published_at == ("2020-05-03T00:00:00Z" if dated else None)


@pytest.mark.parametrize(
    ("path", "html", "day"),
    [
        ("/2020/05/03/ferry", "", "2020-05-03"),
        ("/ferry-2020-05-03", "", "2020-05-03"),
        ("/version-2020-10-01", TOP + "<time datetime=2020-05-03>", "2020-05-03"),
        ("/version-2020-10-01", "<title>Version 2020-10-01</title>", None),
        ("/2020/05/ferry", "", None),
        ("/2018/01/ferry", TOP + "<p>3 May 2020</p>", None),
        ("/", TOP + "<time datetime=2020-05-03>", None),
        ("/en/index.html", meta("date", "2020-05-03"), None),
        ("/?p=7", TOP + "<time datetime=2020-05-03>", "2020-05-03"),
    ],
)
def test_date_and_url(path, html, day):
    assert extract(html, f"https://harbour-news.example{path}").published_at == (day and f"{day}T00:00:00Z")


CLAIMS = {
    "same site": ("//www.gull.co.uk/a", "gull.co.uk", "canonical", "https://www.gull.co.uk/a"),
    "no scheme": ("www.gull.co.uk/a", "gull.co.uk", "canonical", "https://www.gull.co.uk/a"),
    "neighbour": ("https://bank.co.uk/a", "m.gull.co.uk", "url", "https://bank.co.uk/a"),
    "home": ("https://gull.co.uk/", "gull.co.uk", "canonical", None),
    "private": ("http://10.0.0.8/a", "m.gull.co.uk", "url", None),
    "leftover": ("null", "m.gull.co.uk", "url", None),
}


@pytest.mark.parametrize(("href", "domain", "source", "canonical"), CLAIMS.values(), ids=CLAIMS)
def test_canonical_link(href, domain, source, canonical):
    found = extract(f'<link rel="Canonical" href="{href}">', "https://m.gull.co.uk/story")
    assert (found.domain, found.sources.domain, found.canonical_url) == (domain, source, canonical)


@pytest.mark.parametrize(
    ("html", "key", "value"),
    [
        ("<html lang=ZH-hant-tw>", "language", "zh-Hant-TW"),
        ('<html lang="{{lang}}">' + meta("og:locale", "de_AT"), "language", "de-AT"),
        ("<html lang=english>", "language", None),
        (ld({"@type": "Article", "inLanguage": {"name": "French", "alternateName": "fr"}}), "language", "fr"),
        (meta("og:type", "Video.Movie"), "type", "video.movie"),
        ("", "type", "website"),
        (ld({"@type": "WebSite", "name": "The Gull"}), "site_name", "The Gull"),
    ],
)
def test_small_fields(html, key, value):
    assert getattr(extract(html, URL), key) == value


def test_the_pages_language_settles_a_months_name():
    days = [extract(f"<html lang={tag}>{TOP}<p>3. listopada 2020", URL).published_at[:10] for tag in ("hr", "pl")]
    assert days == ["2020-10-03", "2020-11-03"]
