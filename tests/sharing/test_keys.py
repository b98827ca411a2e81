from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import previewbot
from previewbot.sharing import clean_url, fetch_key

seeded = settings(derandomize=True, database=None, deadline=None)


def wrap(text, times=1):
    for _ in range(times):
        text = "https://www.google.com/url?q=" + quote(text, safe="")
    return text


CLEANED = {
    "campaign": ("https://a.test/p?utm_source=a&UTM_Medium=b&fbclid=c", "https://a.test/p"),
    "order and escapes stay": ("https://a.test/?z=%2f&gclid=1&&a=b+c&flag", "https://a.test/?z=%2f&&a=b+c&flag"),
    "copied out of HTML": ("https://a.test/?n=1&amp;utm_source=a", "https://a.test/?n=1"),
    "tracks on its site": ("https://mobile.x.com/a/status/1?s=20&t=x", "https://mobile.x.com/a/status/1"),
    "a video keeps its time": ("https://youtu.be/abc?si=x&t=20", "https://youtu.be/abc?t=20"),
    "national shop": ("https://www.amazon.co.jp/dp/B1?tag=x&th=1", "https://www.amazon.co.jp/dp/B1?th=1"),
    "credentials and anchor": ("HTTPS://me:pw@A.test:443/p#top", "https://a.test/p"),
    "route": ("https://a.test/?utm_id=1#/inbox/2", "https://a.test/#/inbox/2"),
    "highlight after a route": ("https://a.test/#!/inbox:~:text=tide", "https://a.test/#!/inbox"),
    "empty route": ("https://a.test/#!/", "https://a.test/"),
    "wrapped and tracked": (wrap("https://a.test/p?utm_source=a#top"), "https://a.test/p"),
    "wrapper's route": (wrap("https://a.test/") + "#/inbox", "https://a.test/#/inbox"),
    "wrapped in Latin-1": ("https://www.google.com/url?q=http://a.test/caf%E9", "http://a.test/caf%E9"),
    "run of characters": ("https://urldefense.com/v3/__http://a.test/caf*__;w6k!!x$", "http://a.test/caf%C3%A9"),
    "run of bytes": ("https://urldefense.com/v3/__http://a.test/caf**A__;w6k!!x$", "http://a.test/caf%C3%A9"),
    "no entity": ("https://urldefense.com/v2/url?u=http-3A__a.test_-3Fa-26copy-3D1", "http://a.test/?a&copy=1"),
    "invalid": ("mailto:me@a.test", None),
}


@pytest.mark.parametrize(("link", "expected"), CLEANED.values(), ids=CLEANED)
def test_cleaning(link, expected):
    assert previewbot.clean_url(link) == expected


def test_only_links_with_the_same_credentials_share_a_fetch():
    assert fetch_key("https://me:pw@a.test/p?gclid=1#top") == "https://me:pw@a.test/p"
    assert fetch_key(wrap("https://a.test/p").replace("//", "//me:pw@", 1)) == "https://a.test/p"
    assert fetch_key("nonsense") is None


TRACKERS = ["utm_source=a", "fbclid=", "gclid", "mc_eid=%20"]


STARTS = ["https://a.test/", "https://x.com/?", "https://href.li/?", wrap(""), "https://urldefense.com/v3/__"]
PIECES = [*STARTS, *TRACKERS, *"&?#/!*%;= é", "#/", ":~:", "%26", "%23", "%2e", "__;", "Kw!", "amp;", "s=1"]


@settings(seeded, max_examples=500)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=10))
def test_cleaning_is_idempotent(start, pieces):
    for clean in (clean_url, fetch_key):
        once = clean(start + "".join(pieces))
        assert clean(once) == once
