"""Kur farkı invoices. The difference was posted with the payment, so the invoice adds only KDV.

The side that gained issues it: the company for a gain, the customer for a loss. Exports need none.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from sqlalchemy import and_, bindparam, func, select

from tahsil.adjustments import kinds
from tahsil.adjustments.entry import new_posting
from tahsil.adjustments.foreign import FOREIGN_ITEM_IDS
from tahsil.adjustments.tables import exchange_invoice_parts, exchange_invoices
from tahsil.adjustments.vat_rates import by_vat_rate, lacks_rate
from tahsil.companies import audit
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA, format_money, require_positive, round_half_up
from tahsil.core.text import compact, tidy
from tahsil.customers.batches import NAMES
from tahsil.customers.tables import customers
from tahsil.db.functions import total
from tahsil.db.ids import new_id
from tahsil.db.paging import Pages
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoice_service
from tahsil.invoices.document import NUMBER_LENGTH_MAX, Document
from tahsil.invoices.tables import invoices
from tahsil.ledger import journal, reversing
from tahsil.ledger import kinds as ledger_kinds
from tahsil.ledger.accounts import Role, rate_detail
from tahsil.ledger.tables import items, lines


@dataclass(slots=True)
class Pending:
    """One customer's gains, or losses, that no invoice covers yet. Amounts are positive kuruş."""

    customer_id: int
    is_gain: bool
    sales: list[tuple[Row, int]] = field(default_factory=list)

    @property
    def amount(self) -> int:
        return sum(amount for _sale, amount in self.sales)

    @property
    def vat(self) -> int | None:
        """The KDV within it, or None where the rate of a sale is not known."""
        if any(lacks_rate(sale.vat_shares) for sale, _amount in self.sales):
            return None
        return sum(amount for _rate, amount in included_vat(self.sales, None))


@dataclass(frozen=True, slots=True)
class Bill:
    """A kur farkı invoice, as issued at the integrator or received from the customer."""

    customer_id: int
    is_gain: bool
    number: str
    issued_on: date
    payable: int
    vat: Sequence[tuple[Decimal | None, int]] | None = None  # None: included, at the sales' rates
    vat_rate: Decimal | None = None  # for a sale whose own is not known
    import_id: int | None = None


_source, _sale_line = items.alias("source"), lines.alias("sale_line")
_is_export = (
    select(_sale_line.c.position)
    .where(
        mine(_sale_line),
        _sale_line.c.entry_id == invoices.c.entry_id,
        _sale_line.c.role == str(Role.EXPORTS),
    )
    .exists()
)
_invoiced = (
    select(total(exchange_invoice_parts.c.gain))
    .where(mine(exchange_invoice_parts), exchange_invoice_parts.c.invoice_id == invoices.c.id)
    .correlate(invoices)
    .scalar_subquery()
)


def _differences(*narrowed: Any) -> Query:
    realised = (
        select(
            items.c.document_id,
            total(lines.c.lira - lines.c.source_lira).label("gain"),
            func.max(lines.c.booked_on).label("paid_on"),
        )
        .where(
            mine(items, lines, _source),
            *narrowed,
            _source.c.kind.in_([ledger_kinds.PAYMENT, ledger_kinds.ADVANCE]),
            lines.c.source_id == _source.c.id,
            items.c.id == lines.c.item_id,
        )
        .group_by(items.c.document_id)
        .subquery()
    )
    of_sale = and_(mine(invoices), invoices.c.id == realised.c.document_id)
    return Query(
        select(
            *invoices.c["id", "customer_id", "number", "currency", "vat_shares"],
            realised.c.paid_on,
            (realised.c.gain - _invoiced).label("gain"),
        )
        .join_from(realised, invoices, of_sale)
        .where(realised.c.gain != _invoiced, invoices.c.kind != ledger_kinds.DEBIT_NOTE)
        .where(~_is_export)
        .order_by(realised.c.paid_on, invoices.c.id)
    )


