"""Reading the drawer: what is uncleared on a day, what matures when, and what needs attention."""

from datetime import date, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, case, func, or_, select

from tahsil.cheques.accounts import account_of
from tahsil.cheques.maturity import average_maturity
from tahsil.cheques.states import HELD, UNCLEARED, Kind, State
from tahsil.cheques.tables import bordros, cheque_events, cheques
from tahsil.core.i18n import _
from tahsil.customers.batches import NAMES
from tahsil.customers.tables import customers
from tahsil.db.functions import count_up_to, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger.tables import lines
from tahsil.ledger.verify import Finding

# A cheque that is still in the drawer this close to its last day is pointed out.
ALERT_AHEAD = timedelta(days=7)


def in_states(*states: State, column: ColumnElement[Any] = cheques.c.state) -> ColumnElement[bool]:
    return column.in_([str(state) for state in states])


def of_its_customer(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """Unlike a join, this is not read for the rows that a count or a page leaves out."""
    found = select(column).where(mine(customers), customers.c.id == cheques.c.customer_id)
    return found.correlate(cheques).scalar_subquery()


def select_cheques(*more: Any) -> Select[Any]:
    """Cheques with their customer's code and name."""
    names = (of_its_customer(name).label(name.name) for name in NAMES)
    return select(cheques, *names, *more).where(mine(cheques))


_state_then = (
    select(cheque_events.c.state)
    .where(
        mine(cheque_events),
        cheque_events.c.cheque_id == cheques.c.id,
        cheque_events.c.booked_on <= bindparam("as_of"),
    )
    .order_by(cheque_events.c.position.desc())
    .limit(1)
    .correlate(cheques)
    .scalar_subquery()
)
# Both take the parameter `as_of`.
STATE_AS_OF = case((cheques.c.state_on <= bindparam("as_of"), cheques.c.state), else_=_state_then)
UNCLEARED_AS_OF = or_(in_states(*UNCLEARED), cheques.c.state_on > bindparam("as_of")) & in_states(
    *UNCLEARED, column=STATE_AS_OF
)

_BY_MATURITY = cheques.c.maturity, cheques.c.id
_matures_between = cheques.c.maturity.between(bindparam("first"), bindparam("last"))
_UNCLEARED_BY_CUSTOMER = Query(
    select(cheques.c.customer_id, total(cheques.c.lira))
    .where(mine(cheques), UNCLEARED_AS_OF)
    .group_by(cheques.c.customer_id)
)
_MATURING = Query(
    select_cheques().where(in_states(*HELD), _matures_between).order_by(*_BY_MATURITY)
)
_OF_CUSTOMER = Query(
    select_cheques()
    .where(in_states(*UNCLEARED), cheques.c.customer_id == bindparam("customer_id"))
    .order_by(*_BY_MATURITY)
    .limit(bindparam("most"))
)
_is_to_present = (
    mine(cheques),
    in_states(State.PORTFOLIO),
    cheques.c.maturity <= bindparam("today"),
    cheques.c.present_by <= bindparam("soon"),
)
_TO_PRESENT = Query(
    select(func.count().label("number"), func.min(cheques.c.present_by).label("first_day")).where(
        *_is_to_present
    )
)
_TO_PRESENT_COUNT = Query(count_up_to(select(cheques.c.maturity).where(*_is_to_present)))
_sums = func.count().label("number"), total(cheques.c.lira).label("lira")
_PAST_MATURITY = Query(
    select(*_sums).where(
        mine(cheques), in_states(*UNCLEARED), cheques.c.maturity <= bindparam("day")
    )
)
_BY_STATE = Query(
    select(cheques.c.state, cheques.c.kind, *_sums)
    .where(mine(cheques), in_states(*UNCLEARED))
    .group_by(cheques.c.state, cheques.c.kind)
)
_BY_DAY = Query(
    select(cheques.c.maturity, *_sums)
    .where(mine(cheques), in_states(*HELD), _matures_between)
    .group_by(cheques.c.maturity)
    .order_by(cheques.c.maturity)
)
_ON_BORDRO = Query(
    select_cheques(cheque_events.c.is_undone)
    .where(
        mine(cheque_events),
        cheque_events.c.cheque_id == cheques.c.id,
        cheque_events.c.bordro_id == bindparam("bordro_id"),
    )
    .order_by(*_BY_MATURITY)
)
_HELD_ACCOUNTS = [str(account_of(kind, state)) for kind in Kind for state in HELD]
_ON_ACCOUNTS = Query(
    select(lines.c.role, total(lines.c.lira))
    .where(mine(lines), lines.c.role.in_(_HELD_ACCOUNTS))
    .group_by(lines.c.role)
)


def get(tx: Tx, id: int) -> Row:
    return tx.get(cheques, id)


def uncleared_by_customer(tx: Tx, as_of: date) -> dict[int, int]:
    """Kuruş at the end of that day, endorsed cheques included."""
    return dict(tx.all(_UNCLEARED_BY_CUSTOMER, as_of=as_of))


def uncleared_of(tx: Tx, customer_id: int, most: int = 5) -> list[Row]:
    """The first to mature."""
    return tx.all(_OF_CUSTOMER, customer_id=customer_id, most=most)


def maturing(tx: Tx, first: date, last: date) -> list[Row]:
    """Those whose money will come to the company: not the endorsed ones."""
    return tx.all(_MATURING, first=first, last=last)


def held_by_maturity(tx: Tx, first: date, last: date) -> list[Row]:
    """`maturity`, `number` and `lira` for each day on which a held cheque matures."""
    return tx.all(_BY_DAY, first=first, last=last)


def to_present(tx: Tx) -> Row:
    """Matured, still in the drawer, and near or past the last day to present.

    Their `number`, and the `first_day` by which one of them must be presented.
    """
    return tx.first(_TO_PRESENT, today=tx.today, soon=tx.today + ALERT_AHEAD)


def count_for_badge(tx: Tx) -> int:
    return int(tx.scalar(_TO_PRESENT_COUNT, today=tx.today, soon=tx.today + ALERT_AHEAD))


def past_maturity(tx: Tx, day: date) -> Row:
    """`number` and `lira` of those that had matured by `day` and are still uncleared."""
    return tx.all(_PAST_MATURITY, day=day)[0]


def by_state(tx: Tx) -> dict[State, tuple[int, int]]:
    """How many stand in each uncleared state, and their kuruş."""
    found = dict.fromkeys(UNCLEARED, (0, 0))
    for row in tx.all(_BY_STATE):
        number, lira = found[State(row.state)]
        found[State(row.state)] = number + row.number, lira + row.lira
    return found


def bordro(tx: Tx, id: int) -> tuple[Row, list[Row]]:
    return tx.get(bordros, id), tx.all(_ON_BORDRO, bordro_id=id)


def standing(listed: list[Row]) -> tuple[list[Row], date | None]:
    """A bordro's cheques whose step was not undone, and their ortalama vade."""
    found = [cheque for cheque in listed if not cheque.is_undone]
    return found, average_maturity((cheque.maturity, cheque.lira) for cheque in found)


def verify(tx: Tx) -> list[Finding]:
    differences = dict.fromkeys(_HELD_ACCOUNTS, 0) | dict(tx.all(_ON_ACCOUNTS))
    for row in tx.all(_BY_STATE):
        if row.state in HELD:
            differences[account_of(Kind(row.kind), State(row.state))] -= row.lira
    wrong = tuple(role for role, difference in differences.items() if difference)
    message = _("The cheques held do not add up to their account.")
    return [Finding(6, message, wrong, tx.company_id)] if wrong else []
