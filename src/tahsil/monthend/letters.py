"""Mutabakat: a frozen letter with a balance, and the answer to it. Silence agrees to nothing."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache

import msgspec
from sqlalchemy import bindparam, func, select

from tahsil import config
from tahsil.adjustments.entry import checked_note
from tahsil.cards import tokens
from tahsil.companies import audit
from tahsil.core.days import require_plausible
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import N_, _, speaking
from tahsil.core.money import require_positive
from tahsil.customers import service as customers
from tahsil.customers.batches import NAMES
from tahsil.customers.tables import customers as customer_table
from tahsil.db.functions import among, row_by_row
from tahsil.db.paging import Pages
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.messaging import paying
from tahsil.monthend.tables import letters
from tahsil.reports.periods import Period
from tahsil.reports.statement import Statement, statements

WAITING, AGREED, DISPUTED, WITHDRAWN = "waiting", "agreed", "disputed", "withdrawn"
STATES = {
    WAITING: (N_("letter|No answer yet"), "neutral"),
    AGREED: (N_("letter|Agreed"), "good"),
    DISPUTED: (N_("letter|Disputed"), "bad"),
    WITHDRAWN: (N_("letter|Withdrawn"), "neutral"),
}
LINK_LIFETIME = timedelta(days=180)
LINES_MAX = 10_000
_PURPOSE = "letter"

_standing = select(*letters.c["id", "customer_id", "state"]).where(
    mine(letters), letters.c.as_of == bindparam("day"), letters.c.state != WITHDRAWN
)
_every = select(*(column for column in letters.c if column.name != "statements"), *NAMES).where(
    mine(letters, customer_table), customer_table.c.id == letters.c.customer_id
)
_OF_CUSTOMER = Query(
    _every.where(letters.c.customer_id == bindparam("id"), letters.c.state != WITHDRAWN)
)
_latest = _standing.with_only_columns(func.max(letters.c.id))
_LATEST_BY_STATE = Query(
    _standing.with_only_columns(letters.c.state, func.count())
    .where(row_by_row(letters.c.id.in_(_latest.group_by(letters.c.customer_id).correlate(None))))
    .group_by(letters.c.state)
)
_STANDING = Query(_standing)
_STANDING_OF = Query(_standing.where(letters.c.customer_id == bindparam("customer_id")))


@dataclass(frozen=True, slots=True)
class Answer:
    name: str
    # None to agree. Otherwise the customer's own figures, signed like the letter's.
    balances: Mapping[str, int] | None = None
    note: str = ""


def get(tx: Tx, id: int) -> Row:
    return tx.get(letters, id)


def get_waiting(tx: Tx, id: int, *, lock: bool = False) -> Row:
    if (letter := tx.get(letters, id, lock=lock)).state != WAITING:
        raise Conflict(_("This letter is no longer waiting for an answer."))
    return letter


@cache
def pages(
    *, by_day: bool = False, by_state: bool = False, by_customers: bool = False, every: bool = False
) -> Pages:
    """Letters without their statements, narrowed by `day`, `state` and `customer_ids`.

    Without a state the withdrawn ones are left out, unless `every` is set.
    """
    conditions = (
        (by_day, letters.c.as_of == bindparam("day")),
        (by_state, letters.c.state == bindparam("state")),
        (not (by_state or every), letters.c.state != WITHDRAWN),
        (by_customers, among(letters.c.customer_id, "customer_ids")),
    )
    return Pages(
        _every.where(*(condition for is_wanted, condition in conditions if is_wanted)),
        letters.c.id,
        customer_name=customer_table.c.sort_key,
        as_of=letters.c.as_of,
        state=letters.c.state,
    )


def count_by_state(tx: Tx, as_of: date) -> Counter[str]:
    """Each customer counts once, by their latest letter for that day."""
    return Counter(dict(tx.all(_LATEST_BY_STATE, day=as_of)))


def of_customer(tx: Tx, customer_id: int) -> list[Row]:
    return tx.all(_OF_CUSTOMER, id=customer_id)


def standing_on(tx: Tx, as_of: date, customer_id: int | None = None) -> list[Row]:
    """The `id`, `customer_id` and `state` of that day's letters, oldest first."""
    query = _STANDING if customer_id is None else _STANDING_OF
    return sorted(tx.all(query, day=as_of, customer_id=customer_id))


def period_through(tx: Tx, as_of: date, first: date | None = None) -> Period:
    """From the start of that year, unless told otherwise."""
    require_plausible(as_of, "as_of")
    if as_of > tx.today:
        raise Refusal(_("A balance cannot be given for a day that has not come."), field="as_of")
    if first and first > as_of:
        raise Refusal(_("The period ends before it starts."), field="first")
    return Period(first or as_of.replace(month=1, day=1), as_of)


