import pytest

from previewbot.extraction import extract
from tests.extraction.samples import graph, meta

URL = "https://harbour-news.example/stories/ferry"
TOP = "<title>Ferry runs</title><body><article><h1>Ferry runs</h1>"
FAR = "<p>Some text.</p>" * 60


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
        graph({"@type": "Article", "author": {"@id": "#a"}}, {"@id": "#a", "name": "Ada Example"}),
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
    "name within a name": (graph({"@type": "Article", "author": {"name": {"name": "Ada Example"}}}), "Ada Example"),
    "twice over": (TOP + "<p class=byline><a>Ada Example</a><span>Ada Example</span></p>", "Ada Example"),
    "first name": (meta("author", "Ada") + graph({"@type": "Recipe", "author": "Ada Example"}), "Ada Example"),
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
    "customer": (
        graph({"@type": "Product"}, {"@type": "Review", "author": "Bo Sample"}) + TOP + "<p>By Bo Sample",
        None,
    ),
    "photographer": (TOP + "<p class=photo-author>Bo Sample</p>", None),
}


@pytest.mark.parametrize(("html", "author"), AUTHORS.values(), ids=AUTHORS)
def test_author(html, author):
    assert extract(html, URL).author == author
