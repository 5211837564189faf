"""`tahsil import payments`. A payment that the books already hold, by any route, is passed over."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, select

from tahsil.banking import recorded
from tahsil.banking.lines import LinkRole
from tahsil.banking.tables import bank_links
from tahsil.core.days import format_day
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.core.text import compact
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.payment_lists import LAYOUT, PAPER, ListedPayment, likelihood, read_payments
from tahsil.files.reading import Reading
from tahsil.files.sources import Source
from tahsil.imports import documents, history
from tahsil.imports.importer import undo_together
from tahsil.imports.values import Listing
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.invoices.service import ISSUED
from tahsil.ledger import journal, kinds
from tahsil.ledger.tables import entries
from tahsil.payments import methods
from tahsil.payments import service as payments_service
from tahsil.payments.tables import payments

_from_bank = select(bank_links.c.id).where(
    mine(bank_links), bank_links.c.id == payments.c.id, bank_links.c.role == LinkRole.PAYMENT.value
)
_STANDING = Query(
    select(
        payments, recorded.RECEIVED.label("received"), _from_bank.exists().label("is_from_bank")
    ).where(
        mine(payments),
        payments.c.paid_on.between(bindparam("first"), bindparam("last")),
        among(payments.c.customer_id, "ids"),
        payments.c.kind == kinds.PAYMENT,
        payments.c.method.in_([*methods.BY_HAND, methods.CARD]),
        payments.c.reversed_on.is_(None),
    )
)
_of_import = select(
    payments.c.id, payments.c.paid_on, payments.c.amount, payments.c.currency
).where(
    mine(payments), payments.c.import_id == bindparam("import_id"), payments.c.reversed_on.is_(None)
)
_LATEST = Query(_of_import.order_by(payments.c.id.desc()).limit(bindparam("most")))
_later = select(entries.c.id).where(
    mine(entries), entries.c.document_id == payments.c.id, entries.c.id != payments.c.id
)
_BUILT_ON = Query(_of_import.where(_later.exists()))


@dataclass(slots=True)
class Collection:
    listed: ListedPayment
    customer_id: int
    identity: str
    money: payments_service.Money
    invoice_ids: list[int] | None = None


class PaymentImport(documents.DocumentImporter[Collection]):
    layout = LAYOUT

    def __init__(self, reading: Reading, options: dict[str, str]) -> None:
        super().__init__(reading, options)
        self._listed: list[ListedPayment] = []

    @classmethod
    def recognise(cls, source: Source, reading: Reading) -> float:
        return likelihood(source, reading)

    def read(self, source: Source) -> None:
        self._listed += read_payments(source, self.reading)

    def contents(self) -> dict[str, Any]:
        return {
            "payments": [
                {f"customer_{name}": value for name, value in each.party._asdict().items()}
                | {"date": each.day.isoformat(), "amount": each.amount, "currency": each.currency}
                | {"method": each.method, "receipt": each.receipt, "invoices": each.invoices}
                for each in self._listed
            ]
        }

    def listing(self, most: int) -> Listing:
        rows = [
            [format_day(p.day), str(p.party), p.receipt, format_money(p.amount, p.currency)]
            for p in self._listed[:most]
        ]
        keys = "date", "name", "receipt", "amount"
        return Listing([_(LAYOUT.by_key[key].label) for key in keys], rows, amounts=(3,))

    def check(self, tx: Tx) -> Sequence[Collection]:
        wanted = self._postable(tx)
        found = self.customers.recognise(((p.party, p.place) for p in wanted), create=False)
        seen: Counter[tuple[str, str]] = Counter()
        collections: dict[str, Collection] = {}
        for each in wanted:
            if known := found.get(each.party):
                identity = _next_identity(each, known.id, seen)
                collections[identity] = Collection(each, known.id, identity, self._money(tx, each))
        self._point_out_cancelled(tx, seen.copy())
        new = self._without_repeats(tx, list(collections.values()))
        self._find_invoices(tx, new)
        totals: Counter[str] = Counter()
        for each_new in new:
            totals[each_new.money.currency] += each_new.money.amount
        self.outcome.imported, self.outcome.duplicates = len(new), seen.total() - len(new)
        self.outcome.figures.append((_("New payments"), documents.total_text(totals) or "0"))
        self.outcome.next_url = "/payments"
        # Those that name their invoices go first, so that sums on account do not take them.
        return sorted(new, key=lambda each: (each.invoice_ids is None, each.money.day))

    def _postable(self, tx: Tx) -> list[ListedPayment]:
        opening_day, postable = history.opening_day(tx), []
        for each in self._listed:
            if each.is_cancelled:
                continue
            if each.method == PAPER:
                message = _("A cheque or note is skipped here. Import it with the cheques.")
                self.reading.warn(each.place, message)
            elif opening_day and each.day <= opening_day:
                message = _("The aging sheet already counts the money that came by its day.")
                self.reading.warn(each.place, message)
            elif each.day > tx.today:
                message = _("Money cannot be recorded on a day that has not come yet.")
                self.reading.error(each.place, message)
            else:
                postable.append(each)
        if unsaid := sum(each.method is None for each in postable):
            message = _(
                "{count} rows do not say how they were paid: taken as transfers.", count=unsaid
            )
            self.reading.note(message)
        return postable

    def _point_out_cancelled(self, tx: Tx, seen: Counter[tuple[str, str]]) -> None:
        """Counted after the rows that stand, so that one typed again is not taken for its twin."""
        cancelled = [
            (each, _next_identity(each, known.id, seen) if known else "")
            for each in self._listed
            if each.is_cancelled
            for known in [self.customers.find(each.party)]
        ]
        standing = journal.standing(tx, [identity for _each, identity in cancelled if identity])
        for each, identity in cancelled:
            entry = standing.get(identity)
            if entry and not payments_service.get(tx, entry.id).reversed_on:
                message = _(
                    "This payment of {amount} is marked as cancelled, but it was imported before "
                    "and still counts. Reverse it on its page: {url}",
                    amount=format_money(each.amount, each.currency),
                    url=f"/payments/{entry.id}",
                )
            else:
                message = _("The payment is marked as cancelled and is skipped.")
            self.reading.warn(each.place, message)

    def _money(self, tx: Tx, each: ListedPayment) -> payments_service.Money:
        return payments_service.Money(
            each.amount,
            each.day,
            each.method or methods.TRANSFER,
            currency=each.currency,
            rate=self.rate(tx, each.place, each.currency, each.day, each.rate),
            reference=each.receipt,
            note=each.note,
            external=True,
            import_id=self.import_id,
        )

    def _without_repeats(self, tx: Tx, collections: list[Collection]) -> list[Collection]:
        standing = journal.standing(tx, [each.identity for each in collections])
        new = [each for each in collections if each.identity not in standing]
        if not new:
            return []
        days, spoken_for = [each.money.day for each in new], {e.id for e in standing.values()}
        others: dict[tuple[int, str, int], list[Row]] = defaultdict(list)
        receipts: dict[tuple[int, str], Row] = {}
        from_bank: dict[int, Row] = {}
        first, last = min(days) - recorded.WINDOW, max(days) + recorded.WINDOW
        for row in tx.all(_STANDING, first=first, last=last, ids={n.customer_id for n in new}):
            if row.id not in spoken_for:
                others[row.customer_id, row.currency, row.amount].append(row)
                if row.is_from_bank:
                    from_bank[row.id] = row
                if row.reference and row.import_id and not row.is_from_bank:
                    receipts[row.customer_id, compact(row.reference)] = row
        kept = []
        for each in new:
            money = each.money
            equal = others[each.customer_id, money.currency, money.amount]
            alike = [row for row in equal if _is_same(each.listed, row)]
            if twin := min(alike, key=lambda row: abs(row.paid_on - money.day), default=None):
                equal.remove(twin)
                from_bank.pop(twin.id, None)
                self._skip(each, twin)
            elif other := receipts.get((each.customer_id, compact(money.reference))):
                self._conflict(each.listed, other)
            else:
                kept.append(each)
        return self._without_bank_lines(kept, from_bank.values())

    def _without_bank_lines(self, new: list[Collection], posted: Iterable[Row]) -> list[Collection]:
        """A list may give one transfer invoice by invoice, in lira, or before the bank's fee."""
        unclaimed: dict[tuple[int, str], list[Row]] = defaultdict(list)
        for row in posted:
            unclaimed[row.customer_id, row.paid_in].append(row)
        days: dict[tuple[object, ...], list[Collection]] = defaultdict(list)
        for each in new:
            days[each.customer_id, each.money.day, each.money.currency, each.money.method].append(
                each
            )
        skipped: set[str] = set()
        for group in (*days.values(), *([each] for each in new)):
            first, amount = group[0], sum(each.money.amount for each in group)
            own = unclaimed[first.customer_id, first.money.currency]
            alike = (
                row
                for row in own
                if recorded.is_about(amount, row.received) and _is_same(first.listed, row)
            )
            if first.identity not in skipped and (twin := next(alike, None)):
                own.remove(twin)
                for each in group:
                    skipped.add(each.identity)
                    self._skip(each, twin)
        return [each for each in new if each.identity not in skipped]

    def _skip(self, each: Collection, twin: Row) -> None:
        message = _(
            "This payment is in the books already, on {day}, and is skipped.",
            day=format_day(twin.paid_on),
        )
        self.reading.warn(each.listed.place, message)

    def _conflict(self, listed: ListedPayment, other: Row) -> None:
        message = _(
            "Receipt {number} is already recorded as {amount} on {day}. "
            "Correct the file, or undo the import that brought it.",
            number=listed.receipt,
            amount=format_money(other.amount, other.currency),
            day=format_day(other.paid_on),
        )
        self.reading.error(listed.place, message)

    def _find_invoices(self, tx: Tx, collections: list[Collection]) -> None:
        numbers = {compact(number) for each in collections for number in each.listed.invoices}
        known = documents.by_number(tx, numbers)
        for each in collections:
            for number in each.listed.invoices:
                own = [
                    row.id
                    for row in known.get(compact(number), ())
                    if (row.customer_id, row.currency) == (each.customer_id, each.money.currency)
                    and row.status == ISSUED
                    and row.kind not in CREDIT_KINDS
                ]
                each.invoice_ids = [*(each.invoice_ids or ()), *own[:1]]
                if not own:
                    message = _(
                        "This customer has no {currency} invoice {number}. "
                        "The money stays as credit.",
                        currency=each.money.currency,
                        number=number,
                    )
                    self.reading.warn(each.listed.place, message)

    def write(self, tx: Tx, units: Sequence[Collection]) -> None:
        journal.lock_customers(tx, {each.customer_id for each in units})
        for each in units:
            payments_service.record(
                tx, each.customer_id, each.money, each.invoice_ids, identity=each.identity
            )

    @classmethod
    def check_undo(cls, tx: Tx, import_id: int) -> None:
        for row in tx.all(_BUILT_ON, import_id=import_id):
            _undo(tx, row)

    def undo(self, tx: Tx, import_id: int, most: int) -> int:
        rows = tx.all(_LATEST, import_id=import_id, most=most)
        undo_together(tx, rows, lambda: payments_service.undo_many(tx, [r.id for r in rows]), _undo)
        return len(rows)


def _next_identity(each: ListedPayment, customer_id: int, seen: Counter[tuple[str, str]]) -> str:
    """Equal rows of one file are told apart by their turn."""
    facts = f"{customer_id}:{each.day}:{each.amount}:{each.currency}:{compact(each.receipt)}"
    seen[each.place.file, facts] += 1
    return f"listed payment:{facts}:{seen[each.place.file, facts]}"


def _is_same(listed: ListedPayment, row: Row) -> bool:
    if row.is_from_bank:
        return listed.method != methods.POS and abs(row.paid_on - listed.day) <= recorded.WINDOW
    are_two_receipts = listed.receipt and row.import_id and row.reference
    if are_two_receipts and compact(row.reference) != compact(listed.receipt):
        return False
    return bool(row.paid_on == listed.day)


def _undo(tx: Tx, row: Row) -> None:
    try:
        payments_service.reverse(tx, row.id, undo=True)
    except Refusal as refusal:
        money = format_money(row.amount, row.currency)
        refusal.message = f"{format_day(row.paid_on)} {money}: {refusal.message}"
        raise
