"""Putting a customer's money on their debts, and taking it back. Lock the customer first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from tahsil.core.errors import NotFound, Refusal
from tahsil.core.hooks import Hook
from tahsil.core.i18n import _
from tahsil.core.money import format_money, require_positive
from tahsil.customers import service as customers
from tahsil.db.ids import ID_MAX, new_id
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, journal, kinds
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Allocation, Item, Posting

Plan = list[tuple[Item, int]]
Debts = dict[int, list[Item]]  # by invoice id
# Invoice ids in the order to pay them, or with the most to put on each. None: oldest due first.
Choice = Sequence[int] | Mapping[int, int] | None

# A customer's disputed amounts by invoice id. Money that names no invoice passes them by.
disputed_amounts: Hook[[Tx, int], Mapping[int, int]] = Hook()
# Changes whenever anyone's do.
mark_of_disputes: Hook[[Tx], object] = Hook()


class Holding(NamedTuple):
    """One customer's part of a payment or credit note: several items after a merge or virman."""

    customer_id: int
    sources: list[Item]
    allocations: list[Allocation]  # newest first

    @property
    def amount(self) -> int:
        return sum(s.amount for s in self.sources) + sum(a.amount for a in self.allocations)


def split_money(amount: int, debts: Iterable[Item], most: Mapping[int, int] | None = None) -> Plan:
    """Pay `debts` in order until the money runs out, at most `most[id]` of each invoice."""
    plan: Plan = []
    room = dict(most or {})
    for item in debts:
        if part := min(amount, item.amount, room.get(item.document_id, amount)):
            plan.append((item, part))
            amount -= part
            if item.document_id in room:
                room[item.document_id] -= part
        if not amount:
            break
    return plan


def plan(
    tx: Tx, customer_id: int, currency: str, amount: int, choice: Choice, read: Debts | None = None
) -> Plan:
    """What `amount` would pay now. It writes nothing, so it also serves as a preview.

    `read` has the chosen invoices' debts, if the caller has just read them with others.
    """
    if choice is None:
        return split_money(
            amount, balances.open_in(tx, customer_id, currency), _undisputed(tx, customer_id)
        )
    most = choice if isinstance(choice, Mapping) else None
    if most and min(most.values()) < 0:
        raise Refusal(_("The amount must be more than zero."), field="invoices")
    return split_money(amount, chosen_debts(tx, customer_id, currency, choice, read), most)


def _undisputed(tx: Tx, customer_id: int) -> dict[int, int]:
    disputed = {id: part for each in disputed_amounts(tx, customer_id) for id, part in each.items()}
    room = {id: -part for id, part in disputed.items()}
    for item in balances.of_documents(tx, disputed) if disputed else ():
        room[item.document_id] += item.amount
    return {id: max(part, 0) for id, part in room.items()}


def debts_of(tx: Tx, ids: Iterable[int]) -> Debts:
    debts: Debts = {id: [] for id in ids}
    known = [id for id in debts if 0 <= id <= ID_MAX]
    for item in balances.of_documents(tx, known) if known else ():
        if not item.is_credit:
            debts[item.document_id].append(item)
    return debts


def chosen_debts(
    tx: Tx, customer_id: int, currency: str, ids: Iterable[int], read: Debts | None = None
) -> list[Item]:
    """The items of the named invoices, in the order named."""
    debts = debts_of(tx, ids) if read is None else {id: read[id] for id in ids}
    for own in debts.values():
        if not own:
            raise NotFound(_("The record was not found."), field="invoices")
        number, in_currency = own[0].number, own[0].currency
        if not any(item.customer_id == customer_id for item in own) and any(i.amount for i in own):
            message = _("{number} belongs to another customer.", number=number)
            raise Refusal(message, field="invoices")
        if in_currency != currency:
            message = _("{number} is in {currency}.", number=number, currency=in_currency)
            raise Refusal(message, field="currency")
    return [item for own in debts.values() for item in own if item.customer_id == customer_id]


def post_with_plans(tx: Tx, *planned: tuple[Posting, Plan]) -> None:
    """Post entries that each open one source, and spend it. The plans must not share an item.

    Money that is older than an invoice is credit on its own day, and applied on the invoice's.
    """
    waiting = []
    for posting, plan in planned:
        [source], later = posting.opened, []
        day = journal.booking_day(tx, posting.day, external=posting.external)
        day = max(day, posting.not_before)
        for item, amount in plan:
            if item.raised_on and item.raised_on > day:
                later.append((item, amount))
            else:
                posting.apply(source, item, amount)
        if later:
            waiting.append((source, later, day))
    journal.post(tx, *(posting for posting, _plan in planned))
    for source, later, day in waiting:
        _post_applications(tx, source, later, day, external=True)


def _post_applications(tx: Tx, source: Item, plan: Plan, day: date, *, external: bool) -> list[int]:
    by_day: dict[date, Plan] = defaultdict(list)
    for item, amount in plan:
        by_day[max(day, item.raised_on or day)].append((item, amount))
    entry_ids = []
    for own_day in sorted(by_day):
        posting = Posting(
            kinds.APPLICATION,
            f"application:{new_id()}",
            day,
            external=external,
            document_id=source.document_id,
        )
        for item, amount in by_day[own_day]:
            posting.apply(source, item, amount)
        journal.post(tx, posting)
        entry_ids.append(posting.id)
    return entry_ids


