"""Requests of one kind that arrive together, written a set at a time."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from tahsil.db.errors import DatabaseUnavailable
from tahsil.db.transaction import Tx
from tahsil.db.writer import Writer

Request = TypeVar("Request")
Result = TypeVar("Result")
Work = Callable[[Tx, Sequence[Any]], Sequence[Any]]
_REQUESTS_IN_A_SET_MAX = 64
# With two, the writer finds the next set waiting when it has committed one.
_SETS_UNDER_WAY_MAX = 2


class _Waiter(NamedTuple):
    request: Any
    future: asyncio.Future[Any]


class Gatherer(Generic[Request, Result]):
    """`work` gives a result for each request. If it raises, each is tried again by itself.

    Nothing waits for a set to fill: a set is what has come by the time the writer is free.
    """

    def __init__(self, work: Callable[[Tx, Sequence[Request]], Sequence[Result]]) -> None:
        self._work = work
        self._lines: dict[Hashable, _Line] = {}

    async def run(self, writer: Writer, company_id: int, actor: str, request: Request) -> Result:
        """Like `Writer.run`, it returns once the work is durably committed."""
        loop = asyncio.get_running_loop()
        key = loop, writer, company_id, actor
        if (line := self._lines.get(key)) is None:
            line = _Line(self._work, writer, company_id, actor, lambda: self._lines.pop(key))
            self._lines[key] = line
        future: asyncio.Future[Result] = loop.create_future()
        line.waiting.append(_Waiter(request, future))
        line.advance()
        return await future


class _Line:
    def __init__(
        self, work: Work, writer: Writer, company_id: int, actor: str, close: Callable[[], object]
    ) -> None:
        self.waiting: deque[_Waiter] = deque()
        self._work, self._writer, self._company_id, self._actor = work, writer, company_id, actor
        self._close = close
        self._tasks: set[asyncio.Task[None]] = set()
        self._has_open_set = False

    def advance(self) -> None:
        if self.waiting and not self._has_open_set and len(self._tasks) < _SETS_UNDER_WAY_MAX:
            self._has_open_set = True
            task = asyncio.create_task(self._write(None))
            self._tasks.add(task)
            task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            self.advance()
        if not self._tasks:
            self._close()

    def _take(self) -> list[_Waiter]:
        """In the writer's thread. The set is closed first, so that no latecomer is left behind."""
        self._has_open_set = False
        taken: list[_Waiter] = []
        with suppress(IndexError):
            while len(taken) < _REQUESTS_IN_A_SET_MAX:
                taken.append(self.waiting.popleft())
        return taken

    async def _write(self, taken: list[_Waiter] | None) -> None:
        def write(tx: Tx) -> Sequence[Any]:
            nonlocal taken
            taken = self._take() if taken is None else taken
            return self._work(tx, [waiter.request for waiter in taken]) if taken else ()

        try:
            results = await self._writer.run(self._company_id, write, actor=self._actor)
        except Exception as error:
            await self._fail(self._take() if taken is None else taken, error)
            return
        for waiter, result in zip(taken or (), results, strict=True):
            if not waiter.future.done():
                waiter.future.set_result(result)

    async def _fail(self, taken: list[_Waiter], error: Exception) -> None:
        if len(taken) > 1 and not isinstance(error, DatabaseUnavailable):
            await asyncio.gather(*(self._write([waiter]) for waiter in taken))
            return
        for waiter in taken:
            if not waiter.future.done():
                waiter.future.set_exception(error)
