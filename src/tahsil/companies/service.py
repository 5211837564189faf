"""Creating, reading and changing a company."""

from typing import Any

from sqlalchemy import select

from tahsil.companies import audit
from tahsil.companies.tables import companies
from tahsil.core.errors import Forbidden, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.tax_ids import clean_tax_id, is_valid_tax_id
from tahsil.core.text import tidy
from tahsil.db.ids import new_id
from tahsil.db.query import Query, Row
from tahsil.db.schema import all_tables
from tahsil.db.scope import mine
from tahsil.db.transaction import Door, Tx

TERM_DAYS_MAX = 3650
_company = select(companies).where(mine(companies))
_READ = Query(_company)
# A writer shares this lock, so locking a period waits for the postings under way.
_READ_FOR_WRITING = Query(_company.with_for_update(read=True, key_share=True))
_READ_EXCLUSIVELY = Query(_company.with_for_update())
_EVERY = Query.across_companies(select(companies).order_by(companies.c.id))


def create(
    door: Door, name: str, tax_id: str, *, sandbox: bool = False, demo: bool = False, **details: Any
) -> int:
    tx = door.enter(new_id())
    details = _checked({"name": name, "tax_id": tax_id, **details})
    flags = {"is_sandbox": sandbox or demo, "is_demo": demo}
    tx.insert(companies, id=tx.company_id, created_at=tx.now, **flags, **details)
    audit.record(tx, N_("Company created"), name=details["name"])
    return tx.company_id


def every(door: Door) -> list[Row]:
    return door.all(_EVERY)


def current(tx: Tx) -> Row:
    query = _READ_FOR_WRITING if tx.connection.writable else _READ
    return tx.remember(companies, lambda: tx.first(query) or tx.get(companies, tx.company_id))


def lock(tx: Tx) -> Row:
    """Wait for the company's other writers, and hold them off until this commit."""
    company = tx.memory[companies] = tx.first(_READ_EXCLUSIVELY)
    return company


def update(tx: Tx, **changes: Any) -> None:
    before = current(tx)._asdict()
    if changed := {k: v for k, v in _checked(changes).items() if before[k] != v}:
        save(tx, **changed)
        audit.record(tx, N_("Company details changed"), **changed)


def save(tx: Tx, **values: Any) -> None:
    """Store values that the caller has checked and logged."""
    tx.update(companies, {}, **values)
    tx.memory.pop(companies, None)


def require_term(days: int | None) -> None:
    if days is not None and not 0 <= days <= TERM_DAYS_MAX:
        message = _("A payment term is 0 to {limit} days.", limit=TERM_DAYS_MAX)
        raise Refusal(message, field="term_days")


def _checked(values: dict[str, Any]) -> dict[str, Any]:
    values = {k: tidy(v) if isinstance(v, str) else v for k, v in values.items()}
    if values.get("name") == "":
        raise Refusal(_("A name is needed."), field="name")
    if "tax_id" in values:
        # The check digit is not required: GİB's own test companies fail it.
        number = values["tax_id"] = clean_tax_id(values["tax_id"])
        if not (number.isascii() and number.isdigit() and len(number) in (10, 11)):
            raise Refusal(_("A tax number has 10 digits (VKN) or 11 (TCKN)."), field="tax_id")
    require_term(values.get("term_days"))
    if not 0 <= values.get("rounding_tolerance", 0) <= 10_000:
        message = _("The rounding tolerance is 0 to 100 lira.")
        raise Refusal(message, field="rounding_tolerance")
    return values


def doubt_about(tax_id: str) -> str | None:
    """A slip in the company's own number makes every e-Fatura look like another firm's."""
    if is_valid_tax_id(number := clean_tax_id(tax_id)):
        return None
    return _(
        "The tax number {number} looks mistyped: its check digit is wrong. Tahsil knows your "
        "e-Fatura files by it, so check it in the company's settings.",
        number=number,
    )


def refuse_in_demo(tx: Tx) -> None:
    """Call it before setting up anything that would reach outside."""
    if current(tx).is_demo:
        raise Forbidden(_("The demo company sends nothing outside Tahsil."))


def demo_tables(tx: Tx) -> list[Any]:
    """The tables to empty when a demo company is purged, in an order that the keys allow."""
    if not current(tx).is_demo:
        raise Refusal(_("Only a demo company can be purged."))
    return [table for table in reversed(all_tables()) if table.info.get("tenant")]
