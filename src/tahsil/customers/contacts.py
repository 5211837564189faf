"""The people at a customer. A doubtful address or number is kept as written, and never used."""

import re
from typing import Any

from tahsil.companies import audit
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.text import tidy
from tahsil.customers import service as customers
from tahsil.customers.tables import contacts
from tahsil.db.query import Row
from tahsil.db.transaction import Tx

_EMAIL = re.compile(
    r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}", re.ASCII
)


def is_valid_email(address: str) -> bool:
    return bool(_EMAIL.fullmatch(address))


def international_phone(text: str) -> str | None:
    """`+905321234567`, or None if the text is no phone number."""
    import phonenumbers

    try:
        number = phonenumbers.parse(text, "TR")
    except phonenumbers.NumberParseException:
        return None
    if not phonenumbers.is_possible_number(number):
        return None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


def format_phone(number: str) -> str:
    """A Turkish number as it is dialled at home."""
    return re.sub(r"^\+90(\d{3})(\d{3})(\d\d)(\d\d)$", r"0\1 \2 \3 \4", number)


def of(tx: Tx, customer_id: int) -> list[Row]:
    return tx.find_all(contacts, customer_id=customer_id)


def add(tx: Tx, customer_id: int, **details: Any) -> int:
    customers.get(tx, customer_id)
    return tx.insert(contacts, customer_id=customer_id, **_cleaned(details))


def update(tx: Tx, id: int, **changes: Any) -> None:
    tx.update(contacts, tx.get(contacts, id).id, **_cleaned(changes))


def save_typed(tx: Tx, customer_id: int, id: int | None, **details: Any) -> int:
    """Unlike a file, a person can be asked to put a doubtful address or number right."""
    customers.get(tx, customer_id)
    details = _cleaned(details)
    customers.check_lengths(details)
    if details["email"] and not is_valid_email(details["email"]):
        raise Refusal(_("Check the e-mail address."), field="email")
    if details["phone"] and not international_phone(details["phone"]):
        raise Refusal(_("Check this phone number."), field="phone")
    if not (details["name"] or details["email"] or details["phone"]):
        raise Refusal(_("Give a name, an e-mail address or a phone number."), field="name")
    if id is None:
        id = add(tx, customer_id, **details)
    else:
        update(tx, _own(tx, customer_id, id).id, **details)
    audit.record(tx, N_("Contact saved"), customer_id, name=details["name"])
    return id


def remove(tx: Tx, customer_id: int, id: int) -> None:
    audit.record(tx, N_("Contact removed"), customer_id, name=_own(tx, customer_id, id).name)
    tx.delete(contacts, id=id)


def _own(tx: Tx, customer_id: int, id: int) -> Row:
    if (contact := tx.get(contacts, id)).customer_id != customer_id:
        raise NotFound(_("The record was not found."))
    return contact


def _cleaned(values: dict[str, Any]) -> dict[str, Any]:
    values = {k: tidy(v) if isinstance(v, str) else v for k, v in values.items()}
    if "email" in values:
        values["email"] = values["email"] or None
    if "phone" in values:
        values["phone"] = international_phone(values["phone"] or "") or values["phone"] or None
    return values
