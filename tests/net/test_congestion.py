"""The controller alone, then whole runs on a simulated line. All times are the fake clock's."""

import asyncio
import random
from dataclasses import replace

import pytest

from previewbot.net.clock import now
from previewbot.net.congestion import FIRST_LIMIT, LEAST_LIMIT, CongestionControl, Sample
from tests.fake import HANG, Answer, healthy, outcomes, peak, sites

MBIT = 125_000
CEILING = 384


def drive(control, seconds, *, line, each, size=100_000, think=0.05):
    """Keep every place filled. A transfer gets `each` bytes a second, or its share of the line if that is less."""
    for _ in range(int(seconds * 5)):
        transfers = moving = control.limit
        for _ in range(30):
            arriving = size / min(each, line / max(moving, 1))
            moving = (moving + transfers * arriving / (arriving + think)) / 2
        finished = 0.2 * transfers / (arriving + think)
        control.observe(Sample(0.2, finished * size, finished, moving, transfers, True))
    return control.limit


@pytest.mark.parametrize(
    ("world", "seconds", "least", "most"),
    [
        ({"line": 1e10, "each": 1e7}, 2, CEILING, CEILING),
        ({"line": 1e10, "each": 1e7, "think": 5}, 2, CEILING, CEILING),
        ({"line": 1e10, "each": 30_000}, 12, CEILING, CEILING),
        ({"line": 1e10, "each": 5_000}, 30, CEILING, CEILING),
        ({"line": 20 * MBIT, "each": 1e7}, 15, 6, 16),
        ({"line": 1 * MBIT, "each": 1e7}, 20, LEAST_LIMIT, 6),
        ({"line": 20 * MBIT, "each": 50_000}, 30, 35, 130),
    ],
    ids=["fast", "slow to answer", "slow to send", "crawling", "20 Mbit", "1 Mbit", "slow sites on a slow line"],
)
def test_the_limit_that_is_found(world, seconds, least, most):
    assert least <= drive(CongestionControl(CEILING), seconds, **world) <= most


def test_the_limit_follows_the_line_down_and_up():
    control = CongestionControl(CEILING)
    assert (drive(control, 5, line=1e10, each=1e7), control.crowded) == (CEILING, False)
    assert (drive(control, 15, line=5 * MBIT, each=1e7) < 10, control.crowded) == (True, True)
    assert (drive(control, 15, line=1e10, each=1e7), control.crowded) == (CEILING, False)


def test_the_limit_grows_only_while_it_is_used_and_never_past_the_ceiling():
    control = CongestionControl(CEILING)
    for _ in range(50):
        control.observe(Sample(0.2, 10**6, 10, 1, 3, False))
    assert control.limit == FIRST_LIMIT
    assert drive(CongestionControl(2), 10, line=MBIT, each=1e7) == 2


def heavy(page=60_000, picture=150_000, **changes):
    sizes = {"/page": page, "/picture.png": picture}
    return lambda request: replace(healthy(request), size=sizes.get(request.url.path, 0), **changes)


@pytest.mark.parametrize(
    ("mbit", "links", "site"),
    [
        (20, 300, {}),
        (2, 60, {}),
        (0.3, 40, {}),
        (5, 20, {"picture": 3_000_000}),
    ],
)
def test_a_slow_line_is_kept_full_and_costs_no_picture(fake, mbit, links, site):
    fake.site, fake.line_rate = heavy(**site), lambda: mbit * MBIT
    assert outcomes(fake.crawl(sites(links))) == {"ok": links}
    least = links * (site.get("page", 60_000) + site.get("picture", 150_000)) / (mbit * MBIT)
    assert fake.seconds < 1.25 * least


def test_slow_servers_that_all_answer_at_once_on_a_slow_line_cost_no_picture(fake):
    fake.site, fake.line_rate = heavy(30_000, 30_000, think=2), lambda: 2 * MBIT
    assert outcomes(fake.crawl(sites(250))) == {"ok": 250}


def test_a_line_that_collapses_in_mid_run_costs_no_picture(fake):
    fake.site, fake.line_rate = heavy(think=0.5), lambda: 1000 * MBIT if now() < 3 else 2 * MBIT
    assert outcomes(fake.crawl(sites(450))) == {"ok": 450}
    assert fake.peak > 300


@pytest.mark.parametrize(("site", "seconds"), [({"think": 3}, 30), ({"rate": 40_000}, 25)])
def test_slow_sites_are_not_a_slow_line(fake, site, seconds):
    fake.site = heavy(**site)
    assert outcomes(fake.crawl(sites(500))) == {"ok": 500}
    assert fake.seconds < seconds


def test_a_full_line_gives_dead_and_dripping_sites_no_endless_time(fake):
    fake.site, fake.line_rate = heavy(), lambda: 5 * MBIT
    fake.routes = {"hung.test/page": HANG, "drip.test/page": Answer("<html>", size=10**6, rate=5)}
    records = fake.crawl(["http://hung.test/page", "http://drip.test/page", *sites(100)])
    assert outcomes(records) == {"ok": 100, "timeout": 2}
    assert fake.seconds < 100


@pytest.mark.parametrize("seed", [2, 4, 14])
def test_a_line_whose_rate_wavers_costs_no_picture(fake, seed):
    dice = random.Random(seed)
    rates = [MBIT * dice.uniform(0.7, 1.3) for _ in range(1000)]
    sizes = {f"site{number}.test": min(int(dice.lognormvariate(11.7, 0.9)), 10**6) for number in range(80)}
    fake.site = lambda request: heavy(30_000, sizes[request.url.host])(request)
    fake.line_rate = lambda: rates[int(now())]
    assert outcomes(fake.crawl(sites(80))) == {"ok": 80}


@pytest.mark.parametrize("count", [5, 20, 32, 60])
@pytest.mark.parametrize("slow", [Answer("<html>", size=400_000, rate=8000), HANG], ids=["dripping", "hung"])
def test_slow_servers_do_not_hold_up_a_call_to_a_fast_one(fake, count, slow):
    async def script(preview):
        calls = [asyncio.create_task(preview(link)) for link in sites(count, "slow")]
        await asyncio.sleep(8)
        record, seconds = await preview("http://fast.test/page"), now() - 8
        await asyncio.gather(*calls)
        return record, seconds

    fake.routes = {f"slow{number}.test/page": slow for number in range(count)}
    record, seconds = fake.calls(script)
    assert record.status == "ok"
    assert seconds < 2.5


def test_hundreds_of_hung_hosts_do_not_take_every_slot(fake):
    fake.site = lambda request: HANG if request.url.host.startswith("hung") else healthy(request)
    fake.crawl(sites(5) + sites(500, "hung") + sites(20, "later"))
    assert fake.finished[525] < 10


def test_large_pictures_wait_for_memory_and_none_is_lost(fake):
    fake.site = heavy(1000, 5 * 2**20, think=0.6, rate=10**7)
    assert outcomes(fake.crawl(sites(150))) == {"ok": 150}
    whole = [each for each in fake.asked("/picture.png") if each.end - each.start > 1]
    assert peak([replace(each, start=each.start + 0.7) for each in whole]) <= 13  # 64 MiB.


def test_concurrent_requests_is_a_ceiling(fake):
    fake.crawl(sites(200), {"CONCURRENT_REQUESTS": 7})
    assert fake.peak == 7
