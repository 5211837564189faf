"""The hand-kept aging sheet: open invoices under their customers, or one balance for each."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_amount
from tahsil.core.spelling import read_day
from tahsil.core.text import compact, fold
from tahsil.files import columns
from tahsil.files.aging_columns import BANDS, DAY_PAID, LAYOUT, LIKE_PAID, LIKE_REMAINING
from tahsil.files.finding import find_tables
from tahsil.files.reading import Reading
from tahsil.files.records import BalanceRecord, CustomerRecord, Party
from tahsil.files.rows import Row, Table, currency_of_heading
from tahsil.files.sources import Source
from tahsil.files.totals import ControlTotals, is_labelled_total

_DAY_IN_TITLE = re.compile(r"\d{1,2}[./]\d{1,2}[./]\d{4}|\d{4}-\d\d-\d\d|\d{1,2} [^\W\d]+ \d{4}")
_LABEL_OF_NAME = re.compile(r"^(?:müşteri|cari|firma|[üu]nvan|customer)[^:]{0,12}: *(?=\w)", re.I)
_IS_PAID = re.compile(
    r"(?:tamami )?(?:odendi|odenmis|tahsil edildi|kapandi|kapali|paid(?: in full)?)"
)
_PART_PAID = re.compile(r"kism[ie]|\bpart")
_NO_NUMBER = re.compile(r"devir.*|devreden.*|acilis.*|bakiye|avans|muhtelif|yok|opening.*|advance|")


@dataclass
class AgingSheet:
    records: list[BalanceRecord]
    # The day that its title gives, as in "30.11.2026 itibarıyla".
    as_of: date | None
    # Everyone who has a row, though it may show nothing open.
    parties: set[Party]
    contacts: list[CustomerRecord]


def read_aging_sheet(source: Source, reading: Reading) -> AgingSheet:
    tables = find_tables(source, LAYOUT, reading)
    records: list[BalanceRecord] = []
    parties: set[Party] = set()
    contacts: list[CustomerRecord] = []
    for table in tables:
        walk = _Walk(table)
        found = list(walk.records())
        parties |= walk.parties
        contacts += walk.contacts.values()
        # A sheet for each month would bring every debt in several times.
        if twice := {r.party for r in found} & {r.party for r in records}:
            message = _("{name} is on an earlier sheet too. Choose one (--sheet).", name=min(twice))
            reading.error(table.place, message)
        records += found
    return AgingSheet(records, _titled_day(tables[0]) if tables else None, parties, contacts)


def _titled_day(table: Table) -> date | None:
    for title in (" ".join(texts) for texts in table.titles):
        written = _DAY_IN_TITLE.findall(title)
        if len(written) == 1 and re.search(r"itibar|as of|as at|tarihli", fold(title)):
            with suppress(Refusal):
                return read_day(written[0], None)
    return None


class _Walk:
    """Goes down the rows, knowing whose group it is in."""

    def __init__(self, table: Table) -> None:
        self.rows, self.totals, self.party = list(table), ControlTotals(), Party()
        _settle_columns(table, self.rows)
        self.key = "remaining" if "remaining" in table.columns else "amount"
        self.parties: set[Party] = set()
        self.contacts: dict[tuple[Party, str, str], CustomerRecord] = {}
        self.doubtful = _doubtful_columns(table)
        own = None, table.currency_of(self.key) or LIRA
        self.other_currencies = [
            at
            for at in table.unread(LIKE_REMAINING)
            if currency_of_heading(table.header.texts[at]) not in own
        ]
        self.parents = _parent_accounts(self.rows)
        self.itemised = any(map(_is_document, self.rows))

    def records(self) -> Iterator[BalanceRecord]:
        for position, row in enumerate(self.rows):
            if position in self.parents:
                continue
            if is_labelled_total(row):
                self._total(row)
            elif record := self._record(position, row):
                yield from _by_band(row, record)
        self.totals.check()

    def _total(self, row: Row) -> None:
        self.totals.state(row, self.key)
        self.party = Party()

    def _record(self, position: int, row: Row) -> BalanceRecord | None:
        named, amount = columns.party_of(row), _remaining(row)
        named = named._replace(name=_LABEL_OF_NAME.sub("", named.name))
        is_document = _is_document(row)
        self._check_unread(row, amount)
        if amount is None and not row.failed and (row.is_note or not is_document):
            # A heading. One outside the customer's column leaves the rows below it nameless.
            self._enter(named)
            self._note_contact(row)
            return None
        if not is_document and amount and self._is_sum(position, row, named, amount):
            self._note_contact(row)
            return None
        # A name written once holds for its group, but only beside invoices.
        if any(named) and not _is_part_of(named, self.party):
            self._enter(named)
        elif not any(named) and not (any(self.party) and (is_document or row.text("number"))):
            columns.report_no_customer(row)
        if amount is None and not (row.failed or row.first_filled(self.other_currencies)):
            row.text(self.key, required=True)
        self._note_contact(row)
        return self._balance(row, amount or 0)

    def _note_contact(self, row: Row) -> None:
        email, phone = row.text("email"), columns.phones_of(row)
        if (email or phone) and any(self.party):
            record = CustomerRecord(row.place(), self.party, email=email, phone=phone)
            self.contacts.setdefault((self.party, email, phone), record)

    def _check_unread(self, row: Row, amount: int | None) -> None:
        if amount and (name := row.first_filled(self.doubtful)) and not _is_marked_paid(row):
            message = _(
                "The column “{name}” may change what is owed, and was not read. Say which column "
                "holds what is open (--map remaining=) or what was collected (--map paid=).",
                name=name,
            )
            row.error(self.key, message)
        name = row.first_filled(self.other_currencies)
        if name and "remaining" not in row.table.reading.hints.columns:
            message = _(
                "The balance under “{name}” would be left out. Import each currency by itself "
                "(--map remaining=COLUMN).",
                name=name,
            )
            # Beside another balance it may be the same debt, converted.
            (row.warn if amount else row.error)(self.key, message)

    def _enter(self, party: Party) -> None:
        self.party = party
        self.totals.start_group()

    def _is_sum(self, position: int, row: Row, named: Party, amount: int) -> bool:
        """A total with no label: below its rows, or on the heading above them."""
        may_be_total = not any(named) or row.is_total or (self.itemised and named == self.party)
        if may_be_total and not row.text("number") and self.totals.adds_up_to(amount):
            self._total(row)
            return True
        if not (self.itemised and any(named)) or row.text("number"):
            return False
        below = 0
        for later in map(self.rows.__getitem__, range(position + 1, len(self.rows))):
            if not _is_document(later) or not _is_part_of(columns.party_of(later), named):
                break
            below += _remaining(later.quietly()) or 0
        if below == amount:
            self._enter(named)
        return below == amount

    def _balance(self, row: Row, amount: int) -> BalanceRecord | None:
        number = row.text("number")
        columns.require_short(row, "number", number, columns.CODE_LENGTH_MAX)
        issue_date = row.day("issue_date")
        due_date = columns.due_date_of(row, issue_date)
        currency = row.currency("currency", self.key) or LIRA
        rate = None if currency == LIRA else columns.rate_of(row)
        if currency != LIRA and row.table.currency_of(self.key) == LIRA:
            currency, rate = LIRA, None
        cancelled = columns.is_cancelled(row)
        stated = row.quietly().amount(self.key) or 0
        if amount > 0 and columns.RETURN.search(fold(row.text("type"))):
            amount = -amount
        if self.key == "amount" and _is_marked_paid(row):
            amount = 0
        self.totals.add(row, self.key, currency, 0 if cancelled else amount, amount, stated)
        if cancelled:
            row.warn("status", _("{number} is marked cancelled and was left out.", number=number))
        self.parties.add(self.party)
        if row.failed or cancelled or not amount:
            return None
        return BalanceRecord(
            place=row.place(),
            party=self.party,
            number="" if _NO_NUMBER.fullmatch(compact(number)) else number,
            issue_date=issue_date,
            due_date=due_date,
            days_late=columns.days_in(row.text("days_late")),
            currency=currency,
            rate=rate,
            remaining=amount,
        )


def _settle_columns(table: Table, rows: list[Row]) -> None:
    """Two headers whose meaning depends on the rest of the sheet."""
    found, mapped = table.columns, table.reading.hints.columns
    debit, credit = (fold(table.heading(k)) if k in found else "" for k in ("amount", "remaining"))
    is_guess = "paid" not in found and "remaining" not in mapped
    if is_guess and "borc" in debit and credit.startswith(("toplam alacak", "alacak tutari")):
        found["paid"] = found.pop("remaining")
    # A day of payment on every open invoice is the day that it is due.
    days = table.unread(DAY_PAID) if "due_date" not in {*found, *mapped} else []
    if days and all(row.first_filled(days[:1]) for row in rows if _is_document(row)):
        found["due_date"] = days[0]


def _doubtful_columns(table: Table) -> list[int]:
    """The unread columns that may change what is owed, in a sheet that states no remainder."""
    found, doubtful = table.columns.keys(), []
    if "remaining" in found:
        return []
    if "paid" not in table.reading.hints.columns:
        doubtful += table.unread(f"{LIKE_PAID}|{LIKE_REMAINING}")
        if found.isdisjoint(("paid", "is_paid")):
            doubtful += table.unread(DAY_PAID)
    if "amount" not in found:
        return doubtful + table.unread(r"\d|^vadesi ge")
    is_bare = compact(table.heading("amount")).removesuffix("tl") == "tutar"
    if is_bare and "amount" not in table.reading.hints.columns:
        doubtful += table.unread(r"^(?:kdv|vat)(?: tutari| amount)?$")
    return doubtful


def _is_document(row: Row) -> bool:
    return any(c.isdigit() for key in ("number", "issue_date", "due_date") for c in row.text(key))


def _is_marked_paid(row: Row) -> bool:
    marks = fold(row.text("is_paid")), fold(row.text("status"))
    if any(map(_PART_PAID.search, marks)) and not row.text("paid"):
        row.error("amount", _("The row is marked part paid, but does not say how much is left."))
    return (
        columns.is_yes(marks[0])
        or row.text("is_paid") in ("✓", "✔")
        or any(map(_IS_PAID.fullmatch, marks))
    )


def _parent_accounts(rows: list[Row]) -> set[int]:
    """The rows of a trial balance that only sum those below them, as 120.01 does 120.01.001."""
    if not rows or "code" not in rows[0].table.columns:
        return set()
    parents: set[int] = set()
    # Going up: the accounts that no row has summed yet, with their balances.
    below: list[tuple[str, int]] = []
    for position, row in reversed(list(enumerate(rows))):
        if (code := fold(row.text("code"))) and not _is_document(row):
            own, children = _remaining(row.quietly()) or 0, []
            while below and below[-1][0].startswith(f"{code} "):
                children.append(below.pop()[1])
            if children and sum(children) == own:
                parents.add(position)
            below.append((code, own if position in parents else own + sum(children)))
    return parents


def _is_part_of(named: Party, group: Party) -> bool:
    return all(not part or part == whole for part, whole in zip(named, group, strict=True))


def _remaining(row: Row) -> int | None:
    """What the row says is open. Its own figure wins over the amount less what was collected."""
    amount, paid, remaining, credit = map(row.amount, ("amount", "paid", "remaining", "credit"))
    if row.table.columns.keys().isdisjoint(("remaining", "amount")):
        return sum(row.amount(band.key) or 0 for band in BANDS.values()) or None
    derived = None if amount is None else amount - abs(paid or 0)
    if credit:
        return (remaining or 0) - abs(credit)
    if remaining is None:
        if row.text("remaining") or (row.cell("remaining") != "" and derived):
            # A dash stands for nothing left.
            return None if row.failed else 0
        if derived and "remaining" in row.table.columns and "paid" not in row.table.columns:
            return None
        remaining = -abs(paid) if derived is None and paid else derived
    elif derived is not None and derived == -remaining and paid:
        remaining = derived
    elif amount is not None and 0 < amount < remaining and _is_document(row):
        message = _("More remains than the invoice's amount. Is this column a running balance?")
        row.error("remaining", message)
    elif derived is not None and "paid" in row.table.columns and abs(derived - remaining) > 1:
        message = _(
            "The amount less what was collected is {derived}. The sheet's {remaining} was used.",
            derived=format_amount(derived),
            remaining=format_amount(remaining),
        )
        row.warn("remaining", message)
    if remaining and compact(row.text("side")) in ("a", "alacak", "alacakli", "c", "credit"):
        return -abs(remaining)
    return remaining


def _by_band(row: Row, record: BalanceRecord) -> list[BalanceRecord]:
    """Split a bare balance by the sheet's own aging columns."""
    if record.number or record.due_date or record.issue_date:
        return [record]
    parts = {days: part for days, band in BANDS.items() if (part := row.amount(band.key))}
    if sum(parts.values()) == record.remaining:
        return [replace(record, days_late=days, remaining=part) for days, part in parts.items()]
    if parts:
        row.warn(None, _("The aging columns do not add up to the balance, which was taken whole."))
    return [record]
