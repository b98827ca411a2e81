"""Feeds on disk: replacing, appending, CSV, Scrapy's options and faults."""

import asyncio
import bz2
import csv
import errno
import fcntl
import gzip
import io
import json
import os
import resource
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st
from itemadapter import ItemAdapter
from scrapy import Field, Item, signals

from previewbot.errors import RunError, UsageError
from previewbot.feeds import local
from previewbot.feeds.formats import COLUMNS, as_cell, flat_columns
from previewbot.feeds.storage import FileLock, mend_end
from previewbot.items import Image, Price
from tests.exporting import OVERWRITE, Export, record
from tests.web import picture

PAGE = "<title>A page</title>"
VERSION_1 = (
    "schema_version,line,id,url,final_url,status,error,http_status,content_type,rendered,fetched_at,last_ok_at,stale,"
    "title,description,image_url,image_width,image_height,image_format,image_alt,image_color,image_path,image_urls,"
    "video_url,video_kind,video_urls,favicon_url,domain,canonical_url,theme_color,type,site_name,author,published_at,"
    "language,warnings"
)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    data = Path(name).read_bytes()
    return gzip.decompress(data) if ".gz" in Path(name).name else data


def lines(name):
    return [json.loads(line)["line"] for line in read(name).splitlines()]


def rows(name):
    return list(csv.DictReader(io.StringIO(read(name).decode())))


def folder():
    return {path.name: lines(path) for path in Path().iterdir()}


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_only_a_complete_run_replaces_a_feed(name, caplog):
    Export({name: OVERWRITE}).run(1, complete=False)
    assert folder() == {name: [1]}
    for line in (2, 3):
        run = Export({name: OVERWRITE}).run(line, complete=False)
        assert folder() == {name: [1], f"{name}.unfinished": [line]}
    assert f"{name} was not replaced. The unfinished feed is {name}.unfinished" in caplog.text
    assert (run.errors, run.tally.feeds) == ([], {name: [f"{name}.unfinished"]})
    Export({name: OVERWRITE}).run(complete=False)
    assert folder() == {name: [1], f"{name}.unfinished": [3]}
    Export({name: OVERWRITE}).run(4, 5)
    assert folder() == {name: [4, 5]}
    Export({name: OVERWRITE}).run()
    assert folder() == {name: []}


def test_a_run_that_writes_nothing_leaves_nothing():
    Export({"new/out.jsonl": {}}).run(complete=False)
    assert folder() == {}


def test_a_link_and_a_mode_survive_and_the_data_is_synced_first(monkeypatch):
    Export({"real.jsonl": {}}).run(1)
    Path("real.jsonl").chmod(0o640)
    Path("out.jsonl").symlink_to("real.jsonl")
    seen = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: seen.append(lines("real.jsonl")))
    Export({"out.jsonl": OVERWRITE}).run(2)
    assert folder() == {"out.jsonl": [2], "real.jsonl": [2]}
    assert (Path("out.jsonl").is_symlink(), Path("real.jsonl").stat().st_mode & 0o777) == (True, 0o640)
    assert seen == [[1], [2]]


