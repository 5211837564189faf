import pytest

from tahsil.cards import checkouts, conflicts, refunds
from tahsil.cards.providers.stripe import Stripe
from tahsil.core.days import day_of
from tahsil.db.ids import new_id
from tahsil.upkeep.hooks import after_restore
from tests.support.jobs import run_jobs


@pytest.mark.parametrize("name", ["iyzico", "paytr", "stripe"])
def test_a_restored_copy_catches_up_with_the_provider(open_till, clock, database, name):
    till = open_till(name)
    refunded, open_then = till.paid(50_000), till.checkout(20_000)
    refund = till.books.do(refunds.request, refunded, 5_000)
    backed_up_at = clock()

    # What happened at the provider after the backup.
    till.provider.take_refund(till.provider.attempts[str(refunded)], 5_000, str(refund))
    lost = str(new_id())
    for reference in (lost, "1017"):
        till.provider.open(reference, 7_500, "TRY", {})
    for reference in (open_then, lost, "1017"):
        till.provider.pay(reference)

    clock.advance(days=2)
    till.books.do(after_restore, backed_up_at)
    clock.advance(minutes=1)
    run_jobs(database)
    assert till.owed() == 35_000
    assert len(till.provider.attempts[str(refunded)].refunds) == 1
    [unknown] = till.books.ask(conflicts.waiting)
    assert unknown.ours == lost
    assert "₺75,00" in unknown.theirs


def test_a_sale_whose_page_was_opened_the_day_before_the_restore_is_found(
    open_till, clock, database, monkeypatch
):
    till, lost, opened_at, sales_on = open_till("stripe"), str(new_id()), clock(), Stripe.sales_on

    async def by_the_day_of_opening(provider, day):
        return await sales_on(provider, day) if day == day_of(opened_at) else []

    monkeypatch.setattr(Stripe, "sales_on", by_the_day_of_opening)
    till.provider.open(lost, 7_500, "TRY", {})
    clock.advance(hours=20)
    till.books.do(after_restore, opened_at)
    run_jobs(database)
    till.provider.pay(lost)
    clock.advance(hours=26)
    run_jobs(database)
    assert [each.ours for each in till.books.ask(conflicts.waiting)] == [lost]


def test_a_sale_whose_checkout_was_half_made_at_the_backup_is_found(open_till, clock, database):
    till = open_till("iyzico")
    id = till.books.do(checkouts.create, checkouts.Wish(till.customer, 7_500, "TRY", "iyzico", ""))
    till.provider.open(str(id), 7_500, "TRY", {})
    till.provider.pay(id)
    till.books.do(after_restore, clock())
    run_jobs(database)
    assert [each.ours for each in till.books.ask(conflicts.waiting)] == [str(id)]
