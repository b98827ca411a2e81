import ipaddress
import random
import re
from urllib.parse import unquote_to_bytes

import ada_url
import pytest
from hypothesis import given
from hypothesis import strategies as st

from previewbot.addresses import AddressPolicy, looks_public
from previewbot.sharing import shard_of
from previewbot.text import one_line, shorten
from previewbot.urls import find_by_host, operator_of, parse_url, site_of

BASE = parse_url("https://a.test/dir/page?q=1#top")
RESOLVED = {
    "signature survives": ("/i.jpg?s=a%2fb~c|d[0]&flag", "https://a.test/i.jpg?s=a%2fb~c|d[0]&flag"),
    "empty segments survive": ("x//https://b.test/y", "https://a.test/dir/x//https://b.test/y"),
    "bare question mark survives": ("/i?", "https://a.test/i?"),
    "spaces and non-ASCII": ("/my café", "https://a.test/my%20caf%C3%A9"),
    "dots": ("../x/./y/..", "https://a.test/x/"),
    "escaped dots": ("/a/b/%2e%2E/.%2e/c/%2e", "https://a.test/c/"),
    "escaped dots in a name": ("/%2e%2e%2e/%2e%2e%2fa", "https://a.test/%2e%2e%2e/%2e%2e%2fa"),
    "empty credentials": ("http://:@b.test/", "http://b.test/"),
    "protocol-relative": ("//CDN.test:443/i", "https://cdn.test/i"),
    "fragment alone": ("#end", "https://a.test/dir/page?q=1#end"),
    "backslash ends the host, as in a browser": ("http://b.test\\@c.test/", "http://b.test/@c.test/"),
    "two at signs": ("http://u@b.test@c.test/", "http://u%40b.test@c.test/"),
    "international host": ("http://Bücher.test", "http://xn--bcher-kva.test/"),
    "decimal address": ("http://2130706434/", "http://127.0.0.2/"),
    "full-width address": ("http://１２７。０。０。２/", "http://127.0.0.2/"),
    "other scheme": ("file:///etc/passwd", None),
    "script": (" java\nscript:alert(1)", None),
    "impossible port": ("http://a.test:99999/", None),
    "open bracket": ("http://[oops", None),
}


@pytest.mark.parametrize(("text", "expected"), RESOLVED.values(), ids=RESOLVED)
def test_resolving(text, expected):
    url = parse_url(text, BASE)
    assert (url and str(url)) == expected


@given(st.sampled_from(["", "http://", "//", "https://a.test/"]), st.text())
def test_any_text_gives_nothing_or_a_stable_sendable_url(start, text):
    if url := parse_url(start + text, BASE):
        assert all("!" <= character <= "~" for character in str(url))
        assert parse_url(str(url)) == url


def by_the_standard(text):
    try:
        return ada_url.URL(text, str(BASE))
    except ValueError:
        return None


# The text, our reading and the URL standard's.
DIFFERENCES = {
    "we escape no more than we must": ("/{a}?'b'", "https://a.test/{a}?'b'", "https://a.test/%7Ba%7D?%27b%27"),
    "an empty password stays": ("//me:@b.test", "https://me:@b.test/", "https://me@b.test/"),
    "we leave a bad international name to DNS": ("//a\u200d.test", "https://xn--a-ugn.test/", None),
    "a host needs two slashes": ("http:/b.test", None, "http://b.test/"),
    "a host must be a name that DNS can hold": ("//a..b!.test", None, "https://a..b!.test/"),
    "a number needs digits": ("//0x", None, "https://0.0.0.0/"),
    "nothing listens on port 0": ("//b.test:0", None, "https://b.test:0/"),
    "a port has five digits at most": ("//b.test:000080", None, "https://b.test:80/"),
}


@pytest.mark.parametrize(("text", "ours", "standard"), DIFFERENCES.values(), ids=DIFFERENCES)
def test_deliberate_differences_from_the_url_standard(text, ours, standard):
    url = parse_url(text, BASE)
    theirs = by_the_standard(text)
    assert (url and str(url)) == ours
    assert (theirs and theirs.href) == standard


def random_texts(starts, pieces):
    chance = random.Random(1)
    return (chance.choice(starts) + "".join(chance.choices(pieces, k=chance.randint(0, 6))) for _ in range(5000))


