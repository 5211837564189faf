"""Invoices and credit notes written line by line. A draft has no number and owes nothing."""

import uuid
from contextlib import suppress
from dataclasses import asdict
from datetime import date, timedelta
from decimal import Decimal

import msgspec
from sqlalchemy import select

from tahsil.companies import audit
from tahsil.core.days import require_plausible
from tahsil.core.errors import Conflict, NotFound, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.invoice_lines import Line, Priced
from tahsil.core.lengths import at_most
from tahsil.core.money import LIRA, format_money, require_positive, split, to_major
from tahsil.core.spelling import CURRENCIES
from tahsil.core.tax_codes import EXPORT_EXEMPTIONS, NOT_EXEMPT, VAT_RATES
from tahsil.core.text import compact, tidy
from tahsil.customers import service as customers
from tahsil.db.ids import new_id
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import events, numbering, service
from tahsil.invoices.document import Document, PrintedLine, VatShare
from tahsil.invoices.pricing import check_rate, price
from tahsil.invoices.tables import drafts, invoice_contents, invoices
from tahsil.ledger import journal, kinds
from tahsil.ledger.accounts import Role
from tahsil.rates import service as rates

NOTE_LENGTH_MAX = 2000
INSTALMENTS_MAX = 36
_INSTALMENT_GAP = timedelta(days=30)

_LAST_TYPED = Query(
    select(invoice_contents.c.content)
    .where(mine(invoice_contents), invoice_contents.c.content.is_not(None))
    .order_by(invoice_contents.c.id.desc())
    .limit(1)
)


