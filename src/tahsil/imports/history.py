"""The record of each import, and what can be asked of them all."""

from datetime import date, timedelta
from typing import Any

import msgspec
from sqlalchemy import bindparam, delete, func, select

from tahsil.core.i18n import N_
from tahsil.db.functions import among, total
from tahsil.db.ids import ID_MAX
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.imports.tables import import_changes, imports
from tahsil.imports.values import Outcome, Request

# An upload is checked, shown as a preview, and queued once a person has agreed.
CHECKING, PREVIEW, QUEUED = "checking", "preview", "queued"
RUNNING, UNFINISHED, DONE = "running", "unfinished", "done"
UNDOING, PART_UNDONE, UNDONE = "undoing", "part_undone", "undone"
RESUMING, TO_UNDO = "resuming", "to_undo"
DRAFTS = (CHECKING, PREVIEW, QUEUED)
BUSY = (CHECKING, QUEUED, RESUMING, RUNNING, TO_UNDO, UNDOING)
UNDOABLE = (DONE, UNFINISHED, PART_UNDONE)
STATE_LABELS = {
    CHECKING: N_("import|Being checked"),
    PREVIEW: N_("import|Awaiting approval"),
    QUEUED: N_("import|Queued"),
    RESUMING: N_("import|Queued"),
    TO_UNDO: N_("import|Being undone"),
    RUNNING: N_("import|Being imported"),
    UNFINISHED: N_("import|Unfinished"),
    DONE: N_("import|Imported"),
    UNDOING: N_("import|Being undone"),
    PART_UNDONE: N_("import|Partly undone"),
    UNDONE: N_("import|Undone"),
}
# What an import becomes when its process has died.
STOPPED = {RUNNING: UNFINISHED, UNDOING: PART_UNDONE}
LISTED_MAX = 2000
_SILENCE_MAX = timedelta(seconds=10)

SUMMARY_COLUMNS = [column for column in imports.c if column.name not in ("outcome", "request")]
_brief = select(*SUMMARY_COLUMNS).where(mine(imports), imports.c.id == bindparam("id"))
_BRIEF, _LOCK = Query(_brief), Query(_brief.with_for_update(key_share=True))
_LATEST = Query(
    select(*SUMMARY_COLUMNS)
    .where(mine(imports))
    .order_by(imports.c.id.desc())
    .limit(bindparam("most"))
)
_AFTER = Query(
    select(*SUMMARY_COLUMNS)
    .where(mine(imports), imports.c.id > bindparam("id"))
    .order_by(imports.c.id)
    .limit(bindparam("most"))
)
_OPENING_DAY = Query(
    select(func.max(imports.c.opening_day)).where(mine(imports), imports.c.state != UNDONE)
)
_ACTIVE = Query(select(*SUMMARY_COLUMNS).where(mine(imports), imports.c.state.in_(list(STOPPED))))
_STEPS = Query(select(total(imports.c.steps)).where(mine(imports)))
_CHANGES = Query(
    select(import_changes)
    .where(
        mine(import_changes),
        import_changes.c.import_id == bindparam("import_id"),
        import_changes.c.subject == bindparam("subject"),
    )
    .order_by(import_changes.c.id.desc())
    .limit(bindparam("most"))
)
_FORGET = Query(
    delete(import_changes).where(mine(import_changes), among(import_changes.c.id, "ids"))
)


def get(tx: Tx, id: int) -> Row:
    return tx.get(imports, id)


def brief(tx: Tx, id: int) -> Row:
    """Without the request and the outcome, which may be large."""
    return (0 <= id <= ID_MAX and tx.first(_BRIEF, id=id)) or get(tx, id)


def lock(tx: Tx, id: int) -> Row:
    return (0 <= id <= ID_MAX and tx.first(_LOCK, id=id)) or get(tx, id)


def latest(tx: Tx, most: int = LISTED_MAX) -> list[Row]:
    return tx.all(_LATEST, most=most)


def after(tx: Tx, id: int, most: int) -> list[Row]:
    return tx.all(_AFTER, id=id, most=most)


def as_json(tx: Tx, record: Row) -> dict[str, Any]:
    names = ("kind", "files", "done", "total", "failure", "created_at")
    fields = {name: getattr(record, name) for name in names}
    fields["imported"] = count_imported(record)
    return {"id": str(record.id), "state": state_of(tx, record), **fields}


def count_imported(record: Row) -> int:
    """The stored count is what it set out to import, and holds only once it is done."""
    return int(record.imported) if record.state in (DONE, UNDONE) else 0


def request_of(record: Row) -> Request:
    return msgspec.convert(record.request, Request)


def outcome_of(record: Row) -> Outcome | None:
    return msgspec.convert(record.outcome, Outcome) if record.outcome else None


def state_of(tx: Tx, record: Row) -> str:
    is_silent = tx.now - record.touched_at > _SILENCE_MAX
    return str(STOPPED.get(record.state, record.state) if is_silent else record.state)


def opening_day(tx: Tx) -> date | None:
    """The day of the aging sheet. What happened on or before it is in the books already."""
    return tx.scalar(_OPENING_DAY)  # type: ignore[no-any-return]


def active(tx: Tx) -> list[Row]:
    return tx.all(_ACTIVE)


def steps(tx: Tx) -> int:
    """Changes whenever any import of the company commits anything."""
    return int(tx.scalar(_STEPS))


def create(tx: Tx, request: Request, files: list[str], state: str, **values: Any) -> int:
    return tx.insert(
        imports,
        kind=request.kind,
        state=state,
        files=files,
        request=request,
        author=tx.actor,
        created_at=tx.now,
        touched_at=tx.now,
        **values,
    )


def save(tx: Tx, id: int, **changes: Any) -> None:
    tx.update(imports, id, touched_at=tx.now, **changes)


def note_change(
    tx: Tx, import_id: int, subject: str, subject_id: int, before: object, after: object
) -> None:
    values = {"subject": subject, "subject_id": subject_id, "before": before, "after": after}
    tx.insert(import_changes, import_id=import_id, **values)


def take_changes(tx: Tx, import_id: int, subject: str, most: int) -> list[Row]:
    """The latest changes, for the caller to put back. They are forgotten."""
    changes = tx.all(_CHANGES, import_id=import_id, subject=subject, most=most)
    tx.run(_FORGET, ids=[change.id for change in changes])
    return changes
