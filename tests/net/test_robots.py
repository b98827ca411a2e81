"""Reading robots.txt."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from protego import Protego

from previewbot.net.robots import RobotsRules, own_rules
from previewbot.urls import parse_url
from tests.fake import outcomes, robots

PIECES = ["/", "/", "a", "ab", "%61", "%2F", "%", "%4", "é", "%C3%A9", "?", "=", "%3D", " ", ".", "-", "index.html"]
paths = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
patterns = st.lists(st.sampled_from([*PIECES, "*", "$", " # a"]), max_size=4).map("".join)


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("User-agent: *\rDisallow: /a\rUser-agent: bot\rDisallow: /b", ["Disallow: /a"]),
        ("User-agent: *\nDisallow: /a\n\nuser-agent: x\n\nUser-Agent: PreviewBot/1.0\nAllow: /b", ["Allow: /b"]),
        ("User-agent: previewbot\nAllow: /a\nUser-agent: previewbot\nAllow: /b", ["Allow: /a", "Allow: /b"]),
        ("Disallow: /a\nUser-agent: *\nDisallow: /\nUser-agent: previewbot", []),
        ("User-agent: *\nAllow: /a\nUser-agent: *WordPress*\nDisallow: /", ["Allow: /a"]),
        ("User-agent: x\nCrawl-delay: 9\nUser-agent: * # All\nCrawl-delay: 1", ["Crawl-delay: 1"]),
    ],
)
def test_which_robots_rules_are_ours(text, rules):
    assert own_rules(text.encode(), "previewbot").decode().splitlines()[1:] == rules


@given(st.binary())
def test_any_bytes_are_a_robots_file(data):
    assert own_rules(b"User-agent:" + data, "previewbot").startswith(b"User-agent: *")


@settings(max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(["Allow", "Disallow"]), patterns), max_size=4), paths)
def test_picking_the_rules_that_could_match_changes_no_verdict(rules, path):
    text = "User-agent: *\n" + "".join(f"{verb}: /{pattern}\n" for verb, pattern in rules)
    url = parse_url(f"http://a.test/{path}")
    assert RobotsRules.parse(text.encode(), "previewbot").allows(url) == Protego.parse(text).can_fetch(
        url.resource, "*"
    )


def test_large_files_are_asked_for_once(fake):
    fake.routes["/robots.txt"] = robots("".join(f"Disallow: /item/{number * 7}$\n" for number in range(18_000)))
    links = [f"http://site{number % 30}.test/item/{number // 30 * 7 + number % 2}" for number in range(120)]
    assert outcomes(fake.crawl(links, {"PREVIEW_READ_AHEAD": 10})) == {"ok": 60, "robots_denied": 60}
    assert len(fake.asked("/robots.txt")) == 30
