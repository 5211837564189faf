"""Moving cheques on from the portfolio, and undoing a step that was a mistake."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from tahsil.cheques import accounts, history, hooks
from tahsil.cheques.details import checked_text
from tahsil.cheques.receiving import BORDRO_SIZE_MAX, title_of
from tahsil.cheques.states import BORDRO_NAMES, Kind, State, Step, state_after
from tahsil.cheques.tables import cheque_entries, cheque_events
from tahsil.companies.tables import bank_accounts
from tahsil.core.days import format_day
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money, share, to_lira
from tahsil.db.ids import new_id
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.invoices.document import NUMBER_LENGTH_MAX, Document
from tahsil.ledger import journal, kinds, reversing, settling
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Posting
from tahsil.ledger.tables import entries
from tahsil.payments import service as payments
from tahsil.rates import service as rates


@dataclass(frozen=True, slots=True)
class Move:
    step: Step
    day: date
    holder: str = ""  # the supplier, or a bank in which the company has listed no account
    bank_account_id: int | None = None
    in_cash: bool = False  # collected over the counter
    paid: int = 0  # what the bank paid of a cheque that bounced
    rate: Decimal | None = None  # of the day on which foreign money came in
    note: str = ""
    external: bool = False  # the day is a bank's or a file's, not typed


def take(tx: Tx, cheque_ids: Sequence[int], move: Move) -> int | None:
    """All take the step or none does. Gives the bordro's id where the cheques change hands."""
    if not 0 < len(cheque_ids) <= BORDRO_SIZE_MAX:
        raise Refusal(_("Choose 1 to {limit} cheques.", limit=BORDRO_SIZE_MAX), field="cheques")
    if move.paid and (move.step != Step.BOUNCE or len(cheque_ids) > 1):
        raise Refusal(_("A part payment belongs to one bounced cheque."), field="paid")
    with tx.savepoint():
        chosen = history.locked(tx, cheque_ids)
        require_allowed(move.step, chosen)
        move, bordro_id = _checked(tx, move), None
        if move.step in BORDRO_NAMES and not move.external:
            owners = {cheque.customer_id for cheque in chosen}
            customer_id = owners.pop() if move.step == Step.RETURN and len(owners) == 1 else None
            bordro_id = history.new_bordro(
                tx, move.step, move.day, customer_id=customer_id, holder=move.holder, note=move.note
            )
        for cheque in chosen:
            _take(tx, cheque, move, bordro_id)
    return bordro_id


def require_allowed(step: Step, chosen: Sequence[Row]) -> None:
    for cheque in chosen:
        state_after(step, State(cheque.state), Kind(cheque.kind), cheque.serial)


def undo_last(tx: Tx, cheque_id: int, *, reason: str = "", events_seen: int | None = None) -> None:
    """Reverse the latest step. Where that was taking the cheque in, the cheque is cancelled."""
    [cheque], reason = history.locked(tx, [cheque_id]), checked_text(reason, "reason")
    if events_seen not in (None, len(history.events_of(tx, cheque_id))):
        raise Conflict(_("The cheque has moved on since you opened this page. Look at it again."))
    if not (standing := history.standing_events(tx, cheque_id)):
        raise Conflict(_("{number} is already cancelled.", number=title_of(cheque)))
    *earlier, last = standing
    with tx.savepoint():
        own = tx.find_all(cheque_entries, event_id=last.id)
        tx.delete(cheque_entries, event_id=last.id)
        tx.update(cheque_events, last.id, is_undone=True)
        # Booked with the cheque's latest event, so that it never stands on two accounts on one day.
        day = journal.booking_day(tx, cheque.state_on, external=True)
        reversal_ids = [_reverse(tx, entry.id, day, reason) for entry in reversed(own)]
        event = history.Event(history.UNDO, State.CANCELLED, day, note=reason)
        if earlier:
            was = earlier[-1]
            event = replace(
                event,
                state=State(was.state),
                holder=was.holder,
                bank_account_id=was.bank_account_id,
            )
        history.add_event(tx, cheque_id, event, reversal_ids)


def _checked(tx: Tx, move: Move) -> Move:
    journal.booking_day(tx, move.day, external=move.external)
    if move.day > tx.today and not move.external:
        raise Refusal(_("A step cannot be dated on a day that has not come yet."), field="date")
    holder = checked_text(move.holder, "holder")
    if move.bank_account_id is not None and move.step != Step.ENDORSE:
        holder = tx.get(bank_accounts, move.bank_account_id).name
    if move.step == Step.ENDORSE and not holder and not move.external:
        raise Refusal(_("Say whom the cheque was endorsed to."), field="holder")
    return replace(move, holder=holder, note=checked_text(move.note, "note"))