_sale = invoices.alias("sale")
_foreign_sales = select(_sale.c.id).where(
    mine(_sale), _sale.c.customer_id == bindparam("customer_id"), _sale.c.currency != LIRA
)
_DIFFERENCES = _differences(lines.c.source_id.in_(FOREIGN_ITEM_IDS))
_DIFFERENCES_OF = _differences(items.c.document_id.in_(_foreign_sales))
RECORDED = Pages(
    select(exchange_invoices, *NAMES).where(
        mine(exchange_invoices, customers), customers.c.id == exchange_invoices.c.customer_id
    ),
    exchange_invoices.c.id,
    customer_name=customers.c.sort_key,
    **{name: exchange_invoices.c[name] for name in ("number", "issued_on", "payable")},
)


def pending(tx: Tx, customer_id: int | None = None) -> list[Pending]:
    found: dict[tuple[int, bool], Pending] = {}
    query = _DIFFERENCES if customer_id is None else _DIFFERENCES_OF
    for sale in tx.all(query, customer_id=customer_id):
        if (key := (sale.customer_id, sale.gain > 0)) not in found:
            found[key] = Pending(*key)
        found[key].sales.append((sale, abs(sale.gain)))
    return list(found.values())


def pending_of(tx: Tx, customer_id: int, is_gain: bool) -> Pending:
    own = (each for each in pending(tx, customer_id) if each.is_gain == is_gain)
    return next(own, Pending(customer_id, is_gain))


def included_vat(
    sales: Sequence[tuple[Row, int]], vat_rate: Decimal | None
) -> list[tuple[Decimal | None, int]]:
    """The KDV inside these differences, by rate: 10/110 of a difference on a sale at 10%."""
    amounts = ((sale.number, sale.vat_shares, amount) for sale, amount in sales)
    by_rate = by_vat_rate(amounts, vat_rate, gross=True)
    return [(rate, round_half_up(gross * rate / (100 + rate))) for rate, gross in by_rate.items()]


def record(tx: Tx, bill: Bill) -> int:
    """Only what an invoice asks beyond the difference, such as KDV on top, changes the balance."""
    number = tidy(bill.number)
    if not compact(number) or len(number) > NUMBER_LENGTH_MAX:
        message = _("A document number has 1 to {limit} characters.", limit=NUMBER_LENGTH_MAX)
        raise Refusal(message, field="number")
    require_positive(bill.payable)
    with tx.savepoint():
        journal.lock_customers(tx, [bill.customer_id])
        _require_new(tx, bill, number)
        covered = covered_by(pending_of(tx, bill.customer_id, bill.is_gain), bill.payable)
        excess = bill.payable - sum(amount for _sale, amount in covered)
        if not covered or (excess and bill.vat is None):
            left = format_money(bill.payable - excess)
            raise Refusal(
                _("Only {left} of exchange difference is left to invoice.", left=left),
                field="amount",
            )
        vat = included_vat(covered, bill.vat_rate) if bill.vat is None else bill.vat
        id = tx.insert(
            exchange_invoices,
            customer_id=bill.customer_id,
            is_gain=bill.is_gain,
            number=number,
            number_key=compact(number),
            issued_on=bill.issued_on,
            payable=bill.payable,
            vat=sum(amount for _rate, amount in vat),
            entry_id=_post_vat(tx, bill, vat),
            excess_id=_issue_excess(tx, bill, excess) if excess else None,
            import_id=bill.import_id,
        )
        _store_parts(tx, id, bill.is_gain, covered)
    return id


def dismiss(tx: Tx, customer_id: int, is_gain: bool, seen: int) -> int:
    """No invoice will come, as for an export on the aging sheet. It is a record with no number."""
    journal.lock_customers(tx, [customer_id])
    left = pending_of(tx, customer_id, is_gain)
    if not left.sales or left.amount != seen:
        now = format_money(left.amount)
        raise Conflict(_("The proposal now comes to {amount}. Look at it again.", amount=now))
    id = tx.insert(
        exchange_invoices,
        customer_id=customer_id,
        is_gain=is_gain,
        number="",
        number_key="",
        issued_on=tx.today,
        payable=seen,
        vat=0,
    )
    _store_parts(tx, id, is_gain, left.sales)
    audit.record(
        tx,
        N_("Exchange difference left without an invoice"),
        customer_id,
        amount=format_money(seen),
    )
    return id


