"""The contacts that a file adds to customers, and taking them back."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from sqlalchemy import select

from tahsil.core.i18n import _
from tahsil.customers import contacts
from tahsil.customers.service import TEXT_LENGTH_MAX
from tahsil.customers.tables import contacts as contact_table
from tahsil.db.errors import Violation
from tahsil.db.functions import among
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.reading import Reading
from tahsil.files.records import CustomerRecord
from tahsil.imports import history

_SUBJECT = "contact"
_STORED = Query(
    select(contact_table).where(mine(contact_table), among(contact_table.c.customer_id, "ids"))
)
_BETWEEN_EMAILS = re.compile(r"[;,\s]+(?=\S+@)")
_BETWEEN_PHONES = re.compile(r"[;,/|]| - (?=\(?[0+])")


class Contact(NamedTuple):
    customer_id: int
    name: str
    email: str
    phone: str

    def post(self, tx: Tx, import_id: int) -> None:
        id = contacts.add(tx, **self._asdict())
        history.note_change(tx, import_id, _SUBJECT, id, None, None)


class AddressBook:
    """How these customers can be reached: as stored, and as the file has said so far."""

    def __init__(self, tx: Tx, reading: Reading, customer_ids: Iterable[int]) -> None:
        self._reading = reading
        self._ways = {
            (row.customer_id, way.lower())
            for row in tx.all(_STORED, ids=customer_ids)
            for way in (row.email, row.phone, row.name)
            if way
        }

    def new_in(self, record: CustomerRecord, customer_id: int) -> list[Contact]:
        written = [email.strip(" ;,<>") for email in _BETWEEN_EMAILS.split(record.email)]
        emails = self._unknown(customer_id, written)
        for email in emails:
            if not contacts.is_valid_email(email):
                message = _("The e-mail address “{text}” looks wrong.", text=email)
                self._reading.warn(record.place, message)
        written = list(filter(None, map(str.strip, _BETWEEN_PHONES.split(record.phone))))
        phones = self._unknown(customer_id, [contacts.international_phone(t) or t for t in written])
        for phone in phones:
            if not contacts.international_phone(phone):
                message = _("The phone number “{text}” looks wrong.", text=phone)
                self._reading.warn(record.place, message)
        names = self._unknown(customer_id, [record.contact])
        ways = zip_longest(names, emails, phones, fillvalue="")
        return [Contact(customer_id, *way) for way in ways]

    def _unknown(self, customer_id: int, ways: list[str]) -> list[str]:
        fresh = [way[:TEXT_LENGTH_MAX] for way in dict.fromkeys(ways) if way]
        fresh = [way for way in fresh if (customer_id, way.lower()) not in self._ways]
        self._ways.update((customer_id, way.lower()) for way in fresh)
        return fresh


def undo(tx: Tx, import_id: int, most: int) -> int:
    changes = history.take_changes(tx, import_id, _SUBJECT, most)
    for change in changes:
        # One that has been written to stays, for the record.
        with suppress(Violation), tx.savepoint():
            tx.delete(contact_table, id=change.subject_id)
    return len(changes)
