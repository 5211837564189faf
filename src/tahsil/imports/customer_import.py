"""The customer list: it adds customers, and fills in or corrects those that are known."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from sqlalchemy import select

from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.core.names import name_key
from tahsil.core.tax_ids import is_valid_tax_id
from tahsil.customers import contacts
from tahsil.customers.service import TEXT_LENGTH_MAX
from tahsil.customers.tables import contacts as contact_table
from tahsil.customers.tables import customers
from tahsil.db.errors import Violation
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.customer_list import LAYOUT, read_customer_list
from tahsil.files.reading import Reading
from tahsil.files.records import CustomerRecord, Party
from tahsil.files.sources import Source
from tahsil.files.tables import columns_found
from tahsil.imports import history
from tahsil.imports.importer import Importer
from tahsil.imports.recognition import Known, party_key
from tahsil.imports.values import Listing

_SUBJECT = "contact"
_DETAILS = ("tax_office", "address", "district", "city", "term_days", "credit_limit")
_CUSTOMERS = Query(
    select(customers.c.id, *customers.c[_DETAILS]).where(
        mine(customers), among(customers.c.id, "ids")
    )
)
_CONTACTS = Query(
    select(contact_table).where(mine(contact_table), among(contact_table.c.customer_id, "ids"))
)
_BETWEEN_PHONES = re.compile(r"[;,/|]| - (?=\(?[0+])")


class _Contact(NamedTuple):
    customer_id: int
    name: str
    email: str
    phone: str


class CustomerImport(Importer[_Contact]):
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

    def check(self, tx: Tx) -> Sequence[_Contact]:
        found = self.customers.recognise((record.party, record.place) for record in self.records)
        ids = {known.id for known in found.values()}
        stored = {row.id: row for row in tx.all(_CUSTOMERS, ids=ids)}
        reachable = {
            (row.customer_id, way.lower())
            for row in tx.all(_CONTACTS, ids=ids)
            for way in (row.email, row.phone, row.name)
            if way
        }
        added: list[_Contact] = []
        seen: set[Known] = set()
        for record in self.records:
            if known := found.get(record.party):
                new_contacts = self._contacts(record, known.id, reachable)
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

    def _contacts(
        self, record: CustomerRecord, customer_id: int, reachable: set[tuple[int, str]]
    ) -> list[_Contact]:
        def unknown(ways: list[str]) -> list[str]:
            fresh = [way[:TEXT_LENGTH_MAX] for way in dict.fromkeys(ways) if way]
            fresh = [way for way in fresh if (customer_id, way.lower()) not in reachable]
            reachable.update((customer_id, way.lower()) for way in fresh)
            return fresh

        written = re.split(r"[;,\s]+(?=\S+@)", record.email)
        emails = unknown([email.strip(" ;,<>") for email in written])
        for email in emails:
            if not contacts.is_valid_email(email):
                message = _("The e-mail address “{text}” looks wrong.", text=email)
                self.reading.warn(record.place, message)
        phones = []
        for text in filter(None, map(str.strip, _BETWEEN_PHONES.split(record.phone))):
            number = contacts.international_phone(text)
            if not number and (customer_id, text.lower()) not in reachable:
                message = _("The phone number “{text}” looks wrong.", text=text)
                self.reading.warn(record.place, message)
            phones.append(number or text)
        ways = zip_longest(unknown([record.contact]), emails, unknown(phones), fillvalue="")
        return [_Contact(customer_id, *way) for way in ways]

    def write(self, tx: Tx, units: Sequence[_Contact]) -> None:
        for contact in units:
            id = contacts.add(tx, **contact._asdict())
            history.note_change(tx, self.import_id, _SUBJECT, id, None, None)

    def undo(self, tx: Tx, import_id: int, most: int) -> int:
        changes = history.take_changes(tx, import_id, _SUBJECT, most)
        for change in changes:
            # One that has been written to stays, for the record.
            with suppress(Violation), tx.savepoint():
                tx.delete(contact_table, id=change.subject_id)
        return len(changes)
