"""The aging sheet: what each customer owed on the day that the books begin."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from tahsil.companies import service as companies
from tahsil.core.days import format_day
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money
from tahsil.core.spelling import parse_day
from tahsil.core.text import compact
from tahsil.db.query import Query, Row
from tahsil.db.transaction import Tx
from tahsil.files.aging_columns import LAYOUT
from tahsil.files.aging_sheet import read_aging_sheet
from tahsil.files.finding import columns_found
from tahsil.files.reading import Place, Reading
from tahsil.files.records import BalanceRecord, CustomerRecord, Party
from tahsil.files.sources import Source
from tahsil.imports import contact_changes, documents, history, opening_offsets
from tahsil.imports.contact_changes import AddressBook, Contact
from tahsil.imports.opening_offsets import (
    BROUGHT_FORWARD,
    OPEN,
    PAID,
    SHOWN,
    Offset,
    Offsets,
    Shown,
)
from tahsil.imports.recognition import Known
from tahsil.imports.values import Listing
from tahsil.invoices import service as invoice_service
from tahsil.invoices.document import CREDIT_KINDS, Document
from tahsil.invoices.tables import invoices
from tahsil.ledger import kinds

_KINDS = (kinds.OPENING, kinds.OPENING_CREDIT)
_OPENED = Query(documents.STANDING.where(invoices.c.kind.in_(_KINDS)))
_BARE = compact(BROUGHT_FORWARD)
# A customer's id, the document's kind, its compact number and its currency.
_Key = tuple[int, str, str, str]
_Unit = Document | Offset | Shown | Contact


class OpeningImport(documents.DocumentImporter[_Unit]):
    layout = LAYOUT

    def __init__(self, reading: Reading, options: dict[str, str]) -> None:
        super().__init__(reading, options)
        self.records: list[BalanceRecord] = []
        self.parties: set[Party] = set()
        self.contacts: list[CustomerRecord] = []
        self.titled_day: date | None = None
        self._without_due_date = 0

    @classmethod
    def recognise(cls, source: Source, reading: Reading) -> float:
        found = columns_found(source, LAYOUT, reading)
        if found.keys() & {"remaining", "paid", "days_late", "late_31"}:
            return 0.65
        return 0.5 if found else 0

    def read(self, source: Source) -> None:
        sheet = read_aging_sheet(source, self.reading)
        self.records += sheet.records
        self.parties |= sheet.parties
        self.contacts += sheet.contacts
        self.titled_day = self.titled_day or sheet.as_of

    def contents(self) -> dict[str, Any]:
        fields = ("number", "issue_date", "due_date", "currency", "remaining")
        balances = [
            {f"customer_{name}": value for name, value in record.party._asdict().items()}
            | {name: getattr(record, name) for name in fields}
            for record in self.records
        ]
        return {"as_of": self.titled_day, "balances": balances}

    def listing(self, most: int) -> Listing:
        keys = ("name", "number", "issue_date", "due_date", "remaining")
        rows = [
            [
                str(record.party),
                record.number,
                *(format_day(day) if day else "" for day in (record.issue_date, record.due_date)),
                format_money(record.remaining, record.currency),
            ]
            for record in self.records[:most]
        ]
        return Listing([_(LAYOUT.by_key[key].label) for key in keys], rows, (4,))

    def check(self, tx: Tx) -> Sequence[_Unit]:
        found = self.customers.recognise((record.party, record.place) for record in self.records)
        self.day = self._day(tx)
        if self.options.get("others") not in (None, "", OPEN, PAID):
            raise Refusal(_("--others is either open or paid."))
        named = {k.id for p in self.parties if (k := found.get(p) or self.customers.find(p))}
        if not named:
            return []
        groups: dict[_Key, list[BalanceRecord]] = defaultdict(list)
        for record in self.records:
            if known := found.get(record.party):
                kind = kinds.OPENING if record.remaining > 0 else kinds.OPENING_CREDIT
                number = compact(record.number) or _BARE
                groups[known.id, kind, number, record.currency].append(record)
        opened: dict[_Key, list[Row]] = defaultdict(list)
        for row in tx.all(_OPENED):
            owner = self.customers.get(row.customer_id).id
            opened[owner, row.kind, row.number_key, row.currency].append(row)
        offsets = Offsets(tx, self, self.day)
        self._refuse_second_balances(groups, opened, offsets)
        standing = documents.by_number(tx, {key[2] for key in groups} - {_BARE})
        units: list[_Unit] = []
        for key, records in groups.items():
            rows = [
                r
                for r in standing.get(key[2], ())
                if (r.kind in CREDIT_KINDS) == (key[1] in CREDIT_KINDS)
            ]
            if key in opened:
                self._compare(records, opened[key])
            elif not self._is_in_the_books(key, records, rows, offsets):
                units += self._documents(tx, key, records)
        self._summarise(tx)
        currencies = {record.currency for record in self.records} or {LIRA}
        units += offsets.units(named, currencies, any(known.is_new for known in found.values()))
        is_locked = self.day <= (companies.current(tx).locked_through or date.min)
        if is_locked and not all(isinstance(unit, Shown) for unit in units):
            self.reading.error(Place(), _("The opening day is in the locked period."))
        # A repeat must not keep the books' opening day once the first import is undone.
        self.opening_day = self.day if units else None
        return [*units, *self._new_contacts(tx, found)]

    def _new_contacts(self, tx: Tx, found: dict[Party, Known]) -> list[Contact]:
        """For many a firm the sheet is its only customer list, and reminders need an address."""
        owned = [
            (record, known.id)
            for record in self.contacts
            if (known := found.get(record.party) or self.customers.find(record.party))
        ]
        address_book = AddressBook(tx, self.reading, {id for _record, id in owned})
        added = [contact for record, id in owned for contact in address_book.new_in(record, id)]
        if added:
            self.outcome.figures.append((_("New contacts"), str(len(added))))
        return added

    def _day(self, tx: Tx) -> date:
        given, earlier = self.options.get("as_of"), history.opening_day(tx)
        day = parse_day(given, "as_of") if given else self.titled_day
        if day is None:
            raise Refusal(_("Say which day the sheet's balances are for (--as-of)."))
        self.outcome.options["as_of"] = format_day(day)
        if day > tx.today:
            raise Refusal(_("The opening day cannot be after today."))
        if earlier and earlier != day:
            message = _(
                "The books were opened on {day}. Use that day, or undo that import first.",
                day=format_day(earlier),
            )
            raise Refusal(message)
        if self.titled_day and self.titled_day != day:
            self.reading.note(
                _("The sheet's title gives {day} as its day.", day=format_day(self.titled_day))
            )
        return day

    def _refuse_second_balances(
        self,
        groups: dict[_Key, list[BalanceRecord]],
        opened: dict[_Key, list[Row]],
        offsets: Offsets,
    ) -> None:
        """A bare balance and a list of invoices may well be the same debt, told twice."""
        unlisted = {
            (key[0], key[3], key[2] == _BARE): rows[0]
            for key, rows in opened.items()
            if key not in groups and not Offsets.made(rows[0])
        }
        for shown in offsets.shown_before.values():
            owner = self.customers.get(shown.customer_id).id
            if not any((owner, k, shown.number_key, shown.currency) in groups for k in _KINDS):
                unlisted[owner, shown.currency, False] = shown
        for key, records in groups.items():
            row = unlisted.get((key[0], key[3], True))
            row = row or (unlisted.get((key[0], key[3], False)) if key[2] == _BARE else None)
            if row and key not in opened:
                self.conflict(records[0].place, row.number, row)

    def _compare(self, records: list[BalanceRecord], rows: list[Row]) -> None:
        amounts = Counter(abs(record.remaining) for record in records)
        if sum(amounts.elements()) == sum(row.payable for row in rows):
            self.outcome.duplicates += len(records)
        else:
            self.conflict(records[0].place, rows[0].number, rows[0])

    def _is_in_the_books(
        self, key: _Key, records: list[BalanceRecord], rows: list[Row], offsets: Offsets
    ) -> bool:
        """The invoice came first, so the sheet only says how much of it is left."""
        customer_id, kind, _number, currency = key
        own = [row for row in rows if self.customers.get(row.customer_id).id == customer_id]
        # Returns and hand-written numbers may repeat among customers; an invoice's may not.
        others = [row for row in rows if row.kind == kinds.INVOICE or len(row.number_key) > 12]
        row = next(iter(own or (others if kind == kinds.OPENING else ())), None)
        if row is None:
            return False
        place, remaining = records[0].place, abs(sum(record.remaining for record in records))
        before = offsets.shown_before.get(row.id)
        differs = remaining != before.remaining if before else remaining > row.payable
        if not own or row.currency != currency or differs:
            self.conflict(place, records[0].number, row)
        elif row.status == invoice_service.CANCELLED:
            self.reading.warn(place, _("{number} was cancelled and stays so.", number=row.number))
        elif not before:
            offsets.keep(row.id, remaining)
        self.outcome.duplicates += len(records)
        return True

    def _documents(self, tx: Tx, key: _Key, records: list[BalanceRecord]) -> list[Document]:
        """Rows under one number are its instalments. Each row without a number stands alone."""
        customer_id, kind, number, currency = key
        known, made = self.customers.get(customer_id), []
        for position, rows in enumerate([[r] for r in records] if number == _BARE else [records]):
            first = rows[0]
            parts = [(self._due_date(tx, row, known), abs(row.remaining)) for row in rows]
            if len(set(parts)) < len(parts):
                message = _(
                    "{number} is listed twice with the same due date and amount.",
                    number=first.number,
                )
                self.reading.error(rows[-1].place, message)
            due_on = min(parts)[0]
            if first.issue_date and first.issue_date > self.day:
                self.reading.warn(first.place, _("The row is dated after the sheet's own day."))
            document = Document(
                customer_id=customer_id,
                number=first.number or BROUGHT_FORWARD,
                issued_on=min(first.issue_date or self.day, due_on),
                due_on=due_on,
                payable=sum(amount for _due_on, amount in parts),
                kind=kind,
                instalments=parts if len(parts) > 1 else (),
                currency=currency,
                rate=self.rate(tx, first.place, currency, self.day, first.rate),
                booked_on=self.day,
                import_id=self.import_id,
                identity=f"{kind}:{customer_id}:{number}:{currency}:{position}",
            )
            if self.is_sound(document, first.place):
                self.outcome.imported += len(rows)
                made.append(document)
        return made

    def _due_date(self, tx: Tx, record: BalanceRecord, known: Known) -> date:
        if record.due_date:
            return record.due_date
        if record.days_late is not None:
            return self.day - timedelta(record.days_late)
        self._without_due_date += record.remaining > 0
        if record.issue_date:
            return record.issue_date + documents.term_of(tx, known)
        return parse_day(given, "due") if (given := self.options.get("due")) else self.day

    def _summarise(self, tx: Tx) -> None:
        owed, credit = Counter[str](), Counter[str]()
        for record in self.records:
            (owed if record.remaining > 0 else credit)[record.currency] += abs(record.remaining)
        for label, totals in ((_("Open in the sheet"), owed), (_("Credit in the sheet"), credit)):
            if totals:
                self.outcome.figures.append((label, documents.total_text(totals)))
        self.outcome.figures.append((_("option|Day of the balances"), format_day(self.day)))
        if self._without_due_date:
            message = _(
                "{count} rows have no due date. They take the customer's or the company's term "
                "from their own date, or fall due on {day} if they have none.",
                count=self._without_due_date,
                day=self.options.get("due") or format_day(self.day),
            )
            self.reading.note(message)
        self.outcome.next_url = "/reports/aging"

    def write(self, tx: Tx, units: Sequence[_Unit]) -> None:
        if opened := [unit for unit in units if isinstance(unit, Document)]:
            invoice_service.issue_many(tx, opened)
        for unit in units:
            if isinstance(unit, Offset):
                unit.post(tx)
            elif isinstance(unit, Shown | Contact):
                unit.post(tx, self.import_id)

    @classmethod
    def check_undo(cls, tx: Tx, import_id: int) -> None:
        opening_offsets.check_undo(tx, import_id)
        super().check_undo(tx, import_id)

    def undo(self, tx: Tx, import_id: int, most: int) -> int:
        forgotten = history.take_changes(tx, import_id, SHOWN, most)
        return (
            len(forgotten)
            or contact_changes.undo(tx, import_id, most)
            or super().undo(tx, import_id, most)
        )
