"""Batches for the store, and a database that freezes."""

import asyncio

import psutil
import pytest

import previewbot
from previewbot.engine import storing
from previewbot.engine.storing import Batcher


def test_items_that_come_together_are_worked_on_together_and_each_gets_its_answer():
    batches = []

    def double(store, items):
        batches.append((store, items))
        return [2 * item for item in items]

    async def main():
        batcher = Batcher(double)
        answers = [batcher.submit(store, item, hurry=True) for item, store in enumerate("aba")]
        answers[0].cancel()
        return await asyncio.gather(*answers[1:])

    assert asyncio.run(main()) == [2, 4]
    assert batches == [("a", [0, 2]), ("b", [1])]


def test_a_failure_reaches_every_item_and_the_next_batch_is_tried():
    async def main():
        batcher = Batcher(lambda _, items: [1 / item for item in items])
        failures = await asyncio.gather(
            *(batcher.submit("a", item, hurry=True) for item in (0, 1)), return_exceptions=True
        )
        assert [type(each) for each in failures] == [previewbot.RunError] * 2
        assert await batcher.submit("a", 2, hurry=True) == 0.5

    asyncio.run(main())


@pytest.mark.slow
def test_a_frozen_database_hangs_no_call(web, postgres, postgres_server, monkeypatch):
    monkeypatch.setattr(storing, "CALL_PATIENCE", 2)
    link = web.add("/page", "<title>Tides</title>")
    server = psutil.Process(int((postgres_server.folder / "data/postmaster.pid").read_text().split()[0]))
    with previewbot.Client(store=postgres, settings=web.settings) as client:
        processes = [server, *server.children()]
        for process in processes:
            process.suspend()
        try:
            assert client.preview(link, wait=0.5).error == "The store did not answer within 0.5 s."
            with pytest.raises(previewbot.RunError, match="has not answered"):
                client.preview(link)
        finally:
            for process in processes:
                process.resume()
        assert client.preview(link).title == "Tides"
