"""Putting a line's money in the books, and taking it out again. The caller locks the queue."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from sqlalchemy import delete

from tahsil.banking import payouts, recorded
from tahsil.banking.lines import PARKED, SURE_PERCENT, Action, LinkRole, Proposal, Target
from tahsil.banking.matching.values import Share
from tahsil.banking.tables import bank_links
from tahsil.cheques import history as cheque_history
from tahsil.cheques import steps
from tahsil.cheques.states import Step
from tahsil.cheques.tables import cheque_entries
from tahsil.core.days import format_day
from tahsil.core.errors import Conflict, NotFound, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money, require_positive, round_half_up, to_lira
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, journal, kinds, reversing
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Posting
from tahsil.ledger.tables import entries
from tahsil.payments import methods
from tahsil.payments import service as payments
from tahsil.rates import service as rates

PARKING_KIND, DEPOSIT_KIND = "unknown_money", "cash_deposit"
_NOTE_LENGTH_MAX = 300
_UNLINK = Query(
    delete(bank_links)
    .where(mine(bank_links), among(bank_links.c.line_id, "ids"))
    .returning(bank_links.c.id, bank_links.c.role)
)


@dataclass(frozen=True, slots=True)
class Part:
    """Some of a line, in the line's currency. Without an invoice it is the customer's credit."""

    customer_id: int
    amount: int
    invoice_id: int | None = None


def carry_out(tx: Tx, line: Row, proposal: Proposal, rate: Decimal | None = None) -> Proposal:
    ids = [target.id for target in proposal.targets]
    if proposal.action == Action.PAY:
        pay(tx, line, _parts_of(line, proposal), rate)
        if proposal.confidence >= SURE_PERCENT:
            tx.update(bank_links, {"line_id": line.id}, is_foreseen=True)
    elif proposal.action == Action.LINK:
        link(tx, line, ids)
    elif proposal.action == Action.COLLECT:
        collect(tx, line, ids, rate)
    else:
        payouts.clear(tx, line, ids)
    return proposal


def _parts_of(line: Row, proposal: Proposal) -> list[Part]:
    parts = [Part(share.customer_id, share.amount, share.invoice_id) for share in proposal.shares]
    if (rest := line.amount - sum(part.amount for part in parts)) and proposal.customer_id:
        parts.append(Part(proposal.customer_id, rest))
    return parts


def pay(tx: Tx, line: Row, parts: Sequence[Part], rate: Decimal | None = None) -> list[Share]:
    """One payment for each customer and currency. Gives the shares that name an invoice."""
    if (given := sum(part.amount for part in parts)) != line.amount:
        message = _(
            "The parts add up to {given}, but the line is {amount}.",
            given=format_money(given, line.currency),
            amount=format_money(line.amount, line.currency),
        )
        raise Refusal(message, field="amount")
    journal.lock_customers(tx, {part.customer_id for part in parts})
    named = balances.of_documents(tx, {part.invoice_id for part in parts if part.invoice_id})
    debts = {item.document_id: item for item in named if not item.is_credit}
    groups: dict[tuple[int, str], list[Part]] = defaultdict(list)
    for part in parts:
        if part.invoice_id is not None and part.invoice_id not in debts:
            raise NotFound(_("The record was not found."), field="invoices")
        if part.amount:
            require_positive(part.amount)
        # Lira may settle a foreign invoice. The ledger refuses any other pair of currencies.
        in_lira = line.currency == LIRA and part.invoice_id
        currency = debts[part.invoice_id or 0].currency if in_lira else line.currency
        groups[part.customer_id, currency].append(part)
    from_parking = line.status == PARKED and line.currency == LIRA
    if not from_parking:
        unpark(tx, line)
    for (customer_id, currency), own in groups.items():
        if any(part.amount for part in own):
            day_rate = rates.resolve(tx, currency, line.booked_on, rate)
            _record(tx, line, customer_id, own, currency, day_rate, from_parking)
    return [
        Share(part.invoice_id, part.customer_id, debts[part.invoice_id].number, part.amount)
        for part in parts
        if part.invoice_id
    ]


def _record(
    tx: Tx,
    line: Row,
    customer_id: int,
    parts: list[Part],
    currency: str,
    rate: Decimal | None,
    from_parking: bool,
) -> None:
    in_lira = currency != line.currency
    amounts = [round_half_up(p.amount / rate) if in_lira and rate else p.amount for p in parts]
    most: dict[int, int] = defaultdict(int)
    for part, amount in zip(parts, amounts, strict=True):
        if part.invoice_id:
            most[part.invoice_id] += amount
    money = payments.Money(
        sum(amounts),
        line.booked_on,
        methods.TRANSFER,
        detail=str(line.account_id),
        currency=currency,
        rate=rate,
        lira=sum(part.amount for part in parts) if in_lira else None,
        in_lira=in_lira,
        account=Role.UNKNOWN_MONEY if from_parking else None,
        reference=line.reference,
        note=line.description[:_NOTE_LENGTH_MAX],
        external=True,
        import_id=line.import_id,
    )
    identity = f"bank:{line.id}:{line.decisions}:{customer_id}:{currency}"
    payment_id = payments.record(tx, customer_id, money, dict(most), identity=identity)
    add_links(tx, line, LinkRole.PAYMENT, [payment_id])


def add_links(tx: Tx, line: Row, role: LinkRole, entry_ids: Iterable[int]) -> None:
    for id in entry_ids:
        if not tx.insert_if_new(bank_links, id=id, line_id=line.id, role=role.value):
            raise Conflict(_("This payment already belongs to another bank line."))


def link(tx: Tx, line: Row, payment_ids: Sequence[int]) -> Proposal:
    """The money is in the books already, so no customer is credited."""
    rows = [payments.get(tx, id) for id in dict.fromkeys(payment_ids)]
    journal.lock_customers(tx, {row.customer_id for row in rows})
    for row in rows:
        is_money_in = row.kind in (kinds.PAYMENT, kinds.RECOVERY)
        if (
            not is_money_in
            or row.method not in recorded.LINKABLE
            or reversing.reversal_of(tx, row.id)
        ):
            raise Refusal(_("Only a transfer or cash that stands can be linked."), field="payments")
    targets = tuple(
        Target(row.id, format_day(row.paid_on), row.lira if row.paid_in == LIRA else row.amount)
        for row in rows
    )
    received = sum(target.amount for target in targets)
    if {row.paid_in for row in rows} != {line.currency} or not recorded.is_about(
        received, line.amount
    ):
        raise Refusal(_("These payments do not add up to the bank line."), field="payments")
    unpark(tx, line)
    add_links(tx, line, LinkRole.RECORDED, (row.id for row in rows))
    _bank_the_cash(tx, line, rows, targets)
    return Proposal(Action.LINK, rows[0].customer_id, 100, targets=targets)


def _bank_the_cash(tx: Tx, line: Row, rows: Sequence[Row], targets: Sequence[Target]) -> None:
    """As much of the recorded cash as reached the bank leaves the till, at its book value."""
    received = {target.id: target.amount for target in targets}
    cash = [row for row in rows if row.method == methods.CASH]
    in_cash = sum(received[row.id] for row in cash)
    amount = min(in_cash, line.amount - (sum(received.values()) - in_cash))
    if amount <= 0:
        return
    lira = round_half_up(Decimal(sum(row.lira for row in cash)) * amount / in_cash)
    day = max(line.booked_on, *(row.paid_on for row in cash))
    identity = f"deposit:{line.id}:{line.decisions}"
    posting = Posting(DEPOSIT_KIND, identity, day, external=True, memo=line.description)
    posting.add(Role.BANK, lira, detail=str(line.account_id), currency=line.currency, amount=amount)
    posting.add(Role.CASH, -lira, currency=line.currency, amount=-amount)
    journal.post(tx, posting)
    add_links(tx, line, LinkRole.DEPOSIT, [posting.id])


def collect(tx: Tx, line: Row, cheque_ids: Sequence[int], rate: Decimal | None) -> None:
    unpark(tx, line)
    move = steps.Move(
        Step.COLLECT, line.booked_on, bank_account_id=line.account_id, rate=rate, external=True
    )
    steps.take(tx, cheque_ids, move)
    for id in cheque_ids:
        event = cheque_history.standing_events(tx, id)[-1]
        own = tx.find_all(cheque_entries, event_id=event.id)
        add_links(tx, line, LinkRole.CHEQUE, (entry.id for entry in own))


def park(tx: Tx, line: Row, rate: Decimal | None) -> None:
    lira = to_lira(
        line.amount, line.currency, rates.resolve(tx, line.currency, line.booked_on, rate)
    )
    identity = f"parked:{line.id}:{line.decisions}"
    posting = Posting(PARKING_KIND, identity, line.booked_on, external=True, memo=line.description)
    for role, sign in ((Role.BANK, 1), (Role.UNKNOWN_MONEY, -1)):
        detail, amount = str(line.account_id), sign * line.amount
        posting.add(role, sign * lira, detail=detail, currency=line.currency, amount=amount)
    journal.post(tx, posting)
    add_links(tx, line, LinkRole.PARKING, [posting.id])


def unpark(tx: Tx, line: Row) -> None:
    if line.status == PARKED:
        take_back(tx, line)


def take_back(tx: Tx, *lines: Row) -> None:
    """Reverse what the lines posted, newest first, and let go of what they were only linked to."""
    links = sorted(tx.all(_UNLINK, ids=[line.id for line in lines]), reverse=True)
    paid = [each.id for each in links if each.role == LinkRole.PAYMENT]
    journal.lock_customers(tx, {item.customer_id for item in balances.of_documents(tx, paid)})
    reason = _("Bank match undone")
    for role, alike in groupby(links, lambda each: each.role):
        ids = [each.id for each in alike]
        if role == LinkRole.PAYMENT:
            payments.undo_many(tx, ids, reason)
        elif role == LinkRole.CHEQUE:
            for id in ids:
                steps.undo_last(tx, tx.get(entries, id).document_id, reason=reason)
        elif role not in (LinkRole.RECORDED, LinkRole.CARD):
            reversing.undo_many(tx, ids, reason)
