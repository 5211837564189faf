"""What a person can decide about a line. Each decision can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import bindparam, select

from tahsil.banking import directory, evidence, learning, payouts, posting, refreshing
from tahsil.banking.lines import (
    APPLIED,
    OTHER,
    PARKED,
    REVIEW,
    SURE_PERCENT,
    UNDECIDED,
    Action,
    LinkRole,
    Proposal,
    columns_for,
    proposals_of,
    version_of,
)
from tahsil.banking.matching.clues import Directory
from tahsil.banking.matching.values import Kind, Reason
from tahsil.banking.posting import Part
from tahsil.banking.tables import bank_lines, bank_links
from tahsil.companies import audit
from tahsil.core.errors import Conflict, Refusal, Unavailable
from tahsil.core.i18n import N_, _
from tahsil.core.money import format_money
from tahsil.customers import service as customers
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.ledger import corrections, journal

PARTS_MAX = 500
_BY_HAND = (Reason("by_hand"),)
_SURE = Query(
    select(bank_lines)
    .where(
        mine(bank_lines),
        bank_lines.c.status == REVIEW,
        bank_lines.c.confidence >= SURE_PERCENT,
        bank_lines.c.is_held == False,  # noqa: E712
        bank_lines.c.id > bindparam("after"),
        bank_lines.c.id <= bindparam("through"),
    )
    .order_by(bank_lines.c.id)
    .limit(bindparam("most"))
)
_ACCEPTED = Query(
    select(bank_lines.c.id)
    .where(
        mine(bank_lines),
        bank_lines.c.status == APPLIED,
        bank_lines.c.decided_by == bindparam("actor"),
        bank_lines.c.decided_at.between(bindparam("since"), bindparam("until")),
    )
    .limit(bindparam("most"))
)


def accept(
    tx: Tx,
    line_id: int,
    rank: int = 0,
    *,
    version: str | None = None,
    rate: Decimal | None = None,
    write_off_fee: bool = False,
) -> None:
    """Carry out a suggestion, provided that the books still give the one that was shown."""
    line = _undecided(tx, line_id)
    shown = version or version_of(proposals_of(line))
    refreshing.notice_changes(tx)
    if (line := tx.get(bank_lines, line_id)).is_stale:
        refreshing.refresh(tx, [line])
        line = tx.get(bank_lines, line_id)
    proposals = proposals_of(line)
    if line.status == APPLIED and version_of(proposals[:1]) == shown:
        return
    if line.status not in UNDECIDED or version_of(proposals) != shown:
        raise Conflict(_("The books have changed, and so has this suggestion. Look at it again."))
    if not 0 <= rank < len(proposals):
        raise Refusal(_("The line has no such suggestion."), field="suggestion")
    _accept(tx, line, proposals[rank], rate, directory.current(tx))
    if write_off_fee:
        _write_off_fee(tx, line, proposals[rank])
    if line.customer_id:
        refreshing.flag_doubtful(tx, line.customer_id)


def _accept(tx: Tx, line: Row, proposal: Proposal, rate: Decimal | None, known: Directory) -> None:
    _decide(tx, line, posting.carry_out(tx, line, proposal, rate), known)


def _write_off_fee(tx: Tx, line: Row, proposal: Proposal) -> None:
    if not any(reason.code == "fee" for reason in proposal.reasons):
        raise Refusal(_("This suggestion leaves no bank fee open."), field="write_off_fee")
    day = journal.booking_day(tx, line.booked_on, external=True)
    entry_id = corrections.write_off(
        tx, proposal.shares[-1].invoice_id, day=day, reason=_("Bank fee")
    )
    posting.add_links(tx, line, LinkRole.WRITE_OFF, [entry_id])


@dataclass(frozen=True, slots=True)
class Batch:
    accepted: list[int]
    # Where the next batch begins; None when there is no more to do.
    after: int | None


def accept_sure(tx: Tx, through: int, after: int = 0, most: int = 100) -> Batch:
    """The next few sure lines up to the id `through`, which keeps out any that came unseen.

    A line that a person undid is left for them to decide singly.
    """
    if not after and refreshing.catch_up(tx):
        return Batch([], after)
    refreshing.notice_changes(tx)
    rows = tx.all(_SURE, after=after, through=through, most=most)
    if stale := [row for row in rows if row.is_stale]:
        refreshing.refresh(tx, stale)
        return Batch([], after)
    journal.lock_customers(tx, {row.customer_id for row in rows if row.customer_id})
    known, accepted = directory.current(tx), []
    for line in rows:
        try:
            with tx.savepoint():
                _accept(tx, line, proposals_of(line)[0], None, known)
        except Unavailable:
            raise
        except Refusal:
            continue  # it stays in the queue, where accepting it says why
        accepted.append(line.id)
    if len(rows) == most:
        return Batch(accepted, rows[-1].id)
    refreshing.flag_doubtful(tx)
    return Batch(accepted, None)


def assign(tx: Tx, line_id: int, parts: Sequence[Part], rate: Decimal | None = None) -> None:
    """Split the line between invoices and customers, or leave it as someone's credit."""
    line = _undecided(tx, line_id)
    if not 0 < len(parts) <= PARTS_MAX:
        raise Refusal(_("Choose a customer or an invoice."), field="customer")
    _require_room(tx, line, parts)
    shares = posting.pay(tx, line, parts, rate)
    proposal = Proposal(Action.PAY, parts[0].customer_id, 100, _BY_HAND, tuple(shares))
    is_one_customer = len({part.customer_id for part in parts}) == 1
    _decide(tx, line, proposal, directory.current(tx) if is_one_customer else None)


