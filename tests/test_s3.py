"""Feeds and image copies in a real S3 server on loopback."""

import gzip
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import boto3
import pytest

from tests.web import Reply, free_port, is_listening, picture

PAGE = "<title>A page</title>"
BATCHES = "s3://previews/runs/%(run_id)s-%(batch_id)05d.jsonl.gz"


class S3:
    def __init__(self, server, client):
        self.server, self.client = server, client

    def objects(self):
        keys = [each["Key"] for each in self.client.list_objects_v2(Bucket="previews").get("Contents", [])]
        return {key: self.client.get_object(Bucket="previews", Key=key)["Body"].read() for key in keys}


@pytest.fixture
def s3(web, bot):
    port = free_port()
    server = subprocess.Popen(
        [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], stderr=subprocess.DEVNULL
    )
    access = {"endpoint_url": f"http://127.0.0.1:{port}", "aws_access_key_id": "key", "aws_secret_access_key": "secret"}
    bot.env = {name: value for name, value in bot.env.items() if not name.startswith("AWS_")}
    bot.env |= {"AWS_" + name.upper().removeprefix("AWS_"): value for name, value in access.items()}
    bot.env |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1", "TMPDIR": str(bot.folder)}
    try:
        web.wait_for(lambda: is_listening(port))
        client = boto3.client("s3", region_name="us-east-1", **access)
        client.create_bucket(Bucket="previews")
        yield S3(server, client)
    finally:
        server.kill()
        server.wait()


def lines(*packed):
    return sorted(json.loads(line)["line"] for data in packed for line in gzip.decompress(data).splitlines())


def test_batches_images_and_appending(web, bot, s3):
    web.add("/a.png", picture())
    links = bot.write([web.add("/page", PAGE + '<meta property="og:image" content="/a.png">')] * 5)
    settings = {"FEED_EXPORT_BATCH_ITEM_COUNT": 2, "IMAGES_STORE": "s3://previews/images"}
    assert bot.run("crawl", links, "-o", BATCHES, settings=settings).status == 0
    stored = s3.objects()
    batches = [data for key, data in stored.items() if re.fullmatch(r"runs/\d{8}T\d{6}Z-\w{8}-0000\d.jsonl.gz", key)]
    assert (len(batches), lines(*batches)) == (3, [1, 2, 3, 4, 5])
    assert stored["images/" + json.loads(gzip.decompress(batches[2]))["image"]["path"]] == picture()
    assert len(stored) == 4

    for flag, count in (("-o", 5), ("-o", 10), ("-O", 5)):
        assert bot.run("crawl", links, flag, "s3://previews/all.jsonl.gz").status == 0
        assert len(lines(s3.objects()["all.jsonl.gz"])) == count
    assert not list(bot.folder.glob("previewbot-*"))


def test_the_bucket_is_checked_before_the_first_link(web, bot, s3):
    links = bot.write([web.url()])
    runs = [
        bot.run("crawl", links, "-o", "s3://absent/a.jsonl"),
        bot.run("crawl", links, settings={"IMAGES_STORE": "s3://absent/"}),
    ]
    s3.server.kill()
    runs.append(bot.run("crawl", links, "-o", BATCHES))
    assert [(run.status, len(run.stderr.splitlines())) for run in runs] == [(2, 1), (2, 1), (1, 1)]
    assert web.requests == []


def start_and_store_one_batch(web, bot, s3):
    crawl = bot.start("crawl", "-", "-o", BATCHES, settings={"FEED_EXPORT_BATCH_ITEM_COUNT": 2, "UPLOAD_TIMEOUT": 2})
    crawl.stdin.write(f"{web.add('/page', Reply(PAGE))}\n" * 2)
    crawl.stdin.flush()
    web.wait_for(lambda: s3.objects() and not list(bot.folder.glob("previewbot-*")))
    return crawl


def test_a_server_that_stops_in_mid_run_loses_nothing(web, bot, s3):
    crawl = start_and_store_one_batch(web, bot, s3)
    s3.server.kill()
    _, shown = crawl.communicate(f"{web.url('/page')}\n" * 3, timeout=120)
    kept = {Path(path) for path in re.findall(r"The batch is kept at (\S+)", shown)}
    assert crawl.returncode == 1
    assert lines(*(path.read_bytes() for path in kept)) == [3, 4, 5]


def test_a_failed_upload_is_retried(web, bot, s3):
    crawl = start_and_store_one_batch(web, bot, s3)
    s3.client.delete_object(Bucket="previews", Key=next(iter(s3.objects())))
    s3.client.delete_bucket(Bucket="previews")
    crawl.stdin.write(f"{web.url('/page')}\n")
    crawl.stdin.close()
    assert "will be tried again" in crawl.stderr.readline()
    s3.client.create_bucket(Bucket="previews")
    assert crawl.wait(60) == 0
    assert lines(*s3.objects().values()) == [3]


def test_a_signal_ends_the_run_even_when_the_server_hangs(web, bot, s3):
    crawl = bot.start("crawl", "-", "-o", BATCHES, "-o", "out.jsonl", settings={"UPLOAD_TIMEOUT": 600})
    crawl.stdin.write(f"{web.add('/page', PAGE)}\n")
    crawl.stdin.flush()
    web.wait_for(bot.records)
    s3.server.send_signal(signal.SIGSTOP)
    crawl.terminate()
    assert crawl.wait(30) == 1
    assert lines(Path(re.findall(r"kept at (\S+)", crawl.stderr.read())[0]).read_bytes()) == [1]
