from datetime import date
from decimal import Decimal

import pytest

from tahsil.invoices import service as invoices
from tahsil.lookup import (
    customer_list,
    customer_search,
    filters,
    invoice_list,
    paging,
    payment_list,
)
from tahsil.lookup.filters import Filter
from tahsil.lookup.paging import Window
from tahsil.payments import service as payments


@pytest.fixture
def trade(books):
    isik = books.customer("Işık Giyim", code="120.02", rep_id=7)
    cinar = books.customer("Çınar Moda", code="120.01", tax_id="4540536920")
    books.customer("İnci Örme", code="120.03")
    paid = books.invoice(isik, 125_040, "2026-10-01", number="A-1")
    books.invoice(isik, 200_000, "2026-11-01", number="A-2")
    books.invoice(cinar, 300_000, "2026-12-20", number="A-3")
    books.invoice(cinar, 10_000, "2026-11-02", number="B-4", currency="USD", rate=Decimal(48))
    books.do(invoices.cancel, books.invoice(cinar, 999, "2026-12-21", number="A-5"))
    books.invoice(cinar, 20_000, "2026-12-22", number="İADE-6", kind="credit_note")
    payment = books.pay(isik, 150_000, "2026-11-05", [paid], reference="ÖDEME Dekont 8841")
    books.do(payments.refund, payment, payments.Money(4960, date(2026, 11, 6), "cash"))
    books.do(payments.reverse, books.pay(cinar, 777, "2026-12-23"))
    return isik, cinar


def numbers(books, chosen, *order, **options):
    with books.read(**options) as tx:
        window = Window(*order or ("issued_on", True))
        found = invoice_list.listed(invoice_list.find(tx, chosen), window)
        return [each.invoice.number for each in found]


def totals(books, chosen, *method, of=invoice_list):
    with books.read() as tx:
        return of.totals(of.find(tx, chosen, *method))


def test_each_tab_holds_its_invoices(books, trade):
    assert {tab: numbers(books, Filter(tab)) for tab in invoice_list.TABS} == {
        "all": ["İADE-6", "A-5", "A-3", "B-4", "A-2", "A-1"],
        "open": ["A-3", "B-4", "A-2"],
        "overdue": ["B-4", "A-2"],
        "closed": ["A-1"],
        "credit_notes": ["İADE-6"],
        "cancelled": ["A-5"],
    }
    assert numbers(books, Filter("open", customer_id=trade[1])) == ["A-3", "B-4"]
    assert numbers(books, Filter(), rep_id=7) == ["A-2", "A-1"]
    assert numbers(books, Filter("open"), "customer", False, 1, 2) == ["A-3", "A-2"]
    assert numbers(books, Filter(start=date(2026, 11, 1), end=date(2026, 11, 2))) == ["B-4", "A-2"]


def test_totals_keep_currencies_apart_and_follow_the_journal(books, trade):
    payable, still_open = {"TRY": 605_040, "USD": 10_000}, {"TRY": 480_000, "USD": 10_000}
    assert totals(books, Filter()) == (6, payable, still_open)
    books.pay(trade[1], 80_000, "2027-01-04")
    assert totals(books, Filter()).open == {"TRY": 400_000, "USD": 10_000}


@pytest.mark.parametrize("few", [500, 0])
def test_the_search_box_takes_a_name_a_number_or_an_amount(books, trade, few, monkeypatch):
    monkeypatch.setattr(paging, "FEW_ROWS", few)
    monkeypatch.setattr(customer_search, "FEW_CUSTOMERS", few)
    found = {
        "ISIK": ["A-2", "A-1"],
        "b 4": ["B-4"],
        "iade6": ["İADE-6"],
        "1.250": ["A-1"],
        "₺1.250,40": ["A-1"],
        "1.250,41": [],
        "%": [],
    }
    for text, expected in found.items():
        assert numbers(books, Filter(text=text)) == expected
        assert totals(books, Filter(text=text)).rows == len(expected)


