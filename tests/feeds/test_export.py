"""The feed exporter: batches, Scrapy's options, and feeds that are refused or fail."""

import bz2
import io
import json
import sys
from pathlib import Path

import pytest
from scrapy import Item, signals

from previewbot.errors import UsageError
from tests.feeds.exporting import OVERWRITE, PAGE, Export, folder, lines, read, record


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


def test_batches_and_other_formats(web, bot):
    links = bot.write([web.add("/page", PAGE)] * 5)
    run = bot.run(
        "crawl", links, "-o", "out/%(run_id)s-%(batch_id)d.json", settings={"FEED_EXPORT_BATCH_ITEM_COUNT": 2}
    )
    assert [len(json.loads(path.read_text())) for path in sorted(bot.folder.glob("out/*"))] == [2, 2, 1]
    assert "3 batches" in run.stderr
