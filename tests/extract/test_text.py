"""Titles, descriptions, and the decoding that comes before them."""

import pytest

from previewbot.extract import Answer, OEmbed, extract

URL = "https://www.harbour-news.example/2020/ferry"
FIRST = "The ferry will run again from Monday, now that the landing stage has been raised by a metre or so."
SECOND = "Passengers with bicycles are asked to board last and to stay with them on the open deck at the stern."


def og(key, content):
    return f'<meta property="og:{key}" content="{content}">'


def ld(json):
    return f'<script type="application/ld+json">{json}</script>'


TITLES = {
    "og wins": ("<title>Tab</title>" + og("title", "Ferry"), "Ferry", "og:title"),
    "name and any case": ('<meta NAME=" Twitter:Title " content="Ferry"><title>Tab</title>', "Ferry", "twitter:title"),
    "own prefix": (
        '<html prefix="ogp: http://ogp.me/ns#"><head><meta property="ogp:title" content="Ferry"></head>',
        "Ferry",
        "og:title",
    ),
    "after the end of the page": ("<html><body>x</body></html>" + og("title", "Ferry"), "Ferry", "og:title"),
    "leftovers": (og("title", "{{ page.title }}") + "<title>undefined</title><h2>Ferry</h2>", "Ferry", "h2"),
    "a title about templates": ("<title>Why {{x}} is slow</title>", "Why {{x}} is slow", "title"),
    "svg label": ("<svg><title>Close</title></svg><h1>The <b>ferry</b></h1>", "The ferry", "h1"),
    "hidden heading": ("<h1 hidden>Menu</h1><h1>Ferry</h1>", "Ferry", "h1"),
    "escaped twice": (og("title", "Fish &amp;amp; chips"), "Fish & chips", "og:title"),
    "only like an entity": ("<title>?a&amp;copy=1 &amp;notes;</title>", "?a&copy=1 &notes;", "title"),
    "json-ld in cdata": (ld('//<![CDATA[\n{"@type":"Article","headline":"Ferry"}\n//]]>'), "Ferry", "json-ld"),
    "json-ld after a broken block": (ld("{,") + ld('{"@type":"Recipe","name":"Soup"};'), "Soup", "json-ld"),
    "the publisher is not the page": (ld('{"@type":"Organization","name":"Acme"}') + "<h1>Ferry</h1>", "Ferry", "h1"),
    "declared site": (
        og("site_name", "The Gull") + "<title>Ferry - again | The Gull</title>",
        "Ferry - again",
        "title",
    ),
    "leading site": (og("site_name", "The Gull") + "<title>The Gull: Ferry</title>", "Ferry", "title"),
    "site and motto": (og("site_name", "Gull") + "<title>Ferry | Gull | All the news</title>", "Ferry", "title"),
    "site from the host": ("<title>Ferry – Harbour News Online</title>", "Ferry", "title"),
    "site from the logo": ('<title>Ferry | The Gull</title><a href="/"><img alt="The Gull"></a>', "Ferry", "title"),
    "site without spaces": (og("site_name", "海鸥网") + "<title>渡轮复航-海鸥网</title>", "渡轮复航", "title"),
    "headline": ("<title>Local » Ferry runs » Gull</title><h1>Ferry runs</h1>", "Ferry runs", "title"),
    "masthead is no headline": (
        '<title>Ferry runs | The Evening Gull</title><h1><a href="/">The Evening Gull</a></h1><h2>Ferry runs</h2>',
        "Ferry runs",
        "title",
    ),
    "unknown parts stay": ("<title>Gull - Low Tide | Live</title>", "Gull - Low Tide | Live", "title"),
    "site name goes last": (og("title", "Harbour News") + "<h1>Ferry</h1>", "Ferry", "h1"),
    "site name is better than none": (og("title", "Harbour News"), "Harbour News", "og:title"),
    "nothing": ("<p>", None, None),
}


@pytest.mark.parametrize(("html", "title", "source"), TITLES.values(), ids=TITLES)
def test_title(html, title, source):
    found = extract(html, URL)
    assert (found.title, found.sources.title) == (title, source)


def test_the_home_page_keeps_the_sites_name():
    assert (
        extract(og("title", "Harbour News") + "<h1>Ferry</h1>", "https://harbour-news.example/").title == "Harbour News"
    )


def test_oembed_comes_before_headings_and_a_bare_site_name():
    found = extract(
        "<title> - Harbour News</title><h1>Menu</h1>", URL, oembed=OEmbed(title="Ferry", author="Gull Desk")
    )
    assert (found.title, found.sources.title, found.author) == ("Ferry", "oembed", "Gull Desk")


