"""Feeds and image copies in a real S3 server on loopback."""

import asyncio
import csv
import errno
import gzip
import io
import json
import re
import threading
from pathlib import Path

import pytest
from scrapy.settings import Settings

from previewbot.errors import RunError, UsageError
from previewbot.feeds import s3 as storage
from previewbot.feeds.images import ImageStore
from tests.feeds.buckets import lines
from tests.feeds.exporting import OVERWRITE, Export
from tests.web import free_port, picture


def waiting(folder):
    return sorted(lines(path.read_bytes()) for path in folder.iterdir())


def test_a_crawl_uploads_batches_and_images(s3, web, bot):
    web.add("/a.png", picture())
    links = bot.write([web.add("/page", '<title>A</title><meta property="og:image" content="/a.png">')] * 5)
    settings = {"FEED_EXPORT_BATCH_ITEM_COUNT": 2, "IMAGES_STORE": s3.uri("images"), "FEED_TEMPDIR": bot.folder}
    assert bot.run("crawl", links, "-o", s3.uri("%(run_id)s-%(batch_id)05d.jsonl.gz"), settings=settings).status == 0
    stored = s3.objects()
    batches = [data for key, data in stored.items() if re.fullmatch(r"\d{8}T\d{6}Z-\w{8}-0000\d.jsonl.gz", key)]
    assert (len(batches), sorted(line for data in batches for line in lines(data))) == (3, [1, 2, 3, 4, 5])
    assert stored["images/" + json.loads(gzip.decompress(batches[2]))["image"]["path"]] == picture()
    assert len(stored) == 4
    assert not list(bot.folder.glob("*previewbot-*"))


def test_only_a_complete_run_replaces_an_object(s3, tmp_path, caplog):
    name = s3.uri("out.jsonl.gz")
    Export({name: OVERWRITE}).run(1, complete=False)
    Export({name: {}}).run(2, complete=False)
    for line in (3, 4):
        Export({name: OVERWRITE}).run(line, complete=False)
        assert (s3.feeds(), waiting(tmp_path)) == ({"out.jsonl.gz": [1, 2]}, [[line]])
    assert f"The unfinished feed is {next(tmp_path.iterdir())}" in caplog.text
    Export({name: OVERWRITE}).run(5)
    assert (s3.feeds(), waiting(tmp_path)) == ({"out.jsonl.gz": [5]}, [])


def test_batches_are_replaced_together_even_without_the_right_to_read(s3):
    feeds = {s3.uri("%(batch_id)d.jsonl.gz"): OVERWRITE | {"batch_item_count": 1}}
    s3.refuses = lambda request: request.method == "HEAD" and 403
    Export(feeds).run(1)
    Export(feeds).run(2, 3, complete=False)
    assert s3.feeds() == {"1.jsonl.gz": [1]}
    Export(feeds).run(4, 5)
    assert s3.feeds() == {"1.jsonl.gz": [4], "2.jsonl.gz": [5]}


def test_a_second_run_on_this_machine_is_refused(s3):
    async def overlap():
        first = Export({s3.uri("out.jsonl"): {}})
        await first.open()
        with pytest.raises(UsageError, match="Another run"):
            Export({s3.uri("out.jsonl"): OVERWRITE})
        await first.close()

    asyncio.run(overlap())


def test_appending_follows_the_columns_of_the_object(s3):
    s3.client.put_object(Bucket=s3.bucket, Key="out.csv.gz", Body=gzip.compress(b"status,line\r\nok,1\r\n"))
    Export({s3.uri("out.csv.gz"): {}}).run(2)
    text = gzip.decompress(s3.objects()["out.csv.gz"]).decode()
    assert list(csv.reader(io.StringIO(text))) == [["status", "line"], ["ok", "1"], ["ok", "2"]]


def test_the_bucket_is_checked_with_what_the_upload_will_send(s3, monkeypatch):
    feeds = {s3.uri("a.jsonl"): {}}
    with pytest.raises(UsageError, match="bucket absent"):
        Export({"s3://absent/a.jsonl": {}})
    with pytest.raises(UsageError, match="ACL public-read"):
        Export(feeds, FEED_STORAGE_S3_ACL="public-read")
    with pytest.raises(UsageError, match="ACL public-read"):
        ImageStore(Settings({"IMAGES_STORE": s3.uri(""), "IMAGES_STORE_S3_ACL": "public-read"})).check_writable()
    with pytest.raises(RunError, match="Cannot reach") as unreachable:
        Export(feeds, AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}")
    assert unreachable.value.exit_status == 1
    monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_supported")
    with pytest.raises(UsageError, match="UploadPart"):
        Export(feeds, UPLOAD_TIMEOUT=7)  # Another timeout, for a client that reads the environment anew.
    assert (s3.objects(), s3.client.list_multipart_uploads(Bucket=s3.bucket).get("Uploads")) == ({}, None)


@pytest.mark.parametrize(("failures", "stored", "kept"), [(3, {"run.jsonl.gz": [1]}, []), (4, {}, [[1]])])
def test_an_upload_is_retried_and_then_kept(failures, stored, kept, s3, tmp_path):
    run = Export({s3.uri("%(run_id)s.jsonl.gz"): {}})
    answers = iter([503] * failures)
    s3.refuses = lambda request: next(answers, None)
    run.run(1)
    named = [lines(Path(str(error).partition("kept at ")[2]).read_bytes()) for error in run.errors]
    assert (s3.feeds(), waiting(tmp_path), named) == (stored, kept, kept)


def test_a_server_that_stops_in_mid_run_loses_nothing(s3, tmp_path):
    run = Export({s3.uri("%(run_id)s-%(batch_id)d.jsonl.gz"): {"batch_item_count": 2}})
    s3.refuses = lambda request: request.method == "PUT" and "run-1" not in request.path and 503
    run.run(1, 2, 3, 4, 5)
    assert (s3.feeds(), waiting(tmp_path), len(run.errors)) == ({"run-1.jsonl.gz": [1, 2]}, [[3, 4], [5]], 2)


def test_a_stopped_run_does_not_wait_for_a_server_that_hangs(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_GRACE_SECONDS", 0.1)
    run = Export({s3.uri("%(run_id)s.jsonl.gz"): {}}, UPLOAD_TIMEOUT=600)
    ended = threading.Event()
    s3.refuses = lambda request: ended.wait() and 503
    run.crawler.crawling = False
    run.run(1, complete=False)
    ended.set()
    assert (waiting(tmp_path), "stopped first" in str(run.errors[0])) == ([[1]], True)


@pytest.mark.parametrize(("options", "call"), [(OVERWRITE, "os.write"), ({}, "shutil.copyfileobj")])
def test_a_full_temporary_folder_is_one_sentence_and_the_object_stays(options, call, s3, tmp_path, monkeypatch, caplog):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Export({s3.uri("out.jsonl.gz"): {}}).run(1)
    with monkeypatch.context() as patch:
        patch.setattr(call, no_room)
        (error,) = Export({s3.uri("out.jsonl.gz"): options}).run(2).errors
    assert str(tmp_path) in str(error) and "No space left" in str(error)
    assert (s3.feeds(), "Traceback" in caplog.text) == ({"out.jsonl.gz": [1]}, False)
