"""Claiming due jobs across companies, and recording how each ended."""

from datetime import datetime, timedelta

from sqlalchemy import bindparam, case, delete, or_, select, update

from tahsil.db.database import Database
from tahsil.db.ids import new_id
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Door, Tx
from tahsil.jobs.tables import outbox

LEASE = timedelta(minutes=2)
CLOCKS_DIFFER_MAX = timedelta(minutes=5)
DONE_KEPT = timedelta(days=30)

_due = (
    select(outbox)
    .where(
        outbox.c.state == "pending",
        outbox.c.run_at <= bindparam("now"),
        or_(outbox.c.lease_until.is_(None), outbox.c.lease_until <= bindparam("now")),
    )
    .order_by(outbox.c.run_at)
    .limit(bindparam("most"))
)
_DUE = Query.across_companies(_due)
_CLAIM = Query.across_companies(_due.with_for_update(skip_locked=True))


def _unless_rescheduled(name: str) -> object:
    column = outbox.c[name]
    is_same_run = outbox.c.revision == bindparam("claimed_revision")
    return case((is_same_run, bindparam(f"new_{name}", type_=column.type)), else_=column)


_FINISH = Query(
    update(outbox)
    .where(mine(outbox), outbox.c.id == bindparam("job_id"), outbox.c.lease == bindparam("held"))
    .values(
        lease=None,
        lease_until=None,
        last_error=bindparam("error"),
        planned_at=bindparam("now"),
        **{name: _unless_rescheduled(name) for name in ("state", "run_at", "attempts")},
    )
)
_PLANNED_AHEAD = Query.across_companies(
    select(outbox).where(outbox.c.state == "pending", outbox.c.planned_at > bindparam("after"))
)
_PRUNE = Query.across_companies(
    delete(outbox).where(outbox.c.state == "done", outbox.c.run_at < bindparam("before"))
)


def is_any_due(database: Database) -> bool:
    with database.across_companies() as door:
        return door.first(_DUE, now=door.now, most=1) is not None


def _leased_from(now: datetime) -> dict[str, datetime]:
    return {"planned_at": now, "lease_until": now + LEASE}


def claim(door: Door, most: int) -> list[tuple[Row, int]]:
    """Each job as it was before this claim, with the lease now held on it."""
    claimed = [(job, new_id()) for job in door.all(_CLAIM, now=door.now, most=most)]
    for job, lease in claimed:
        tx = door.enter(job.company_id)
        tx.update(outbox, job.id, lease=lease, attempts=job.attempts + 1, **_leased_from(tx.now))
    return claimed


def renew(tx: Tx, job: Row, lease: int) -> None:
    tx.update(outbox, {"id": job.id, "lease": lease}, **_leased_from(tx.now))


def finish(
    tx: Tx, job: Row, lease: int, *, state: str, run_at: datetime, attempts: int, error: str | None
) -> None:
    tx.run(
        _FINISH,
        job_id=job.id,
        held=lease,
        claimed_revision=job.revision,
        new_state=state,
        new_run_at=run_at,
        new_attempts=attempts,
        error=error,
        now=tx.now,
    )


def follow_the_clock(database: Database) -> None:
    """What was planned while the clock was set ahead comes back with it, and keeps its delay."""
    with database.across_companies() as door:
        ahead = door.all(_PLANNED_AHEAD, after=door.now + CLOCKS_DIFFER_MAX)
    for job in ahead:
        with database.write(job.company_id) as tx:
            back = job.planned_at - tx.now
            tx.update(
                outbox,
                {"id": job.id, "planned_at": job.planned_at},
                planned_at=tx.now,
                run_at=job.run_at - back,
                lease_until=job.lease_until and job.lease_until - back,
            )


def prune(database: Database) -> None:
    with database.across_companies(write=True) as door:
        door.run(_PRUNE, before=door.now - DONE_KEPT)
