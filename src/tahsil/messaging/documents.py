"""Mailing a customer an invoice, a statement, a receipt or any other document."""

import asyncio
import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any

from sqlalchemy import and_, bindparam, exists, select

from tahsil.companies import service as companies
from tahsil.core.days import format_day
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import _, speaking
from tahsil.core.money import LIRA, format_money
from tahsil.customers import batches, contacts
from tahsil.customers import service as customers
from tahsil.customers.tables import customers as customer_table
from tahsil.db.functions import among
from tahsil.db.paging import Pages
from tahsil.db.query import Query, Row
from tahsil.db.running import Run
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.invoices.tables import invoices as invoice_table
from tahsil.jobs import outbox
from tahsil.jobs.handlers import GiveUp, Job
from tahsil.ledger import balances, kinds
from tahsil.ledger.tables import items
from tahsil.messaging import accounts, hours, messages, paying
from tahsil.messaging.channels.smtp import Attachment
from tahsil.messaging.messages import Draft
from tahsil.messaging.postings import INVOICE_JOB
from tahsil.messaging.tables import messages as message_table
from tahsil.payments import service as payments

BULK_MAX, UNSENT_DAYS = 500, 30

_is_unsent = (
    mine(invoice_table),
    invoice_table.c.kind == kinds.INVOICE,
    invoice_table.c.issued_on >= bindparam("since"),
    ~exists().where(
        mine(message_table),
        message_table.c.document_id == invoice_table.c.id,
        message_table.c.state != messages.FAILED,
    ),
    # With EXISTS, PostgreSQL would gather every open item before the first row.
    select(items.c.id)
    .where(mine(items), items.c.document_id == invoice_table.c.id, items.c.settled_on.is_(None))
    .limit(1)
    .scalar_subquery()
    .is_not(None),
)
# Open invoices that were never mailed, issued on the day `since` or later.
UNSENT = Pages(
    select(invoice_table, customer_table.c.name)
    .outerjoin(
        customer_table,
        and_(mine(customer_table), customer_table.c.id == invoice_table.c.customer_id),
    )
    .where(*_is_unsent),
    invoice_table.c.id,
    issued_on=invoice_table.c.issued_on,
)
_UNSENT_IDS = Query(select(invoice_table.c.id).where(*_is_unsent))
_BUYERS = Query(
    select(*invoice_table.c["id", "customer_id"]).where(
        mine(invoice_table), among(invoice_table.c.id, "ids")
    )
)


class NoRecipient(Refusal):
    code = "no_recipient"


class NoContact(NoRecipient):
    pass


def addresses_of(tx: Tx, customer_id: int) -> list[str]:
    return accounts.recipients(contacts.of(tx, customer_id), accounts.EMAIL)


def send_invoice(tx: Tx, invoice_id: int) -> int:
    return _queue_invoice(tx, invoice_id, _invoice_draft(tx, invoice_id))


def send_receipt(tx: Tx, payment_id: int) -> int:
    from tahsil.printouts import receipt

    payment = payments.get(tx, payment_id)
    if payment.reversed_on:
        raise Refusal(_("A cancelled document is not sent."))
    customer = customers.get(tx, payment.customer_id)
    with speaking(customer.language):
        opening = _(
            "Attached is the receipt for {amount}, dated {day}.",
            amount=format_money(payment.amount, payment.currency),
            day=format_day(payment.paid_on),
        )
        title = _("message|Receipt") + " " + (payment.receipt_number or format_day(payment.paid_on))
        draft = _letter(tx, customer, title, opening, receipt.pdf(tx, payment_id))
    return _queue(tx, draft, messages.RECEIPT, customer.id, payment_id)


def send_draft(tx: Tx, customer_id: int, draft: Draft) -> int:
    return _queue(tx, draft, messages.DOCUMENT, customer_id)


def statement_draft(tx: Tx, customer_id: int, start: date | None, end: date | None) -> Draft:
    from tahsil.printouts import statement

    customer, day = customers.get(tx, customer_id), format_day(end or tx.today)
    with speaking(customer.language):
        opening = _("Attached is your statement of account as of {day}.", day=day)
        title = _("Statement of account") + " " + day
        return _letter(tx, customer, title, opening, statement.pdf(tx, customer_id, start, end))


def unsent_since(tx: Tx) -> date:
    return tx.today - timedelta(UNSENT_DAYS)


async def send_every_unsent(read: Run, write: Run) -> int:
    """In short transactions. Asking again after an interruption mails nothing twice."""
    ids = await read(lambda tx: [id for (id,) in tx.all(_UNSENT_IDS, since=unsent_since(tx))])
    count = 0
    for start in range(0, len(ids), BULK_MAX):
        count += await write(partial(send_invoices, invoice_ids=ids[start : start + BULK_MAX]))
    return count


