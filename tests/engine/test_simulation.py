"""Seeded worlds of random hosts, faults, duplicates and cancellations, on the fake transport and clock.

PREVIEWBOT_WORLDS=1000 in the environment tries more of them.
"""

import asyncio
import math
import os
import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest

from previewbot.engine.batch import Batch
from previewbot.engine.stages import run_stages
from previewbot.net.clock import now
from previewbot.net.outages import OfflineCheck
from previewbot.urls import parse_url
from tests.fake import HANG, PAGE, PICTURE, Answer, FakeWeb, in_batches, peak, redirect, robots, single_calls, suspend

WORLDS = int(os.environ.get("PREVIEWBOT_WORLDS", 25))
FAULTS = [
    HANG,
    Answer(status=404),
    Answer(status=500),
    Answer(status=502),
    Answer(status=429),
    Answer(status=429, headers={"retry-after": 20}),
    Answer(status=503, headers={"retry-after": 3600}),
    Answer("<html>", size=10**6, rate=50),
    Answer("<html>", broken=True),
]
KINDS = ["healthy"] * 4 + ["slow", "gone", "closed", "restarts", "pages", "section", "pictures", "robots", "delay"]


class World(FakeWeb):
    """A host's name tells how it behaves. `failed` has the pages and the origins that were seen to fail."""

    def __init__(self, seed):
        super().__init__()
        self.dice = dice = random.Random(seed)
        names = [f"{dice.choice(KINDS)}-{number}" for number in range(dice.randint(3, 14))]
        self.hosts = [name + dice.choice([".test", ".test", ".platform.test"]) for name in names]
        self.faults = {host: dice.choice(FAULTS) for host in [*self.hosts, "cdn.test"]}
        self.cdn_fails = dice.random() < 0.3
        self.failed, self.answered = set(), set()
        self.site = self.answer
        self.refuses_connection = self.refuses
        self.has_outage = dice.random() < 0.3
        if self.has_outage:
            start = dice.uniform(0, 5)
            end = start + dice.choice([0.5, 5, 100])
            self.is_down = lambda: self.running.client.outages.has_answered and start < now() < end
        if dice.random() < 0.2:
            self.line_rate = lambda: 500_000

    def links(self, count):
        links = []
        while len(links) < count:
            host, short = self.dice.choice(self.hosts), self.dice.random() < 0.2
            first = self.dice.randrange(60)
            for number in range(first, first + self.dice.choice([1, 1, 5, 40])):
                link = f"http://{'sho.test/' if short else ''}{host}/{number}"
                links.append(link + self.dice.choice(["", "", "", "?utm_source=mail", "#top"]))
        return links[:count]

    def refuses(self, host):
        refused = host.startswith("closed") or (host.startswith("restarts") and 0.5 < now() < 30)
        if refused and host not in self.answered:
            self.failed.add(host)
        return refused

    async def send(self, request, addresses, flow):
        response = await super().send(request, addresses, flow)
        self.answered.add(request.url.host)
        return response

    async def resolve(self, host):
        if host.startswith("gone"):
            self.failed.add(host)
        await super().resolve(host)

    def answer(self, request):
        host, path = request.url.host, request.url.path
        kind = host.partition("-")[0]
        if path == "/robots.txt" and kind == "robots":
            self.failed.add(host)
            return self.faults[host]
        if path in ("/robots.txt", "/favicon.ico"):
            return robots("Crawl-delay: 5") if kind == "delay" else Answer(status=404)
        if host == "sho.test":
            return redirect(f"http:/{path}")
        if path.endswith(".png"):
            fails = kind == "pictures" or (host == "cdn.test" and self.cdn_fails)
            return self.faults[host] if fails else Answer(PICTURE, size=400_000 * (path == "/7.png"))
        if kind == "pages" or (kind == "section" and int(path[1:]) < 40):
            self.failed.add(host + path)
            return self.faults[host]
        picture = f"http://cdn.test/{host}{path}" if int(path[1:]) % 3 == 0 else path
        page = Answer(PAGE.replace("Tides", host + path).replace("/picture", picture))
        return replace(page, think=4) if kind == "slow" else page


