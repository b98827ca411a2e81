from base64 import urlsafe_b64encode
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from previewbot.sharing import clean_url, unwrap
from previewbot.sharing.wrappers import MAX_DEPTH
from previewbot.urls import parse_url

seeded = settings(derandomize=True, database=None, deadline=None)

TARGET = "https://a.test/p?x=1&y=a%2Fb+c"
ESCAPED = quote(TARGET, safe="")
BASE64 = urlsafe_b64encode(TARGET.encode()).decode().rstrip("=")
WRAPPED = f"""
    https://www.google.com/url?sa=D&q={ESCAPED}&usg=x
    https://www.google.co.uk/url?sa=t&q=&esrc=s&url={ESCAPED}
    https://google.de/url?url=nonsense&amp;q={ESCAPED}
    https://www.bing.com/ck/a?!&&p=1&u=a1{BASE64}&ntb=1
    https://duckduckgo.com/l/?uddg={ESCAPED}&rut=1
    https://r.search.yahoo.com/_ylt=A;_ylu=B/RV=2/RE=1/RO=10/RU={ESCAPED}/RK=2/RS=x-
    https://lm.facebook.com/l.php?u={ESCAPED}&h=x
    https://l.instagram.com/?u={ESCAPED}
    https://www.youtube.com/redirect?event=video_description&q={ESCAPED}
    https://www.linkedin.com/safety/go?url={ESCAPED}
    https://out.reddit.com/t3_abc?url={ESCAPED}&token=x
    https://href.li/?{TARGET}
    https://eur01.safelinks.protection.outlook.com/?url={ESCAPED}&data=x
    https://secure-web.cisco.com/1aB-c/{ESCAPED}
    https://urldefense.proofpoint.com/v1/url?u={quote(TARGET.replace("&", "&amp;"))}&k=x
    https://urldefense.proofpoint.com/v2/url?u=https-3A__a.test_p-3Fx-3D1-26y-3Da-252Fb-2Bc&d=x
    https://urldefense.com/v3/__https://a.test/p?x=1&y=a*2Fb*c__;JSs!!x!y$
    https://urldefense.com/v3/__https:/a.test/p?x=1&y=a**Bb*c__;JTJGKw!!x!y$
"""
NOT_WRAPPED = f"""
    https://www.google.com/search?q={ESCAPED}
    https://www.google.com.evil.test/url?q={ESCAPED}
    https://notgoogle.de/url?q={ESCAPED}
    https://www.google.com/url?faq={ESCAPED}
    https://www.google.com/url?q=javascript:alert(1)
    https://www.google.com/url?q=file:///etc/passwd
    https://www.google.com/url?q=/search
    https://www.facebook.com/sharer.php?u={ESCAPED}
    https://www.bing.com/ck/a?u=a1x
    https://urldefense.com/v3/__https://a.test/cut-short
    https://urldefense.com/v3/__https://a.test/a*b*c__;Kw!!x$
    https://a.test/login?url={ESCAPED}
"""


def wrap(text, times=1):
    for _ in range(times):
        text = "https://www.google.com/url?q=" + quote(text, safe="")
    return text


@pytest.mark.parametrize("link", WRAPPED.split())
def test_wrappers_give_their_target(link):
    assert str(unwrap(parse_url(link))) == TARGET
    assert str(unwrap(parse_url(wrap(link)))) == TARGET


@pytest.mark.parametrize("link", NOT_WRAPPED.split())
def test_other_links_are_left_alone(link):
    url = parse_url(link)
    assert unwrap(url) is url


def test_nesting_is_bounded():
    assert clean_url(wrap(TARGET, MAX_DEPTH)) == TARGET
    assert clean_url(wrap(TARGET, MAX_DEPTH + 1)) == wrap(TARGET, MAX_DEPTH + 1)


@seeded
@given(st.text())
def test_a_wrapped_link_cleans_as_its_target_does(rest):
    target = str(parse_url("https://a.test/" + rest))
    assert clean_url(wrap(target)) == clean_url(target)
