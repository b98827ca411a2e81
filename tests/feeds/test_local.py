"""Feeds on disk and in pipes: replacing one, and keeping other runs away."""

import asyncio
import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from previewbot.errors import UsageError
from previewbot.feeds import local
from tests.feeds.exporting import OVERWRITE, PAGE, Export, folder, lines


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
    create = local.create_private  # Root may write anywhere, so a mode would not do.
    monkeypatch.setattr(
        local, "create_private", lambda path: create(path) if path.parent == elsewhere else refusing(errno.EACCES)()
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
