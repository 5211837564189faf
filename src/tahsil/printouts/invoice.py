"""An invoice or credit note on paper, and as UBL-TR for an integrator."""

from tahsil.companies import bank_accounts
from tahsil.core.days import format_day
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _, language
from tahsil.core.money import format_money
from tahsil.core.words import amount_in_words
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files import ubl_writer
from tahsil.files.outgoing import OutgoingInvoice
from tahsil.files.paper import Column, Paper
from tahsil.invoices import drafts, service, wording
from tahsil.invoices.pricing import price
from tahsil.ledger import balances, kinds
from tahsil.printouts.parties import add_how_to_pay, company_party, customer_party


def pdf(tx: Tx, invoice_id: int) -> bytes:
    invoice = service.get(tx, invoice_id)
    currency, number = invoice.currency, invoice.legal_number or invoice.number
    paper = Paper(company_party(tx), kinds.label(invoice.kind), number)
    customer = customers.get(tx, invoice.customer_id)
    paper.addressee(_("paper|To"), customer_party(customer), wording.facts(tx, invoice, customer))
    if invoice.status != service.ISSUED:
        paper.highlight(_("Nothing is owed on this document."), _("invoice|Cancelled"))
    if lines := service.lines_of(tx, invoice_id):
        _add_lines(paper, [wording.worded(line) for line in lines], currency)
    totals = wording.totals(service.vat_shares(invoice), invoice.payable)
    paper.totals([(label, format_money(amount, currency)) for label, amount in totals])
    if language.get() == "tr":
        paper.paragraph(amount_in_words(invoice.payable, currency))
    if invoice.note:
        paper.paragraph(invoice.note, _("Note"))
    if service.is_debt(invoice):
        _add_what_is_open(tx, paper, invoice)
        add_how_to_pay(tx, paper, currency, number)
    return paper.finish(_("For information only. It does not replace the legal invoice."))


def ubl(tx: Tx, invoice_id: int, profile: ubl_writer.Profile = ubl_writer.Profile.BASIC) -> bytes:
    invoice = service.get(tx, invoice_id)
    draft = drafts.as_typed(tx, invoice_id)
    if draft is None or not service.awaits_e_fatura(invoice):
        raise Refusal(_("Only an invoice numbered by Tahsil and without an e-Fatura has an XML."))
    accounts = bank_accounts.shown_to_payers(tx, invoice.currency)
    outgoing = OutgoingInvoice(
        company_party(tx),
        customer_party(customers.get(tx, invoice.customer_id)),
        invoice.number,
        invoice.ettn,
        invoice.issued_on,
        invoice.due_on,
        price(draft.lines),
        invoice.currency,
        invoice.rate,
        invoice.note,
        accounts[0].number if accounts else "",
    )
    return ubl_writer.write_invoice(outgoing, profile)


def _add_lines(paper: Paper, lines: list[wording.WordedLine], currency: str) -> None:
    columns = [
        Column(_("Goods or service")),
        Column(_("Quantity"), 25, True),
        Column(_("Unit price"), 23, True),
        Column(_("Discount"), 17, True),
        Column("KDV", 13, True),
        Column(_("Amount"), 29, True),
    ]
    rows = [
        [f"{line.description}\n{line.remark}".strip(), *line[2:6], format_money(line.net, currency)]
        for line in lines
    ]
    paper.table(columns, rows)


def _add_what_is_open(tx: Tx, paper: Paper, invoice: Row) -> None:
    """Said only where it is not simply the payable amount on the due date."""
    parts = [(i.due_on, i.amount) for i in balances.of_documents(tx, [invoice.id]) if i.amount]
    if parts != [(invoice.due_on, invoice.payable)]:
        lines = [f"{format_day(day)} · {format_money(due, invoice.currency)}" for day, due in parts]
        label = _("Still to pay on {day}", day=format_day(tx.today))
        paper.paragraph("\n".join(lines) or _("Nothing is owed on this document."), label)
