from decimal import Decimal

import pytest

from tahsil.adjustments import late_charges, late_rates, lateness, merging, transfers
from tahsil.adjustments.late_charges import Seen
from tahsil.cheques import receiving
from tahsil.cheques.details import Details
from tahsil.core.days import FIRST_DAY
from tahsil.core.errors import Conflict
from tahsil.customers.tables import customers
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.invoices.document import VatShare
from tahsil.payments import service as payments
from tests.support.books import day
from tests.support.drawer import changes

DAY_45, YEAR_END = day("2026-11-15"), day("2026-12-31")


@pytest.fixture
def ege(books):
    books.do(late_rates.set_rate, day("2026-01-01"), Decimal(43))
    return books.customer()


def sell(books, customer, amount=10_000_000, due="2026-10-01"):
    shares = [VatShare(Decimal(10), amount - amount // 11, amount // 11)]
    return books.invoice(customer, amount, on="2026-09-01", due=due, vat_shares=shares)


def slices(books, through=YEAR_END, customer_id=None, **options):
    """Reading the whole book and reading one customer's items are two queries, which must agree."""
    found, since = books.ask(lateness.proposals, through, **options), {"since": FIRST_DAY} | options
    found = [each for each in found if customer_id in (None, each.customer_id)]
    ids = [customer_id] if customer_id else [each.id for each in books.ask(Tx.find_all, customers)]
    own = books.ask(lateness.proposals, through, customer_ids=ids, **options)
    assert own == found
    summed = books.ask(lambda tx: list(lateness.summaries_to_all(tx, through, **since)))
    assert {
        (s.customer_id, s.currency, s.invoices, s.interest) for s in summed if s.customer_id in ids
    } == {
        (p.customer_id, p.currency, len({late.invoice_id for late in p.slices}), p.interest)
        for p in found
    }
    return [(each.slice.principal, each.slice.days) for one in found for each in one.slices]


def test_b1_is_invoiced_once_and_proposed_again_if_its_invoice_is_cancelled(books, ege):
    sell(books, ege)
    with pytest.raises(Conflict, match=r"5\.301,37"):
        books.do(late_charges.invoice, Seen(ege, DAY_45, 530_000))
    with changes(books) as charged:
        invoice = books.do(late_charges.invoice, Seen(ege, DAY_45, 530_137), day=DAY_45)
    assert charged == {"120": 583_151, "642": -530_137, "391.10": -53_014}
    with pytest.raises(Conflict):
        books.do(late_charges.invoice, Seen(ege, DAY_45, 530_137))

    assert slices(books) == [(10_000_000, 46)]
    books.do(invoices.cancel, invoice)
    assert slices(books) == [(10_000_000, 91)]


def test_a_waiver_posts_nothing_and_can_be_withdrawn(books, ege):
    sell(books, ege)
    with changes(books) as changed:
        waiver = books.do(late_charges.waive, Seen(ege, DAY_45, 530_137))
    assert (changed, slices(books, DAY_45)) == ({}, [])
    books.do(late_charges.withdraw_waiver, waiver)
    assert slices(books, DAY_45) == [(10_000_000, 45)]


def test_each_way_of_closing_a_debt_counts_from_its_own_day(books, drawer, ege):
    sale = sell(books, ege)
    books.pay(ege, 1_000_000, on="2026-10-11")
    books.do(transfers.net, transfers.Part(ege, 500_000, day("2026-10-21")))
    drawer.take(ege, 2_000_000, on="2026-09-15", matures="2026-10-31")
    bounced = drawer.take(ege, 3_000_000, on="2026-09-15", matures="2026-11-10")
    drawer.step(bounced, "bounce", on="2026-11-11")
    books.do(payments.reverse, books.pay(ege, 700_000, on="2026-10-05"))
    books.invoice(ege, 1_500_000, kind="credit_note", original_id=sale)
    assert slices(books) == [(1_000_000, 10), (500_000, 20), (2_000_000, 30), (5_000_000, 91)]


def test_an_invoice_closed_in_time_by_a_late_cheque_is_still_proposed(books, drawer, ege):
    sell(books, ege)
    drawer.take(ege, 10_000_000, on="2026-09-15", matures="2026-12-10")
    assert slices(books, since=day("2026-12-01"), customer_id=ege) == [(10_000_000, 70)]
    assert slices(books, since=day("2026-12-11")) == []


def test_interest_runs_from_the_moved_due_date(books, ege, clock):
    clock.set("2027-06-01 10:00")
    sell(books, ege, due="2027-05-16")
    assert slices(books, day("2027-05-20")) == []
    assert slices(books, day("2027-05-21")) == [(10_000_000, 1)]


def test_a_customers_own_rate_takes_over_and_a_dollar_debt_needs_a_dollar_rate(books, ege):
    sell(books, ege)
    books.invoice(ege, 100_000, due="2026-12-01", currency="USD", rate=Decimal(48))
    books.do(late_rates.set_rate, day("2026-12-01"), Decimal(0), customer_id=ege)
    assert slices(books) == [(10_000_000, 60)]
    books.do(late_rates.set_rate, day("2026-12-22"), Decimal(8), "USD")
    assert slices(books) == [(10_000_000, 60), (100_000, 10)]


def test_after_a_merge_everything_is_proposed_to_the_kept_record(books, ege):
    twin = books.customer("EGE MODA")
    sell(books, twin)
    books.pay(twin, 4_000_000, on="2026-10-11")
    books.do(merging.merge, twin, ege)
    assert slices(books, customer_id=ege) == [(4_000_000, 10), (6_000_000, 91)]
    assert [each.customer_id for each in books.ask(lateness.proposals, YEAR_END)] == [ege]


def test_a_refund_makes_it_late_again_and_a_reversed_refund_changes_nothing(books, ege):
    sell(books, ege)
    paid = books.pay(ege, 4_000_000, on="2026-10-11")
    back = payments.Money(4_000_000, day("2026-10-21"), "transfer")
    refund = books.do(payments.refund, paid, back)
    assert slices(books) == [(4_000_000, 10), (6_000_000, 91), (4_000_000, 71)]
    books.do(payments.reverse, refund)
    assert slices(books) == [(4_000_000, 10), (6_000_000, 91)]


def test_two_customers_who_share_an_invoice_are_each_charged_once(books, ege):
    sell(books, ege, 11_000_000)
    buca, foca = books.customer("Buca Giyim"), books.customer("Foça Örme")
    books.do(transfers.move_debt, transfers.Part(ege, 1_000_000, DAY_45), buca)
    books.do(late_charges.waive, Seen(ege, DAY_45, 530_137))
    books.do(transfers.move_debt, transfers.Part(ege, 2_000_000, DAY_45), foca)

    assert slices(books, customer_id=buca) == [(1_000_000, 91)]
    assert slices(books, customer_id=foca) == [(2_000_000, 46)]


def test_a_cheque_handed_on_by_a_virman_of_credit_pays_the_other_at_its_maturity(books):
    ege, buca = books.customer("Ege"), books.customer("Buca")
    books.do(late_rates.set_rate, day("2026-01-01"), Decimal(43))
    books.invoice(buca, 1_000_000, on="2026-09-01", due="2026-10-01")
    paper = Details("1", 1_000_000, day("2026-12-10"))
    books.do(receiving.receive, receiving.Handover(ege, day("2026-09-20")), [paper])
    books.do(transfers.move_credit, transfers.Part(ege, 1_000_000, day("2026-09-21")), buca)
    assert slices(books, since=day("2026-12-01"), customer_id=buca) == [(1_000_000, 70)]
