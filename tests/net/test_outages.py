"""Our own network's trouble is never the link's. All times are the fake clock's."""

import asyncio
from collections import Counter

import pytest

from previewbot import OutageError
from previewbot.net.clock import now
from previewbot.net.failures import Reason, unanswered
from tests.fake import HANG, PAGE, Answer, outcomes, pages, sites, suspend

FEW_AT_ONCE = {"CONCURRENT_REQUESTS": 16}


def refusal(host):
    return unanswered("dns_error", f"The name server refused to look up {host}.", Reason.RESOLVER_REFUSED)


@pytest.mark.parametrize("silently", [False, True])
@pytest.mark.parametrize("seconds", [0.1, 3, 9, 45, 280])
def test_an_outage_costs_no_link(fake, seconds, silently):
    fake.is_down, fake.silently = lambda: 0.5 < now() < 0.5 + seconds, silently
    assert outcomes(fake.crawl(sites(120), FEW_AT_ONCE)) == {"ok": 120}
    assert set(fake.probes) <= {each.request.url.host for each in fake.log}


def test_a_network_that_comes_and_goes_costs_no_link(fake):
    fake.is_down = lambda: now() % 4 > 0.6
    assert outcomes(fake.crawl(sites(150), FEW_AT_ONCE)) == {"ok": 150}


def test_a_blip_costs_no_link_of_a_list_with_one_site(fake):
    fake.is_down = lambda: 1 < now() < 6
    assert outcomes(fake.crawl([f"http://one.test/{number}" for number in range(150)])) == {"ok": 150}


def test_an_outage_that_stays_ends_the_run_and_blames_no_link(fake, caplog):
    fake.is_down = lambda: now() > 0.5
    with pytest.raises(OutageError, match=r"PREVIEW_OUTAGE_WAIT \(60 s\)"):
        fake.crawl(sites(120), FEW_AT_ONCE | {"PREVIEW_OUTAGE_WAIT": 60})
    assert set(outcomes(visit.record for visit in fake.visits)) == {"ok"}
    assert "Waiting for the network" in caplog.text


def test_the_progress_display_learns_of_the_wait(fake):
    seen = set()

    def is_down():
        seen.add(fake.batch.waiting_for())
        return 0.5 < now() < 5

    fake.is_down = is_down
    fake.crawl(sites(120), FEW_AT_ONCE)
    assert {None, "the network"} <= seen


def test_links_that_failed_before_the_first_answer_are_tried_again(fake):
    fake.is_down = lambda: len(fake.lookups) < 50
    assert outcomes(fake.crawl(sites(100))) == {"ok": 100}


@pytest.mark.parametrize("silently", [False, True])
@pytest.mark.parametrize("count", [1, 3, 100])
def test_a_run_with_no_network_is_offline_however_few_its_sites(fake, count, silently):
    fake.is_down, fake.silently = lambda: True, silently
    assert outcomes(fake.crawl(sites(count) * 2 + pages("site0.test", 300))) == {"dns_error": 2 * count + 300}
    assert "network seems to be down" in fake.offline.problem
    assert all(visit.reading.unconfirmed for visit in fake.visits)  # Such a failure is not stored.
    assert fake.seconds < 40


@pytest.mark.parametrize(
    ("links", "is_offline"),
    [
        (sites(19, "gone"), False),
        (sites(20, "gone"), True),
        ([f"http://gone{number}.blogspot.com/" for number in range(30)], False),
        (sites(3, "silent"), False),
    ],
)
def test_dead_links_with_a_name_server_that_answers(fake, links, is_offline):
    async def resolve(host):
        raise unanswered("dns_error", "No address.", transient=host.startswith("silent"))

    fake.resolve = resolve
    assert outcomes(fake.crawl(links)) == {"dns_error": len(links)}
    assert bool(fake.offline.problem) == is_offline
    assert {bool(visit.reading.unconfirmed) for visit in fake.visits} == {is_offline}


def test_losing_the_name_servers_is_an_outage_even_with_one_site(fake):
    fake.is_down = lambda: 1 < now() < 200
    assert outcomes(fake.crawl(pages("one.test", 150))) == {"ok": 150}


def test_a_platform_that_shuts_us_out_is_no_outage(fake, caplog):
    fake.refuses_connection = lambda host: host.endswith("blogspot.com") and now() > 0.8
    blogs = [f"http://user{number}.blogspot.com/page" for number in range(500)]
    records = fake.crawl(blogs + sites(20), {"PREVIEW_OUTAGE_WAIT": 20})
    assert outcomes(records[-20:]) == {"ok": 20}
    assert outcomes(records)["connection_error"] > 100
    assert "Waiting" not in caplog.text


