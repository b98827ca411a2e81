"""Every link of an entry, several files, and files in a bucket."""

import gzip
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.settings import Settings

from previewbot.errors import RunError, UsageError
from previewbot.feeds.bucket import open_input
from previewbot.items import Link
from previewbot.links import Skipped, all_links, first_link, open_links, text_links
from tests.links.files import parquet, workbook

A = "https://a.test/a"
B = "https://b.test/b"
POST = f"see {A}, or {B}!"
POSTS = {  # The content, its first row's line, and that row's id.
    "text": (f"{POST}\n{B}\n", 1, None),
    "csv": (f'id,text\n7,"{POST}"\n8,{B}\n', 2, "7"),
    "a cell that is a list": (f'id,url\n7,"{A},{B}"\n8,{B}\n', 2, "7"),
    "unquoted comma": (f"id,text\n7,{POST}\n8,{B}\n9,{B}\n10,{B}\n11,{B}\n", 2, "7"),
    "json": (json.dumps([{"id": 7, "text": POST}, {"id": 8, "text": B}]), 1, "7"),
    "json lines": (f'{{"id": 7, "text": "{POST}"}}\n{{"id": 8, "text": "{B}"}}\n', 1, "7"),
    "xlsx": (workbook([["id", "text"], [7, POST], [8, B]]), 2, "7"),
    "parquet": (parquet(id=[7, 8], text=[POST, B]), 1, "7"),
}


@pytest.mark.parametrize(("content", "line", "id"), POSTS.values(), ids=POSTS)
def test_every_link_of_a_row(content, line, id, read, tmp_path):
    columns = {"id_column": "id"} if id else {}
    following = Link(line + 1, id and "8", B)
    assert read(content, every=True, **columns)[:3] == [Link(line, id, A), Link(line, id, B, 2), following]
    first = open_links(str(tmp_path / "input"), **columns)
    assert (list(first)[:2], first.left_out) == ([Link(line, id, A), following], 1)


def test_a_cell_that_is_one_link_stays_whole(urls):
    links = [f"{A}/Shared Documents/My site.com", f"{A}/2020/{B}"]
    assert urls("id,url\n" + "".join(f"1,{link}\n" for link in links), every=True) == links


def test_a_text_is_one_line():
    assert list(text_links(f"{A}\n\n{B}", every=True)) == [Link(1, None, A), Link(1, None, B, 2)]


@given(st.lists(st.sampled_from([*" \n()[]<>|,.'\"!を", A, B, "www.c.test", "example.org", "http", "](", "<a href="])))
def test_no_text_has_a_first_link_and_yet_none_at_all(pieces):
    text = "".join(pieces)
    assert all(url.startswith("http") for url in all_links(text))
    assert not first_link(text) or list(text_links(text, every=True))


@pytest.fixture
def files(tmp_path):
    def write(*contents):
        for number, content in enumerate(contents):
            (tmp_path / str(number)).write_text(content)
        return [str(tmp_path / str(number)) for number in range(len(contents))]

    return write


def test_lines_count_on_through_several_files_and_a_pipe(files):
    readable, writable = os.pipe()
    os.write(writable, A.encode())
    os.close(writable)
    source = open_links(*files(f"{A}\nnone\n", f"id,url\n1,{B}\n"), f"/dev/fd/{readable}")
    os.close(readable)
    assert list(source) == [Link(1, None, A), Skipped(2, "no link"), Link(4, None, B), Link(5, None, A)]


def test_every_file_is_checked_at_once(files):
    with pytest.raises(UsageError, match="2 holds no http"):
        open_links(*files(A, B, "none"))
    with pytest.raises(UsageError, match="only once"):
        open_links("-", "-")


def test_many_files_are_not_open_at_once_and_their_total_is_estimated(files):
    before = psutil.Process().num_fds()
    source = open_links(*files(*[f"{A}\n" * 10] * 50))
    assert psutil.Process().num_fds() <= before + 1
    links = iter(source)
    assert [next(links).line for _ in range(100)] == list(range(1, 101))
    assert source.expected() == 500


class Objects(BaseHTTPRequestHandler):
    """S3's GetObject, from a server that hangs up after `sent_at_most` bytes."""

    def do_GET(self):
        server = self.server
        etag = f'"{len(server.content)}"'
        if self.path != "/links/list" or self.headers.get("If-Match", etag) != etag:
            self.send_error(412 if self.path == "/links/list" else 404)
            return
        start = int(re.search(r"\d+", self.headers.get("Range", "0"))[0])
        self.send_response(206 if start else 200)
        self.send_header("ETag", etag)
        self.send_header("Content-Length", str(len(server.content) - start))
        self.end_headers()
        self.wfile.write(server.content[start:][: server.sent_at_most])

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    with HTTPServer(("127.0.0.1", 0), Objects) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def bucket(server):
    settings = Settings({"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}", "AWS_REGION_NAME": "us-east-1"})

    def read(content, key="list", sent_at_most=None):
        server.content = content
        server.sent_at_most = sent_at_most
        return open_links(f"s3://key:hunter2@links/{key}", open_file=lambda path: open_input(path, settings))

    return read


@pytest.mark.parametrize("content", [gzip.compress(A.encode()), parquet(url=[A])], ids=["gzip", "parquet"])
def test_a_file_in_a_bucket(content, bucket):
    assert list(bucket(content)) == [Link(1, None, A)]


def test_a_dropped_connection_is_taken_up_unless_the_file_was_replaced(bucket, server):
    urls = [f"{A}/{number}" for number in range(30_000)]
    content = "\n".join(urls).encode()
    assert [link.url for link in bucket(content, sent_at_most=100_000)] == urls
    source = bucket(content, sent_at_most=100_000)
    server.content += b"\n"
    with pytest.raises(RunError, match="was replaced"):
        list(source)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [({"key": "absent"}, 2, "s3://links/absent"), ({"key": "all/"}, 2, "folder"), ({"sent_at_most": 0}, 1, "breaking")],
)
def test_a_file_that_the_bucket_does_not_give(options, status, message, bucket):
    with pytest.raises(RunError, match=message) as refusal:
        bucket(A.encode(), **options)
    assert (refusal.value.exit_status, "hunter2" in str(refusal.value)) == (status, False)
