"""İçe aktar: drop a file, see how it was read, approve it, and take it back."""

from collections.abc import Callable
from functools import partial

import msgspec
from msgspec.structs import replace

from tahsil.core.errors import Conflict
from tahsil.core.i18n import N_, _
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.sources import FILE_BYTES_MAX, MEGABYTE
from tahsil.files.table import Kind
from tahsil.imports import documents, history, kinds, listed, uploads
from tahsil.imports.chunks import Session
from tahsil.imports.values import Outcome, Request
from tahsil.people.roles import Permission
from tahsil.web import import_form, slots
from tahsil.web.forms import Upload
from tahsil.web.listing import Column, Listing
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

_PROPOSALS_SHOWN = 50
_TONES = {
    history.DONE: "good",
    history.PREVIEW: "warn",
    history.UNFINISHED: "bad",
    history.PART_UNDONE: "bad",
    history.UNDONE: "neutral",
}

slots.section(
    85, "/imports", N_("nav|Import"), "upload", waiting=listed.count_proposed_cancellations
)


class Dropped(msgspec.Struct):
    files: list[Upload]


@slots.fills("checklist", Permission.IMPORT, order=20)
def first_import(visit: Visit) -> slots.Step:
    text = _("Drop the Excel sheet that you keep, or your invoices, just as they are.")
    return slots.Step(
        _("Bring in what you are owed"), text, "/imports", documents.has_any(visit.tx)
    )


@page("/imports", Permission.READ_COMPANY)
def every_import(visit: Visit) -> View:
    tx = visit.tx
    columns = [
        Column(
            "files", N_("File"), value=_title, link=lambda r: f"/imports/{r.id}", note=_kind_label
        ),
        Column("created_at", N_("Date"), Kind.INSTANT, sortable=True, css="wide-only"),
        Column(
            "imported",
            N_("import|Imported"),
            Kind.NUMBER,
            value=history.count_imported,
            css="wide-only",
        ),
        Column(
            "state",
            N_("Status"),
            value=lambda record: _(history.STATE_LABELS[history.state_of(tx, record)]),
            tone=lambda record: _TONES.get(history.state_of(tx, record), "info"),
        ),
    ]
    return View(
        "imports/list.html",
        listing=Listing(_("Past imports"), columns, history.latest(tx), sort="-created_at"),
        proposals=listed.proposed_cancellations(tx, _PROPOSALS_SHOWN),
        kinds=kinds.KINDS.values(),
        limit=FILE_BYTES_MAX // MEGABYTE,
    )


@page("/imports/{id:int}", Permission.READ_COMPANY)
def one_import(visit: Visit, id: int) -> View:
    tx = visit.tx
    record = history.get(tx, id)
    state, outcome = history.state_of(tx, record), history.outcome_of(record) or Outcome()
    shared = {
        "title": _title(record),
        "path": f"/imports/{id}",
        "kind": kinds.KINDS.get(record.kind),
        "outcome": outcome,
        "warnings": [(import_form.for_a_page(text), None) for text in outcome.warnings],
        "state_label": _(history.STATE_LABELS[state]),
        "tone": _TONES.get(state, "info"),
    }
    if state == history.PREVIEW:
        form = import_form.context(tx, history.request_of(record), outcome)
        return View("imports/preview.html", **shared, **form)
    return View(
        "imports/detail.html",
        **shared,
        record=record,
        state=state,
        is_busy=state in history.BUSY,
        can_undo=state in history.UNDOABLE,
        can_resume=uploads.can_resume(tx, record),
        has_listed=bool(listed.of_import(tx, id, 1)),
        listing=_listed(tx, id),
    )


@action("/imports", Permission.IMPORT, body_bytes_max=FILE_BYTES_MAX + MEGABYTE)
async def upload(visit: Visit, form: Dropped) -> Done:
    return await _advance(visit, lambda tx: uploads.receive(tx, form.files, Request(kind="")))