@pytest.mark.parametrize("outlives_it", [True, False], ids=["the connection lives", "the connection is lost"])
def test_a_suspension_is_charged_to_no_link(fake, outlives_it):
    def page(_):
        if len(fake.asked("/page")) == 30:
            asyncio.get_running_loop().call_later(0.5, suspend, 600)
        return Answer(PAGE, think=2) if outlives_it or len(fake.asked("/page")) > 30 else HANG

    fake.routes["/page"] = page
    assert outcomes(fake.crawl(sites(30))) == {"ok": 30}


def test_a_dead_list_longer_than_the_read_ahead_still_ends(fake):
    assert outcomes(fake.crawl(sites(100, "gone"), {"PREVIEW_READ_AHEAD": 10})) == {"dns_error": 100}


def test_dead_links_are_no_outage_and_no_request_is_repeated_to_tell(fake, caplog):
    fake.refuses_connection = lambda host: host.startswith("closed")
    fake.routes["hung.test/page"] = HANG
    links = [*sites(20), *sites(200, "gone"), *sites(200, "closed"), "http://hung.test/page"]
    assert outcomes(fake.crawl(links)) == {"ok": 20, "dns_error": 200, "connection_error": 200, "timeout": 1}
    assert set(Counter(each.request.url for each in fake.log).values()) == {1}
    assert not any(visit.reading.unconfirmed for visit in fake.visits)
    assert "Waiting" not in caplog.text


def test_one_site_that_goes_down_is_no_outage(fake):
    fake.refuses_connection = lambda host: now() > 1
    found = outcomes(fake.crawl([f"http://one.test/{number}" for number in range(300)]))
    assert found["connection_error"] > 200
    assert fake.seconds < 90


def test_a_proxy_that_refuses_us_in_mid_run_is_an_outage_even_with_one_site(fake):
    async def connect(host):
        if 1 < now() < 100:
            raise unanswered("connection_error", "The proxy refused us.", Reason.PROXY_FAILED)

    fake._connect = connect
    links = [f"http://one.test/{number}" for number in range(150)]
    assert outcomes(fake.crawl(links, {"PREVIEW_PROXY": "http://proxy.test"})) == {"ok": 150}


@pytest.mark.parametrize("most", [6, 75])
def test_a_busy_resolver_costs_no_link(fake, most):
    waiting = 0

    async def resolve(host):
        nonlocal waiting
        if waiting >= most:
            raise refusal(host)
        waiting += 1
        try:
            await asyncio.sleep(0.7)
        finally:
            waiting -= 1

    fake.resolve = resolve
    assert outcomes(fake.crawl(sites(300))) == {"ok": 300}
    assert fake.lookups.total() < 600


@pytest.mark.parametrize(("ration", "period"), [(100, 60), (15, 5)])
def test_a_rationed_resolver_costs_no_link(fake, ration, period):
    asked = Counter()

    async def resolve(host):
        asked[now() // period] += 1
        refused = asked[now() // period] > ration
        await asyncio.sleep(0.01)
        if refused:
            raise refusal(host)

    fake.resolve = resolve
    assert outcomes(fake.crawl(sites(250))) == {"ok": 250}


def test_a_name_that_the_resolver_always_refuses_is_that_links_failure(fake):
    async def resolve(host):
        if host.startswith("banned"):
            raise refusal(host)

    fake.resolve = resolve
    assert outcomes(fake.crawl(sites(30) + sites(30, "banned"))) == {"ok": 30, "dns_error": 30}
    assert fake.seconds < 30


def test_stalled_names_do_not_starve_healthy_ones(fake):
    async def resolve(host):
        if host.startswith("silent"):
            await asyncio.sleep(600)
            raise unanswered("dns_error", "No answer.")

    fake.resolve = resolve
    fake.crawl([*sites(200, "silent"), "http://site.test/page"], fields="title")
    assert fake.finished[201] < 10


@pytest.mark.parametrize("silently", [False, True])
def test_a_single_call_does_not_wait_out_an_outage_and_leaves_nothing_behind(fake, silently):
    async def script(preview):
        await asyncio.gather(*map(preview, sites(5)))
        fake.is_down, fake.silently, started = lambda: True, silently, now()
        failed = await preview("http://new.test/page")
        seconds = now() - started
        fake.is_down = lambda: False
        return failed.status, seconds < 14, (await preview("http://new.test/page")).status

    assert fake.calls(script) == ("dns_error", True, "ok")