def test_in_a_large_book_a_number_is_found_by_its_beginning_or_its_serial(
    books, trade, monkeypatch
):
    monkeypatch.setattr(filters, "SMALL_BOOK", 3)
    for number in ("EGE2025000001234", "EGE2026000001234", "IZM2026000001234", "EGE2026000012345"):
        books.invoice(trade[0], 7777, number=number)
    books.pay(trade[0], 5, "2026-12-24", method="cash")
    found = {
        "1234": ["EGE2025000001234", "EGE2026000001234", "IZM2026000001234"],
        "2026000001234": ["EGE2026000001234", "IZM2026000001234"],
        "ege 2026": ["EGE2026000001234", "EGE2026000012345"],
        "iade 6": ["İADE-6"],
        "1.250": ["A-1"],
        "234": [],
    }
    for text, expected in found.items():
        assert numbers(books, Filter(text=text), "number") == expected
    assert len(numbers(books, Filter(text="234", anywhere=True))) == 4
    assert totals(books, Filter(text="000001"), of=payment_list).amount == {"TRY": 5}
    assert totals(books, Filter(text="8841"), of=payment_list).rows == 0
    assert totals(books, Filter(text="8841", anywhere=True), of=payment_list).rows == 1


def test_payments_show_what_they_paid_and_add_up_net_of_refunds(books, trade):
    with books.read() as tx:
        reversed_one, refund, payment = payment_list.latest(tx, Filter(), 9)
        by_tab = [totals(books, Filter(tab), of=payment_list).rows for tab in payment_list.TABS]
        assert totals(books, Filter(), of=payment_list).amount == {"TRY": 145_040}
        assert totals(books, Filter(), "cash", of=payment_list).amount == {"TRY": -4960}
        assert list(payment_list.latest(tx, Filter(text="ödeme DEKONT 88"), 9)) == [payment]
    assert by_tab == [3, 1, 1, 1]
    assert ([(each.number, each.amount) for each in payment.paid], payment.credit) == (
        [("A-1", 125_040)],
        20_000,
    )
    assert (refund.signed, reversed_one.paid) == (-4960, [])


@pytest.mark.parametrize("sort", ["balance", "overdue"])
@pytest.mark.parametrize("narrowed", [{}, {"tab": "owing"}, {"tab": "credit"}, {"text": "moda"}])
def test_the_totals_of_customers_give_their_order_too(books, trade, monkeypatch, sort, narrowed):
    with books.read() as tx:
        expected = list(customer_list.find(tx, **narrowed).ids(Window(sort, True)))
        found = customer_list.find(tx, **narrowed)
        assert found.totals().rows == len(expected) > 0
        monkeypatch.setattr(tx, "all", None)
        assert list(found.ids(Window(sort, True))) == expected
    assert expected[0] == trade[narrowed.get("tab") != "credit"]


def test_customers_sort_in_turkish_order_and_by_what_they_owe(books, trade):
    def initials(sort, descending=False, **narrowed):
        ids = customer_list.find(tx, **narrowed).ids(Window(sort, descending))
        return "".join(each.customer.name[0] for each in customer_list.listed(tx, ids))

    with books.read() as tx:
        assert initials("name") == initials("code") == initials("balance", True) == "ÇIİ"
        assert initials("last_payment", True) == "IÇİ"
        assert (initials("name", text="454 20"), initials("name", text="454,20")) == ("Ç", "")
        assert initials("name", tab="owing") == initials("name", tab="overdue") == "ÇI"
        assert initials("name", tab="credit") == "I"
        assert initials("name", text="MODA cinar") == initials("name", text="45405") == "Ç"
        sums = customer_list.find(tx).totals()
    assert sums.balance == {"TRY": 460_000, "USD": 10_000}
    assert sums.overdue == {"TRY": 200_000, "USD": 10_000}
