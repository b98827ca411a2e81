"""Manners, and hosts that fail. All times are the fake clock's."""

import asyncio

import pytest

from previewbot.net.clock import now
from tests.fake import HANG, PAGE, Answer, gaps, healthy, outcomes, pages, peak, redirect, robots, sites

TAGS = {"fields": "title"}
NO_ROBOTS = {"ROBOTSTXT_OBEY": False}


def test_the_host_limit_holds_for_pages_redirects_and_images_alike(fake):
    fake.routes["short.test/page"] = lambda request: redirect(f"http://one.test/page{request.url.query}x")
    fake.routes["one.test/page"] = lambda request: PAGE.replace(".png", f".png{request.url.query}")
    records = fake.crawl(pages("one.test", 20) + pages("short.test", 20), {"CONCURRENT_REQUESTS_PER_DOMAIN": 3})
    assert outcomes(records) == {"ok": 40}
    assert peak([each for each in fake.log if each.request.url.host == "one.test"]) == 3


def test_waiting_for_a_turn_costs_a_link_none_of_its_time(fake):
    fake.routes["/page"] = Answer(PAGE, think=20)
    assert outcomes(fake.crawl(pages("one.test", 8), {"CONCURRENT_REQUESTS_PER_DOMAIN": 1})) == {"ok": 8}


@pytest.mark.parametrize(
    ("pace", "expected"),
    [
        ({"DOWNLOAD_DELAY": 4}, [4, 4]),
        ({"DOWNLOAD_SLOTS": {"one.test": {"delay": 3}}}, [3, 3]),
        ({"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 8}, [8, 4.025]),
    ],
)
def test_scrapys_pacing_keeps_its_meaning(fake, pace, expected):
    fake.crawl(pages("one.test", 3), pace | {"DOWNLOAD_DELAY_JITTER": 0} | NO_ROBOTS, **TAGS)
    assert gaps(fake.log) == pytest.approx(expected)


def test_retry_after_pauses_that_host_alone(fake):
    fake.routes["busy.test/page"] = lambda _: PAGE if now() > 1 else Answer(status=429, headers={"retry-after": 40})
    assert outcomes(fake.crawl(pages("busy.test", 30) + pages("other.test", 30))) == {"ok": 60}
    assert not [each for each in fake.asked("busy.test/page") if 1 < each.start < 40]
    assert fake.finished[60] < 5


def test_a_single_call_is_tried_whatever_became_of_the_hosts_other_pages(fake):
    async def script(preview):
        fake.routes["/page"] = HANG
        await asyncio.gather(*map(preview, pages("one.test", 8)))
        del fake.routes["/page"]
        return await preview("http://one.test/page")

    assert fake.calls(script).status == "ok"


@pytest.mark.parametrize(
    "answer", [HANG, Answer(status=503), Answer(status=429), Answer(status=503, headers={"retry-after": 60})]
)
def test_a_hosts_pictures_do_not_fail_its_pages(fake, answer):
    fake.routes["/page"] = lambda request: PAGE.replace(".png", f".png{request.url.query}")
    fake.routes["/picture.png"] = answer
    records = fake.crawl(pages("shop.test", 200))
    assert {(each.status, each.partial) for each in records} == {("ok", True)}
    assert fake.seconds < 120


@pytest.mark.parametrize("seconds", [3, 20, 55])
@pytest.mark.parametrize("others", [0, 20])
def test_an_origin_that_was_answering_is_waited_for(fake, seconds, others):
    fake.routes["/page"] = lambda request: PAGE.replace(".png", f".png{request.url.query}")
    fake.refuses_connection = lambda host: host == "big.test" and 1 < now() < 1 + seconds
    assert outcomes(fake.crawl(sites(others) + pages("big.test", 200))) == {"ok": 200 + others}


def test_an_origin_that_stays_away_fails_its_links_after_a_minute(fake):
    fake.refuses_connection = lambda host: host == "big.test" and now() > 1
    records = fake.crawl(sites(20) + pages("big.test", 500), **TAGS)
    assert set(outcomes(records)) == {"thin", "connection_error"}
    assert min(fake.finished[each.line] for each in records if each.status != "ok") > 61
    assert fake.seconds < 80


def test_a_restart_behind_a_gateway_costs_no_link(fake):
    fake.site = lambda request: Answer(status=502) if 1 < now() < 9 else healthy(request)
    assert outcomes(fake.crawl(pages("big.test", 200))) == {"ok": 200}


@pytest.mark.parametrize(
    ("answer", "seconds"), [(Answer(status=503, headers={"retry-after": 60}), 5), (Answer(status=503), 40), (HANG, 50)]
)
def test_a_picture_host_that_is_down_costs_only_its_pictures(fake, answer, seconds):
    fake.routes["/page"] = lambda request: PAGE.replace("/picture", f"http://cdn.test/{request.url.host}")
    fake.site = lambda request: answer if request.url.host == "cdn.test" else healthy(request)
    records = fake.crawl(sites(200))
    assert {(each.status, each.title, each.partial) for each in records} == {("ok", "Tides", True)}
    assert fake.seconds < seconds


def test_subdomains_that_are_turned_away_together_are_asked_more_slowly(fake):
    def site(request):
        crowd = sum(each.end > now() for each in fake.log[-400:] if each.request.url.host.endswith(".blog.test"))
        return Answer(status=503, think=0.01) if crowd > 10 and "blog" in request.url.host else healthy(request)

    fake.site = site
    assert outcomes(fake.crawl([f"http://user{n}.blog.test/page" for n in range(150)] + sites(20))) == {"ok": 170}


@pytest.mark.parametrize("dead", [Answer(status=503), Answer(status=503, headers={"retry-after": 60}), HANG])
def test_dead_applications_do_not_fail_the_living_ones_beside_them(fake, dead):
    fake.site = lambda request: dead if request.url.host.startswith("dead") else healthy(request)
    records = fake.crawl([f"http://{'dead' if n % 10 else 'alive'}{n}.herokuapp.com/page" for n in range(200)])
    living = [each for each in records if "alive" in each.url]
    assert outcomes(living) == {"ok": 20}
    assert max(fake.finished[each.line] for each in living) < 15


def test_a_site_that_limits_all_its_subdomains_is_left_alone_in_the_end(fake):
    fake.site = Answer(status=429, headers={"retry-after": 30})
    found = outcomes(fake.crawl([f"http://user{n}.blog.test/page" for n in range(1000)]))
    assert found["pending"] > 800
    assert fake.seconds < 400


@pytest.mark.parametrize(("links", "seconds"), [(1, 2), (50, 12)])
def test_a_hiccup_of_robots_txt_does_not_close_the_site(fake, links, seconds):
    fake.routes["/robots.txt"] = lambda _: Answer(status=503 if now() < seconds else 404)
    assert outcomes(fake.crawl(pages("one.test", links))) == {"ok": links}


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (Answer(status=500), "http_error"),
        (Answer(status=429, headers={"retry-after": 120}), "rate_limited"),
        (Answer(status=503, headers={"cf-mitigated": "challenge"}), "blocked"),
        (Answer("User-agent: *\nAllow: /", broken=True), "connection_error"),
        (robots("Disallow: /page"), "robots_denied"),
    ],
)
def test_a_page_is_not_fetched_unless_its_robots_txt_allows_it(fake, answer, status):
    fake.routes["/robots.txt"] = answer
    assert (outcomes(fake.crawl(pages("one.test", 3))), fake.asked("/page")) == ({status: 3}, [])