DECLARED = {
    "og wins": ('<meta name="description" content="Plain">' + og("description", "Open"), "Open", "og:description"),
    "blank loses": (og("description", " ") + '<meta name="description" content="Plain">', "Plain", "meta"),
    "pasted html": (
        og("description", "&lt;p&gt;A &lt;b&gt;big&lt;/b&gt; boat&lt;/p&gt;"),
        "A big boat",
        "og:description",
    ),
    "a tag as the subject": (og("description", "Use &lt;dialog&gt;"), "Use <dialog>", "og:description"),
    "json-ld": (ld('{"@type":"WebPage","description":"A &amp;amp; B"}') + f"<p>{FIRST}</p>", "A & B", "json-ld"),
    "no sentence anywhere": ("<p>Share</p><nav><p>" + SECOND + "</p></nav>", None, None),
}


@pytest.mark.parametrize(("html", "description", "source"), DECLARED.values(), ids=DECLARED)
def test_declared_description(html, description, source):
    found = extract(html, URL)
    assert (found.description, found.sources.description) == (description, source)


BODIES = {
    "first, not longest": f"<p>{FIRST}</p><p>{SECOND} {SECOND}</p>",
    "after the headline": f"<p>{SECOND}</p><h1>Ferry runs</h1><p>{FIRST}</p>",
    "cell": f"<table><tr><td><a href=/>Home</a><td>{FIRST}</table>",
    "double break": f"<div>{FIRST}<br><br>{SECOND}</div>",
    "standfirst in a heading": f"<h1>Ferry runs</h1><h2>{FIRST}</h2><p>{SECOND}</p>",
    "hidden": f'<p style="display: none">{SECOND}</p><template><p>{SECOND}</p></template><p>{FIRST}</p>',
    "links": f"<p><a href=/a>{SECOND}</a></p><p>{FIRST}</p>",
    "sidebar": f"<div id=sidebar><div><p>{SECOND}</p></div></div><p>{FIRST}</p>",
    "caption": f"<figure><figcaption>{SECOND}</figcaption></figure><p>{FIRST}</p>",
    "byline": f"<h1>Ferry</h1><p>By Ada Example, our correspondent for ferries and all else that floats<p>{FIRST}",
    "cookie notice": f"<p>We use cookies to give you the best possible experience on this site of ours.<p>{FIRST}",
    "layout named after its sidebar": f"<div class=sidebar-layout><h1>Ferry runs</h1><p>{FIRST}</p></div>",
    "wrapper of the main text": f"<h1>Ferry</h1><div class=share-zone><p>{FIRST}</p>{f'<p>{SECOND}</p>' * 6}</div>",
}


@pytest.mark.parametrize("html", BODIES.values(), ids=BODIES)
def test_first_real_paragraph(html):
    found = extract(f"<body>{html}", URL)
    assert (found.description, found.sources.description) == (FIRST, "body")


def test_a_short_japanese_sentence_is_a_paragraph():
    text = "桟橋の工事が終わり、渡し船は月曜日から運航を再開します。"
    assert extract(f"<p>共有する</p><p>{text}</p>", URL).description == text


def test_lengths():
    words = "word " * 500
    found = extract(f"<title>{words}</title><p>{words}</p>", URL)
    assert 280 < len(found.title) <= 300
    assert 280 < len(found.description) <= 300
    assert found.description.endswith("word…")
    assert 980 < len(extract(og("description", words), URL).description) <= 1000


ENCODINGS = {
    "mark beats header": ("<title>Été".encode("utf-16"), "text/html; charset=koi8-r", "Été"),
    "header beats markup": ("<meta charset=utf-8><title>Мост".encode("cp1251"), "text/html; charset=cp1251", "Мост"),
    "markup": ("<meta charset=shift_jis><title>港".encode("cp932"), "text/html", "港"),
    "late markup": (f"<!--{' ' * 9000}--><meta charset=koi8-r><title>Мост".encode("koi8-r"), "", "Мост"),
    "valid utf-8": ("<title>Été".encode(), "text/html; charset=nonsense", "Été"),
    "cut utf-8": ("<title>Été</title>€".encode()[:-1], "", "Été"),
    "western": ("<title>“Été”</title>".encode("cp1252"), "", "“Été”"),
}


@pytest.mark.parametrize(("html", "content_type", "title"), ENCODINGS.values(), ids=ENCODINGS)
def test_encoding(html, content_type, title):
    assert extract(html, URL, answer=Answer(200, {"content-type": content_type}, URL)).title == title


def test_text_is_not_decoded_again():
    assert extract("<meta charset=koi8-r><title>Été</title>", URL).title == "Été"
