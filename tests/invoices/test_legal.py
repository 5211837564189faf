"""The integrator's e-Fatura comes back for a sale that Tahsil already holds."""

from datetime import date
from decimal import Decimal

import pytest

from tahsil.adjustments import transfers
from tahsil.core.errors import Refusal
from tahsil.invoices import legal, service
from tahsil.invoices.document import Document, VatShare
from tahsil.ledger import corrections, periods
from tests.support.invoice_lines import line, sell

IMPORT = 77
LEGAL_NUMBER = "EGE2026000000345"


@pytest.fixture
def sale(books):
    id = sell(books, books.customer(), line("1000"), on="2026-12-01")
    return books.ask(service.get, id)


def e_fatura(sale, base=100_000, *, ettn=True, on=date(2026, 12, 3), number=LEGAL_NUMBER, **more):
    shares = [VatShare(Decimal(10), base, base // 10)]
    more |= {"ettn": sale.ettn.upper() if ettn else None, "import_id": IMPORT}
    return Document(sale.customer_id, number, on, on, base + base // 10, shares, **more)


def bring(books, document):
    with books.write() as tx:
        [match] = legal.sort_out(tx, [document])
        if match.outcome in (legal.LINK, legal.WAIT):
            legal.take(tx, document, match)
    return match.outcome


def test_it_is_linked_by_ettn_and_both_numbers_find_the_invoice(books, sale):
    assert bring(books, e_fatura(sale)) is legal.LINK
    assert bring(books, e_fatura(sale)) is legal.KNOWN
    assert books.accounts()["120"] == 110_000
    assert {books.ask(service.by_number, n).id for n in (sale.number, LEGAL_NUMBER)} == {sale.id}
    assert len(books.ask(service.lines_of, sale.id)) == 1


def test_an_integrator_may_keep_the_number(books, sale):
    assert bring(books, e_fatura(sale, 100_010, ettn=False, number=sale.number)) is legal.LINK
    assert books.open(sale.id) == 110_011


@pytest.mark.parametrize("paid", [0, 50_000, 110_000])
@pytest.mark.parametrize("base", [90_000, 120_000])
def test_its_amounts_win_and_an_undo_gives_the_old_ones_back(books, sale, paid, base):
    payment = paid and books.pay(sale.customer_id, paid)
    before, payable = books.accounts(), base + base // 10
    bring(books, e_fatura(sale, base))
    assert (books.accounts()["600"], books.accounts()["391.10"]) == (-base, -base // 10)
    assert books.ask(service.get, sale.id).payable == payable
    assert books.open(sale.id) == max(payable - paid, 0)
    assert books.open(payment) == max(paid - payable, 0)

    books.do(legal.undo_import, IMPORT)
    after = books.accounts()
    assert [after[code] for code in ("600", "391.10")] == [before["600"], before["391.10"]]
    assert books.open(sale.id) - books.open(payment) == 110_000 - paid
    assert books.ask(service.get, sale.id) == sale


def test_another_exchange_rate_changes_the_lira_value_and_the_realised_gain(books):
    dollars = {"currency": "USD", "rate": Decimal(48)}
    id = sell(books, books.customer(), line("1000"), on="2026-12-01", **dollars)
    sale = books.ask(service.get, id)
    books.pay(sale.customer_id, 110_000, currency="USD", rate=Decimal(50))
    bring(books, e_fatura(sale, currency="USD", rate=Decimal(49)))
    expected = {"102": 5_500_000, "600": -4_900_000, "391.10": -490_000, "646": -110_000}
    assert books.accounts() == expected


@pytest.mark.parametrize("base", [99_900, 100_000, 100_100])
@pytest.mark.parametrize("rate", [47, 49])
def test_undoing_another_exchange_rate_leaves_no_gain_or_loss(books, base, rate):
    id = sell(books, books.customer(), line("1000"), currency="USD", rate=Decimal(48))
    before = books.accounts()
    bring(books, e_fatura(books.ask(service.get, id), base, currency="USD", rate=Decimal(rate)))
    assert books.accounts()["600"] == -base * rate
    books.do(legal.undo_import, IMPORT)
    assert books.accounts() == before


def test_a_part_that_another_customer_took_over_and_paid_stays_paid(books, sale):
    other, part = books.customer("Şube"), transfers.Part(sale.customer_id, 50_000, sale.issued_on)
    books.do(transfers.move_debt, part, other)
    payment = books.pay(other, 40_000)
    bring(books, e_fatura(sale, 99_000))
    assert (books.open(sale.id), books.open(payment)) == (68_900, 0)


def test_a_linked_invoice_can_be_cancelled_exactly(books, sale):
    books.pay(sale.customer_id, 115_000)
    bring(books, e_fatura(sale, 104_000))
    books.do(service.cancel, sale.id)
    assert books.accounts() == {"102": 115_000, "340": -115_000}


def test_the_difference_stays_out_of_a_locked_month(books, sale):
    books.do(periods.lock, date(2026, 12, 31))
    bring(books, e_fatura(sale, 99_000))
    assert (books.accounts("2026-12-31")["120"], books.accounts()["120"]) == (110_000, 108_900)


def test_a_near_one_waits_outside_the_books_until_a_person_links_it(books, sale):
    assert bring(books, e_fatura(sale, 101_000, ettn=False)) is legal.WAIT
    assert bring(books, e_fatura(sale, 101_000, ettn=False)) is legal.KNOWN
    assert books.accounts()["120"] == 110_000
    [waiting] = books.ask(legal.waiting)
    assert books.ask(legal.candidates, waiting) == [sale]
    books.do(legal.link, waiting.id, sale.id)
    assert (books.accounts()["120"], books.ask(legal.count_waiting)) == (111_100, 0)


def test_a_person_may_say_that_it_is_another_sale(books, sale):
    bring(books, e_fatura(sale, ettn=False))
    apart = books.do(legal.keep_apart, books.ask(legal.waiting)[0].id)
    assert books.ask(service.get, apart).import_id == IMPORT
    assert books.accounts()["120"] == 220_000
    assert bring(books, e_fatura(sale, ettn=False)) is legal.NEW  # and a duplicate to the journal


def test_a_far_one_is_new(books, sale):
    assert bring(books, e_fatura(sale, 150_000, ettn=False)) is legal.NEW
    assert bring(books, e_fatura(sale, ettn=False, on=date(2026, 12, 30))) is legal.NEW


def test_one_that_cannot_be_linked_waits_and_says_why(books, sale):
    books.do(corrections.write_off, sale.id)
    bring(books, e_fatura(sale, 90_000))
    [waiting] = books.ask(legal.waiting)
    with pytest.raises(Refusal, match="değersiz alacak"):
        books.do(legal.link, waiting.id, sale.id)