def _require_room(tx: Tx, line: Row, parts: Sequence[Part]) -> None:
    """What a person put on an invoice is never quietly turned into credit."""
    customer_ids = {part.customer_id for part in parts}
    journal.lock_customers(tx, customer_ids)
    for id in customer_ids:
        customers.get_active(tx, id)
    left = {(d.id, d.customer_id): d.left for d in evidence.open_debts(tx, customer_ids)}
    for id, payer in {(part.invoice_id, part.customer_id) for part in parts if part.invoice_id}:
        given = sum(p.amount for p in parts if (p.invoice_id, p.customer_id) == (id, payer))
        invoice, room = invoices.get(tx, id), left.get((id, payer), 0)
        if invoice.currency == line.currency and given > room:
            open_text = format_money(room, line.currency)
            message = _("Only {left} of {number} is open.", left=open_text, number=invoice.number)
            raise Refusal(message, field="invoices")


def leave_as_credit(tx: Tx, line_id: int, customer_id: int, rate: Decimal | None = None) -> None:
    assign(tx, line_id, [Part(customer_id, _undecided(tx, line_id).amount)], rate)


def link(tx: Tx, line_id: int, payment_ids: Sequence[int]) -> None:
    """Say that the line is money which someone has recorded already."""
    line = _undecided(tx, line_id)
    _decide(tx, line, posting.link(tx, line, payment_ids), directory.current(tx))


def clear_cards(tx: Tx, line_id: int, entry_ids: Sequence[int]) -> None:
    """Say which card payments the line pays out. What is missing is commission."""
    line = _locked(tx, line_id)
    if line.status != REVIEW and not (line.status == OTHER and is_open_payout(line)):
        raise _decided_already()
    proposal = payouts.clear(tx, line, entry_ids)
    kind = line.kind or Kind.PAYOUT.value
    _save(tx, line, status=OTHER, kind=kind, **columns_for([proposal]))


def is_open_payout(line: Row) -> bool:
    return line.kind in payouts.KINDS and line.action is None


def park(tx: Tx, line_id: int, rate: Decimal | None = None) -> None:
    """Book it as money from an unknown sender. It can be given to a customer later."""
    line = _undecided(tx, line_id)
    if line.status == PARKED:
        raise _decided_already()
    posting.park(tx, line, rate)
    _save(tx, line, status=PARKED)