def apply_credit(
    tx: Tx,
    customer_id: int,
    *,
    day: date | None = None,
    choice: Choice = None,
    source_id: int | None = None,
    automatic: bool = False,
) -> list[int]:
    """Spend a customer's credit, oldest first, or only that of the document `source_id`.

    An automatic run leaves advances alone. Gives the ids of the entries, none if nothing fitted.
    """
    journal.lock_customers(tx, [customer_id])
    named = balances.of_documents(tx, choice) if choice else []
    currencies = {item.currency for item in named}
    room = dict(choice) if isinstance(choice, Mapping) else None
    entry_ids = []
    for source in balances.open_credits(tx, customer_id):
        is_held = automatic and source.kind == kinds.ADVANCE
        if is_held or source_id not in (None, source.document_id):
            continue
        if currencies and source.currency not in currencies:
            continue
        parts = plan(tx, customer_id, source.currency, source.amount, room or choice)
        for item, amount in parts if room else ():
            room[item.document_id] -= amount  # type: ignore[index]
        entry_ids += _post_applications(tx, source, parts, day or tx.today, external=automatic)
    return entry_ids


def sources_of(tx: Tx, document_id: int) -> list[Item]:
    """The credit items of a payment or credit note, with their customers locked."""
    journal.lock_customers(tx, balances.customers_of(tx, document_id))
    if not (sources := [i for i in balances.of_documents(tx, [document_id]) if i.is_credit]):
        raise NotFound(_("The record was not found."))
    return sources


def returnable(tx: Tx, document_id: int) -> int:
    """How much of a payment or credit note has not been taken back yet."""
    sources = [item for item in balances.of_documents(tx, [document_id]) if item.is_credit]
    return sum(each.amount for each in [*sources, *balances.allocations(tx, sources)])  # type: ignore[attr-defined]


def withdraw(tx: Tx, posting: Posting, document_id: int, amount: int) -> int:
    """Take money back out of a payment: its unused credit first, then what it paid, newest first.

    Gives the lira released, which the caller credits to where the money goes.
    """
    require_positive(amount)
    sources = sources_of(tx, document_id)
    missing = amount - sum(source.amount for source in sources)
    for allocation in balances.allocations(tx, sources) if missing > 0 else ():
        if part := min(missing, allocation.amount):
            posting.unapply(allocation, part)
            missing -= part
    if missing > 0:
        left = format_money(amount - missing, sources[0].currency)
        raise Refusal(_("Only {left} of this is left to give back.", left=left), field="amount")
    lira = 0
    for source, part in split_money(amount, sources):
        lira += posting.lower(source, part)
    return lira


def holding(tx: Tx, sources: Sequence[Item]) -> Holding:
    """Of a document's credit items: the payer's part, unless a virman gave it all away."""
    allocations = balances.allocations(tx, sources)
    in_use = {allocation.source for allocation in allocations}
    first = next((source for source in sources if source.amount or source in in_use), sources[0])
    kept = {id: customers.kept(tx, id).id for id in {source.customer_id for source in sources}}
    own = [source for source in sources if kept[source.customer_id] == kept[first.customer_id]]
    return Holding(kept[first.customer_id], own, [a for a in allocations if a.source in own])


def reallocate(tx: Tx, document_id: int, choice: Choice, *, day: date | None = None) -> int | None:
    """Make a payment pay `choice` instead; with an empty one it all becomes credit.

    Only the differences are posted. Gives the last entry's id, or None if nothing differs.
    """

    def new_posting() -> Posting:
        identity = f"reallocation:{new_id()}"
        return Posting(kinds.REALLOCATION, identity, day or tx.today, document_id=document_id)

    held = holding(tx, sources_of(tx, document_id))
    more, sources, posting = _differences(tx, held, choice), held.sources, new_posting()
    for allocation in held.allocations:
        if (less := min(allocation.amount, -more[allocation.item])) > 0:
            posting.unapply(allocation, less)
            more[allocation.item] += less
    if +more and any(s.amount and s.customer_id != held.customer_id for s in sources):
        # What is freed on a merged record moves to the kept one when it is posted.
        journal.post(tx, posting)
        sources, posting = sources_of(tx, document_id), new_posting()
    sources = [source for source in sources if source.customer_id == held.customer_id]
    for item, amount in (+more).items():
        for source, part in split_money(amount, sources):
            posting.apply(source, item, part)
    if not posting.settled:
        return None
    journal.post(tx, posting)
    return posting.id


def _differences(tx: Tx, held: Holding, choice: Choice) -> Counter[Item]:
    """How much more each debt is to get, planned as if the money had paid nothing yet."""
    currency = held.sources[0].currency
    if choice is None:
        debts = list(balances.open_in(tx, held.customer_id, currency))
    else:
        debts = chosen_debts(tx, held.customer_id, currency, choice)
    paid: Counter[Item] = Counter()
    for allocation in held.allocations:
        paid[allocation.item] += allocation.amount
    debts = balances.oldest_first({item.id: item for item in (*debts, *paid)}.values())
    if choice is not None:
        place = {id: number for number, id in enumerate(dict.fromkeys(choice))}
        debts = [item for item in debts if item.document_id in place]
        debts.sort(key=lambda item: place[item.document_id])
    unpaid = {replace(item, amount=item.amount + paid[item]): item for item in debts}
    wanted = split_money(held.amount, unpaid, choice if isinstance(choice, Mapping) else None)
    more = Counter({unpaid[item]: amount for item, amount in wanted})
    more.subtract(paid)
    return more


def new_source(posting: Posting, customer_id: int, number: str, currency: str, kind: str) -> Item:
    """The item that stands for the money of the document that `posting` records."""
    document_id = posting.document_id or posting.id
    return Item(
        posting.id, customer_id, Role.CREDIT, kind, document_id,
        number, currency, posting.day, posting.day,
    )  # fmt: skip
