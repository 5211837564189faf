"""The last months of chasing: reminders in the inbox, calls, promises, a dispute and a pause."""

from datetime import timedelta
from random import Random

from tahsil.demo.stage import Stage
from tahsil.ledger import balances
from tahsil.messaging import hours
from tahsil.reminders import (
    bank_news,
    calls,
    disputes,
    pauses,
    policy,
    sending,
    sequences,
    tasks,
    waking,
)
from tahsil.reminders.planner import Step

_DAYS = 75
_DAYS_UNDECIDED = 35  # so that the call list has something on it today
_NOTES = (
    "Muhasebeyle görüşüldü, ödeme listesine alınmış.",
    "Kendi tahsilatlarını bekliyorlar, haftaya dönecekler.",
    "Ekstre istendi, e-postayla gönderildi.",
    "İmza yetkilisi fuardaymış, dönünce ödenecek.",
)


def begin(stage: Stage) -> None:
    steps = [Step(0, ("email",)), Step(10, ("email",)), Step(20, escalate=True)]
    gentle = sequences.create(stage.tx, "Büyük müşteriler", steps)
    for buyer in stage.buyers:
        if buyer.size >= 5:
            sequences.follow(stage.tx, buyer.id, gentle)


def each_day(stage: Stage) -> None:
    tx, days_left = stage.tx, stage.days_left
    if days_left > _DAYS or not hours.calendar(tx).may_send(tx.now):
        return
    random = Random(days_left)
    policy.change(tx, is_on=True)
    if bank_news.stale_statement(tx):
        policy.release(tx)
    waking.tidy_up(tx)
    for customer_id in waking.customers_due(tx):
        sending.begin(tx, customer_id)
    for task in tasks.every_open(tx):
        luck, note = random.random(), random.choice(_NOTES)
        if days_left < _DAYS_UNDECIDED:
            if luck < 0.2:
                calls.log(tx, task.customer_id, calls.CALL_BACK, note, stage.day)
        elif luck < 0.12:
            day = stage.day + timedelta(random.randint(7, 21))
            calls.log(tx, task.customer_id, calls.PROMISED, note, day)
        elif luck < 0.25:
            calls.log(tx, task.customer_id, calls.SPOKE, note)


def end(stage: Stage) -> None:
    tx = stage.tx
    late = [call.customer.id for call in calls.today(tx) if call.due]
    if len(late) > 3:
        calls.log(tx, late[-3], calls.PROMISED, _NOTES[0], tx.today + timedelta(6))
        debt = next(item for item in balances.open_items(tx, late[-1]) if not item.is_credit)
        reason = "İki top kumaşta renk farkı var."
        disputes.open_dispute(tx, debt.document_id, reason, debt.amount // 4 or None)
        pauses.pause(tx, late[-2], through=tx.today + timedelta(10), reason="Mutabakat sürüyor")
    policy.change(tx, is_on=True)
    policy.wake(tx)
