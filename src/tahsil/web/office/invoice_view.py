"""Everything that the page of one invoice or credit note shows."""

from datetime import date
from typing import Any, NamedTuple

from tahsil.core.days import format_day
from tahsil.core.money import format_money
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.outgoing import party_lines
from tahsil.files.ubl_writer import Profile
from tahsil.invoices import service, standing, wording
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.ledger import balances, kinds
from tahsil.ledger.corrections import can_round_off
from tahsil.ledger.posting import Item
from tahsil.lookup import payment_list
from tahsil.payments import corrections
from tahsil.payments.tables import payments
from tahsil.printouts.parties import customer_party
from tahsil.web.office import documents, history, money_forms

_PROFILES = (
    (Profile.BASIC, "Temel"),
    (Profile.COMMERCIAL, "Ticari"),
    (Profile.ARCHIVE, "e-Arşiv"),
)


class Settlement(NamedTuple):
    title: str
    url: str
    day: date
    amount: int


def context(tx: Tx, invoice_id: int) -> dict[str, Any]:
    invoice = service.get(tx, invoice_id)
    customer = customers.kept(tx, invoice.customer_id)
    stands = standing.of(tx, [invoice])[invoice_id]
    own = balances.of_documents(tx, [invoice_id])
    parts = [item for item in own if item.amount]
    moves = standing.moves(tx, invoice_id)
    is_credit = invoice.kind in CREDIT_KINDS
    credits = balances.open_credits(tx, customer.id)
    return {
        "invoice": invoice,
        "customer": customer,
        "address": party_lines(customer_party(customer)),
        "kind": kinds.label(invoice.kind),
        "standing": stands,
        "state": documents.state_of(stands),
        "is_debt": service.is_debt(invoice),
        "is_credit": is_credit,
        "facts": wording.facts(tx, invoice, customer),
        "lines": [wording.worded(line) for line in service.lines_of(tx, invoice_id)],
        "steps": wording.totals(service.vat_shares(invoice), invoice.payable),
        "parts": parts,
        "part_options": [(part.id, _part_name(part)) for part in parts],
        "can_round": can_round_off(tx, parts),
        "credit": sum(item.amount for item in credits if item.currency == invoice.currency),
        "settlements": [] if is_credit else _settlements(tx, own),
        "paid": payment_list.with_allocations(tx, [invoice])[0].paid if is_credit else [],
        "corrections": [(move, kinds.label(move.kind)) for move in moves if _stands(move)],
        "has_ubl": service.awaits_e_fatura(invoice),
        "profiles": _PROFILES,
        "moments": history.of_invoice(tx, invoice, moves),
        **money_forms.options(tx),
    }


def _stands(move: Row) -> bool:
    return move.kind in corrections.OF_DEBTS and not move.is_reversed


def _part_name(part: Item) -> str:
    return f"{format_day(part.due_on)} · {format_money(part.amount, part.currency)}"


def _settlements(tx: Tx, own: list[Item]) -> list[Settlement]:
    found: dict[int, Settlement] = {}
    for allocation in balances.allocations(tx, own):
        source = allocation.source
        payment = tx.find(payments, id=source.document_id)
        title = documents.method_of(payment) if payment else kinds.label(source.kind)
        before = found[source.id].amount if source.id in found else 0
        amount = before + allocation.amount
        found[source.id] = Settlement(title, documents.url_of(source), source.issued_on, amount)
    return list(found.values())
