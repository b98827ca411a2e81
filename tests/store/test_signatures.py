import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from previewbot.store.signatures import expiry_of

NOON = 1_893_499_200  # 2030-01-01T12:00:00Z
POLICY = b'{"Statement":[{"Condition":{"DateLessThan": {"AWS:EpochTime": %d}}}] }' % NOON
CASES = {
    "s3": ("X-Amz-Date=20300101T110000Z&X-Amz-Expires=3600&X-Amz-Signature=ab", NOON),
    "google": ("x-goog-date=20300101T115900Z&x-goog-expires=60", NOON),
    "alibaba": ("x-oss-date=20300101T115900Z&x-oss-expires=60", NOON),
    "cloudfront canned": (f"Expires={NOON}&Signature=a~b&Key-Pair-Id=K", NOON),
    "cloudfront custom": ("Policy=" + base64.b64encode(POLICY, b"-~").decode().replace("=", "_"), NOON),
    "azure": ("sv=2022-11-02&se=2030-01-01T12%3A00%3A00Z&sig=a%2Bb", NOON),
    "azure with a bare date": ("se=2030-01-01&sig=a", NOON - 12 * 3600),
    "discord": (f"ex={NOON:x}&is=65000000&hm=ab&", NOON),
    "facebook": (f"_nc_cat=1&oh=00_Af&oe={NOON:X}", NOON),
    "facebook profile": (f"asid=1&ext={NOON}&hash=Ab", NOON),
    "tiktok": (f"x-expires={NOON}&x-signature=a", NOON),
    "linkedin": (f"e={NOON}&v=beta&t=ab", NOON),
    "akamai": (f"__token__=st=1~exp={NOON}~acl=/*~hmac=ab", NOON),
    "milliseconds": (f"expires={NOON}000&s=ab", NOON),
    "a version is not an expiry": (f"v={NOON}", None),
    "a short name needs its signature": (f"e={NOON}", None),
    "a lifetime with no start": ("expires=3600", None),
    "an encoding named oe": ("oe=utf8&oh=1", None),
    "a broken policy": ("Policy=%FF!", None),
    "in the fragment": (f"a#b&Expires={NOON}", None),
}


@pytest.mark.parametrize(("query", "expected"), CASES.values(), ids=CASES)
def test_expiry(query, expected):
    assert expiry_of(f"https://cdn.test/a.png?{query}") == expected


NAMES = st.sampled_from(["expires", "se", "policy", "x-amz-date", "x-amz-expires", "ex", "hm", "hdnts"])
VALUES = st.text() | st.integers().map(str) | st.sampled_from(["9" * 5000, "0001-01-01", "9999-12-31T23:59:59-12:00"])


@given(st.dictionaries(NAMES, VALUES))
def test_any_query_gives_a_plausible_time_or_none(query):
    expiry = expiry_of("https://cdn.test/?" + "&".join(f"{name}={value}" for name, value in query.items()))
    assert expiry is None or 10**9 < expiry < 5 * 10**9