def set_aside(tx: Tx, line_id: int, kind: Kind = Kind.OTHER) -> None:
    line = _undecided(tx, line_id)
    if kind in (Kind.MONEY_OUT, Kind.BEFORE_OPENING):
        raise Refusal(_("Choose why the line is not a customer's payment."), field="kind")
    posting.unpark(tx, line)
    _save(tx, line, status=OTHER, kind=kind.value, **columns_for(()))
    audit.record(tx, N_("Bank line set aside"), line.id, description=line.description)


def undo(tx: Tx, line_id: int) -> None:
    """Back into the queue, from wherever it is. From now on only a person decides it."""
    line = _locked(tx, line_id)
    if line.status == REVIEW:
        raise Conflict(_("This line is waiting in the queue already."))
    if line.amount <= 0:
        raise Refusal(_("Money that went out cannot be a customer's payment."))
    if line.kind == Kind.BEFORE_OPENING:
        raise Refusal(_("The aging sheet already counts the money that came by its day."))
    posting.take_back(tx, line)
    _reopen(tx, line)
    audit.record(tx, N_("Bank line put back in the queue"), line.id, description=line.description)


def undo_accepted(tx: Tx, since: datetime, until: datetime, most: int = 100) -> int:
    """Undo a few more of the lines that this person accepted in that time, and say how many."""
    refreshing.lock_queue(tx)
    rows = tx.all(_ACCEPTED, actor=tx.actor, since=since, until=until, most=most)
    for row in rows:
        undo(tx, row.id)
    return len(rows)


def entry_reversed(tx: Tx, link: Row) -> None:
    """One of the line's entries was reversed from another screen."""
    line = tx.get(bank_lines, link.line_id, lock=True)
    # Of several entries reversed together, the first has let go of the others.
    if not tx.delete(bank_links, id=link.id) or link.role == LinkRole.WRITE_OFF:
        return
    posted = (LinkRole.PAYMENT, LinkRole.CHEQUE, LinkRole.PAYOUT)
    if any(each.role in posted for each in tx.find_all(bank_links, line_id=line.id)):
        raise Refusal(_("This is one part of a bank line. Undo that line under Bank first."))
    posting.take_back(tx, line)
    _reopen(tx, line)


def _reopen(tx: Tx, line: Row) -> None:
    learning.unlearn(tx, line.id)
    columns = columns_for(()) | {"is_stale": True, "customer_id": line.customer_id}
    tx.update(
        bank_lines,
        line.id,
        status=REVIEW,
        kind=None,
        is_held=True,
        decisions=line.decisions + 1,
        decided_by=None,
        decided_at=None,
        **columns,
    )


def _locked(tx: Tx, line_id: int) -> Row:
    refreshing.lock_queue(tx)
    return tx.get(bank_lines, line_id, lock=True)


def _undecided(tx: Tx, line_id: int) -> Row:
    line = _locked(tx, line_id)
    if line.status not in UNDECIDED:
        raise _decided_already()
    return line


def _decided_already() -> Conflict:
    return Conflict(_("This line has been decided already."))


def _decide(tx: Tx, line: Row, proposal: Proposal, known: Directory | None) -> None:
    _save(tx, line, status=APPLIED, **columns_for([proposal]))
    is_one_customer = all(share.customer_id == proposal.customer_id for share in proposal.shares)
    if known and proposal.customer_id and is_one_customer and proposal.action != Action.COLLECT:
        learning.learn(tx, line, proposal.customer_id, known)


def _save(tx: Tx, line: Row, **columns: Any) -> None:
    """Its customer's other lines were matched around it, so they get another look if it moved."""
    tx.update(bank_lines, line.id, decided_by=tx.actor, decided_at=tx.now, **columns)
    before, after = proposals_of(line)[:1], list(columns.get("suggestions", ()))
    if line.customer_id and (before != after or line.action != Action.PAY):
        refreshing.flag_customers(tx, [line.customer_id])
