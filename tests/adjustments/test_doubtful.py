import pytest

from tahsil.adjustments import doubtful
from tahsil.adjustments.doubtful import Grounds
from tahsil.core.errors import Refusal
from tahsil.ledger import balances, corrections, reversing
from tahsil.payments import service as payments
from tests.support.books import day
from tests.support.drawer import changes

MOVED, LATER = day("2026-12-10"), day("2026-12-20")


@pytest.fixture
def ege(books):
    return books.customer()


def test_b2_to_b5_from_legal_collection_to_the_final_loss(books, ege):
    invoice = books.invoice(ege, 2_200_000)
    with changes(books) as moved:
        books.do(doubtful.move, [invoice], Grounds("İcra takibi", "2026/41"), day=MOVED)
    assert moved == {"128": 2_200_000, "120": -2_200_000, "654": 2_200_000, "129": -2_200_000}

    with changes(books) as recovered:
        books.pay(ege, 800_000, invoices=[invoice])
    assert recovered == {"102": 800_000, "129": 800_000, "128": -800_000, "644": -800_000}
    case = books.ask(doubtful.case, invoice)
    assert (case.amount, case.provision, case.evidence) == (1_400_000, 1_400_000, "2026/41")

    with pytest.raises(Refusal, match="kararı"):
        books.do(doubtful.lose, invoice, evidence=" ")
    with changes(books) as lost:
        loss = books.do(doubtful.lose, invoice, evidence="Aciz vesikası", day=LATER)
    assert lost == {"129": 1_400_000, "128": -1_400_000}

    with changes(books) as undone:
        books.do(reversing.reverse, loss)
    assert undone == {"129": -1_400_000, "128": 1_400_000}


def test_b6_to_b9_write_offs_late_money_and_rounding(books, ege):
    invoice = books.invoice(ege, 330_000)
    write_off = books.do(corrections.write_off, invoice, day=LATER)
    assert books.accounts(entry_id=write_off) == {"659": 330_000, "120": -330_000}
    for on, income in (("2026-12-21", "649"), ("2027-01-04", "671")):
        late = books.do(payments.recover, write_off, payments.Money(100_000, day(on), "transfer"))
        assert books.accounts(entry_id=late) == {"102": 100_000, income: -100_000}

    short = books.invoice(ege, 100_037)
    books.pay(ege, 100_000)
    assert books.accounts(entry_id=books.do(corrections.round_off, short)) == {
        "659": 37,
        "120": -37,
    }
    books.invoice(ege, 100_000)
    over = books.pay(ege, 100_037)
    assert books.accounts(entry_id=books.do(corrections.round_off, over)) == {"340": 37, "649": -37}


def test_a_recovery_that_bounces_brings_the_provision_back(books, drawer, ege):
    invoice = books.invoice(ege, 1_000_000)
    books.do(doubtful.move, [invoice], Grounds("Dava"), day=MOVED)
    cheque = drawer.take(ege, 400_000, invoices=[invoice])
    assert books.accounts()["129"] == -600_000
    drawer.step(cheque, "bounce")
    assert (books.accounts()["128"], books.accounts()["129"]) == (1_000_000, -1_000_000)


def test_the_secured_part_gets_no_provision_and_its_loss_is_an_expense(books, ege):
    invoices = [books.invoice(ege, 1_000_000), books.invoice(ege, 3_000_000)]
    books.do(doubtful.move, invoices, Grounds("Dava", secured=1_000_000), day=MOVED)
    assert [case.provision for case in books.ask(doubtful.CASES.after, 0, 9)] == [
        750_000,
        2_250_000,
    ]
    loss = books.do(doubtful.lose, invoices[0], evidence="Karar", deductible=False)
    assert books.accounts(entry_id=loss) == {"129": 750_000, "689": 250_000, "128": -1_000_000}


def test_a_provision_can_come_later_and_goes_when_the_debt_is_restored(books, ege):
    invoice = books.invoice(ege, 500_000, due="2026-12-05")
    books.do(doubtful.move, [invoice], Grounds("Dava", is_provided_for=False), day=MOVED)
    assert "129" not in books.accounts()
    books.do(doubtful.provide, invoice, True, day=LATER)
    assert books.accounts()["129"] == -500_000
    books.do(doubtful.restore, invoice)
    [item] = books.ask(balances.open_items, ege)
    assert (item.role, item.due_on, item.amount) == ("receivable", day("2026-12-05"), 500_000)
    assert "129" not in books.accounts()
