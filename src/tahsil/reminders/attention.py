"""Debts that reminders will never collect unless a person does something."""

from sqlalchemy import and_, bindparam, select

from tahsil.core.errors import Conflict
from tahsil.core.i18n import _
from tahsil.customers import batches
from tahsil.customers.tables import customers
from tahsil.db.functions import among
from tahsil.db.paging import Pages
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import corrections
from tahsil.ledger.accounts import Role
from tahsil.ledger.balances import OPEN_AMOUNT, OPEN_LIRA
from tahsil.ledger.tables import items
from tahsil.messaging import accounts
from tahsil.reminders import plans, policy, sequences

_is_open_debt = (mine(items), items.c.settled_on.is_(None), items.c.role == Role.RECEIVABLE.value)
_SMALL = Query(
    select(items.c.id).where(
        *_is_open_debt, items.c.due_on <= bindparam("today"), bindparam("minimum") > OPEN_LIRA
    )
)
_amount = OPEN_AMOUNT.label("amount")
# It takes the `ids` of `small_remainders`. In one statement, PostgreSQL would read every item.
REMAINDERS = Pages(
    select(
        items.c.document_id.label("invoice_id"),
        *items.c["number", "due_on", "currency", "customer_id"],
        _amount,
        customers.c.name,
    )
    .join_from(items, customers, and_(mine(customers), customers.c.id == items.c.customer_id))
    .where(mine(items), among(items.c.id, "ids")),
    items.c.id,
    due_on=items.c.due_on,
    amount=_amount,
)
_IN_DEBT = Query(select(items.c.customer_id).where(*_is_open_debt).distinct())


def small_remainders(tx: Tx) -> list[int]:
    """The items that are due and under the company's minimum, to be written off."""
    return [id for (id,) in tx.all(_SMALL, today=tx.today, minimum=policy.current(tx).minimum)]


def unreachable(tx: Tx) -> list[Row]:
    """Customers in debt for whom some step of their sequence has no way to send, by name."""
    usable = accounts.set_up(tx) or accounts.KINDS
    unlike_steps = {
        id: {step.channels: step for step in sequence.steps}.values()
        for id, sequence in sequences.every(tx).items()
    }
    followed = sequences.followed_by_each(tx, [id for (id,) in tx.all(_IN_DEBT)])
    people = batches.contacts_of(tx, followed)
    ids = [
        id
        for id, sequence_id in followed.items()
        if not all(plans.route(step, people[id], usable) for step in unlike_steps[sequence_id])
    ]
    return sorted(batches.by_id(tx, ids).values(), key=lambda customer: customer.sort_key)


def write_off_remainder(tx: Tx, invoice_id: int) -> None:
    """Only what is small and due at this moment: the list that was clicked may be old."""
    minimum, parts = policy.current(tx).minimum, corrections.open_parts(tx, invoice_id)
    due = [item for item in parts if item.due_on <= tx.today]
    if not 0 < sum(item.lira for item in due) < minimum:
        raise Conflict(
            _("What is due on {number} is not a small remainder.", number=parts[0].number)
        )
    amount = sum(item.amount for item in due)
    corrections.write_off(tx, invoice_id, amount, reason=_("Under the minimum for reminders"))