def test_an_exempt_host_and_its_subdomains_need_no_robots_txt(fake):
    fake.routes["/robots.txt"] = robots("Disallow: /")
    links = [f"http://{host}/page" for host in ("mine.test", "www.mine.test", "notmine.test")]
    records = fake.crawl(links, {"PREVIEW_ROBOTS_EXEMPT": "Mine.test"})
    assert [each.status for each in records] == ["ok", "ok", "robots_denied"]


@pytest.mark.parametrize(
    ("stated", "settings", "gap"), [(5, {}, 5), (900, {}, 30), (5, {"PREVIEW_MAX_CRAWL_DELAY": 0}, 0)]
)
def test_crawl_delay_spaces_a_hosts_pages(fake, stated, settings, gap):
    fake.routes["/robots.txt"] = robots(f"Crawl-delay: {stated}")
    assert outcomes(fake.crawl(pages("one.test", 4), settings)) == {"ok": 4}
    assert all(gap <= each + 1e-6 < gap + 0.1 for each in gaps(fake.asked("/page")))


def test_the_contact_is_added_to_the_default_user_agent_alone(fake):
    for settings in ({}, {"USER_AGENT": "mine/1"}):
        fake.crawl(sites(1), {"PREVIEW_CONTACT": "bots@example.org"} | settings | NO_ROBOTS, **TAGS)
    default, own = (each.request.headers["User-Agent"] for each in fake.log)
    assert (default.endswith("(like facebookexternalhit/1.1; +bots@example.org)"), own) == (True, "mine/1")
