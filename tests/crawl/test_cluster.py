"""Local workers, a real Dask cluster, and Scrapyd."""

import json
import subprocess
import sys
import urllib.parse
import urllib.request

import psutil
import pytest

from tests.web import Reply, ended, free_port, is_listening

PAGE = "<title>A page</title>"


@pytest.fixture
def spawn(bot, tmp_path_factory):
    """Starts a Python module as a server, each in a folder of its own."""

    def start(*words, folder=None):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        folder = folder or tmp_path_factory.mktemp("server")
        bot.started.append(subprocess.Popen([sys.executable, "-m", *map(str, words)], cwd=folder, env=bot.env, **quiet))
        return psutil.Process(bot.started[-1].pid)

    return start


@pytest.fixture
def cluster(web, spawn):
    port = free_port()
    address, only_loopback = (
        f"tcp://127.0.0.1:{port}",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    spawn("dask", "scheduler", "--port", port, *only_loopback)
    workers = [spawn("dask", "worker", address, "--nthreads", 1, "--no-nanny", *only_loopback) for _ in range(2)]
    web.wait_for(lambda: is_listening(port))
    return address, workers


def slow_links(web, count):
    web.add("/page", Reply(PAGE, delay=0.3))
    return [web.url(f"site{number % 8}.test/page?{number}") for number in range(count)]


@pytest.mark.slow
def test_local_workers_give_one_feed_and_one_summary(web, bot):
    links = slow_links(web, 64)
    (bot.folder / "links.csv").write_text("key,url\n" + "".join(f"k{at},{link}\n" for at, link in enumerate(links)))
    run = bot.run("crawl", "links.csv", "--workers", 3, "-a", "id_column=key", "-a", "fields=title", "-O", "out.jsonl")
    assert [(each["line"], each["id"], each["title"]) for each in run.records] == [
        (at + 2, f"k{at}", "A page") for at in range(64)
    ]
    assert (run.status, run.stderr.splitlines()[1:]) == (0, ["  64 ok", "Feed: out.jsonl"])
    assert max(web.peak(f"site{number}.test") for number in range(8)) == 4


@pytest.mark.slow
def test_a_shard_that_keeps_dying_still_gives_records(web, bot):
    (bot.folder / "mine.py").write_text("import os\nclass Fatal:\n    def process_item(self, _): os._exit(9)\n")
    run = bot.crawl(slow_links(web, 3), "--workers", 1, settings={"ITEM_PIPELINES": '{"mine.Fatal": 50}'})
    assert (run.status, [record["status"] for record in run.records]) == (1, ["internal_error"] * 3)


@pytest.mark.slow
def test_a_killed_local_shard_is_finished_by_another(web, bot):
    crawl = bot.start("crawl", bot.write(slow_links(web, 320)), "--workers", 2, "-O", "out.jsonl", "-a", "fields=title")
    web.wait_for(bot.records)
    psutil.Process(crawl.pid).children()[0].kill()
    assert crawl.wait(120) == 0
    assert [(record["line"], record["status"]) for record in bot.records()] == [(line, "ok") for line in range(1, 321)]


@pytest.mark.parametrize("stop", ["terminate", "kill"])
@pytest.mark.slow
def test_stopping_the_client_stops_its_shards(web, bot, stop):
    crawl = bot.start("crawl", bot.write(slow_links(web, 50_000)), "--workers", 2, "-O", "out.jsonl")
    web.wait_for(bot.records)
    family = psutil.Process(crawl.pid).children(recursive=True)
    getattr(crawl, stop)()
    assert crawl.wait(30) == (1 if stop == "terminate" else -9)
    web.wait_for(lambda: all(map(ended, family)))


@pytest.mark.slow
def test_a_dask_worker_killed_in_mid_shard(web, bot, cluster):
    address, workers = cluster
    links = bot.write(slow_links(web, 480))
    crawl = bot.start("crawl", links, "--scheduler", address, "--workers", 2, "-O", "out.jsonl", "-a", "fields=title")
    web.wait_for(bot.records)
    busy = next(worker for worker in workers if worker.children())
    family = [child for worker in workers for child in worker.children(recursive=True)]
    busy.kill()
    assert crawl.wait(180) == 0, crawl.stderr.read()
    assert [(record["line"], record["status"]) for record in bot.records()] == [(line, "ok") for line in range(1, 481)]
    assert len(web.asked("/page")) > 480
    web.wait_for(lambda: all(map(ended, family)) and not any(worker.children() for worker in workers if worker != busy))


@pytest.mark.slow
def test_a_killed_client_leaves_no_crawl_on_the_cluster(web, bot, cluster):
    address, workers = cluster
    crawl = bot.start("crawl", bot.write(slow_links(web, 50_000)), "--scheduler", address, "-O", "out.jsonl")
    web.wait_for(bot.records)
    assert any(worker.children() for worker in workers)
    crawl.kill()
    web.wait_for(lambda: not any(worker.children() for worker in workers))


def test_a_cluster_is_refused_local_paths(web, bot):
    run = bot.crawl([web.url()], "--scheduler", f"tcp://127.0.0.1:{free_port()}", store="links.db")
    assert run.status == 2
    assert "share no disk" in run.stderr


@pytest.mark.slow
def test_shards_under_scrapyd(web, bot, spawn):
    port = free_port()
    (bot.folder / "scrapy.cfg").write_text(
        "[settings]\ndefault = previewbot.settings\n"
        f"[scrapyd]\nhttp_port = {port}\nitems_dir = items\npoll_interval = 0.2\n"
    )
    bot.write(slow_links(web, 16))
    spawn("scrapyd", folder=bot.folder)
    web.wait_for(lambda: is_listening(port))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(place, form=None):
        return json.load(
            opener.open(f"http://127.0.0.1:{port}/{place}", form and urllib.parse.urlencode(form).encode())
        )

    for shard in ("0/2", "1/2"):
        form = [("project", "default"), ("spider", "preview"), ("urls", bot.folder / "links.txt"), ("shard", shard)]
        assert (
            ask("schedule.json", form + [("setting", f"{name}={value}") for name, value in web.settings.items()])[
                "status"
            ]
            == "ok"
        )
    web.wait_for(lambda: ask("daemonstatus.json")["finished"] == 2)
    feeds = [bot.records(path) for path in bot.folder.glob("items/default/preview/*")]
    assert sorted((record["line"], record["title"]) for feed in feeds for record in feed) == [
        (line, "A page") for line in range(1, 17)
    ]
    assert len(feeds) == 2
    assert all(feeds)
