"""After a restore. The copy knows neither what went out since the backup nor who has paid."""

from datetime import datetime

from tahsil.db.transaction import Tx
from tahsil.jobs.tables import outbox
from tahsil.messaging import messages, postings, staff
from tahsil.messaging.tables import messages as message_table
from tahsil.reminders import planner, policy
from tahsil.reminders.book import Book
from tahsil.reminders.tables import progress


def after_restore(tx: Tx, _backed_up_at: datetime) -> None:
    """Count what was due as sent, and leave reminders off until a person has seen the plan."""
    for kind in (messages.SEND_JOB, postings.INVOICE_JOB, staff.JOB, policy.SEND_JOB):
        tx.update(outbox, {"kind": kind, "state": "pending"}, state="done")
    for state in (messages.QUEUED, messages.SENDING):
        tx.update(message_table, {"state": state}, state=messages.UNKNOWN)
    rules = policy.current(tx)
    if not rules.is_on:
        return
    for batch in Book(tx, tx.today).as_stored():
        for _customer, account in batch:
            reminder = planner.plan_day(account, tx.today, rules.minimum)
            for item_id, step in reminder.reached.items() if reminder else ():
                tx.put(progress, item_id=item_id, step=step, day=tx.today)
    policy.switch_off(tx)