def send_invoices(tx: Tx, invoice_ids: Sequence[int]) -> int:
    """Each goes in office hours unless it was mailed before. Gives how many have an address."""
    require_mail(tx)
    if not 0 < len(invoice_ids) <= BULK_MAX:
        raise Refusal(_("Choose 1 to {limit} invoices.", limit=BULK_MAX), field="invoices")
    buyers: dict[int, int] = dict(tx.all(_BUYERS, ids=invoice_ids))
    if buyers.keys() != set(invoice_ids):
        raise NotFound(_("The record was not found."))
    people = batches.contacts_of(tx, buyers.values())
    reachable = [id for id in buyers if accounts.recipients(people[buyers[id]], accounts.EMAIL)]
    for id in reachable:
        outbox.schedule(tx, INVOICE_JOB, tx.now, key=str(id))
    return len(reachable)


async def send_invoice_later(job: Job) -> None:
    invoice_id = int(job.key)

    def is_wanted(tx: Tx) -> bool:
        earlier = tx.find_all(message_table, document_id=invoice_id)
        is_open = any(item.amount for item in balances.of_documents(tx, [invoice_id]))
        return is_open and all(message.state == messages.FAILED for message in earlier)

    def draft() -> Draft | None:
        with job.read() as tx:
            hours.require_open(tx)
            return _invoice_draft(tx, invoice_id) if is_wanted(tx) else None

    try:
        ready = await asyncio.to_thread(draft)
    except NoRecipient as refusal:
        raise GiveUp(refusal.message) from refusal
    if ready:
        await job.write(lambda tx: is_wanted(tx) and _queue_invoice(tx, invoice_id, ready, True))


def _invoice_draft(tx: Tx, invoice_id: int) -> Draft:
    from tahsil.printouts import invoice as printout

    invoice = invoices.get(tx, invoice_id)
    if invoice.status != invoices.ISSUED:
        raise Refusal(_("A cancelled document is not sent."))
    customer, number = (
        customers.get(tx, invoice.customer_id),
        invoice.legal_number or invoice.number,
    )
    with speaking(customer.language):
        opening = _(
            "Attached is {number} for {amount}, dated {day}.",
            number=number,
            amount=format_money(invoice.payable, invoice.currency),
            day=format_day(invoice.issued_on),
        )
        debts = [item for item in balances.of_documents(tx, [invoice_id]) if item.amount]
        if debts and invoice.kind not in CREDIT_KINDS:
            opening += " " + _("It is due on {day}.", day=format_day(debts[0].due_on))
        title = f"{kinds.label(invoice.kind)} {number}"
        return _letter(tx, customer, title, opening, printout.pdf(tx, invoice_id), invoice)


def _letter(
    tx: Tx, customer: Row, title: str, opening: str, pdf: bytes, invoice: Row | None = None
) -> Draft:
    """A cover letter that also says how to pay, if anything is owed."""
    paragraphs = [opening]
    owed = (
        balances.of_documents(tx, [invoice.id]) if invoice else balances.open_items(tx, customer.id)
    )
    if debts := [i for i in owed if i.amount and not i.is_credit and i.customer_id == customer.id]:
        if link := paying.link(tx, (invoice or customer).id):
            paragraphs.append(_("To see the details and pay online: {pay_link}", pay_link=link))
        reference = (invoice.legal_number or invoice.number) if invoice else customer.reference
        currencies = sorted({item.currency for item in debts}, key=lambda code: code != LIRA)
        if details := paying.bank_details(tx, paying.accounts_for(tx, currencies), reference):
            paragraphs.append(_("For a bank transfer: {bank_details}", bank_details=details))
    return cover_letter(tx, customer, title, paragraphs, pdf)


def cover_letter(tx: Tx, customer: Row, title: str, paragraphs: list[str], pdf: bytes) -> Draft:
    """Call it while speaking the customer's language."""
    company, greeting = companies.current(tx).name, _("Dear {customer},", customer=customer.name)
    body = "\n\n".join([greeting, *paragraphs, _("Kind regards,\n{company}", company=company)])
    subject, attachment = (
        f"{company}: {title}",
        Attachment(re.sub(r"[^\w.]+", "-", title) + ".pdf", pdf),
    )
    return Draft(accounts.EMAIL, _recipients(tx, customer.id), subject, body, None, attachment)


def require_mail(tx: Tx) -> None:
    if accounts.EMAIL not in accounts.set_up(tx):
        raise NoRecipient(_("E-mail is not set up yet. Do that in Settings, under Channels."))


def _recipients(tx: Tx, customer_id: int) -> list[str]:
    name = customers.get(tx, customer_id).name
    require_mail(tx)
    if not (addresses := addresses_of(tx, customer_id)):
        raise NoContact(_("{name} has no contact who takes e-mail.", name=name))
    return addresses


def _queue(tx: Tx, draft: Draft, *about: Any, in_hours: bool = False) -> int:
    id = messages.add(tx, draft, *about)
    messages.queue(tx, id, in_hours=in_hours)
    return id


def _queue_invoice(tx: Tx, invoice_id: int, draft: Draft, in_hours: bool = False) -> int:
    customer_id = invoices.get(tx, invoice_id).customer_id
    return _queue(tx, draft, messages.INVOICE, customer_id, invoice_id, in_hours=in_hours)
