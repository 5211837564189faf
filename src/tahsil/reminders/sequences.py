"""A company's sequences, and which one each customer follows."""

from collections import Counter
from collections.abc import Collection
from collections.abc import Sequence as Listed
from dataclasses import dataclass

import msgspec
from sqlalchemy import func, select

from tahsil.companies import audit
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import LANGUAGES, N_, _
from tahsil.core.text import tidy
from tahsil.customers import service as customers
from tahsil.db.functions import among
from tahsil.db.ids import new_id
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.reminders import templates
from tahsil.reminders.planner import Step
from tahsil.reminders.tables import followers, sequences

DEFAULT_STEPS = (Step(-3), Step(0), Step(7), Step(14, escalate=True))
OFFSETS = range(-60, 366)
STEPS_MAX, SEQUENCES_MAX, NAME_LENGTH_MAX = 12, 20, 80

_FOLLOWED = Query(
    select(followers.c.customer_id, followers.c.sequence_id).where(
        mine(followers), among(followers.c.customer_id, "ids")
    )
)
_FOLLOWER_COUNTS = Query(
    select(followers.c.sequence_id, func.count())
    .where(mine(followers))
    .group_by(followers.c.sequence_id)
)


@dataclass(frozen=True)
class Sequence:
    id: int
    name: str
    steps: Listed[Step]

    def step(self, offset: int) -> Step:
        for step in self.steps:
            if step.offset == offset:
                return step
        raise NotFound(_("The record was not found."))


def step_label(offset: int) -> str:
    if offset == 0:
        return _("On the due date")
    if abs(offset) == 1:
        return _("1 day before") if offset < 0 else _("1 day after")
    if offset < 0:
        return _("{days} days before", days=-offset)
    return _("{days} days after", days=offset)


def default_id(tx: Tx) -> int:
    """Every company has this sequence, stored or not, and a new customer follows it."""
    return tx.company_id


def every(tx: Tx) -> dict[int, Sequence]:
    stored = {
        row.id: Sequence(row.id, row.name, msgspec.convert(row.steps, list[Step]))
        for row in tx.find_all(sequences)
    }
    return {
        default_id(tx): Sequence(default_id(tx), _("sequence|Standard"), DEFAULT_STEPS)
    } | stored


def get(tx: Tx, id: int) -> Sequence:
    if (sequence := every(tx).get(id)) is None:
        raise NotFound(_("The record was not found."))
    return sequence


def create(tx: Tx, name: str, steps: Listed[Step] | None = None) -> int:
    """Without `steps`, it starts as a copy of the default sequence."""
    if len(every(tx)) >= SEQUENCES_MAX:
        raise Refusal(_("A company has at most {limit} sequences.", limit=SEQUENCES_MAX))
    return _store(tx, new_id(), name, get(tx, default_id(tx)).steps if steps is None else steps)


def change(tx: Tx, id: int, *, name: str | None = None, steps: Listed[Step] | None = None) -> None:
    before = get(tx, id)
    _store(tx, id, before.name if name is None else name, before.steps if steps is None else steps)


def put_step(tx: Tx, id: int, step: Step, replacing: int | None = None) -> None:
    others = [other for other in get(tx, id).steps if other.offset != replacing]
    change(tx, id, steps=[*others, step])


def remove_step(tx: Tx, id: int, offset: int) -> None:
    change(tx, id, steps=[step for step in get(tx, id).steps if step.offset != offset])


def remove(tx: Tx, id: int) -> None:
    """Its customers go back to the default sequence."""
    name = get(tx, id).name
    if id == default_id(tx):
        raise Refusal(_("The default sequence cannot be deleted."))
    tx.delete(followers, sequence_id=id)
    tx.delete(sequences, id=id)
    audit.record(tx, N_("Reminder sequence deleted"), id, name=name)


def followed_by(tx: Tx, customer_id: int) -> int | None:
    return followed_by_each(tx, [customer_id]).get(customer_id)


def followed_by_each(tx: Tx, customer_ids: Collection[int]) -> dict[int, int]:
    """Those who are never reminded are left out."""
    chosen = dict.fromkeys(customer_ids, default_id(tx)) | dict(tx.all(_FOLLOWED, ids=customer_ids))
    return {id: sequence_id for id, sequence_id in chosen.items() if sequence_id is not None}


def count_followers(tx: Tx) -> Counter[int | None]:
    """Of every sequence but the default one."""
    return Counter(dict(tx.all(_FOLLOWER_COUNTS)))


def follow(tx: Tx, customer_id: int, sequence_id: int | None) -> None:
    """With None, the customer is never reminded."""
    customer = customers.get(tx, customer_id)
    name = None if sequence_id is None else get(tx, sequence_id).name
    if sequence_id == default_id(tx):
        tx.delete(followers, customer_id=customer_id)
    else:
        tx.put(followers, customer_id=customer_id, sequence_id=sequence_id)
    audit.record(tx, N_("Reminder sequence chosen"), customer_id, name=customer.name, sequence=name)


def _store(tx: Tx, id: int, name: str, steps: Listed[Step]) -> int:
    if not 0 < len(name := tidy(name)) <= NAME_LENGTH_MAX:
        raise Refusal(_("A name has 1 to {limit} characters.", limit=NAME_LENGTH_MAX), field="name")
    if not 0 < len(steps) <= STEPS_MAX:
        raise Refusal(_("A sequence has 1 to {limit} steps.", limit=STEPS_MAX))
    if len({step.offset for step in steps}) < len(steps):
        raise Refusal(_("The sequence already has a step on that day."), field="days")
    for step in steps:
        check_step(step)
    tx.put(sequences, id=id, name=name, steps=sorted(steps, key=lambda step: step.offset))
    audit.record(tx, N_("Reminder sequence saved"), id, name=name)
    return id


def check_step(step: Step) -> None:
    if step.offset not in OFFSETS:
        message = _(
            "A step is at most {before} days before the due date or {after} days after it.",
            before=-OFFSETS[0],
            after=OFFSETS[-1],
        )
        raise Refusal(message, field="days")
    if not step.channels:
        raise Refusal(_("Choose at least one channel."), field="channels")
    for language, template in step.templates.items():
        if language not in LANGUAGES:
            raise Refusal(_("A template's language is tr or en."), field="templates")
        try:
            templates.check(template)
        except Refusal as refusal:
            raise Refusal(refusal.message, field=f"{language}_{refusal.field}") from refusal