async def batch(world, links, cancel_at):
    records = []

    async def finish(tools, visit):
        await run_stages(tools, visit)
        records.append(visit.record)

    with suppress(TimeoutError):
        async with asyncio.timeout(cancel_at) as cancellation:
            await Batch(world.running, finish, OfflineCheck()).run(in_batches(links))
    assert max(Counter(record.line for record in records).values(), default=1) == 1
    assert cancellation.expired() or len(records) == len(links)
    assert all(record.url == links[record.line - 1] for record in records)
    return records


async def call(world, preview, link):
    await asyncio.sleep(world.dice.uniform(0, 20))
    wait, started = world.dice.choice([0.1, 2, 60]), now()
    with suppress(TimeoutError):
        async with asyncio.timeout(world.dice.choice([0.07, 1, None, None])):
            record = await preview(link, wait=wait)
            assert now() - started <= wait + 1e-6
            return [record]
    return []


def check_record(world, record, *, is_excused):
    url = parse_url(record.url.replace("sho.test/", ""))
    if record.status == "ok":
        assert record.title == url.host + url.path
    elif record.status != "pending" and not is_excused:
        assert world.failed & {url.host, url.host + url.path}, record


def check_that_nothing_is_held(world, calls):
    scheduler = world.running.client.scheduler
    assert asyncio.all_tasks() == {asyncio.current_task()}
    assert not scheduler._busy
    assert not calls._fetches
    assert scheduler._page_bytes == 0
    for limit in (scheduler.line.slots, scheduler.line.sockets, scheduler.lookups, scheduler._bodies):
        assert limit.used == 0
        assert limit.first is None


@pytest.mark.parametrize("seed", range(WORLDS))
def test_a_random_world(seed):
    world = World(seed)
    dice = world.dice

    async def script(_):
        preview, loop = single_calls(world.running), asyncio.get_running_loop()
        if dice.random() < 0.2:
            loop.call_later(dice.uniform(0, 10), suspend, 500)
        batches = [batch(world, world.links(150), None), batch(world, world.links(60), dice.choice([None, 0.3, 7, 50]))]
        first, second, *calls = await asyncio.gather(
            *batches, *(call(world, preview, link) for link in world.links(15))
        )
        for record in first + second:
            check_record(world, record, is_excused=False)
            if record.status != "ok":
                assert not parse_url(record.url).host.startswith(("healthy", "slow")) or ".platform" in record.url
        for records in calls:
            for record in records:
                check_record(world, record, is_excused=world.has_outage or "restarts" in record.url)
        await asyncio.sleep(10)
        check_that_nothing_is_held(world, preview.calls)
        await asyncio.sleep(100)
        wakes = loop.wakes
        await asyncio.sleep(1000)
        assert loop.wakes - wakes <= 2  # This sleep's own.

    settings = {"PREVIEW_READ_AHEAD": dice.choice([5, 250_000]), "ROBOTSTXT_OBEY": dice.random() < 0.8}
    world.calls(script, settings | {"RESPONSE_MAX_ACTIVE_SIZE": dice.choice([1000, 2**27])})
    for host in world.hosts:
        assert peak([each for each in world.log if each.request.url.host == host] or world.log[:1]) <= 4


@pytest.mark.parametrize("seed", range(10))
def test_a_run_on_healthy_hosts_never_idles(seed):
    dice, world = random.Random(seed), FakeWeb()
    healthy = world.site
    world.site = lambda request: replace(healthy(request), think=dice.choice([0.01, 0.05, 1]))
    world.crawl([f"http://site{int(dice.paretovariate(0.5))}.test/{dice.randrange(50)}" for _ in range(200)])
    busy_until, longest_gap = 0, 0
    for asked in sorted(world.log, key=lambda each: each.start):
        longest_gap = max(longest_gap, asked.start - busy_until)
        busy_until = max(busy_until, asked.end)
    assert longest_gap < 0.05
    assert math.isclose(world.seconds, busy_until)
