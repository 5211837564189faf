"""Foreign balances at a period's closing rate. The entry is reversed on the next day."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from sqlalchemy import Date, bindparam, select

from tahsil.adjustments import kinds
from tahsil.adjustments.entry import new_posting
from tahsil.adjustments.foreign import FOREIGN_ITEM_IDS, foreign_items
from tahsil.core.days import ONE_DAY
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import format_number, to_lira
from tahsil.db.functions import row_by_row, total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import journal, reversing
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import entries, lines
from tahsil.rates import service as rates

_DAY = bindparam("day", type_=Date)
_settled_on = foreign_items.c.settled_on
_open_then = FOREIGN_ITEM_IDS.where(row_by_row(_settled_on.is_(None) | (_settled_on > _DAY)))
_OPEN = Query(
    select(lines.c.customer_id, lines.c.currency, total(lines.c.amount), total(lines.c.lira))
    .where(
        mine(lines),
        lines.c.item_id.in_(_open_then),
        lines.c.booked_on <= _DAY,
    )
    .group_by(lines.c.customer_id, lines.c.currency)
)
_POSTED = Query(
    select(lines.c.customer_id, lines.c.currency, total(lines.c.lira))
    .where(
        mine(entries, lines),
        entries.c.booked_on == _DAY,
        entries.c.kind == kinds.REVALUATION,
        lines.c.entry_id == entries.c.id,
        lines.c.role == str(Role.REVALUATION),
    )
    .group_by(lines.c.customer_id, lines.c.currency)
)


@dataclass(frozen=True, slots=True)
class Balance:
    """A customer's net balance in one currency, and what revaluing it on the day has posted."""

    customer_id: int
    currency: str
    amount: int
    cost: int
    posted: int

    def difference(self, rate: Decimal | None) -> int:
        return to_lira(self.amount, self.currency, rate) - self.cost


def balances_on(tx: Tx, day: date) -> list[Balance]:
    sums = {row[:2]: row[2:] for row in tx.all(_OPEN, day=day) if row[2] or row[3]}
    posted = Counter({row[:2]: row[2] for row in tx.all(_POSTED, day=day) if row[2]})
    return [
        Balance(*key, *sums.get(key, (0, 0)), posted[key])  # type: ignore[call-arg]
        for key in sorted({*sums, *posted})
    ]


def stored_rates(tx: Tx, day: date, found: list[Balance]) -> dict[str, Decimal | None]:
    return {code: rates.rate_on(tx, code, day) for code in sorted({b.currency for b in found})}


def revalue(tx: Tx, day: date, given: Mapping[str, Decimal] | None = None) -> int | None:
    """Run again, it posts only what has changed. Gives the entry's id, or None if nothing has."""
    if day >= tx.today:
        raise Refusal(_("Only a day that has ended can be revalued."), field="date")
    journal.booking_day(tx, day, external=False)
    journal.lock_customers(tx, {balance.customer_id for balance in balances_on(tx, day)})
    found, given = balances_on(tx, day), given or {}
    closing = {
        currency: rates.require_rate(tx, currency, day, given.get(currency))
        for currency in sorted({balance.currency for balance in found})
    }
    memo = ", ".join(f"{currency} {format_number(rate)}" for currency, rate in closing.items())
    posting = new_posting(tx, kinds.REVALUATION, day, memo)
    for balance in found:
        wanted, customer_id = balance.difference(closing[balance.currency]), balance.customer_id
        posting.add(
            Role.REVALUATION,
            wanted - balance.posted,
            currency=balance.currency,
            customer_id=customer_id,
        )
        for role, part in ((Role.EXCHANGE_GAIN, max), (Role.EXCHANGE_LOSS, min)):
            posting.add(role, part(balance.posted, 0) - part(wanted, 0), customer_id=customer_id)
    if not posting.others:
        return None
    with tx.savepoint():
        journal.post(tx, posting)
        reversing.reverse(tx, posting.id, day=day + ONE_DAY, memo=memo)
    return posting.id


def is_done(tx: Tx, day: date) -> bool:
    return bool(tx.all(_POSTED, day=day))
