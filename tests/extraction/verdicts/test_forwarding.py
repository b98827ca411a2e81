import pytest

from previewbot.extraction import Answer, extract

SITE = "https://gull.example"
LINK = f"{SITE}/stories/ferry"
TEXT = "<p>The ferry will run again from Monday, now that the landing stage has been raised by a metre.</p>"


def refresh(content):
    return f'<meta http-equiv=Refresh content="{content}">'


TAGS = "<meta property=og:title content='A walk'><meta property=og:image content=/walk.jpg>"
TARGET = "https://tern.example/a"
REFRESHES = {
    "share page": (TAGS + refresh("0;url=/"), None),
    "moved with its tags": (f"{TAGS}<link rel=canonical href=/new>{refresh('0;url=/new')}", f"{SITE}/new"),
    "short link with its target's tags": (TAGS + refresh(f"0;url={TARGET}"), TARGET),
    "leaving notice": (
        f"<p>Sie verlassen jetzt unsere Seite.</p><a href={TARGET}>Weiter</a><a href=/>Zurück</a>",
        TARGET,
    ),
    "leaving a job": (f"<h1>Leaving Gull</h1><time>3 May</time>{TEXT}<a href={TARGET}>Tern</a>", None),
    "full window": (f"<title>Pots</title><iframe src={TARGET} height=100%></iframe>", TARGET),
    "one link": (f"<title>Ada</title><a href={TARGET}>My shop</a>", None),
    "launcher": (f"<a href={TARGET}>Open</a><script>top.location = '{TARGET}'</script>", TARGET),
    "computed address": ("<p>Redirecting</p><script>location = '/to/' + id</script>", None),
    "lone iframe": ("<title>Blog</title><iframe src=/post></iframe>", f"{SITE}/post"),
    "masking frame": (f"<frameset><frame src={TARGET}><frame src=about:blank></frameset>", TARGET),
    "two frames": ("<frameset><frame src=/menu><frame src=/text></frameset>", None),
    "titled player": (f"<title>Our wedding</title><iframe src={TARGET}></iframe>", None),
    "frame beside text": (f"{TEXT}<iframe src=/map></iframe>", None),
    "hidden frame": ("<iframe src=/count width=0></iframe>", None),
    "quoted": (refresh("5 ; URL = '/new?a=1'"), f"{SITE}/new?a=1"),
    "bare": (refresh("0.5,/new"), f"{SITE}/new"),
    "slow": (refresh("6;url=/new"), None),
    "reload": (refresh("1"), None),
    "empty": (refresh("0;url="), None),
    "itself": (refresh("0;url=ferry#top"), None),
    "another scheme, from a stub": (refresh("0;url=mailto:gull@gull.example"), "mailto:gull@gull.example"),
    "another scheme, from a page": (
        refresh("0;url=mailto:gull@gull.example") + "<meta name=description content=Gulls>",
        None,
    ),
    "noscript on a stub": (f"<noscript>{refresh('0;url=/new')}</noscript>", f"{SITE}/new"),
    "noscript on a page": (f"<noscript>{refresh('0;url=/no-js')}</noscript>{TEXT}", None),
}


@pytest.mark.parametrize(("html", "target"), REFRESHES.values(), ids=REFRESHES)
def test_refresh(html, target):
    assert extract(html, LINK).refresh == target


def test_a_refresh_header_counts_as_the_tag_does():
    assert extract("", LINK, answer=Answer(200, {"refresh": "0; url=/new"}, LINK)).refresh == f"{SITE}/new"


def test_a_notice_leads_to_the_address_in_its_query_and_a_wall_does_not():
    url, link = f"{SITE}/away?to=https%3A%2F%2Ftern.example%2Fa", f"<a href={TARGET}>Go on</a>"
    assert extract(link, url).refresh == TARGET
    assert extract(f"<h1>Report</h1>{link}{TEXT}", url.replace("away", "report")).refresh is None
    wall = extract(f"<p>Are you over 18?</p>{link}", url)
    assert (wall.verdict.status, wall.refresh) == ("consent_wall", None)