def _store_parts(tx: Tx, id: int, is_gain: bool, covered: Sequence[tuple[Row, int]]) -> None:
    sign = 1 if is_gain else -1
    parts = [
        {"exchange_invoice_id": id, "invoice_id": sale.id, "gain": sign * amount}
        for sale, amount in covered
    ]
    tx.insert_many(exchange_invoice_parts, parts)


def cancel(tx: Tx, id: int) -> None:
    """Its differences are to be invoiced again."""
    journal.lock_customers(tx, [tx.get(exchange_invoices, id).customer_id])
    if (bill := tx.get(exchange_invoices, id)).is_cancelled:
        raise Conflict(_("{number} is already cancelled.", number=bill.number))
    with tx.savepoint():
        if bill.entry_id and not reversing.reversal_of(tx, bill.entry_id):
            reversing.reverse(tx, bill.entry_id)
        if bill.excess_id:
            invoice_service.undo(tx, bill.excess_id)
        tx.delete(exchange_invoice_parts, exchange_invoice_id=id)
        tx.update(exchange_invoices, id, is_cancelled=True)
    audit.record(
        tx, N_("Exchange difference invoice cancelled"), bill.customer_id, number=bill.number
    )


def undo_import(tx: Tx, import_id: int) -> None:
    for bill in tx.find_all(exchange_invoices, import_id=import_id, is_cancelled=False):
        cancel(tx, bill.id)


def key_of(bill: Bill | Row, number: str) -> tuple[int | None, str]:
    """The company's numbers are its own; two customers may use the same one."""
    return None if bill.is_gain else bill.customer_id, compact(number)


def _require_new(tx: Tx, bill: Bill, number: str) -> None:
    same = tx.find_all(exchange_invoices, number_key=compact(number), is_cancelled=False)
    as_debt = [
        row
        for row in tx.find_all(invoices, number_key=compact(number), status=invoice_service.ISSUED)
        if bill.is_gain or row.customer_id == bill.customer_id
    ]
    if as_debt or any(key_of(row, row.number) == key_of(bill, number) for row in same):
        raise Conflict(
            _("A document numbered {number} is already there.", number=number), field="number"
        )


def covered_by(left: Pending, payable: int) -> list[tuple[Row, int]]:
    """The one sale whose difference it is, or else the earliest paid first."""
    if exact := [(sale, amount) for sale, amount in left.sales if amount == payable]:
        return exact[:1]
    covered = []
    for sale, amount in left.sales:
        if part := min(amount, payable):
            covered.append((sale, part))
            payable -= part
    return covered


def _result_account(bill: Bill) -> Role:
    return Role.EXCHANGE_GAIN if bill.is_gain else Role.EXCHANGE_LOSS


def _post_vat(tx: Tx, bill: Bill, vat: Sequence[tuple[Decimal | None, int]]) -> int | None:
    is_imported = bill.import_id is not None
    journal.booking_day(tx, bill.issued_on, external=is_imported)
    typed_day = None if is_imported else bill.issued_on
    posting = new_posting(tx, kinds.EXCHANGE_INVOICE, typed_day, tidy(bill.number))
    posting.day = bill.issued_on
    posting.external, posting.import_id = is_imported, bill.import_id
    sign, role = (1, Role.VAT) if bill.is_gain else (-1, Role.VAT_DEDUCTIBLE)
    for rate, amount in vat:
        posting.add(_result_account(bill), sign * amount, customer_id=bill.customer_id)
        posting.add(role, -sign * amount, detail=rate_detail(rate), customer_id=bill.customer_id)
    if not posting.others:
        return None
    journal.post(tx, posting)
    return posting.id


def _issue_excess(tx: Tx, bill: Bill, excess: int) -> int:
    document = Document(
        bill.customer_id,
        tidy(bill.number),
        bill.issued_on,
        bill.issued_on,
        excess,
        kind=ledger_kinds.DEBIT_NOTE if bill.is_gain else ledger_kinds.CREDIT_NOTE,
        account=_result_account(bill),
        import_id=bill.import_id,
        identity=f"{kinds.EXCHANGE_INVOICE}:{new_id()}",
    )
    return invoice_service.issue(tx, document)