@action("/imports/{id:int}/check", Permission.IMPORT)
async def check(visit: Visit, id: int) -> Done:
    typed = {name: texts[-1] for name, texts in visit.typed.items() if isinstance(texts[-1], str)}

    def revise(tx: Tx) -> int:
        record = history.get(tx, id)
        shown, outcome = history.request_of(record), history.outcome_of(record) or Outcome()
        if record.state == history.PREVIEW and typed.get("shown") != import_form.stamp(shown):
            raise Conflict(_("Someone changed this preview meanwhile. Look at it again."))
        request = import_form.revised(typed, shown, outcome)
        # Read another way, it is shown again before anything is written.
        run = bool(typed.get("run")) and replace(request, answers=shown.answers) == shown
        if run:
            import_form.require_answers(request, outcome)
        uploads.revise(tx, id, request, run=run)
        return id

    return await _advance(visit, revise)


@action("/imports/{id:int}/resume", Permission.IMPORT)
async def resume(visit: Visit, id: int) -> Done:
    return await _advance(visit, partial(uploads.resume, id=id))


@action("/imports/{id:int}/undo", Permission.IMPORT)
async def undo(visit: Visit, id: int) -> Done:
    return await _advance(visit, partial(uploads.ask_to_undo, id=id))


@action("/imports/{id:int}/discard", Permission.IMPORT)
def discard(visit: Visit, id: int) -> Done:
    uploads.discard(visit.tx, id)
    return Done(_("The file was discarded. Nothing was imported."), "/imports")


@action("/imports/cancellations/{id:int}/approve", Permission.MANAGE)
def approve_cancellation(visit: Visit, id: int) -> Done:
    return Done(
        _(
            "{number} was cancelled as the file says.",
            number=listed.decide(visit.tx, id, cancel=True),
        )
    )


@action("/imports/cancellations/{id:int}/keep", Permission.MANAGE)
def keep_invoice(visit: Visit, id: int) -> Done:
    return Done(_("{number} stays as it is.", number=listed.decide(visit.tx, id, cancel=False)))


async def _advance(visit: Visit, prepare: Callable[[Tx], int]) -> Done:
    """Small work is done at once. For the rest, the import's page shows the worker's progress."""

    def prepared(tx: Tx) -> tuple[int, bool]:
        id = prepare(tx)
        is_small = uploads.is_small(tx, id)
        uploads.schedule(tx, id, as_fallback=is_small)
        return id, is_small

    id, is_small = await visit.write(prepared)
    if is_small:
        session = Session(visit.database, visit.company_id, visit.actor)
        await visit.in_thread(lambda: uploads.advance(session, id))
    return Done(url=f"/imports/{id}")


def _title(record: Row) -> str:
    first, *more = record.files
    return _("{file} and {count} more", file=first, count=len(more)) if more else str(first)


def _kind_label(record: Row) -> str | None:
    return _(kinds.KINDS[record.kind].label) if record.kind in kinds.KINDS else None


def _listed(tx: Tx, id: int) -> Listing:
    columns = [
        Column(
            "number",
            N_("Invoice number"),
            link=lambda row: row.invoice_id and f"/invoices/{row.invoice_id}",
            note=lambda row: (
                _("Attached to its opening item")
                if row.reason == listed.EARLIER and row.invoice_id
                else None
            ),
        ),
        Column("customer_name", N_("column|Customer name"), css="wide-only"),
        Column("issued_on", N_("Invoice date"), Kind.DAY, css="wide-only"),
        Column("reason", N_("Status"), value=lambda row: _(listed.REASON_LABELS[row.reason])),
        Column("payable", N_("Payable amount"), Kind.AMOUNT),
    ]
    return Listing(
        _("Listed, with nothing posted"),
        columns,
        lambda _key, _descending, offset, limit: listed.of_import(tx, id, limit, offset),
    )
