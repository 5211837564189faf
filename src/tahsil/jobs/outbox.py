"""Adding work to the outbox, and what a person can do about work that failed."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, func, select, update

from tahsil.core.errors import Conflict
from tahsil.core.i18n import _
from tahsil.db.ids import new_id
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.jobs.tables import outbox

_RESCHEDULE = Query(
    update(outbox)
    .where(mine(outbox), outbox.c.kind == bindparam("of_kind"), outbox.c.key == bindparam("of_key"))
    .values(
        state="pending",
        attempts=0,
        run_at=bindparam("at"),
        planned_at=bindparam("now"),
        payload=bindparam("new_payload", type_=outbox.c.payload.type),
        revision=outbox.c.revision + 1,
    )
)
_DEAD = (mine(outbox), outbox.c.state == "dead")
_DEAD_LETTERS = Query(select(outbox).where(*_DEAD).order_by(outbox.c.id.desc()).limit(500))
_DEAD_COUNT = Query(select(func.count()).where(*_DEAD))


def enqueue(
    tx: Tx,
    kind: str,
    payload: Mapping[str, Any] | None = None,
    *,
    key: str | None = None,
    at: datetime | None = None,
) -> bool:
    """Add a job. False, with nothing added, if one of this kind and key is there already."""
    id = new_id()
    return tx.insert_if_new(
        outbox,
        id=id,
        kind=kind,
        key=str(id) if key is None else key,
        payload=payload or {},
        run_at=at or tx.now,
        planned_at=tx.now,
    )


def schedule(
    tx: Tx, kind: str, at: datetime, payload: Mapping[str, Any] | None = None, *, key: str = ""
) -> None:
    """Set or move the next run of a recurring job. Its own handler may call this."""
    if not enqueue(tx, kind, payload, key=key, at=at):
        tx.run(_RESCHEDULE, of_kind=kind, of_key=key, at=at, now=tx.now, new_payload=payload or {})


def dead_letters(tx: Tx) -> list[Row]:
    return tx.all(_DEAD_LETTERS)


def count_dead_letters(tx: Tx) -> int:
    return int(tx.scalar(_DEAD_COUNT))


def retry(tx: Tx, job_id: int) -> None:
    _settle_dead(tx, job_id, state="pending", attempts=0, run_at=tx.now, planned_at=tx.now)


def dismiss(tx: Tx, job_id: int) -> None:
    _settle_dead(tx, job_id, state="done")


def _settle_dead(tx: Tx, job_id: int, **changes: Any) -> None:
    if tx.get(outbox, job_id, lock=True).state != "dead":
        raise Conflict(_("This delivery is no longer waiting for a decision."))
    tx.update(outbox, job_id, **changes)