def create(tx: Tx, customer_id: int, period: Period) -> int:
    """It takes the place of an unanswered letter for the same day."""
    customer = customers.get_active(tx, customer_id)
    with speaking(customer.language):
        found = statements(tx, customer_id, period)
    if sum(len(each.lines) for each in found) > LINES_MAX:
        message = _("A PDF has at most {limit} rows. Choose a shorter period.", limit=LINES_MAX)
        raise Refusal(message, field="first")
    earlier = {"customer_id": customer_id, "as_of": period.last, "state": WAITING}
    tx.update(letters, earlier, state=WITHDRAWN)
    return tx.insert(
        letters,
        customer_id=customer_id,
        first=period.first,
        as_of=period.last,
        balances={each.currency: each.closing for each in found},
        statements=[_for_the_customer(each) for each in found],
        state=WAITING,
        created_at=tx.now,
    )


def frozen_statements(letter: Row) -> list[Statement]:
    return msgspec.convert(letter.statements, list[Statement])


def balances_now(tx: Tx, letter: Row) -> dict[str, int] | None:
    """What the books say of the letter's day now, if a late entry has changed that."""
    found = statements(tx, letter.customer_id, Period(letter.as_of, letter.as_of))
    now = {each.currency: each.closing for each in found}
    return None if _nonzero(now) == _nonzero(letter.balances) else now


def path(tx: Tx, id: int) -> str:
    return "/confirm/" + tokens.make(_PURPOSE, tx.company_id, id)


def link(tx: Tx, id: int) -> str:
    return (config.public_url() or "") + path(tx, id)


def url(tx: Tx, id: int) -> str | None:
    """None while Tahsil has no address that the customer could open."""
    return link(tx, id) if paying.has_public_address(tx) else None


def company_of(token: str) -> int:
    return tokens.verify(_PURPOSE, token)[0]


def by_token(tx: Tx, token: str) -> Row:
    letter = tx.find(letters, id=tokens.verify(_PURPOSE, token)[1])
    if not letter or letter.state == WITHDRAWN or tx.now > letter.created_at + LINK_LIFETIME:
        raise tokens.unknown()
    return letter


def answer(tx: Tx, id: int, given: Answer, *, by_staff: bool = False) -> None:
    """The customer answers once. Staff may record an answer on paper, or a later agreement."""
    letter = tx.get(letters, id, lock=True)
    if letter.state not in ((WAITING, DISPUTED) if by_staff else (WAITING,)):
        raise Conflict(_("This letter is no longer waiting for an answer."))
    if not (name := checked_note(given.name, "name")):
        raise Refusal(_("Write the name of the person who answers."), field="name")
    note, theirs = checked_note(given.note), None
    if given.balances is not None:
        theirs = _checked_balances(letter, given.balances)
        if theirs == letter.balances and not note:
            message = _("Those figures equal the letter's. Agree, or say what is wrong.")
            raise Refusal(message, field="note")
    state = AGREED if theirs is None else DISPUTED
    facts = {"their_balances": theirs, "answered_by": name, "answer_note": note}
    recorded_by = tx.actor if by_staff else None
    tx.update(letters, id, state=state, answered_at=tx.now, recorded_by=recorded_by, **facts)
    audit.record(
        tx, N_("Balance confirmation answered"), letter.customer_id, as_of=letter.as_of, **facts
    )


def withdraw(tx: Tx, id: int) -> None:
    """Its link stops working. An answered letter is a record, and stays."""
    letter = get_waiting(tx, id, lock=True)
    tx.update(letters, id, state=WITHDRAWN)
    audit.record(tx, N_("Balance confirmation withdrawn"), letter.customer_id, as_of=letter.as_of)


def _checked_balances(letter: Row, given: Mapping[str, int]) -> dict[str, int]:
    if given.keys() != letter.balances.keys():
        message = _(
            "Give a figure for each of: {currencies}.", currencies=", ".join(letter.balances)
        )
        raise Refusal(message, field="balances")
    for amount in _nonzero(given).values():
        require_positive(abs(amount), "balances")
    return dict(given)


def _nonzero(balances: Mapping[str, int]) -> dict[str, int]:
    return {currency: amount for currency, amount in balances.items() if amount}


def _for_the_customer(statement: Statement) -> Statement:
    return replace(statement, lines=[line._replace(memo="") for line in statement.lines])
