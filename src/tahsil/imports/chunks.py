"""Long work as short transactions, so that payments and people are never kept waiting.

A company's imports take turns. One that has stood still for a while is taken for dead and marked
as stopped; if it was only slow, it sees the mark at its next chunk and gives up.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tahsil.companies import service as companies
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import _
from tahsil.db.database import Database
from tahsil.db.transaction import Tx
from tahsil.imports import history

CHUNK_SECONDS = 0.25
# SQLite has one writer, and those who wait for it only poll, every millisecond.
GAP_SECONDS = 0.003
STILL_SECONDS = 3.0
_FIRST_CHUNK = 20

# Told how many units are done, of how many.
Progress = Callable[[int, int], None]


@dataclass
class Session:
    """One company's books, and who is working on them."""

    database: Database
    company_id: int
    actor: str

    @contextmanager
    def read(self) -> Iterator[Tx]:
        with self.database.read(self.company_id) as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[Tx]:
        with self.database.write(self.company_id, actor=self.actor) as tx:
            yield tx


def await_turn(session: Session) -> int:
    """Wait until no other import is at work, and give the mark that `take_turn` needs."""
    seen, since = None, 0.0
    while True:
        with session.read() as tx:
            mark, active = history.steps(tx), history.active(tx)
            if all(history.state_of(tx, record) != record.state for record in active):
                return mark
        if mark != seen:
            seen, since = mark, time.monotonic()
        elif time.monotonic() - since > STILL_SECONDS:
            return mark
        time.sleep(CHUNK_SECONDS)


def take_turn(tx: Tx, mark: int) -> bool:
    """False if another import has written since the mark, so that the checks are out of date."""
    companies.lock(tx)
    for record in history.active(tx):
        history.lock(tx, record.id)
    if history.steps(tx) != mark:
        return False
    for record in history.active(tx):
        history.save(tx, record.id, state=history.STOPPED[record.state])
    return True


class Turn:
    """The chunks of one import or undo."""

    def __init__(self, tx: Tx, session: Session, id: int, state: str, total: int) -> None:
        self.session, self.id, self.state, self.total, self.done = session, id, state, total, 0
        self._steps = history.brief(tx, id).steps + 1
        history.save(tx, id, state=state, steps=self._steps, done=0, total=total, failure="")

    @contextmanager
    def chunk(self) -> Iterator[Tx]:
        with self.session.write() as tx:
            companies.current(tx)  # the company's row is always locked first
            record = history.lock(tx, self.id)
            if (record.state, record.steps) != (self.state, self._steps):
                raise Conflict(_("Another import took over. Run this one again to complete it."))
            yield tx
            history.save(tx, self.id, steps=self._steps + 1, done=self.done)
        self._steps += 1

    def repeat(self, work: Callable[[Tx, int], int], progress: Progress) -> None:
        """Call `work` with the most units that it may do, until it does none."""
        most, did = _FIRST_CHUNK, 1
        while did:
            with self.chunk() as tx:
                tx.connection.expect_more()
                started, busy = time.monotonic(), 0.0
                # Units differ in cost, so a chunk is several small bites.
                while busy < CHUNK_SECONDS * 0.8 and (did := work(tx, most)):
                    self.done += did
                    took, busy = time.monotonic() - started - busy, time.monotonic() - started
                    most = max(1, min(2 * most, int(did * CHUNK_SECONDS / 4 / max(took, 1e-4))))
            progress(min(self.done, self.total), self.total)
            if did and self.session.database.engine == "sqlite":
                time.sleep(GAP_SECONDS)

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            failure = error.message if isinstance(error, Refusal) else ""
            with suppress(Refusal), self.chunk() as tx:
                history.save(tx, self.id, state=history.STOPPED[self.state], failure=failure)
            raise
