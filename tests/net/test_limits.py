"""Claims and budgets, each alone."""

import asyncio

import pytest

from previewbot.net.clock import Budget, now
from previewbot.net.failures import FetchError, left_out
from previewbot.net.limits import Claim, Limit, Rank
from tests.fake import run


async def hold(limits, seconds, rank=Rank.BULK_PAGE, **options):
    """The moment at which it got them."""
    async with Claim(limits, rank, **options):
        granted = now()
        await asyncio.sleep(seconds)
    return granted


def test_claims_go_by_rank_and_then_in_order():
    async def main():
        limit = Limit(1)
        ranks = [Rank.BULK_PAGE, Rank.BULK_PAGE, Rank.CALL_PAGE, Rank.BULK_ASSET, Rank.CALL_PAGE]
        return await asyncio.gather(*(hold([limit], 1, rank) for rank in ranks))

    assert run(main()) == [0, 4, 2, 1, 3]


def test_a_claim_that_waits_for_one_limit_holds_no_other():
    async def main():
        host, line = Limit(1), Limit(2)
        return await asyncio.gather(hold([line, host], 10), hold([line, host], 1), hold([line], 1))

    assert run(main()) == [0, 10, 0]


def test_no_slot_is_lost_to_a_cancellation():
    async def main():
        limit = Limit(0)
        tasks = [asyncio.create_task(hold([limit], 1)) for _ in range(3)]
        await asyncio.sleep(1)
        tasks[0].cancel()
        limit.resize(1)
        tasks[1].cancel()  # It has just been given the slot.
        assert await tasks[2] == 1
        assert limit.used == 0

    run(main())


def test_pauses_add_up_against_a_claims_patience():
    async def main():
        limit = Limit()
        limit.pause(6, left_out("Later."))
        impatient = asyncio.create_task(hold([limit], 0, patience=10))
        patient = asyncio.create_task(hold([limit], 0))
        await asyncio.sleep(5)
        limit.pause(6, left_out("Later still."))
        with pytest.raises(FetchError, match="Later still"):
            await impatient
        assert now() == 5
        assert await patient == 11

    run(main())


def test_a_budget_counts_parallel_work_once_and_refunds_no_more_than_it_had():
    async def spend(budget, seconds):
        with budget:
            await asyncio.sleep(seconds)

    async def main():
        budget = Budget(30)
        parts = [budget.part(1 / 2), budget.part(1 / 2)]
        await asyncio.gather(spend(parts[0], 4), spend(parts[1], 6))
        await asyncio.sleep(100)
        assert [each.left for each in (budget, *parts)] == [24, 11, 9]
        for part in parts:
            part.refund(5)
        assert [each.left for each in (budget, *parts)] == [30, 15, 14]

    run(main())
