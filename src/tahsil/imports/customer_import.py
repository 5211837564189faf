"""The customer list: it adds customers, and fills in or corrects those that are known."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.core.names import name_key
from tahsil.core.tax_ids import is_valid_tax_id
from tahsil.customers.service import TEXT_LENGTH_MAX
from tahsil.customers.tables import customers
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.customer_list import LAYOUT, read_customer_list
from tahsil.files.finding import columns_found
from tahsil.files.reading import Reading
from tahsil.files.records import CustomerRecord, Party
from tahsil.files.sources import Source
from tahsil.imports import contact_changes
from tahsil.imports.contact_changes import AddressBook, Contact
from tahsil.imports.importer import Importer
from tahsil.imports.recognition import Known, party_key
from tahsil.imports.values import Listing

_DETAILS = ("tax_office", "address", "district", "city", "term_days", "credit_limit")
_CUSTOMERS = Query(
    select(customers.c.id, *customers.c[_DETAILS]).where(
        mine(customers), among(customers.c.id, "ids")
    )
)


class CustomerImport(Importer[Contact]):
    layout = LAYOUT

    def __init__(self, reading: Reading, options: dict[str, str]) -> None:
        super().__init__(reading, options)
        self.records: list[CustomerRecord] = []

    @classmethod
    def recognise(cls, source: Source, reading: Reading) -> float:
        found = columns_found(source, LAYOUT, reading)
        if found.keys() & {"email", "phone", "mobile", "tax_office", "address", "credit_limit"}:
            return 0.55
        return 0.3 if len(found) > 1 else 0

    def read(self, source: Source) -> None:
        self.records += read_customer_list(source, self.reading)

    def contents(self) -> dict[str, Any]:
        fields = (*_DETAILS, "contact", "email", "phone")
        return {
            "customers": [
                record.party._asdict() | {name: getattr(record, name) for name in fields}
                for record in self.records
            ]
        }

    def listing(self, most: int) -> Listing:
        keys = ("code", "name", "tax_id", "email", "phone", "term_days", "credit_limit")
        rows = [
            [
                *record.party,
                record.email,
                record.phone,
                "" if record.term_days is None else str(record.term_days),
                format_money(record.credit_limit) if record.credit_limit else "",
            ]
            for record in self.records[:most]
        ]
        return Listing([_(LAYOUT.by_key[key].label) for key in keys], rows, (5, 6))

    def check(self, tx: Tx) -> Sequence[Contact]:
        found = self.customers.recognise((record.party, record.place) for record in self.records)
        ids = {known.id for known in found.values()}
        stored = {row.id: row for row in tx.all(_CUSTOMERS, ids=ids)}
        address_book = AddressBook(tx, self.reading, ids)
        added: list[Contact] = []
        seen: set[Known] = set()
        for record in self.records:
            if known := found.get(record.party):
                new_contacts = address_book.new_in(record, known.id)
                added += new_contacts
                is_first = known not in seen
                if is_first:
                    self._take_details(record, known, stored.get(known.id))
                else:
                    self.reading.warn(record.place, _("{name} is listed again.", name=known.name))
                seen.add(known)
                if new_contacts or (is_first and (known.is_new or known.changes)):
                    self.outcome.imported += 1
                else:
                    self.outcome.duplicates += 1
        if updated := sum(bool(known.changes) and not known.is_new for known in seen):
            self.outcome.figures.append((_("Customers updated"), str(updated)))
        self.outcome.next_url = "/customers"
        return added

    def _take_details(self, record: CustomerRecord, known: Known, stored: Row | None) -> None:
        """An empty cell erases nothing."""
        for name in _DETAILS:
            value = getattr(record, name)
            value = value[:TEXT_LENGTH_MAX] if isinstance(value, str) else value
            if value not in ("", None) and value != getattr(stored, name, None):
                known.changes[name] = value
        party = record.party
        if party.code != known.code or known.is_new:
            return
        if name_key(party.name) != name_key(known.name):
            # Older files go on using the former name.
            known.aliases.append(party_key(Party(name=known.name)))
            known.changes["name"] = party.name
        if party.tax_id != known.tax_id and is_valid_tax_id(party.tax_id):
            known.changes["tax_id"] = party.tax_id

    def write(self, tx: Tx, units: Sequence[Contact]) -> None:
        for contact in units:
            contact.post(tx, self.import_id)

    def undo(self, tx: Tx, import_id: int, most: int) -> int:
        return contact_changes.undo(tx, import_id, most)
