"""Files sent to the server: stored, checked, shown, and imported or undone by the worker."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import PureWindowsPath

from msgspec.structs import replace
from sqlalchemy import bindparam, func, select

from tahsil.core.errors import Conflict, Refusal, Unavailable
from tahsil.core.i18n import N_, _, language, speaking
from tahsil.db.database import Database
from tahsil.db.functions import total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.reading import Place, Problem
from tahsil.files.sheets import cell_text
from tahsil.files.sources import Source, require_size, unpack
from tahsil.imports import history, inspection, kinds, runner
from tahsil.imports.chunks import Session
from tahsil.imports.tables import import_files, imports
from tahsil.imports.values import Outcome, Request
from tahsil.jobs import outbox
from tahsil.jobs.handlers import Job

# Up to about a second's work, which is done while the person waits.
SMALL_BYTES, SMALL_UNDO = 250_000, 500
DRAFT_LIFETIME = timedelta(days=2)
# Where no kind fits, a person maps the columns, starting from the commonest.
_FALLBACK_KIND = "opening"
_FAILED = N_("Tahsil met an unexpected error in this file. The server's log has the details.")

_of_import = (mine(import_files), import_files.c.import_id == bindparam("import_id"))
_FILE_IDS = Query(select(import_files.c.id).where(*_of_import).order_by(import_files.c.id))
_SIZE = Query(select(total(func.length(import_files.c.data))).where(*_of_import))
_STALE = Query.across_companies(
    select(imports.c.company_id, imports.c.id).where(
        imports.c.state.in_([history.CHECKING, history.PREVIEW]),
        imports.c.touched_at < bindparam("before", type_=imports.c.touched_at.type),
    )
)


def receive(
    tx: Tx, files: Sequence[tuple[str, bytes]], request: Request, *, run: bool = False
) -> int:
    """Store the files, to be checked or, with `run`, imported. An empty kind is detected."""
    if not files:
        raise Refusal(_("Choose a file."), field="files")
    _require_known(request)
    names = [cell_text(PureWindowsPath(name).name)[-120:] or "?" for name, _data in files]
    require_size(names[0], sum(len(data) for _name, data in files))
    id = history.create(tx, request, names, history.QUEUED if run else history.CHECKING)
    for name, (_name, data) in zip(names, files, strict=True):
        tx.insert(import_files, import_id=id, name=name, data=data)
    return id


def revise(tx: Tx, id: int, request: Request, *, run: bool = False) -> None:
    """Check a preview again with other settings or, with `run`, import it if it is sound."""
    if history.lock(tx, id).state != history.PREVIEW:
        raise Conflict(_("This import is no longer waiting to be run."))
    _require_known(request)
    state = history.QUEUED if run else history.CHECKING
    history.save(tx, id, state=state, kind=request.kind, request=request, author=tx.actor)


def _require_known(request: Request) -> None:
    """A misspelt option or field would otherwise be passed over in silence."""
    possible = [kinds.named(request.kind)] if request.kind else kinds.KINDS.values()
    options = {option.name for kind in possible for option in kind.options}
    fields = (
        {key for kind in possible for key in kind.importer.layout.by_key}
        if request.columns
        else set()
    )
    for field, given, known in (
        ("options", request.options, options),
        ("columns", request.columns, fields),
    ):
        if unknown := given.keys() - known:
            message = _(
                "“{name}” is none of: {names}.", name=min(unknown), names=", ".join(sorted(known))
            )
            raise Refusal(message, field=field)


def resume(tx: Tx, id: int) -> int:
    if not can_resume(tx, history.lock(tx, id)):
        raise Conflict(_("This import is no longer waiting to be run."))
    history.save(tx, id, state=history.RESUMING)
    return id


def can_resume(tx: Tx, record: Row) -> bool:
    """One from the command line left no copy of its files here."""
    is_cut_off = history.state_of(tx, record) == history.UNFINISHED
    return is_cut_off and tx.first(_FILE_IDS, import_id=record.id) is not None


def ask_to_undo(tx: Tx, id: int) -> int:
    if history.state_of(tx, history.lock(tx, id)) not in history.UNDOABLE:
        raise Conflict(_("This import cannot be undone now."))
    runner.require_undoable(tx, id)
    history.save(tx, id, state=history.TO_UNDO, done=0)
    return id


def discard(tx: Tx, id: int) -> None:
    if history.lock(tx, id).state not in (history.CHECKING, history.PREVIEW):
        raise Conflict(_("This import is no longer waiting to be run."))
    tx.delete(import_files, import_id=id)
    tx.delete(imports, id=id)


def is_small(tx: Tx, id: int) -> bool:
    """Whether its next step is short enough to `advance` while a person waits."""
    record = history.brief(tx, id)
    if record.state == history.TO_UNDO:
        return bool(record.total <= SMALL_UNDO)
    return bool(tx.scalar(_SIZE, import_id=id) <= SMALL_BYTES)


def schedule(tx: Tx, id: int, *, as_fallback: bool = False) -> None:
    """Hand the next step to the worker, or only in case this process dies while taking it."""
    payload = {"id": id, "actor": tx.actor, "language": language.get()}
    outbox.enqueue(tx, "import", payload, at=tx.now + timedelta(minutes=2 * as_fallback))


def advance_job(job: Job) -> None:
    with speaking(job.payload["language"]):
        advance(
            Session(job.database, job.company_id, job.payload["actor"]),
            job.payload["id"],
            job.interrupted or job.attempts > 1,  # its process died, or the database went away
        )


def advance(session: Session, id: int, interrupted: bool = False) -> None:
    """Do whatever the import is waiting for. A refusal is kept for its page to show."""
    with session.read() as tx:
        record = tx.find(imports, id=id)
    state = record.state if record else None
    if record is None or (state in history.STOPPED and not interrupted):
        return
    try:
        if state in (history.TO_UNDO, history.UNDOING):
            runner.undo(session, id)
        elif state in (history.CHECKING, history.QUEUED, history.RESUMING, history.RUNNING):
            _check_or_run(session, record)
    except Unavailable:
        raise
    except Refusal as refusal:
        _stop(session, record, Outcome(errors=[Problem(Place(), refusal.message)], error_count=1))
    except Exception:
        _stop(session, record, Outcome(errors=[Problem(Place(), _(_FAILED))], error_count=1))
        raise


def _check_or_run(session: Session, record: Row) -> None:
    def sources() -> Iterator[Source]:
        with session.read() as tx:
            ids = [row.id for row in tx.all(_FILE_IDS, import_id=record.id)]
        for id in ids:
            with session.read() as tx:
                file = tx.get(import_files, id)
            yield from unpack(Source(file.name, bytes(file.data)))

    request, files = history.request_of(record), runner.Files(record.files, sources)
    if not request.kind:
        with session.read() as tx:
            maps = {kind: runner.remembered_maps(tx, kind) for kind in kinds.KINDS}
        kind = inspection.detect(sources(), inspection.hints_of(request), maps)
        request = replace(request, kind=kind.name if kind else _FALLBACK_KIND)
        with session.write() as tx:
            history.save(tx, record.id, kind=request.kind, request=request)
    if record.state == history.CHECKING:
        _stop(session, record, runner.preview(session, request, files))
    elif not (outcome := runner.run(session, request, files, import_id=record.id)).is_ready:
        _stop(session, record, outcome)


def _stop(session: Session, record: Row, outcome: Outcome) -> None:
    """Hand the import back to a person, unless it has moved on meanwhile."""
    with session.write() as tx:
        if not tx.find(imports, id=record.id) or history.lock(tx, record.id).state != record.state:
            return
        if record.state in history.DRAFTS:
            history.save(tx, record.id, state=history.PREVIEW, outcome=outcome.abridged())
            return
        is_undo = record.state in (history.TO_UNDO, history.UNDOING)
        state = history.PART_UNDONE if is_undo else history.UNFINISHED
        history.save(tx, record.id, state=state, failure=" ".join(map(str, outcome.errors[:3])))


def discard_stale(database: Database) -> None:
    with database.across_companies() as door:
        stale = door.all(_STALE, before=door.now - DRAFT_LIFETIME)
    for company_id, id in stale:
        with suppress(Refusal), database.write(company_id) as tx:
            discard(tx, id)
