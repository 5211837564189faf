"""An import from start to end: read and check everything, and only then write."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import msgspec

from tahsil.companies import audit
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import N_, _
from tahsil.db import statistics
from tahsil.db.ids import new_id
from tahsil.db.transaction import Tx
from tahsil.files.reading import BadFile, Place, Reading
from tahsil.files.sources import Source
from tahsil.imports import customer_changes, history, inspection, kinds
from tahsil.imports.chunks import Progress, Session, Turn, await_turn, take_turn
from tahsil.imports.hooks import Imported, after_import
from tahsil.imports.importer import Importer
from tahsil.imports.recognition import Recogniser, Unanswered
from tahsil.imports.tables import column_maps, import_files, imports
from tahsil.imports.values import Outcome, Request

T = TypeVar("T")
SAMPLE_ROWS = 12
_BULK = 100


@dataclass(frozen=True)
class Files:
    names: list[str]
    # Gives them afresh each time, with folders and zips opened.
    open: Callable[[], Iterable[Source]]


@dataclass
class _Checked:
    importer: Importer[Any]
    units: Sequence[Any]
    digest: str


def preview(session: Session, request: Request, files: Files) -> Outcome:
    """What importing would do, with every error and question. Nothing is written."""
    return _check(session, request, files, None).importer.outcome


def require_ready(outcome: Outcome) -> None:
    if outcome.errors:
        raise BadFile(outcome.errors, outcome.error_count)
    if outcome.unanswered:
        raise Unanswered(outcome.unanswered)


def run(
    session: Session,
    request: Request,
    files: Files,
    progress: Progress = lambda done, total: None,
    *,
    import_id: int | None = None,
    asks: bool = False,
) -> Outcome:
    """Import, unless the outcome has errors or open questions: see `require_ready`.

    `import_id` is that of an upload. Files that were cut off earlier complete their own import.
    A caller that `asks` is given the optional questions too, before anything is written.
    """
    turn, started = None, new_id()
    while turn is None:
        mark = await_turn(session)
        checked = _check(session, request, files, import_id)
        importer = checked.importer
        has_questions = any(question.answer is None for question in importer.outcome.questions)
        if not importer.outcome.is_ready or (asks and has_questions):
            return importer.outcome
        customers = importer.customers.pending
        with session.write() as tx:
            if take_turn(tx, mark):
                _begin(tx, request, files, checked)
                total = len(customers) + len(checked.units)
                turn = Turn(tx, session, importer.import_id, history.RUNNING, total)
    with turn.recording_failure():
        write_customers = partial(customer_changes.write, import_id=turn.id)
        turn.repeat(_in_bites(customers, write_customers), progress)
        turn.repeat(_in_bites(checked.units, importer.write), progress)
        with turn.chunk() as tx:
            _finish(tx, request, files, importer)
    # One that was cut off began to write before this run.
    since = min(started, turn.id)
    after_import(session, Imported(turn.id, since, [known.id for known in customers]))
    return importer.outcome


def undo(session: Session, import_id: int, progress: Progress = lambda done, total: None) -> None:
    """Reverse what an import posted, and remove the customers that only it used."""
    turn, started = None, new_id()
    while turn is None:
        mark = await_turn(session)
        with session.write() as tx:
            if take_turn(tx, mark):
                record = require_undoable(tx, import_id)
                turn = Turn(tx, session, import_id, history.UNDOING, record.total)
    importer = kinds.named(record.kind).importer(Reading(), {})
    with turn.recording_failure():
        turn.repeat(lambda tx, most: importer.undo(tx, import_id, most), progress)
        turn.repeat(lambda tx, most: customer_changes.undo(tx, import_id, most), progress)
        with turn.chunk() as tx:
            history.save(tx, import_id, state=history.UNDONE)
            tx.delete(import_files, import_id=import_id)
            audit.record(tx, N_("Import undone"), import_id, files=record.files)
    after_import(session, Imported(import_id, started))


class _Rehearsed(Exception):
    pass


def require_undoable(tx: Tx, import_id: int) -> Any:
    record = history.brief(tx, import_id)
    if record.state == history.UNDONE:
        raise Conflict(_("This import is already undone."))
    if record.state in history.DRAFTS:
        raise Conflict(_("Nothing has been imported from this file yet."))
    try:
        with tx.savepoint():
            kinds.named(record.kind).importer.check_undo(tx, import_id)
            raise _Rehearsed
    except _Rehearsed:
        return record


def remembered_maps(tx: Tx, kind: str | None = None) -> dict[str, Any]:
    rows = tx.find_all(column_maps)
    return {row.signature: row.columns for row in rows if kind in (None, row.kind)}


def _check(session: Session, request: Request, files: Files, import_id: int | None) -> _Checked:
    with session.read() as tx:
        remembered = remembered_maps(tx, request.kind)
    digest = hashlib.sha256(msgspec.json.encode([request.kind, request.options], order="sorted"))

    def digested() -> Iterator[Source]:
        for source in files.open():
            digest.update(source.data)
            yield source

    importer = inspection.read(request, digested(), remembered)
    reading, outcome = importer.reading, importer.outcome
    units: Sequence[Any] = ()
    with session.read() as tx:
        importer.import_id = import_id or _cut_off(tx, digest.hexdigest()) or new_id()
        importer.customers = Recogniser(tx, reading, request.answers)
        try:
            units = importer.check(tx)
        except Refusal as refusal:
            # What an unreadable file lacks is no news.
            if not reading.errors:
                reading.error(Place(), refusal.message)
    outcome.errors = sorted(reading.errors, key=lambda e: (*e.place[:2], e.place.row or 0))
    outcome.error_count, outcome.warnings = reading.error_count, reading.warning_texts()
    outcome.questions, outcome.shapes = importer.customers.questions, reading.shapes[:1]
    outcome.sample = importer.listing(SAMPLE_ROWS)
    if added := sum(known.is_new for known in importer.customers.pending):
        outcome.figures.append((_("New customers"), str(added)))
    return _Checked(importer, units, digest.hexdigest())


def _cut_off(tx: Tx, digest: str) -> int | None:
    records = (
        tx.find(imports, state=s, digest=digest) for s in (history.RUNNING, history.UNFINISHED)
    )
    return next((record.id for record in records if record), None)


def _begin(tx: Tx, request: Request, files: Files, checked: _Checked) -> None:
    id = checked.importer.import_id
    record = tx.find(imports, id=id)
    if record is None:
        history.create(tx, request, files.names, history.RUNNING, id=id)
    elif record.state not in (history.QUEUED, history.RESUMING, history.UNFINISHED):
        raise Conflict(_("This import is no longer waiting to be run."))
    # A run that completes another has only the rest to write.
    imported = max(checked.importer.outcome.imported, record.imported if record else 0)
    opening_day = checked.importer.opening_day or (record and record.opening_day)
    history.save(tx, id, digest=checked.digest, opening_day=opening_day, imported=imported)


def _finish(tx: Tx, request: Request, files: Files, importer: Importer[Any]) -> None:
    id, outcome = importer.import_id, importer.outcome
    importer.finish(tx)
    outcome.id, outcome.warnings = id, importer.reading.warning_texts()
    history.save(tx, id, state=history.DONE, outcome=outcome.abridged())
    tx.delete(import_files, import_id=id)
    for shape in importer.reading.shapes if request.columns else ():
        earlier = importer.reading.hints.remembered.get(shape.signature, {})
        columns = {**earlier, **request.columns}
        tx.put(column_maps, signature=shape.signature, kind=request.kind, columns=columns)
    audit.record(tx, N_("File imported"), id, files=files.names, imported=outcome.imported)


def _in_bites(
    units: Sequence[T], write: Callable[[Tx, Sequence[T]], None]
) -> Callable[[Tx, int], int]:
    start = planned_for = 0

    def bite(tx: Tx, most: int) -> int:
        nonlocal start, planned_for
        if part := units[start : start + most]:
            write(tx, part)
            start += len(part)
            # Plans that suited an empty table take quadratic time once it fills.
            if len(units) > _BULK and start > 4 * planned_for:
                statistics.refresh(tx.connection)
                planned_for = start
        return len(part)

    return bite
