"""What each invoice in a file is to the books: new, known, in conflict, or not ours to post."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from tahsil.adjustments import exchange
from tahsil.adjustments.exchange_recognition import Recogniser, Verdict
from tahsil.companies import service as companies
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.core.text import compact
from tahsil.db.functions import among
from tahsil.db.ids import new_id
from tahsil.db.query import Query, Row
from tahsil.db.transaction import Tx
from tahsil.files.records import InvoiceRecord
from tahsil.imports import documents, history, listed
from tahsil.imports.invoice_documents import document_of
from tahsil.imports.invoice_tally import Tally
from tahsil.imports.recognition import Known
from tahsil.invoices import legal
from tahsil.invoices import service as invoice_service
from tahsil.invoices.document import CREDIT_KINDS, Document
from tahsil.invoices.tables import invoices
from tahsil.ledger import kinds

_BATCH = 2000
_BY_ETTN = Query(documents.STANDING.where(among(invoices.c.ettn, "of")))


class Legal(NamedTuple):
    """The e-Fatura of an invoice that was made in Tahsil."""

    document: Document
    match: legal.Match


Unit = Document | listed.Listed | Legal | exchange.Bill
_Keyed = tuple[str, InvoiceRecord]


class Sorter:
    def __init__(self, tx: Tx, importer: "documents.DocumentImporter[Unit]") -> None:
        self.tx, self.importer = tx, importer
        self.reading, self.outcome = importer.reading, importer.outcome
        self.company, self.opening_day = companies.current(tx), history.opening_day(tx)
        self.units: list[Unit] = []
        self.tally = Tally()
        self.returns: dict[str, InvoiceRecord] = {}
        self.exchange = Recogniser(tx, importer.options.get("kur_farki", ""))
        # The invoices that the file's returns name, once they are among `units`.
        self.originals: dict[str, Document | None] = {}

    def sort(self, records: list[InvoiceRecord]) -> list[Unit]:
        keyed = self._distinct(filter(None, map(self._ours, records)))
        # A return reduces its invoice, so it comes after it.
        keyed.sort(key=lambda pair: (pair[1].is_return, pair[1].issue_date))
        self.originals = {compact(r.original_number): None for _key, r in keyed if r.is_return}
        posting = (r for _key, r in keyed if not (r.cancelled or self._is_earlier(r)))
        self.found = self.importer.customers.recognise((r.buyer, r.place) for r in posting)
        for _key, record in keyed:
            if record.customer_details and (known := self.found.get(record.buyer)) and known.is_new:
                known.changes |= record.customer_details
        for start in range(0, len(keyed), _BATCH):
            self._sort_batch(keyed[start : start + _BATCH])
        self.tally.report(self.outcome, self.reading, self.company.term_days, self.opening_day)
        return self.units

    def _ours(self, record: InvoiceRecord) -> InvoiceRecord | None:
        """Our sale, or a customer's return to us, with the customer as its `buyer`."""
        seller, buyer, own = record.seller, record.buyer, self.company.tax_id
        if seller is None:
            is_purchase, other = record.is_purchase, buyer
        elif (buyer if record.is_return else seller).tax_id == own:
            return replace(record, buyer=seller) if record.is_return else record
        else:
            is_purchase, other = (
                own in (seller.tax_id, buyer.tax_id),
                buyer if seller.tax_id == own else seller,
            )
        is_theirs = is_purchase and not (record.is_return or record.cancelled)
        if is_theirs and self._is_kur_farki(record, self.importer.customers.find(other), False):
            return None
        if is_purchase:
            message = _(
                "{number} ({name}) concerns a purchase and was left out.",
                number=record.number,
                name=other,
            )
        elif seller:
            message = _(
                "{number} is between other firms and was left out: {seller} ({tax_id}), {buyer}. "
                "Your own tax number is set as {own}.",
                own=own,
                number=record.number,
                seller=seller,
                tax_id=seller.tax_id,
                buyer=buyer,
            )
        else:
            return record
        self.reading.warn(record.place, message)
        self.tally.counts["foreign"] += 1
        return None

    def _distinct(self, records: Iterator[InvoiceRecord]) -> list[_Keyed]:
        by_key: dict[str, InvoiceRecord] = {}
        by_ettn: dict[str, InvoiceRecord] = {}
        for record in records:
            key = compact(record.number)
            # A return bears the customer's own number, which another customer may use too.
            key = f"{key}:{record.issue_date}:{record.payable}" if record.is_return else key
            first = by_key.setdefault(key, record)
            if first is record and record.ettn:
                first = by_ettn.setdefault(record.ettn, record)
            if first is record:
                continue
            if _is_same(first, record):
                self.outcome.duplicates += 1
                first.cancelled |= record.cancelled
            else:
                self._repeated(record, first)
        return list(by_key.items())

    def _repeated(self, record: InvoiceRecord, first: InvoiceRecord) -> None:
        message = _(
            "{number} is also at {place}, with other details.",
            number=record.number,
            place=first.place,
        )
        self.reading.error(record.place, message)

    def _is_earlier(self, record: InvoiceRecord) -> bool:
        return self.opening_day is not None and record.issue_date <= self.opening_day

    def _sort_batch(self, batch: list[_Keyed]) -> None:
        numbers = {key.partition(":")[0] for key, _record in batch}
        numbers |= {compact(r.original_number) for _key, r in batch if r.original_number}
        self.standing = documents.by_number(self.tx, numbers)
        self.listed = listed.by_key(self.tx, [key for key, _record in batch])
        ettns = [record.ettn for _key, record in batch if record.ettn]
        self.by_ettn = {row.ettn: row for row in self.tx.all(_BY_ETTN, of=ettns)}
        fresh = [made for key, record in batch if (made := self._sort_one(key, record))]
        matches = legal.sort_out(self.tx, [document for document, _record, _row in fresh])
        for (document, record, row), match in zip(fresh, matches, strict=True):
            if match.outcome is legal.KNOWN:
                self.outcome.duplicates += 1
            elif match.outcome is not legal.NEW:
                self.reading.warn(record.place, match.message)
                self.units.append(Legal(document, match))
                self.outcome.imported += match.outcome is legal.LINK
            elif row:
                self._compare(record, row, document.customer_id)
            else:
                self._accept(document, record)

    def _sort_one(
        self, key: str, record: InvoiceRecord
    ) -> tuple[Document, InvoiceRecord, Row | None] | None:
        """Gives a document that may be new, with any invoice made in Tahsil that it repeats."""
        known = self.found.get(record.buyer) or self.importer.customers.find(record.buyer)
        row = self._in_the_books(key.partition(":")[0], record, known)
        if record.cancelled:
            self._cancelled(key, record, row)
        elif self._is_kur_farki(record, known, not record.is_return, is_new=row is None):
            return None
        elif row and row.status == invoice_service.CANCELLED:
            self._stays_cancelled(record)
        elif row and row.kind in (kinds.OPENING, kinds.OPENING_CREDIT):
            self._attach(key, record, row, known)
        elif row and (row.origin == "import" or row.legal_number_key or record.is_return):
            self._compare(record, row, known.id if known else None)
        elif not row and key in self.listed and self._listed_as_cancelled(key):
            self._stays_cancelled(record)
        elif self._is_earlier(record) and not (row and known):
            self._list_earlier(key, record, None)
        elif not record.payable:
            self.reading.warn(
                record.place, _("{number} is for nothing and was left out.", number=record.number)
            )
        elif known and (document := document_of(self.tx, self.importer, record, known)):
            return document, record, row
        return None

    def _is_kur_farki(
        self, record: InvoiceRecord, known: Known | None, is_gain: bool, is_new: bool = True
    ) -> bool:
        """The difference was posted with the payment, so its invoice is no second debt."""
        if not (known and record.currency == LIRA and record.payable):
            return False
        if not self.exchange.may_concern(known.id, has_lines=bool(record.lines)):
            return False
        bill = exchange.Bill(
            known.id,
            is_gain,
            record.number,
            record.issue_date,
            record.payable,
            vat=[(share.rate, share.vat) for share in record.shares],
            import_id=self.importer.import_id,
        )
        if self.exchange.is_recorded(bill):
            self.outcome.duplicates += 1
            return True
        if not is_new or self._is_earlier(record):
            return False
        verdict = self.exchange.claim(bill, record.note, [x.description for x in record.lines])
        if verdict is Verdict.UNCLEAR:
            message = _(
                "{number} may be the invoice of a waiting exchange difference. List the numbers "
                "of the exchange difference invoices, or write “none” (--kur-farki {number}, "
                "--kur-farki none).",
                number=record.number,
            )
            self.reading.error(record.place, message)
        elif verdict is Verdict.NOTHING_WAITS:
            message = _(
                "{number} is an exchange difference invoice, but no difference waits for it. If "
                "its payment is not recorded yet, undo this import and record the payment "
                "first.",
                number=record.number,
            )
            self.reading.warn(record.place, message)
        if verdict is not Verdict.KUR_FARKI:
            return False
        message = _(
            "{number} was taken as an exchange difference invoice, which adds only its KDV.",
            number=record.number,
        )
        self.reading.warn(record.place, message)
        self.outcome.imported += 1
        self.units.append(bill)
        return True

    def _in_the_books(self, number: str, record: InvoiceRecord, known: Known | None) -> Row | None:
        if number not in self.standing:
            return self.by_ettn.get(record.ettn)
        rows = [r for r in self.standing[number] if (r.kind in CREDIT_KINDS) == record.is_return]
        own = [r for r in rows if self.importer.customers.get(r.customer_id) is known]
        return next(iter(own if own or record.is_return else rows), None) or self.by_ettn.get(
            record.ettn
        )

    def _compare(self, record: InvoiceRecord, row: Row, customer_id: int | None) -> None:
        is_same = (
            compact(record.number) in (row.number_key, row.legal_number_key)
            and (row.currency, row.payable) == (record.currency, record.payable)
            and (row.issued_on == record.issue_date or row.legal_number_key)
            and customer_id in (None, self.importer.customers.get(row.customer_id).id)
        )
        if is_same:
            self.outcome.duplicates += 1
        elif record.ettn == row.ettn and compact(record.number) != row.number_key:
            message = _("{number} has the ETTN of {other}.", number=record.number, other=row.number)
            self.reading.error(record.place, message)
        else:
            self.importer.conflict(record.place, record.number, row)

    def _listed_as_cancelled(self, key: str) -> list[Row]:
        return [row for row in self.listed.get(key, ()) if row.reason != listed.EARLIER]

    def _stays_cancelled(self, record: InvoiceRecord) -> None:
        self.outcome.duplicates += 1
        self.reading.warn(
            record.place, _("{number} was cancelled and stays so.", number=record.number)
        )

    def _cancelled(self, key: str, record: InvoiceRecord, row: Row | None) -> None:
        stands = row is not None and row.status == invoice_service.ISSUED
        invoice_id = row.id if row and stands else None
        seen = self._listed_as_cancelled(key)
        if (row and not stands) or any(invoice_id in (None, r.invoice_id) for r in seen):
            self.outcome.duplicates += 1
            return
        if stands:
            message = _(
                "{number} is marked cancelled, but stands in the books. Its cancellation waits "
                "for your approval, under imports (tahsil import cancellations).",
                number=record.number,
            )
        else:
            message = _("{number} is marked cancelled and was left out.", number=record.number)
        self.reading.warn(record.place, message)
        self._list(key, record, listed.TO_CANCEL if stands else listed.CANCELLED, invoice_id)

    def _attach(self, key: str, record: InvoiceRecord, row: Row, known: Known | None) -> None:
        if known in (None, self.importer.customers.get(row.customer_id)):
            self._list_earlier(key, record, row)
        else:
            self.importer.conflict(record.place, record.number, row)

    def _list_earlier(self, key: str, record: InvoiceRecord, opening: Row | None) -> None:
        """The aging sheet has said what is left of it."""
        opening_id = opening.id if opening else None
        for seen in self.listed.get(key, ()):
            if (seen.reason, seen.invoice_id) == (listed.EARLIER, opening_id):
                self.outcome.duplicates += 1
                if (seen.currency, seen.payable) != (record.currency, record.payable):
                    message = _(
                        "{number} was listed before with another amount.", number=record.number
                    )
                    self.reading.error(record.place, message)
                return
        if opening and opening.currency == record.currency and opening.payable > record.payable:
            message = _(
                "The aging sheet showed more open than the whole of {number}.", number=record.number
            )
            self.reading.warn(record.place, message)
        self.tally.earlier.append(record.number)
        self.tally.counts["attached"] += bool(opening)
        ettn = record.ettn if opening and not opening.ettn else ""
        self._list(key, record, listed.EARLIER, opening_id, ettn)

    def _list(
        self, key: str, record: InvoiceRecord, reason: str, invoice_id: int | None, ettn: str = ""
    ) -> None:
        self.tally.counts[reason] += 1
        self.units.append(
            listed.Listed(
                new_id(), self.importer.import_id, reason, key, record.number, str(record.buyer),
                record.issue_date, record.currency, record.payable, invoice_id, ettn or None,
            )
        )  # fmt: skip

    def _accept(self, document: Document, record: InvoiceRecord) -> None:
        if record.is_return and self.returns.setdefault(document.identity, record) is not record:
            self._repeated(record, self.returns[document.identity])
        elif record.is_return and record.original_number:
            document.original_id = self._original(document, record)
        elif not record.is_return:
            if self.originals and (number := compact(record.number)) in self.originals:
                self.originals[number] = document
            if record.due_date is None:
                has_term = self.importer.customers.get(document.customer_id).term_days is not None
                self.tally.counts["customer term" if has_term else "company term"] += 1
        self.tally.counts["locked"] += document.issued_on <= (
            self.company.locked_through or date.min
        )
        self.tally.counts["future"] += document.issued_on > self.tx.today
        (self.tally.returns if record.is_return else self.tally.sales)[document.currency] += (
            document.payable
        )
        self.outcome.imported += 1
        self.units.append(document)

    def _original(self, note: Document, record: InvoiceRecord) -> int | None:
        number = compact(record.original_number)
        rows = self.standing.get(number, ())
        debts = [
            r for r in rows if r.kind not in CREDIT_KINDS and r.status == invoice_service.ISSUED
        ]
        for debt in filter(None, [self.originals.get(number), *debts]):
            owner = self.importer.customers.get(debt.customer_id).id
            if (owner, debt.currency) == (note.customer_id, note.currency):
                return int(debt.id)
        message = _(
            "The return {number} names {original}, which this customer does not have. "
            "It reduces the oldest debt.",
            number=record.number,
            original=record.original_number,
        )
        self.reading.warn(record.place, message)
        return None


def _is_same(one: InvoiceRecord, other: InvoiceRecord) -> bool:
    facts = [(compact(r.number), r.issue_date, r.currency, r.payable) for r in (one, other)]
    buyers = zip(one.buyer, other.buyer, strict=True)
    return facts[0] == facts[1] and any(a and compact(a) == compact(b) for a, b in buyers)
