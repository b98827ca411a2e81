"""Feeds on disk: whole lines, appending, CSV and faults."""

import csv
import gzip
import io
import json
import resource
import signal

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from previewbot.errors import RunError
from previewbot.feeds.files import mend_end
from previewbot.feeds.formats import as_cell
from tests.web import Reply, picture

PAGE = "<title>A page</title>"


def read(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_a_killed_run_leaves_whole_lines_and_the_next_appends(web, bot, name):
    path, link = bot.folder / name, web.add("/page", Reply(PAGE, delay=0.02))
    crawl = bot.start("crawl", bot.write([link] * 100_000), "-o", name, "-a", "fields=title")
    web.wait_for(lambda: path.exists() and path.stat().st_size)
    crawl.kill()
    crawl.wait()
    before = [json.loads(line) for line in read(path).splitlines()]
    torn = b'{"line": 1, "title": "Half a rec'
    path.write_bytes(path.read_bytes() + (gzip.compress(torn)[:-12] if name.endswith(".gz") else torn))
    assert bot.run("crawl", bot.write([link]), "-o", name).status == 0
    assert [json.loads(line) for line in read(path).splitlines()][:-1] == before != []
    assert duckdb.sql(f"SELECT count(title) FROM read_json('{path}')").fetchall() == [(len(before) + 1,)]


@given(st.integers(0, 400), st.booleans())
def test_a_file_cut_anywhere_is_mended_to_whole_lines(tmp_path_factory, cut, packed):
    lines = [b'{"line": %d, "title": "Caf\xc3\xa9"}\n' % number for number in range(6)]
    pieces = [gzip.compress(b"".join(lines[at : at + 2])) for at in (0, 2, 4)] if packed else lines
    path = tmp_path_factory.mktemp("feed") / ("out.gz" if packed else "out")
    path.write_bytes(b"".join(pieces)[:cut])
    mend_end(path, packed=packed)
    kept = read(path).splitlines(keepends=True)
    assert kept == lines[: len(kept)]
    assert len(kept) >= sum(len(b"".join(pieces[: at + 1])) <= cut for at in range(len(pieces))) * (2 if packed else 1)


def test_mending_keeps_a_complete_last_line_and_a_foreign_file(tmp_path):
    (path := tmp_path / "out").write_bytes(b'{"line": 1}')
    mend_end(path, packed=False)
    assert path.read_bytes() == b'{"line": 1}\n'
    with pytest.raises(RunError, match="not a whole gzip file"):
        mend_end(path, packed=True)
    assert path.read_bytes() == b'{"line": 1}\n'


def test_a_full_disk_fails_the_run_and_leaves_whole_lines(web, bot):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    bot.env["PYTHONDONTWRITEBYTECODE"] = "1"
    crawl = bot.start("crawl", bot.write([web.add("/page", PAGE)] * 50), "-O", "out.jsonl", preexec_fn=small_disk)
    _, shown = crawl.communicate(timeout=60)
    assert crawl.returncode == 1
    assert "Cannot write the feed" in shown
    assert "Traceback" not in shown
    assert 0 < len(bot.records()) < 50
    assert f"{len(bot.records())} links in" in shown


def test_csv_is_flat_holds_no_formula_and_has_one_header(web, bot):
    web.add("/a.png", picture())
    links = bot.write([web.add("/page", '<title>=cmd|"/c calc"!A1</title><meta property="og:image" content="/a.png">')])
    for _ in range(2):
        bot.run("crawl", links, "-o", "out.csv")
    rows = list(csv.DictReader(io.StringIO((bot.folder / "out.csv").read_text())))
    assert [(row["title"], row["image_width"], row["video_url"]) for row in rows] == [
        ('\'=cmd|"/c calc"!A1', "400", "")
    ] * 2


@pytest.mark.parametrize(
    ("text", "cell"),
    [("+1", "'+1"), (" @SUM(1)", "' @SUM(1)"), ("-2+3", "'-2+3"), ("a;=SUM(1)", "a;'=SUM(1)"), ("a = b ;-)",) * 2],
)
def test_cells(text, cell):
    assert as_cell(text) == cell


def test_batches_and_other_formats(web, bot):
    links = bot.write([web.add("/page", PAGE)] * 5)
    run = bot.run(
        "crawl", links, "-o", "out/%(run_id)s-%(batch_id)d.json", settings={"FEED_EXPORT_BATCH_ITEM_COUNT": 2}
    )
    assert [len(json.loads(path.read_text())) for path in sorted(bot.folder.glob("out/*"))] == [2, 2, 1]
    assert "3 batches" in run.stderr
    assert bot.run("crawl", links, "-o", next(bot.folder.glob("out/*"))).status == 2


def test_images_are_copied_under_their_hash(web, bot):
    web.routes |= {"/a.png": picture(), "/b.png": picture()}
    links = [web.add(f"/{name}", f'<meta property="og:image" content="/{name}.png">') for name in "ab"]
    first, second = (
        record["image"]["path"] for record in bot.crawl(links, settings={"IMAGES_STORE": "copies"}).records
    )
    assert first == second
    assert (
        [path.read_bytes() for path in bot.folder.glob("copies/*/*")]
        == [(bot.folder / "copies" / first).read_bytes()]
        == [picture()]
    )
