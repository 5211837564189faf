"""Creating, finding and changing customers."""

import secrets
from datetime import date, timedelta
from typing import Any

from tahsil.companies import audit, counters
from tahsil.companies import service as companies
from tahsil.core.errors import Conflict, NotFound, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.lengths import at_most
from tahsil.core.money import require_positive
from tahsil.core.names import name_key
from tahsil.core.tax_ids import clean_tax_id, identifies_someone, is_valid_tax_id
from tahsil.core.text import fold, sort_key, tidy
from tahsil.customers import edition
from tahsil.customers.tables import customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx

REFERENCE_PREFIX = "THS"
# No vowels, so it spells no word, and nothing that reads as another character.
_REFERENCE_ALPHABET = "BCDFGHJKLMNPRTVXYZ34679"
_REFERENCE_LENGTH = 9
TEXT_LENGTH_MAX = 400


def code_key(code: str) -> str:
    """Case is ignored, but not where the separators stand: 120.1.11 is not 120.11.1."""
    return fold(code)


def create(tx: Tx, name: str, *, code: str | None = None, **details: Any) -> int:
    """`details` are columns of `customers`. A missing code is generated."""
    edition.renew(tx)
    is_generated = not (code and code.strip())
    code = _generate_code(tx) if is_generated else code
    values = _checked(tx, None, {"name": name, "code": code, "tax_id": None, **details})
    reference = "".join(secrets.choice(_REFERENCE_ALPHABET) for _ in range(_REFERENCE_LENGTH))
    id = tx.insert(
        customers,
        code_is_generated=is_generated,
        reference=REFERENCE_PREFIX + reference,
        created_at=tx.now,
        **values,
        **_keys(values),
    )
    if not details.get("import_id"):
        audit.record(tx, N_("Customer created"), id, name=values["name"], code=values["code"])
    return id


def update(tx: Tx, id: int, **changes: Any) -> bool:
    """False if nothing differed."""
    before = tx.get(customers, id, lock=True)._asdict()
    changed = {k: v for k, v in _checked(tx, id, changes).items() if before[k] != v}
    if changed.keys() & edition.COLUMNS:
        edition.renew(tx)
    if changed:
        generated = before["code_is_generated"] and "code" not in changed
        tx.update(customers, id, code_is_generated=generated, **changed, **_keys(before | changed))
        audit.record(tx, N_("Customer changed"), id, **({"name": before["name"]} | changed))
    return bool(changed)


def get(tx: Tx, id: int) -> Row:
    return tx.get(customers, id)


def by_code(tx: Tx, code: str) -> Row:
    """The code of a merged record leads to the record that was kept."""
    if (customer := tx.find(customers, code_key=code_key(code))) is None:
        raise NotFound(_("No customer has the code {code}.", code=code), field="customer")
    return kept(tx, customer.merged_into_id) if customer.merged_into_id else customer


def kept(tx: Tx, id: int) -> Row:
    """The customer, or the record into which it was merged."""
    customer = get(tx, id)
    return kept(tx, customer.merged_into_id) if customer.merged_into_id else customer


def get_active(tx: Tx, id: int) -> Row:
    """For something new, which a merged record may not take."""
    customer = get(tx, id)
    if customer.merged_into_id:
        message = _("This customer was merged into {name}.", name=kept(tx, id).name)
        raise Refusal(message, field="customer_id")
    return customer


def due_date(tx: Tx, customer: Row, issued_on: date) -> date:
    """By the customer's term, else the company's."""
    days = companies.current(tx).term_days if customer.term_days is None else customer.term_days
    return issued_on + timedelta(days)


def has_doubtful_tax_id(customer: Row) -> bool:
    """It is kept all the same. A foreign customer's number follows no Turkish rule."""
    number = customer.tax_id
    return identifies_someone(number) and not customer.country and not is_valid_tax_id(number)


def check_lengths(values: dict[str, Any]) -> None:
    for field, value in values.items():
        if isinstance(value, str):
            at_most(TEXT_LENGTH_MAX, value, field)


def _generate_code(tx: Tx) -> str:
    while True:
        code = f"CARI-{counters.next_number(tx, 'customer code'):04}"
        if not tx.find(customers, code_key=code_key(code)):
            return code


def _keys(values: dict[str, Any]) -> dict[str, str]:
    name, code = values["name"], values["code"]
    return {
        "code_key": code_key(code),
        "name_key": name_key(name),
        "sort_key": sort_key(name),
        "search_text": fold(f"{name} {code} {values['tax_id'] or ''}"),
    }


def _checked(tx: Tx, id: int | None, values: dict[str, Any]) -> dict[str, Any]:
    values = {k: tidy(v) if isinstance(v, str) else v for k, v in values.items()}
    check_lengths(values)
    if "name" in values and not fold(values["name"]):
        raise Refusal(_("A name is needed."), field="name")
    if "code" in values:
        if not code_key(values["code"]):
            raise Refusal(_("A code needs a letter or a digit."), field="code")
        holder = tx.find(customers, code_key=code_key(values["code"]))
        if holder and holder.id != id:
            message = _("The code {code} belongs to {name}.", code=holder.code, name=holder.name)
            raise Conflict(message, field="code")
    if "tax_id" in values:
        values["tax_id"] = clean_tax_id(values["tax_id"] or "") or None
    if (values.get("credit_limit") or 0) < 0:
        raise Refusal(_("A limit cannot be negative."), field="credit_limit")
    if values.get("credit_limit"):
        require_positive(values["credit_limit"], "credit_limit")
    companies.require_term(values.get("term_days"))
    return values
