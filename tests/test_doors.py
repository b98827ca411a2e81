"""One table of cases, through every door: each gives the same record, and the store keeps the same."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import previewbot
from tests.service.conftest import Service
from tests.web import Reply, picture, redirect

PAGE = '<title>Tides</title><meta property="og:image" content="/a.png">'
WHOLE = {"status": "ok", "title": "Tides", "partial": False, "theme_color": "#2a6fb0"}
CASES = {  # By the link's place: what is served there, and what its record says.
    "a.test/page": (PAGE, WHOLE),
    "a.test/page?utm_source=mail#top": (PAGE, WHOLE),
    "short.test/x": (redirect("/y"), WHOLE),
    "short.test/y": (PAGE, WHOLE),
    "a.test/photo.png": (picture(), {"status": "ok", "type": "image"}),
    "b.test/page": (PAGE.replace("/a.png", "/broken.png"), {"status": "ok", "image": None, "partial": True}),
    "b.test/broken.png": (Reply(status=500), {"status": "http_error", "http_status": 500}),
    "c.test/signed?utm_source=key": (lambda asked: PAGE if "utm" in asked.target else Reply(status=403), WHOLE),
    "c.test/signed": (lambda asked: PAGE if "utm" in asked.target else Reply(status=403), {"status": "blocked"}),
    "d.test/absent": (Reply(status=404), {"status": "not_found", "title": None}),
    "d.test/wall": (Reply(PAGE, headers={"cf-mitigated": "challenge"}), {"status": "blocked", "title": None}),
    "d.test/loop": (redirect("/loop"), {"status": "redirect_error"}),
    "d.test/closed": (PAGE, {"status": "robots_denied"}),
    "busy.test/page": (Reply(status=429, headers={"Retry-After": 3600}), {"status": "rate_limited"}),
    "gone.test/page": (PAGE, {"status": "dns_error"}),
    "inner.test/page": (PAGE, {"status": "private_address"}),
}
ARGUMENTS = {"render": "never", "store": "app.db"}


def by_crawl(bot, links):
    return bot.crawl(links, **ARGUMENTS).records


def by_enrich(bot, links):
    with closing(sqlite3.connect("app.db")) as database, database:
        database.execute("CREATE TABLE links (id INTEGER PRIMARY KEY, url)")
        database.executemany("INSERT INTO links (url) VALUES (?)", zip(links))
    return bot.run("enrich", "app.db", "--table", "links", "--render", "never", "-O", "out.jsonl").records


def by_preview_many(bot, links):
    with previewbot.Client(settings=bot.web.settings, **ARGUMENTS) as client:
        return [record.to_dict() for record in client.preview_many(links)]


def by_preview(bot, links):
    with previewbot.Client(settings=bot.web.settings, **ARGUMENTS) as client:
        return [record.to_dict() for record in call_each(client.preview, links)]


def by_service(bot, links):
    return call_each(start_service(bot).preview, links)


def by_service_batch(bot, links):
    return start_service(bot).ask("/previews", links).lines


def start_service(bot):
    process = bot.start("serve", "--port", 0, "--render", "never", "--store", "app.db", settings=bot.web.settings)
    return Service(process.stderr.readline().split()[-1])


def call_each(preview, links):
    first = preview(links[0])  # Before anything has answered, a single call's dead name is not stored.
    with ThreadPoolExecutor(len(links)) as pool:
        return [first, *pool.map(preview, links[1:])]


@pytest.mark.parametrize("door", [by_crawl, by_enrich, by_preview_many, by_preview, by_service, by_service_batch])
def test_every_door_gives_and_stores_the_same(web, bot, door, monkeypatch):
    monkeypatch.chdir(bot.folder)
    web.add("/a.png", picture())
    web.add("/robots.txt", Reply("User-agent: *\nDisallow: /closed", type="text/plain"))
    expected = {web.add(place, reply): values for place, (reply, values) in CASES.items()}
    records = door(bot, list(expected))
    with closing(sqlite3.connect("app.db")) as database:
        stored = [json.loads(record) for (record,) in database.execute("SELECT record FROM previewbot_previews")]
    for found in (records, stored):
        assert len(found) == len(expected)
        assert {each["url"]: {key: each[key] for key in expected[each["url"]]} for each in found} == expected
    assert len(web.asked("a.test/page")) == 1
