"""Card money reaching the bank: a provider's payout, or the bank's own POS line.

The customer was credited on the day of the payment, against account 108. The payout moves that
money on to the bank, and whatever was kept back on the way is commission.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby

from sqlalchemy import bindparam, func, literal_column, select

from tahsil.banking.lines import Action, LinkRole, Proposal, Target
from tahsil.banking.matching.kinds import provider_in
from tahsil.banking.matching.values import Kind, Reason
from tahsil.banking.tables import bank_links
from tahsil.cards import payouts as card_payouts
from tahsil.core.days import format_day
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money
from tahsil.db.functions import total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger.accounts import Role
from tahsil.ledger.reversing import IS_REVERSED
from tahsil.ledger.tables import entries, lines
from tahsil.payments import methods

KINDS = (Kind.POS, Kind.PAYOUT)
# Banks block card money for up to about six weeks; a person may look further back.
WINDOW, WINDOW_BY_HAND = timedelta(days=60), timedelta(days=400)
_COMMISSION_PERCENT_MAX = 5
_DAYS_TOGETHER_MAX = 10

_is_linked = select(bank_links.c.id).where(mine(bank_links), bank_links.c.id == entries.c.id)
_card_line = lines.alias("card_line")
_with_card_money = select(_card_line.c.entry_id).where(
    mine(_card_line),
    _card_line.c.role == literal_column("'cards'"),  # so that SQLite can use the partial index
    _card_line.c.booked_on >= bindparam("first"),
)
_IN_TRANSIT = Query(
    select(
        entries.c.id,
        entries.c.value_on,
        entries.c.kind,
        lines.c.detail,
        func.max(lines.c.customer_id).label("customer_id"),
        total(lines.c.lira).label("lira"),
    )
    .where(
        mine(entries, lines),
        entries.c.id.in_(_with_card_money),
        entries.c.value_on <= bindparam("last"),
        entries.c.kind != card_payouts.PAYOUT,
        entries.c.reverses_id.is_(None),
        lines.c.entry_id == entries.c.id,
        lines.c.role == Role.CARDS.value,
        lines.c.currency == LIRA,
        ~IS_REVERSED,
        ~_is_linked.exists(),
    )
    .group_by(entries.c.company_id, entries.c.id, lines.c.detail)
    .order_by(entries.c.value_on, entries.c.id)
)


def in_transit(tx: Tx, line: Row) -> list[Row]:
    """The card payments, fees and refunds that no line has paid out yet, oldest first."""
    return tx.all(_IN_TRANSIT, first=line.booked_on - WINDOW_BY_HAND, last=line.booked_on)


def source_of(line: Row, kind: str | None) -> str | None:
    return methods.POS if kind == Kind.POS else provider_in(line.description)


class CardMoney:
    def __init__(self, tx: Tx, first: date, last: date) -> None:
        self._by_source: dict[str | None, list[Row]] = defaultdict(list)
        for row in tx.all(_IN_TRANSIT, first=first - WINDOW, last=last):
            self._by_source[row.detail].append(row)

    def take(self, line: Row, kind: Kind) -> Proposal | None:
        """The days whose card money this is, if the amount leaves no doubt."""
        source = source_of(line, kind)
        if source is None or line.currency != LIRA:
            return None
        earliest, waiting = line.booked_on - WINDOW, self._by_source[source]
        due = [row for row in waiting if earliest <= row.value_on <= line.booked_on]
        runs = list(_runs(due, line.amount))
        exact = [run for run in runs if sum(row.lira for row in run) == line.amount]
        if not exact and len(runs) != 1:
            return None
        chosen = (exact or runs)[0]
        taken = {row.id for row in chosen}
        self._by_source[source] = [row for row in waiting if row.id not in taken]
        return proposal_for(line, chosen)


def _runs(rows: Sequence[Row], amount: int) -> Iterator[list[Row]]:
    """Whole days in a row that add up to `amount`, or to that and a usual commission."""
    days = [list(group) for _day, group in groupby(rows, lambda row: row.value_on)]
    totals = [sum(row.lira for row in day) for day in days]
    for start in range(len(days)):
        gross = 0
        # Only a run that begins with the oldest day may be long, as a monthly payout is.
        for end in range(start, min(start + _DAYS_TOGETHER_MAX, len(days)) if start else len(days)):
            gross += totals[end]
            if 0 <= (gross - amount) * 100 <= gross * _COMMISSION_PERCENT_MAX:
                yield [row for day in days[start : end + 1] for row in day]
    for day in days:
        # Some banks credit each payment by itself.
        yield from ([row] for row in day if len(day) > 1 and row.lira == amount)


def proposal_for(line: Row, chosen: Sequence[Row]) -> Proposal:
    reasons = [Reason("card_payments", {"count": len(chosen)})]
    if commission := sum(row.lira for row in chosen) - line.amount:
        reasons.append(Reason("commission", {"amount": commission}))
    targets = tuple(Target(row.id, format_day(row.value_on), row.lira) for row in chosen)
    return Proposal(Action.CLEAR, None, 100, tuple(reasons), targets=targets)


def clear(tx: Tx, line: Row, entry_ids: Collection[int]) -> Proposal:
    wanted = set(entry_ids)
    chosen = [row for row in in_transit(tx, line) if row.id in wanted]
    if not wanted or line.currency != LIRA:
        raise Refusal(_("Choose the card payments that this lira line pays out."), field="entries")
    if {row.id for row in chosen} != wanted:
        raise Conflict(_("One of these card payments has been paid out or reversed meanwhile."))
    gross = sum(row.lira for row in chosen)
    if gross < line.amount:
        message = _("The chosen payments add up to only {amount}.", amount=format_money(gross))
        raise Refusal(message, field="entries")
    if len({row.detail for row in chosen}) > 1:
        raise Refusal(_("One payout is of one provider's or terminal's payments."), field="entries")
    payout_id = card_payouts.record(
        tx,
        chosen[0].detail,
        line.amount,
        line.booked_on,
        identity=f"bank payout:{line.id}:{line.decisions}",
        bank_account_id=line.account_id,
        fee=gross - line.amount,
        import_id=line.import_id,
    )
    roles = {**dict.fromkeys(wanted, LinkRole.CARD), payout_id: LinkRole.PAYOUT}
    links = [{"id": id, "line_id": line.id, "role": role.value} for id, role in roles.items()]
    tx.insert_many(bank_links, links)
    return proposal_for(line, chosen)
