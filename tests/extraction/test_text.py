"""Titles, descriptions, and the decoding that comes before them."""

import pytest

from previewbot.extraction import Answer, OEmbed, extract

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
    "emphasis": (og("title", "The &lt;i&gt;Gull&lt;/i&gt; sails"), "The Gull sails", "og:title"),
    "cut by a quotation mark": (
        og("title", 'The "Gull" sails') + '<title>The "Gull" sails',
        'The "Gull" sails',
        "title",
    ),
    "cut by an apostrophe": ("<meta property=og:title content='It's late'><title>It's late", "It's late", "title"),
    "leftover beside the site": (og("title", "Harbour News | %title%") + "<h1>Ferry</h1>", "Ferry", "h1"),
    "paper": (
        "<title>Tides</title><meta name=citation_journal_title content=Tides><meta name=citation_title content=Eels>",
        "Eels",
        "citation_title",
    ),
    "json-ld escaped as html": (ld('{"@type":"Recipe","name":"Soup"}'.replace('"', "&quot;")), "Soup", "json-ld"),
    "chapter in the address": ("<title>Ferry - Boat Book</title><h1>Boat Book</h1>", "Ferry", "title"),
    "one tag for the whole site": (og("title", "Gull") + "<title>Ferry | Gull</title><h1>Ferry</h1>", "Ferry", "title"),
    "site within the headline": (
        "<title>Storm - Harbour News: all safe</title><h1>Storm - Harbour News: all safe</h1>",
        "Storm - Harbour News: all safe",
        "title",
    ),
    "words for search engines": (
        ld('{"@type":"Recipe","name":"Plum cake"}') + "<title>Best Plum Cake Recipe</title><h1>Plum cake</h1>",
        "Plum Cake",
        "title",
    ),
    "a song called Home": (og("title", "Home") + "<title>Home</title><h1>Home</h1>", "Home", "og:title"),
    "nothing": ("<p>", None, None),
}


@pytest.mark.parametrize(("html", "title", "source"), TITLES.values(), ids=TITLES)
def test_title(html, title, source):
    found = extract(html, URL)
    assert (found.title, found.sources.title) == (title, source)


HOME_TITLES = {
    "the site's name stays": (og("title", "Harbour News") + "<h1>Ferry</h1>", "Harbour News"),
    "next source": (og("title", "Home") + "<title>News of the coast</title>", "News of the coast"),
    "other part": ("<title>Главная | Чайка</title><h1>Главная</h1>", "Чайка"),
    "declared name": (og("site_name", "The Gull") + "<title>Trang chủ</title><h1>Ferry runs</h1>", "The Gull"),
    "heading": ("<title>Home</title><h1>The Gull</h1>", "The Gull"),
    "a greeting": ("<title>Selamat Datang | Camar</title>", "Camar"),
    "better than none": ("<title>Home</title>", "Home"),
}


@pytest.mark.parametrize(("html", "title"), HOME_TITLES.values(), ids=HOME_TITLES)
def test_title_of_a_home_page(html, title):
    assert extract(html, "https://harbour-news.example/").title == title


@pytest.mark.parametrize(
    ("title", "site_name"),
    [
        ("Ferry runs | Local | The Gull", "The Gull"),
        ("Harbour News: Ferry runs", "Harbour News"),
        ("Ferry runs - and what that means", None),
        ("Ferry runs - Page 2", None),
        ("Review: Ferry runs", None),
    ],
)
def test_a_trimmed_part_names_the_site(title, site_name):
    found = extract(f"<title>{title}</title><h1>Ferry runs</h1>", URL)
    assert (found.title, found.site_name) == ("Ferry runs", site_name)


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
    "a break as the subject": (og("description", "Use &lt;br&gt; here"), "Use <br> here", "og:description"),
    "a break": (og("description", "One.&lt;br&gt;Two."), "One. Two.", "og:description"),
    "shortcodes": (og("description", "[row][et_text size=2]A boat[/et_text][/row]"), "A boat", "og:description"),
    "brackets": (og("description", "[video] A boat [sic]"), "[video] A boat [sic]", "og:description"),
    "style sheet": (og("description", ".top{margin:0;padding:0}") + f"<p>{FIRST}", FIRST, "body"),
    "script": (og("description", "window.dataLayer = window.dataLayer || [];"), None, None),
    "about a script": (og("description", "Call f(x) to get {a: 1}"), "Call f(x) to get {a: 1}", "og:description"),
    "scaffold": (og("description", "Just another WordPress site") + f"<p>{FIRST}", FIRST, "body"),
    "translated scaffold": (og("description", "Eine weitere WordPress-Website") + f"<p>{FIRST}", FIRST, "body"),
    "address": ("<p>Gull Ferries Limited, 12 Harbour Road, Eastport, phone: 0123 456", None, None),
    "region chooser": ("<p>It looks like you are visiting from abroad, where we have a shop too.", None, None),
    "hidden e-mail address": (
        "<p>Write to <a data-cfemail=107e7f74755072716269>[email&#160;protected]</a> for a ticket.",
        "Write to node@bary for a ticket.",
        "body",
    ),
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
    "hidden until a script runs": f'<div id=content style="visibility:hidden"><p>{FIRST}</div><script></script>',
    "for screen readers": f'<p>{FIRST}<span style="position:absolute;clip:rect(0 0 0 0)">new tab</span></p>',
    "note": f"<h1>Ferry</h1><div role=note>{SECOND}</div><p>{FIRST}</p>",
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
    "western": ("<title>Un été à la mer</title>".encode("cp1252"), "", "Un été à la mer"),
    "undeclared": ("<title>Паром снова ходит по расписанию".encode("cp1251"), "", "Паром снова ходит по расписанию"),
}


@pytest.mark.parametrize(("html", "content_type", "title"), ENCODINGS.values(), ids=ENCODINGS)
def test_encoding(html, content_type, title):
    assert extract(html, URL, answer=Answer(200, {"content-type": content_type}, URL)).title == title


def test_text_is_not_decoded_again():
    assert extract("<meta charset=koi8-r><title>Été</title>", URL).title == "Été"
