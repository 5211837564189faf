"""Imports run in the background: send the files, then ask for the import until it has settled."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from tahsil.api.routing import Cursor, Limit, Page, after, page_of, route
from tahsil.core.i18n import _
from tahsil.db.transaction import Tx
from tahsil.files.sources import FILE_BYTES_MAX, MEGABYTE
from tahsil.imports import history, kinds, listed, uploads
from tahsil.imports.values import Outcome, Question, Request
from tahsil.people.roles import Permission

Text = Annotated[str, Meta(max_length=500)]
# Base64 takes four bytes for three.
_BODY_BYTES_MAX = FILE_BYTES_MAX * 4 // 3 + MEGABYTE


class ImportFile(Struct, forbid_unknown_fields=True):
    name: Text
    content: Annotated[bytes, Meta(description="The file, in Base64.")]


class ImportSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    kind: Annotated[Text, Meta(description="See /imports/kinds. Empty: detected.")] = ""
    dry_run: bool = False
    options: dict[Text, Text] = {}
    columns: Annotated[dict[Text, Text], Meta(description="Field to header or letter.")] = {}
    answers: Annotated[
        dict[Text, Text], Meta(description='A question\'s key to a code, or to "" for a new one.')
    ] = {}
    sheet: Text | None = None
    decimal_mark: Literal[",", "."] | None = None
    day_first: bool | None = None


class NewImport(ImportSettings, kw_only=True):
    files: list[ImportFile]


class ImportSummary(Struct):
    id: str
    state: str
    kind: str
    files: list[str]
    imported: int
    done: int
    total: int
    failure: str
    created_at: datetime


class ImportProblem(Struct):
    file: str
    sheet: str
    row: int | None
    column: str
    message: str


class Import(ImportSummary):
    duplicates: int
    warnings: list[str]
    errors: list[ImportProblem]
    questions: list[Question]
    columns: dict[str, str]
    details: dict[str, Any]


class ImportKind(Struct):
    name: str
    label: str
    options: list[str]
    fields: list[str]


class ProposedCancellation(Struct):
    id: str
    invoice_id: str
    number: str
    issued_on: date
    currency: str
    payable: int


@route("GET", "/imports/kinds", Permission.READ_COMPANY)
def every_kind(tx: Tx) -> list[ImportKind]:
    """What can be imported, with each kind's options and the fields that columns map to."""
    return [
        ImportKind(k.name, _(k.label), [o.name for o in k.options], list(k.importer.layout.by_key))
        for k in kinds.KINDS.values()
    ]


@route("GET", "/imports", Permission.READ_COMPANY)
def every(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[ImportSummary]:
    """List imports."""
    records = history.after(tx, after(cursor), limit + 1)
    return page_of([ImportSummary(**history.as_json(tx, record)) for record in records], limit)


@route("GET", "/imports/{id:int}", Permission.READ_COMPANY)
def one(tx: Tx, id: int) -> Import:
    """An import, with its progress, errors and questions.

    It has settled once its state is `preview`, `done`, `undone`, `unfinished` or `part_undone`.
    After a dry run, an error or an open question it is `preview`, and nothing was written.
    A list in `details` holds its first 1,000 items.
    """
    record = history.get(tx, id)
    outcome = history.outcome_of(record) or Outcome()
    summary = history.as_json(tx, record)
    if record.state == history.PREVIEW:
        summary["imported"] = outcome.imported
    return Import(
        **summary,
        duplicates=outcome.duplicates,
        warnings=outcome.warnings,
        errors=[ImportProblem(*error.place, error.message) for error in outcome.errors],
        questions=outcome.questions,
        columns={key: s.headers[at] for s in outcome.shapes for key, at in s.columns.items()},
        details=outcome.extra,
    )


@route(
    "POST",
    "/imports",
    Permission.IMPORT,
    moves_money=True,
    status=202,
    body_bytes_max=_BODY_BYTES_MAX,
)
def create(tx: Tx, data: NewImport) -> Import:
    """Import files or, with `dry_run`, preview them."""
    files = [(file.name, file.content) for file in data.files]
    return _scheduled(tx, uploads.receive(tx, files, _request(data, ""), run=not data.dry_run))


@route("POST", "/imports/{id:int}/run", Permission.IMPORT, moves_money=True, status=202)
def run(tx: Tx, id: int, data: ImportSettings) -> Import:
    """Import a preview's files, or check them again. These settings replace the earlier ones."""
    uploads.revise(tx, id, _request(data, history.brief(tx, id).kind), run=not data.dry_run)
    return _scheduled(tx, id)


@route("POST", "/imports/{id:int}/resume", Permission.IMPORT, moves_money=True, status=202)
def resume(tx: Tx, id: int) -> Import:
    """Complete an import that was cut off."""
    return _scheduled(tx, uploads.resume(tx, id))


@route("POST", "/imports/{id:int}/undo", Permission.IMPORT, moves_money=True, status=202)
def undo(tx: Tx, id: int) -> Import:
    """Undo an import. Money that had paid its invoices becomes credit."""
    return _scheduled(tx, uploads.ask_to_undo(tx, id))


@route("DELETE", "/imports/{id:int}", Permission.IMPORT, status=204)
def discard(tx: Tx, id: int) -> None:
    """Discard a preview and its files."""
    uploads.discard(tx, id)


@route("GET", "/imports/cancellations", Permission.READ_COMPANY)
def cancellations(tx: Tx, cursor: Cursor = None, limit: Limit = 100) -> Page[ProposedCancellation]:
    """Invoices that stand in the books, and that a later file marks as cancelled."""
    proposals = [
        ProposedCancellation(
            str(r.id), str(r.invoice_id), r.number, r.issued_on, r.currency, r.payable
        )
        for r in listed.proposed_cancellations(tx, limit + 1, after(cursor))
    ]
    return page_of(proposals, limit)


class CancellationDecision(Struct, forbid_unknown_fields=True):
    cancel: bool


@route("POST", "/imports/cancellations/{id:int}", Permission.MANAGE, moves_money=True)
def decide(tx: Tx, id: int, data: CancellationDecision) -> CancellationDecision:
    """Cancel the invoice as proposed, or keep it."""
    listed.decide(tx, id, cancel=data.cancel)
    return data


def _request(settings: ImportSettings, usual_kind: str) -> Request:
    fields = {name: getattr(settings, name) for name in Request.__struct_fields__}
    fields["kind"] = settings.kind or usual_kind
    return Request(**fields)


def _scheduled(tx: Tx, id: int) -> Import:
    uploads.schedule(tx, id)
    return one(tx, id)