class Draft(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    customer_id: int
    issued_on: date
    lines: list[Line]
    kind: str = kinds.INVOICE
    due_on: date | None = None  # None: by the customer's term
    instalment_count: int = 1  # equal parts, 30 days apart, the first on the due date
    currency: str = LIRA
    rate: Decimal | None = None  # None: the rate stored for that day
    number: str = ""  # of a document issued elsewhere; without it, Tahsil gives the next one
    original_id: int | None = None  # the invoice that a credit note reduces
    account: Role | None = None  # in place of sales or returns: DISCOUNTS, INTEREST
    note: str = ""


class Outdated(Conflict):
    """Someone else saved the draft after this person opened it."""

    code = "draft_outdated"


class AlreadyIssued(Conflict):
    code = "already_issued"


def get(tx: Tx, id: int) -> Row:
    return tx.get(drafts, id)


def content(row: Row) -> Draft:
    return msgspec.convert(row.content, Draft)


def as_typed(tx: Tx, invoice_id: int) -> Draft | None:
    """What an issued invoice was made from. An imported one has no lines."""
    row = tx.find(invoice_contents, id=invoice_id)
    return content(row) if row and row.content else None


def account_for(kind: str, is_discount: bool) -> Role | None:
    """Only a credit note can be a discount."""
    return Role.DISCOUNTS if is_discount and kind == kinds.CREDIT_NOTE else None


def create(tx: Tx, draft: Draft) -> int:
    id = tx.insert(drafts, version=1, **_row(tx, draft))
    events.record(tx, [id], events.CREATED)
    return id


def update(tx: Tx, id: int, version: int, draft: Draft) -> int:
    """`version` is the one that the person was looking at. Gives the new one."""
    _locked(tx, id, version)
    tx.update(drafts, id, version=version + 1, **_row(tx, draft))
    return version + 1


def delete(tx: Tx, id: int) -> None:
    row = _locked(tx, id, None)
    tx.delete(drafts, id=id)
    audit.record(tx, N_("Draft deleted"), id, amount=format_money(row.payable, row.currency))


def issue(tx: Tx, id: int, version: int | None = None) -> int:
    """The invoice keeps the draft's id, so issuing it a second time changes nothing."""
    with suppress(AlreadyIssued):
        draft = content(_locked(tx, id, version))
        issue_now(tx, draft, id)
        tx.delete(drafts, id=id)
    return id


def issue_now(tx: Tx, draft: Draft, id: int | None = None) -> int:
    """Number and post in one step. If it is refused, the number is free again."""
    priced = check(tx, draft)
    if draft.issued_on > tx.today:
        message = _("An invoice cannot be issued before its date. Keep it as a draft until then.")
        raise Refusal(message, field="issued_on")
    with tx.savepoint():
        journal.lock_customers(tx, [draft.customer_id])
        if draft.original_id is not None:
            _check_room(tx, service.get(tx, draft.original_id), priced.payable)
        document = _document(tx, draft, priced, id or new_id())
        try:
            service.issue(tx, document)
        except Conflict as taken:
            message = _("A document numbered {number} is already there.", number=document.number)
            raise Conflict(message, field="number") from taken
        tx.update(invoice_contents, document.id, content=draft)
        if draft.number.strip():
            tx.update(invoices, document.id, origin=service.TYPED)
    return document.id


def check(tx: Tx, draft: Draft) -> Priced:
    """Everything that a draft must get right. The exchange rate may wait until it is issued."""
    customers.get_active(tx, draft.customer_id)
    require_plausible(draft.issued_on, "issued_on")
    if draft.due_on and draft.due_on < draft.issued_on:
        raise Refusal(_("The due date cannot be before the invoice date."), field="due_on")
    if not 1 <= draft.instalment_count <= INSTALMENTS_MAX:
        message = _("An invoice has 1 to {limit} instalments.", limit=INSTALMENTS_MAX)
        raise Refusal(message, field="instalment_count")
    require_plausible(draft.due_on or draft.issued_on, "due_on")
    if draft.currency not in CURRENCIES:
        raise Refusal(_("Choose a currency from the list."), field="currency")
    if draft.currency != LIRA and draft.rate is not None:
        check_rate(draft.rate)
    at_most(NOTE_LENGTH_MAX, draft.note, "note")
    if draft.number.strip() and not compact(draft.number):
        raise Refusal(_("A document number needs a letter or a digit."), field="number")
    if draft.original_id is not None:
        _check_original(tx, service.get(tx, draft.original_id), draft)
    priced = price(draft.lines)
    require_positive(priced.payable, "lines")
    return priced


def due_dates(tx: Tx, draft: Draft, payable: int) -> list[tuple[date, int]]:
    customer = customers.get(tx, draft.customer_id)
    first = draft.due_on or customers.due_date(tx, customer, draft.issued_on)
    parts = split(payable, [1] * draft.instalment_count)
    return [(first + index * _INSTALMENT_GAP, part) for index, part in enumerate(parts)]


def vat_shares_of(priced: Priced) -> list[VatShare]:
    return [VatShare(each.rate, each.net, each.vat, each.withheld) for each in priced.vat_groups]


def usual_line(tx: Tx) -> dict[str, object]:
    """The unit and the KDV rate of the last line sold, for a new invoice to start from."""
    last = tx.first(_LAST_TYPED)
    line = content(last).lines[0] if last else None
    return {"unit": line.unit, "vat_rate": line.vat_rate} if line and line.vat_rate else {}


def copy_of(tx: Tx, invoice_id: int) -> Draft:
    """The same sale again today. Today's exchange rate is for the person to give."""
    invoice = service.get(tx, invoice_id)
    typed = as_typed(tx, invoice_id)
    return Draft(
        customer_id=customers.kept(tx, invoice.customer_id).id,
        issued_on=tx.today,
        lines=typed.lines if typed else _lines_from_totals(invoice),
        instalment_count=typed.instalment_count if typed else 1,
        currency=invoice.currency,
        note=typed.note if typed else "",
    )


def credit_note_for(tx: Tx, invoice_id: int) -> Draft:
    """A return of the whole invoice, at its own rate, for the person to cut down."""
    return msgspec.structs.replace(
        copy_of(tx, invoice_id),
        kind=kinds.CREDIT_NOTE,
        original_id=invoice_id,
        rate=service.get(tx, invoice_id).rate,
        instalment_count=1,
        note="",
    )


def _lines_from_totals(invoice: Row) -> list[Line]:
    shares = service.vat_shares(invoice) or [VatShare(None, invoice.payable - invoice.vat, 0)]
    return [
        Line(
            _("Goods and services of {number}", number=invoice.number),
            Decimal(1),
            to_major(share.base),
            Decimal(VAT_RATES[0]) if share.rate is None else share.rate,
            exemption_code=NOT_EXEMPT if share.rate == 0 else "",
        )
        for share in shares
    ]


def _locked(tx: Tx, id: int, version: int | None) -> Row:
    try:
        row = tx.get(drafts, id, lock=True)
    except NotFound:
        number = service.get(tx, id).number
        raise AlreadyIssued(_("This draft has been issued as {number}.", number=number)) from None
    if version not in (None, row.version):
        message = _("{name} changed this draft after you opened it.", name=row.author)
        raise Outdated(message)
    return row


def _row(tx: Tx, draft: Draft) -> dict[str, object]:
    return {
        "payable": check(tx, draft).payable,
        "customer_id": draft.customer_id,
        "kind": draft.kind,
        "issued_on": draft.issued_on,
        "currency": draft.currency,
        "content": draft,
        "author": tx.actor,
        "saved_at": tx.now,
    }


def _check_original(tx: Tx, original: Row, draft: Draft) -> None:
    number = original.number
    if draft.kind != kinds.CREDIT_NOTE or not service.is_debt(original):
        raise Refusal(_("Only a credit note can name an invoice, and only one that stands."))
    if customers.kept(tx, original.customer_id).id != draft.customer_id:
        message = _("{number} belongs to another customer.", number=number)
        raise Refusal(message, field="customer_id")
    if original.currency != draft.currency:
        message = _("{number} is in {currency}.", number=number, currency=original.currency)
        raise Refusal(message, field="currency")
    if draft.issued_on < original.issued_on:
        raise Refusal(_("A credit note cannot be older than its invoice."), field="issued_on")


def _check_room(tx: Tx, original: Row, amount: int) -> None:
    # An opening item is only the unpaid rest of an invoice, so more than it may come back.
    if original.kind == kinds.OPENING:
        return
    left = original.payable - sum(note.payable for note in service.credit_notes(tx, original.id))
    if amount > left:
        figure = format_money(max(left, 0), original.currency)
        message = _(
            "Only {left} of {number} is left to credit.", left=figure, number=original.number
        )
        raise Refusal(message, field="lines")


def _document(tx: Tx, draft: Draft, priced: Priced, id: int) -> Document:
    is_sale = draft.kind != kinds.CREDIT_NOTE
    given_number = tidy(draft.number)
    schedule = due_dates(tx, draft, priced.payable)
    is_export = is_sale and all(line.exemption_code in EXPORT_EXEMPTIONS for line in draft.lines)
    return Document(
        draft.customer_id,
        given_number or numbering.next_number(tx, draft.kind, draft.issued_on.year),
        draft.issued_on,
        schedule[0][0],
        priced.payable,
        vat_shares_of(priced),
        kind=draft.kind,
        instalments=schedule if is_sale else (),
        currency=draft.currency,
        rate=rates.resolve(tx, draft.currency, draft.issued_on, draft.rate),
        account=draft.account or (Role.EXPORTS if is_export else None),
        original_id=draft.original_id,
        ettn=str(uuid.uuid4()) if is_sale and not given_number else None,
        note=draft.note,
        lines=[PrintedLine(net=each.net, **asdict(each.line)) for each in priced.lines],
        id=id,
    )