def _take(tx: Tx, cheque: Row, move: Move, bordro_id: int | None) -> None:
    if move.day < cheque.state_on and not move.external:
        message = _(
            "The last step of {cheque} was on {day}. This one cannot be earlier.",
            cheque=title_of(cheque),
            day=format_day(cheque.state_on),
        )
        raise Refusal(message, field="date")
    state = state_after(move.step, State(cheque.state), Kind(cheque.kind), cheque.serial)
    if move.step in (Step.COLLECT, Step.BOUNCE, Step.CONFIRM_PAID) and not move.in_cash:
        move = replace(
            move,
            holder=move.holder or cheque.holder,
            bank_account_id=move.bank_account_id or cheque.bank_account_id,
        )
    elif move.step not in (Step.DEPOSIT, Step.PLEDGE):
        holder = move.holder if move.step == Step.ENDORSE else ""
        move = replace(move, holder=holder, bank_account_id=None)

    if move.step == Step.CONFIRM_PAID:
        entry_ids = []
    elif move.step == Step.COLLECT:
        entry_ids = [_collect(tx, cheque, move, cheque.amount, cheque.lira)]
    elif move.step in (Step.BOUNCE, Step.RETURN):
        entry_ids = _charge_back(tx, cheque, move)
    else:
        posting = _leaving(cheque, move, accounts.MOVED, cheque.amount, cheque.lira)
        to = accounts.account_of(Kind(cheque.kind), state)
        posting.add(to, cheque.lira, **_about(cheque, cheque.amount))
        journal.post(tx, posting)
        entry_ids = [posting.id]
    event = history.Event(
        move.step,
        state,
        move.day,
        move.holder,
        move.bank_account_id,
        move.paid,
        bordro_id,
        move.note,
    )
    history.add_event(tx, cheque.id, event, entry_ids)
    if move.step == Step.BOUNCE:
        unpaid = format_money(cheque.amount - move.paid, cheque.currency)
        about = title_of(cheque), cheque.bank, format_day(cheque.maturity), unpaid
        hooks.after_bounce(tx, cheque.customer_id, " · ".join(filter(None, about)))


def _about(cheque: Row, amount: int) -> dict[str, Any]:
    return {"currency": cheque.currency, "amount": amount, "customer_id": cheque.customer_id}


def _account(cheque: Row) -> Role:
    return accounts.account_of(Kind(cheque.kind), State(cheque.state))


def _leaving(cheque: Row, move: Move, kind: str, amount: int, lira: int) -> Posting:
    """An entry that takes `amount` of the cheque off the account that it stands on."""
    posting = Posting(
        kind,
        f"{kind}:{new_id()}",
        move.day,
        external=move.external,
        document_id=cheque.id,
        memo=" · ".join(filter(None, (title_of(cheque), move.holder, move.note))),
        not_before=cheque.state_on,
    )
    posting.add(_account(cheque), -lira, **_about(cheque, -amount))
    return posting


def _collect(tx: Tx, cheque: Row, move: Move, amount: int, cost: int) -> int:
    account = tx.get(bank_accounts, move.bank_account_id) if move.bank_account_id else None
    if account and account.currency != cheque.currency:
        message = _("{number} is in {currency}.", number=account.name, currency=account.currency)
        raise Refusal(message, field="bank_account")
    lira = to_lira(amount, cheque.currency, rates.resolve(tx, cheque.currency, move.day, move.rate))
    posting = _leaving(cheque, move, accounts.COLLECTED, amount, cost)
    detail = str(account.id) if account else None
    posting.add(
        Role.CASH if move.in_cash else Role.BANK, lira, detail=detail, **_about(cheque, amount)
    )
    difference = Role.EXCHANGE_GAIN if lira > cost else Role.EXCHANGE_LOSS
    posting.add(difference, cost - lira, customer_id=cheque.customer_id)
    journal.post(tx, posting)
    return posting.id


def _charge_back(tx: Tx, cheque: Row, move: Move) -> list[int]:
    """The unpaid part reopens what the cheque paid. What it never paid becomes a new debt."""
    if not 0 <= move.paid < cheque.amount:
        raise Refusal(_("The part paid must be less than the cheque."), field="paid")
    entry_ids, unpaid = [], cheque.amount - move.paid
    lira = share(cheque.lira, unpaid, cheque.amount)
    # Of an endorsed cheque, the part paid went to the supplier.
    if move.paid and cheque.state != State.ENDORSED:
        entry_ids.append(_collect(tx, cheque, move, move.paid, cheque.lira - lira))
    day = max(move.day, cheque.state_on)
    currency, owed = cheque.currency, unpaid
    if not cheque.is_opening:
        payment = payments.get(tx, cheque.id)
        currency, owed = payment.currency, share(payment.amount, unpaid, cheque.amount)
        # Less than `owed` where its credit was paid out or rounded off meanwhile.
        if amount := min(owed, settling.returnable(tx, cheque.id)):
            money = payments.Money(
                amount,
                day,
                cheque.kind,
                currency=currency,
                lira=share(lira, amount, owed),
                in_lira=cheque.currency == LIRA,
                account=_account(cheque),
                reference=cheque.serial,
                note=" · ".join(filter(None, (title_of(cheque), move.note))),
                external=move.external,
            )
            kind = accounts.BOUNCED if move.step == Step.BOUNCE else accounts.RETURNED
            entry_ids.append(payments.refund(tx, cheque.id, money, kind=kind))
            owed, lira = owed - amount, lira - money.value()
    if owed:
        debt = Document(
            cheque.customer_id,
            title_of(cheque)[:NUMBER_LENGTH_MAX],
            issued_on=journal.booking_day(tx, day, external=move.external),
            due_on=min(cheque.maturity, day),
            payable=owed,
            kind=kinds.DEBIT_NOTE,
            currency=currency,
            rate=Decimal(lira) / owed,
            account=_account(cheque),
            note=move.note,
            identity=f"unpaid cheque:{new_id()}",
        )
        entry_ids.append(invoices.get(tx, invoices.issue(tx, debt)).entry_id)
    return entry_ids


def _reverse(tx: Tx, entry_id: int, day: date, reason: str) -> int:
    entry = tx.get(entries, entry_id)
    if entry.kind in (kinds.PAYMENT, accounts.BOUNCED, accounts.RETURNED):
        return payments.reverse(tx, entry_id, day=day, reason=reason)
    if entry.kind != kinds.DEBIT_NOTE:
        return reversing.reverse(tx, entry_id, day=day, memo=reason).id
    invoices.cancel(tx, entry.document_id, day=day, reason=reason)
    return int(tx.find_all(entries, reverses_id=entry_id)[0].id)