def test_paths_resolve_as_in_the_url_standard():
    pieces = [*"a/\\.?#@:%[|^'\"`{<;=& \t\n\x00\x7fé💩", "..", "/..", "%2e", "/%2E", "%2f"]
    for text in random_texts(["./", "?", "#", "/a", "https:a", " HTTP:\\\\b.test/"], pieces):
        assert unquote_to_bytes(str(parse_url(text, BASE))) == unquote_to_bytes(by_the_standard(text).href), text


def test_hosts_are_those_of_the_url_standard():
    pieces = [*"aB/\\.?#@:%]_- \téß。１\u00ad", "%2e", "%41", "0x7f", "1", "08", "256", ":443", "::1]", "1.2.3.4"]
    for text in random_texts(["http://", "//", "https:\\\\", "http://["], pieces):
        url = parse_url(text, BASE)
        theirs = by_the_standard(text)
        if url:
            assert theirs and url.origin == theirs.origin, text
        elif theirs:
            is_a_name = re.fullmatch(r"([\w-]+\.)*[\w-]+\.?|\[.*", theirs.hostname)
            assert not is_a_name or re.search(r":\d{6}", text), text


@pytest.mark.parametrize(
    ("host", "site"),
    [
        ("a.b.co.uk", "b.co.uk"),
        ("x.me.github.io", "me.github.io"),
        ("a.b.unlisted", "b.unlisted"),
        ("1.2.3.4",) * 2,
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        ("a.xn--.xn--9", "xn--.xn--9"),
    ],
)
def test_sites(host, site):
    assert site_of(host) == site


def test_the_users_of_one_service_share_an_operator():
    hosts = ["me.github.io", "user1.blog.test", "a.b.co.uk.", "[::1]", "localhost"]
    assert [operator_of(host) for host in hosts] == ["github.io", "blog.test", "b.co.uk", "[::1]", "localhost"]


def test_a_host_finds_the_nearest_domain_in_a_table():
    table = {"a.test": 1, "b.a.test": 2}
    assert [find_by_host(table, host) for host in ("a.test.", "c.b.a.test", "ba.test")] == [1, 2, None]


def test_a_site_keeps_to_one_shard_and_sites_spread():
    assert len({shard_of(f"https://{name}.one.test/{name}", 7) for name in "abcdefg"}) == 1
    assert {shard_of(f"https://site{number}.test/", 7) for number in range(100)} == set(range(7))
    wrapped = [f"https://www.google.com/url?q=https://site{number}.test/" for number in range(20)]
    assert [shard_of(link, 7) for link in wrapped] == [shard_of(link.partition("=")[2], 7) for link in wrapped]
    assert shard_of("http://[oops", 7) == 0


FORBIDDEN = """0.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 168.63.129.16 169.254.169.254 172.16.0.0
172.31.255.255 192.0.0.192 192.168.0.1 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:100.64.0.1
64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::1 2001::1 fc00::1 fe80::1%eth0 fec0::1 ff02::1 not-an-address"""
PUBLIC = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.32.0.0 2606:4700::1 ::ffff:11.0.0.1 64:ff9b::b00:1"


@pytest.mark.parametrize("address", FORBIDDEN.split())
def test_non_public_addresses_are_refused(address):
    assert not AddressPolicy().permits(address)


@pytest.mark.parametrize("address", PUBLIC.split())
def test_public_addresses_are_permitted(address):
    assert AddressPolicy().permits(address)


def test_an_allowed_range_opens_that_range_alone():
    policy = AddressPolicy((ipaddress.ip_network("10.1.0.0/16"),))
    assert [policy.permits(each) for each in ("10.1.2.3", "::ffff:10.1.2.3", "10.2.0.0")] == [True, True, False]


def test_hosts_judged_by_their_spelling():
    hosts = ("example.org", "wiki", "db.internal", "a.localhost.", "[::1]")
    assert [looks_public(host) for host in hosts] == [True, False, False, False, False]


@given(st.text(st.characters()), st.integers(2, 80))
def test_cleaned_text_is_one_short_line(text, limit):
    cleaned = shorten(one_line(text), limit)
    assert len(cleaned) <= limit
    assert len(cleaned.splitlines()) <= 1
    assert not any(ord(character) < 32 or 0xD800 <= ord(character) <= 0xDFFF for character in cleaned)
