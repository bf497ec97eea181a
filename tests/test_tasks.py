"""A block does not end before the tasks that it started."""

import asyncio

import pytest
from browserfleet.shared.tasks import all_of


async def test_all_of_gives_results_in_the_order_of_its_arguments():
    second_has_run = asyncio.Event()

    async def first():
        await second_has_run.wait()
        return 1

    async def second():
        second_has_run.set()
        return 2

    assert await all_of(first(), second()) == [1, 2]


async def test_all_of_ends_the_others_before_it_raises():
    ended = []

    async def wait():
        try:
            await asyncio.Event().wait()
        finally:
            ended.append(True)

    async def fail():
        raise KeyError

    with pytest.raises(KeyError):
        await all_of(wait(), fail())
    assert ended
