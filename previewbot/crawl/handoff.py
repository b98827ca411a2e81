"""The way between a run and Scrapy: items go out through the spider, and each one's ticket tells how it ended."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from previewbot.engine.visit import Visit


@dataclass(slots=True)
class Ticket:
    """What travels with an item."""

    item: Any
    visit: Visit | None  # None for a record that a shard has finished.
    settled: asyncio.Future[None] = field(default_factory=lambda: asyncio.get_running_loop().create_future())
    dropped: bool = False
    unwritten: bool = False  # A feed has failed, and lacks it.
    pipelines: tuple[str, ...] = ()  # The user's, whose changes the item holds so far.
    worker: "asyncio.Task[Any] | None" = None  # While the pipelines are at work.


class Handoff:
    """Scrapy does not wait for an item that a spider yields, so whoever sends one waits for its ticket."""

    def __init__(self) -> None:
        self._outbox: asyncio.Queue[Any] = asyncio.Queue()
        self._tickets: dict[int, Ticket] = {}  # By the identity of the item, which the ticket keeps alive.
        self.abandoned = False

    @property
    def has_waiting(self) -> bool:
        return not self._outbox.empty()

    def send(self, item: Any, visit: Visit | None = None) -> Ticket:
        ticket = self._tickets[id(item)] = Ticket(item, visit)
        self._outbox.put_nowait(item)
        return ticket

    async def items(self) -> AsyncIterator[Any]:
        while (item := await self._outbox.get()) is not None and not self.abandoned:
            yield item

    def close(self) -> None:
        self._outbox.put_nowait(None)

    def ticket_of(self, item: Any) -> Ticket | None:
        return self._tickets.get(id(item))

    def pass_on(self, ticket: Ticket, item: Any) -> None:
        """A pipeline may return another object than it was given."""
        del self._tickets[id(ticket.item)]
        ticket.item = item
        self._tickets[id(item)] = ticket

    def settle(self, ticket: Ticket) -> None:
        del self._tickets[id(ticket.item)]
        if not ticket.settled.done():
            ticket.settled.set_result(None)

    def abandon(self) -> None:
        """Drop the links that are still in the pipelines. Scrapy would wait for them."""
        self.abandoned = True
        for ticket in self._tickets.values():
            if ticket.worker and not ticket.worker.cancelling():
                ticket.worker.cancel()