def refusing(number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    return refuse


def test_a_feed_in_a_folder_that_takes_no_new_file_waits_elsewhere(tmp_path_factory, monkeypatch):
    elsewhere = tmp_path_factory.mktemp("temporary")
    create = local.create_anew  # Root may write anywhere, so a mode would not do.
    monkeypatch.setattr(
        local, "create_anew", lambda path: create(path) if path.parent == elsewhere else refusing(errno.EACCES)()
    )
    Export({"out.jsonl": {}}).run(1)
    for line in (2, 3):
        Export({"out.jsonl": OVERWRITE}, FEED_TEMPDIR=elsewhere).run(line, complete=False)
    assert (folder(), [lines(path) for path in elsewhere.iterdir()]) == ({"out.jsonl": [1]}, [[3]])
    Export({"out.jsonl": OVERWRITE}, FEED_TEMPDIR=elsewhere).run(4)
    assert (folder(), list(elsewhere.iterdir())) == ({"out.jsonl": [4]}, [])


@pytest.mark.parametrize(
    ("number", "left"),
    [(errno.EBUSY, {"out.jsonl": [2]}), (errno.EIO, {"out.jsonl": [1], "out.jsonl.unfinished": [2]})],
)
def test_a_rename_that_fails_loses_nothing(number, left, monkeypatch):
    Export({"out.jsonl": {}}).run(1)
    monkeypatch.setattr(Path, "replace", refusing(number))
    run = Export({"out.jsonl": OVERWRITE}).run(2)
    assert (folder(), bool(run.errors)) == (left, number == errno.EIO)


def test_batches_with_fixed_names_are_replaced_together(caplog):
    feeds = {"%(batch_id)d.jsonl": OVERWRITE | {"batch_item_count": 2}}
    Export(feeds).run(1, 2, 3)
    Export(feeds).run(4, 5, 6, 7, 8, complete=False)
    assert {path.name: lines(path) for path in Path().glob("*.jsonl")} == {"1.jsonl": [1, 2], "2.jsonl": [3]}
    assert "1.jsonl.unfinished and 2 more" in caplog.text
    Export(feeds).run(4, 5, 6, 7, 8)
    assert folder() == {"1.jsonl": [4, 5], "2.jsonl": [6, 7], "3.jsonl": [8]}


def test_a_faulty_feed_stays_as_it_was_and_the_others_are_replaced():
    feeds = {"ascii.jsonl": OVERWRITE, "out.jsonl": OVERWRITE}
    Export(feeds).run(1)
    feeds["ascii.jsonl"] = OVERWRITE | {"encoding": "ascii"}
    run = Export(feeds).run(2, record(3, title="Café"), 4)
    assert folder() == {"ascii.jsonl": [1], "ascii.jsonl.unfinished": [2], "out.jsonl": [2, 3, 4]}
    assert ["Cannot write the feed ascii.jsonl" in str(error) for error in run.errors] == [True]


@pytest.mark.parametrize("old", [[], [1]])
@pytest.mark.parametrize("options", [OVERWRITE, {}])
def test_a_second_run_is_refused_until_the_first_ends(old, options):
    async def overlap():
        first = Export({"out.jsonl": options})
        started_with_it = Export({"out.jsonl": OVERWRITE})
        await first.open()
        await started_with_it.open()
        await started_with_it.write(9)
        await started_with_it.close()
        assert [type(error) for error in started_with_it.errors] == [UsageError]
        await first.write(2)
        with pytest.raises(UsageError, match="Another run"):
            Export({"./out.jsonl": {}})
        await first.close()

    if old:
        Export({"out.jsonl": {}}).run(*old)
    asyncio.run(overlap())
    Export({"out.jsonl": {}}).run(3)
    assert folder() == {"out.jsonl": [2, 3] if options else [*old, 2, 3]}


def test_the_lock_follows_a_feed_that_is_replaced_just_before_it_is_taken(tmp_path, monkeypatch):
    def replace_then_lock(descriptor, how):
        monkeypatch.setattr(fcntl, "flock", flock)
        Path("new").touch()
        Path("new").replace("out.jsonl")
        flock(descriptor, how)

    flock = fcntl.flock
    monkeypatch.setattr(fcntl, "flock", replace_then_lock)
    lock = FileLock(tmp_path / "out.jsonl", "out.jsonl")
    with pytest.raises(UsageError, match="Another run"):
        Export({"out.jsonl": {}})
    lock.release()


def test_a_killed_run_keeps_the_old_feed_and_frees_it(web, bot):
    Export({"out.jsonl": {}}).run(7)
    crawl = bot.start("crawl", "-", "-O", "out.jsonl", "-a", "fields=title")
    crawl.stdin.write(f"{web.add('/page', PAGE)}\n")
    crawl.stdin.flush()
    web.wait_for(lambda: bot.records("out.jsonl.unfinished"))
    asked = len(web.requests)
    second = bot.crawl([web.url("/other")])
    assert (second.status, len(second.stderr.splitlines()), len(web.requests)) == (2, 1, asked)
    crawl.kill()
    crawl.wait()
    assert (lines("out.jsonl"), lines("out.jsonl.unfinished")) == ([7], [1])
    Export({"out.jsonl": OVERWRITE}).run(8)
    assert (lines("out.jsonl"), Path("out.jsonl.unfinished").exists()) == ([8], False)


def test_pipes_and_descriptors_are_written_straight():
    os.mkfifo("pipe")
    Export({"out.jsonl": {}}).run(1)
    with Path("out.jsonl").open("ab") as redirected, ThreadPoolExecutor() as pool:
        piped = pool.submit(lines, "pipe")
        options = OVERWRITE | {"format": "jsonl"}
        Export({"pipe": options, f"/dev/fd/{redirected.fileno()}": options}).run(2, complete=False)
    assert (piped.result(), lines("out.jsonl"), Path("pipe").is_fifo()) == ([2], [1, 2], True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gs://bucket/out.jsonl", OVERWRITE, "pip install google-cloud-storage"),
        ("mine://out.jsonl", {}, "No module named 'absent'"),
        ("nowhere://out.jsonl", {}, "unknown scheme"),
        ("out.doc", {}, "unknown format"),
        ("%(nothing)s.jsonl", {}, "placeholder"),
        ("out.jsonl", {"batch_item_count": 2}, "batch_id"),
        ("out.jsonl", {"mode": "add"}, "append or create or overwrite"),
        ("out.jsonl", {"encoding": "klingon"}, "unknown encoding"),
        ("out.jsonl", {"postprocessing": ["absent.Plugin"]}, "absent"),
        ("./links.csv", OVERWRITE, "input itself"),
        ("old.csv/out.jsonl", {}, "not a folder"),
        (".", {"format": "csv"}, "is a folder"),
        ("x" * 300 + ".csv", {}, "too long"),
        ("old.csv", {"mode": "create"}, "exists already"),
        ("old.csv", {"format": "json"}, "would spoil"),
        ("old.csv", {"encoding": "utf-16"}, "would spoil"),
        ("old.csv", {}, "none of the feed's columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_wrong_feed_is_refused_at_the_start(name, options, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.cloud.storage", None)
    files = {"links.csv": "url", "old.csv": "line;url\n1;x"}
    for each, text in files.items():
        Path(each).write_text(text)
    storages = {"": "previewbot.feeds.local.FileStorage", "mine": "absent.Storage"}
    with pytest.raises(UsageError, match=message):
        Export({name: options}, urls="links.csv", FEED_STORAGES=storages)
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_the_options_and_signals_of_scrapy_work():
    def note(slot):
        closed.append((slot.uri, slot.itemcount, Path(slot.uri).exists()))

    closed = []
    feeds = {
        "%(team)s-%(run_id)s.json": {"fields": {"line": "n"}, "item_classes": [dict], "indent": None},
        "twice.jl.bz2": {
            "format": "jl",
            "postprocessing": ["scrapy.extensions.postprocessing.Bz2Plugin"],
            "item_processor": lambda item: [item, item],
        },
        "never.xml": {"item_classes": [Item], "store_empty": False},
        "stock://x": {"format": "jsonl", "overwrite": True},
    }
    stored = []

    class StockStorage:
        def __init__(self, uri, *, feed_options):
            assert (feed_options["mode"], feed_options["overwrite"]) == ("overwrite", True)

        def open(self, spider):
            return io.BytesIO()

        def store(self, file):
            stored.extend(file.getvalue().splitlines())

    storages = {"": "previewbot.feeds.local.FileStorage", "stock": StockStorage}
    run = Export(feeds, FEED_URI_PARAMS=lambda values, spider: values | {"team": "a"}, FEED_STORAGES=storages)
    run.crawler.signals.connect(note, signals.feed_slot_closed)
    run.run(1, {"line": 2})
    assert sorted(closed) == [("a-run.json", 1, True), ("stock://x", 2, False), ("twice.jl.bz2", 4, True)]
    assert (json.loads(read("a-run.json")), len(stored), Path("never.xml").exists()) == ([{"n": 2}], 2, False)
    assert bz2.decompress(read("twice.jl.bz2")).count(b"\n") == 4
    assert run.crawler.stats.get_value("feedexport/success_count/FileStorage") == 2


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
def test_records_reach_the_disk_during_the_run_and_the_next_run_mends_a_tear(name):
    async def write_and_wait():
        run = Export({name: {}})
        await run.open()
        await run.write(1, 2)
        async with asyncio.timeout(30):
            while lines(name) != [1, 2]:
                await asyncio.sleep(0.05)
        await run.close()

    asyncio.run(write_and_wait())
    torn = b'{"line": 9, "title": "Half a rec'
    with Path(name).open("ab") as file:
        file.write(gzip.compress(torn)[:-12] if name.endswith(".gz") else torn)
    Export({name: {}}).run(3)
    assert duckdb.connect().sql(f"SELECT line FROM read_json('{name}')").fetchall() == [(1,), (2,), (3,)]


@given(st.integers(0, 400), st.booleans())
def test_a_file_cut_anywhere_is_mended_to_whole_lines(tmp_path_factory, cut, packed):
    written = [b'{"line": %d, "title": "Caf\xc3\xa9"}\n' % number for number in range(6)]
    pieces = [gzip.compress(b"".join(written[at : at + 2])) for at in (0, 2, 4)] if packed else written
    path = tmp_path_factory.mktemp("feed") / ("out.gz" if packed else "out")
    path.write_bytes(b"".join(pieces)[:cut])
    mend_end(path, gzipped=packed)
    kept = read(path).splitlines(keepends=True)
    assert kept == written[: len(kept)]
    assert len(kept) >= sum(len(b"".join(pieces[: at + 1])) <= cut for at in range(len(pieces))) * (2 if packed else 1)


def test_mending_keeps_a_complete_last_line_and_a_foreign_file(tmp_path):
    (path := tmp_path / "out").write_bytes(b'{"line": 1}')
    mend_end(path, gzipped=False)
    assert path.read_bytes() == b'{"line": 1}\n'
    with pytest.raises(RunError, match="not a whole gzip file"):
        mend_end(path, gzipped=True)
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


def test_csv_is_flat_holds_no_formula_and_has_one_header():
    image = Image("https://a.test/a.png", 400)
    for _ in range(2):
        Export({"out.csv": {}}).run(record(1, title='=cmd|"/c"!A1', image=image, images=[image] * 2, price=Price(1.5)))
    wanted = {"title": '\'=cmd|"/c"!A1', "image_width": "400", "video_url": "", "price_amount": "1.5", "stale": "false"}
    assert [row.items() >= wanted.items() for row in rows("out.csv")] == [True, True]
    assert rows("out.csv")[0]["image_urls"] == f"{image.url} {image.url}"
    assert read("out.csv").decode().startswith(VERSION_1 + ",")


def test_every_key_of_the_record_has_its_columns():
    assert set(dict(flat_columns(ItemAdapter(record(1)).asdict()))) <= set(COLUMNS)


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
@pytest.mark.parametrize("header", [VERSION_1, "\ufefftitle,notes,line"])
def test_appending_follows_the_columns_of_the_file(name, header, caplog):
    data = f"{header}\r\n".encode()
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    Export({name: {}}).run(record(1, title="Kelp"), 2)
    names, first, second = csv.reader(read(name).decode("utf-8-sig").splitlines())
    assert dict(zip(names, first, strict=True)).items() >= {"title": "Kelp", "line": "1"}.items()
    assert len(second) == len(names)
    assert caplog.text.count("clean_url") == 1


@pytest.mark.parametrize(
    ("options", "old", "new"),
    [
        ({"fields": {"line": "No", "title": "Name"}}, "Name,url,No", "Kelp,,1"),
        ({"encoding": "utf-8-sig"}, "\ufeffline,title", "1,Kelp"),
        ({"item_export_kwargs": {"delimiter": ";"}}, "title;line", "Kelp;1"),
        ({"item_export_kwargs": {"include_headers_line": False}}, "1,7,", "2,1,"),
    ],
)
def test_appending_with_csv_options(options, old, new):
    Path("out.csv").write_text(old, encoding="utf-8")
    Export({"out.csv": options}).run(record(1, title="Kelp"))
    assert read("out.csv").decode().splitlines() == [old, new]


def test_items_of_other_types_and_shapes_keep_their_columns(caplog):
    class Mine(Item):
        line = Field()
        tags = Field()

    items = [Mine(line=1, tags=["=a", "b"]), {"late": 1, "warnings": None, "images": ["x"], "line": 2}, 3]
    assert Export({"out.csv": {}, "out.jsonl": {}}).run(*items).errors == []
    found = [(row["line"], row["tags"], row["image_urls"], row["status"]) for row in rows("out.csv")]
    assert found == [("1", "'=a,b", "", ""), ("2", "", "x", ""), ("3", "", "", "ok")]
    assert lines("out.jsonl") == [1, 2, 3]
    assert "no column for late" in caplog.text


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
