import json

import pytest

from previewbot.extraction import Answer, OEmbed, extract, read_oembed
from previewbot.items import Embed, Video

SITE = "https://gull.example"
URL = f"{SITE}/stories/ferry"


def read(answer):
    return read_oembed(json.dumps(answer).encode(), f"{SITE}/oembed")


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
