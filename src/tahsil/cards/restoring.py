"""After a backup is restored: cards were charged and refunded while the copy stood still."""

from datetime import date, datetime, timedelta

from sqlalchemy import select

from tahsil.cards import accounts, conflicts, polling, returns
from tahsil.cards.providers.base import ReturnState, Sale
from tahsil.cards.reading import read
from tahsil.cards.tables import checkouts, provider_accounts, receipts
from tahsil.cards.tables import returns as return_table
from tahsil.core.days import ONE_DAY, day_of
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.jobs import outbox
from tahsil.jobs.handlers import Job

JOB = "card sales after a restore"
# A page that was opened before the restore can be paid on for a day.
_PAGE_LIFETIME_MAX = timedelta(hours=25)
_GAP = timedelta(seconds=2)

_WATCHED = Query(select(checkouts.c.id).where(mine(checkouts), checkouts.c.poll_at.is_not(None)))


def catch_up(tx: Tx, backed_up_at: datetime) -> None:
    for checkout in tx.all(_WATCHED):
        polling.watch(tx, checkout.id)
    # A refund that was waiting to be sent has most likely been sent since.
    for refund in tx.find_all(return_table, state=ReturnState.UNKNOWN.value):
        tx.update(return_table, refund.id, sent_at=refund.sent_at or tx.now)
    first_day = day_of(backed_up_at)
    days = [first_day + timedelta(offset) for offset in range((tx.today - first_day).days + 1)]
    visits = [(day, tx.now + place * _GAP) for place, day in enumerate(days)]
    later = tx.now + _PAGE_LIFETIME_MAX
    # Stripe lists a sale under the day on which its page was opened, which may be yesterday.
    visits += [(tx.today + offset * ONE_DAY, later) for offset in (-1, 0, 1)]
    for account in tx.find_all(provider_accounts):
        for day, at in visits:
            outbox.enqueue(tx, JOB, {"provider": account.provider, "day": day}, at=at)


async def find_unknown_sales(job: Job) -> None:
    """Only the lost checkout knew the customer, so a person has to record such a payment."""
    name, day = job.payload["provider"], date.fromisoformat(job.payload["day"])
    account = await read(job.writer, job.company_id, lambda tx: accounts.load(tx, name))
    provider = account.connect(job.writer)
    sales = await provider.sales_on(day)

    def report(tx: Tx) -> None:
        accounts.lock(tx, name)
        for sale in sales:
            if _is_lost(tx, sale):
                conflicts.record_unknown(tx, provider.title, sale, day)

    await job.write(report)


def _is_lost(tx: Tx, sale: Sale) -> bool:
    """Its reference has the form of Tahsil's, unlike a web shop's order on the same account."""
    id = returns.own_id(sale.reference)
    if id is None or len(sale.reference) != 19 or tx.find(receipts, id=id):
        return False
    # One that was still being opened at the backup has no token by which to ask about it.
    checkout = tx.find(checkouts, id=id)
    return checkout is None or checkout.token is None
