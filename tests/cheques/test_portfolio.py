from dataclasses import replace
from decimal import Decimal

import pytest

from tahsil.cheques import history, portfolio, receiving, risk, steps
from tahsil.cheques.clearing import Clearings
from tahsil.cheques.details import Details
from tahsil.cheques.receiving import Handover
from tahsil.cheques.states import Kind, Step
from tahsil.companies import bank_accounts
from tahsil.core.errors import Conflict, NotFound, Refusal
from tahsil.ledger import balances, periods, settling
from tahsil.ledger.journal import PeriodLocked
from tahsil.payments import service as payments
from tests.support.books import day
from tests.support.drawer import changes


@pytest.fixture
def ege(books):
    return books.customer()


def owed(books, customer):
    return [(i.due_on.isoformat(), i.amount) for i in books.ask(balances.open_items, customer)]


def test_the_worked_postings_c1_to_c7(books, drawer, ege):
    books.invoice(ege, 20_000_000)
    with changes(books) as received:
        collected = drawer.take(ege, 3_000_000)
    part_paid, endorsed, returned = (drawer.take(ege, 3_000_000) for _ in range(3))
    assert received == {"101.01": 3_000_000, "120": -3_000_000}
    assert drawer.step(collected, "deposit") == {"101.02": 3_000_000, "101.01": -3_000_000}
    assert drawer.step(collected, "collect") == {"102": 3_000_000, "101.02": -3_000_000}
    assert drawer.step(endorsed, "endorse", holder="İplikçi") == {
        "320": 3_000_000,
        "101.01": -3_000_000,
    }
    assert drawer.step(part_paid, "pledge") == {"101.03": 3_000_000, "101.01": -3_000_000}
    drawer.step(part_paid, "deposit")
    assert drawer.step(part_paid, "bounce", paid=500_000) == {
        "102": 500_000,
        "120": 2_500_000,
        "101.02": -3_000_000,
    }
    assert drawer.step(endorsed, "bounce") == {"120": 3_000_000, "320": -3_000_000}
    assert drawer.step(returned, "return") == {"120": 3_000_000, "101.01": -3_000_000}


def test_a_note_takes_the_same_steps_in_121_and_may_be_paid_in_cash(books, drawer, ege):
    note = drawer.take(ege, 500_000, kind=Kind.NOTE, serial="")
    assert drawer.step(note, "deposit") == {"121.02": 500_000, "121.01": -500_000}
    assert drawer.step(note, "take_back") == {"121.01": 500_000, "121.02": -500_000}
    assert drawer.step(note, "collect", in_cash=True) == {"100": 500_000, "121.01": -500_000}


def test_a_bounce_reopens_exactly_what_that_cheque_paid_at_the_old_due_dates(books, drawer, ege):
    books.invoice(ege, 1_000_000, on="2026-10-01", due="2026-11-01")
    books.invoice(ege, 2_000_000, on="2026-10-15", due="2026-11-15")
    drawer.take(ege, 1_500_000)
    second = drawer.take(ege, 2_000_000)
    books.invoice(ege, 400_000, on="2026-12-20", due="2027-01-20")
    books.do(settling.apply_credit, ege, day=day("2026-12-20"))
    before = books.accounts("2026-12-27")

    drawer.step(second, "bounce")

    assert owed(books, ege) == [("2026-11-15", 1_500_000), ("2027-01-20", 400_000)]
    assert books.accounts("2026-12-27") == before


def test_a_bounce_after_its_spare_money_was_paid_out_makes_that_a_new_debt(books, drawer, ege):
    invoice = books.invoice(ege, 1_000_000, due="2026-12-10")
    cheque = drawer.take(ege, 1_200_000)
    books.do(payments.refund, cheque, payments.Money(200_000, day("2026-12-16"), "transfer"))
    assert drawer.step(cheque, "bounce") == {"120": 1_200_000, "101.01": -1_200_000}
    assert owed(books, ege) == [("2026-12-10", 1_000_000), ("2026-12-28", 200_000)]

    books.do(steps.undo_last, cheque)
    assert (drawer.state(cheque), books.open(invoice), owed(books, ege)) == ("portfolio", 0, [])


def test_an_opening_cheque_pays_nothing_and_becomes_a_new_debt_if_it_bounces(books, drawer, ege):
    paper, opening = Details("41", 600_000, day("2026-12-20")), day("2026-11-30")
    cheque = books.do(receiving.bring_forward, Handover(ege, opening), paper, opening)
    assert books.accounts() == {"101.01": 600_000, "DEVIR": -600_000}
    drawer.step(cheque, "bounce", paid=100_000)
    assert owed(books, ege) == [("2026-12-20", 500_000)]
    assert books.accounts() == {"102": 100_000, "120": 500_000, "DEVIR": -600_000}


def test_risk_keeps_a_cheque_until_it_clears_even_when_endorsed(books, drawer):
    ege = books.customer("Ege Moda Ltd. Şti.", credit_limit=10_000_000)
    books.invoice(ege, 10_000_000)
    own = drawer.take(ege, 2_000_000, drawer="EGE MODA LİMİTED ŞİRKETİ")
    endorsed = drawer.take(ege, 4_000_000, drawer="Buca Giyim")
    books.pay(ege, 100_000, advance=True)
    drawer.step(endorsed, "endorse", holder="İplikçi")

    found = books.ask(risk.of, ege)
    assert found == risk.Risk(10_000_000, 4_000_000, 100_000, 2_000_000, 4_000_000)
    assert (found.total, found.room) == (9_900_000, 100_000)
    assert [each for _customer, each in books.ask(risk.of_everyone)] == [found]
    assert books.ask(risk.warning, ege, 100_000) is None
    assert "₺0,01" in books.ask(risk.warning, ege, 100_001)

    drawer.step(own, "collect", on="2026-12-29")
    assert drawer.step(endorsed, "confirm_paid", on="2026-12-30") == {}
    assert books.ask(risk.of, ege).total == 3_900_000
    assert [
        books.ask(portfolio.uncleared_by_customer, day(f"2026-12-{n}")) for n in (14, 28, 29, 30)
    ] == [{}, {ege: 6_000_000}, {ege: 4_000_000}, {}]


def test_a_bordro_shows_both_average_maturities_and_is_taken_whole(books, ege):
    for amount, due in ((1, "2027-01-15"), (2, "2027-02-14"), (3, "2027-03-31")):
        books.invoice(ege, amount * 1_000_000, due=due)
    papers = [
        Details("2", 3_000_000, day("2027-05-30")),
        Details("1", 3_000_000, day("2027-04-30")),
    ]
    handover = Handover(ege, day("2027-01-04"))
    assert books.ask(receiving.compare, handover, papers).days_later == 72
    with pytest.raises(Refusal, match="sıfırdan büyük"):
        books.do(receiving.receive, handover, [*papers, Details("3", 0, day("2027-04-30"))])

    bordro, cheques = books.ask(portfolio.bordro, books.do(receiving.receive, handover, papers))
    assert (bordro.number, bordro.invoices_due_on) == ("BRD2027-000001", day("2027-03-04"))
    assert [len(books.ask(payments.paid_by, cheque.id)) for cheque in cheques] == [2, 1]


def test_a_repeated_number_is_pointed_out_and_can_be_insisted_on(books, drawer, ege):
    drawer.take(ege, 100_000, serial="0047001", bank="İş Bankası")
    again, handover = (
        Details("47001", 5, day("2027-02-01"), bank="İşbank"),
        Handover(ege, day("2027-01-04")),
    )
    with pytest.raises(receiving.RepeatedNumber, match=r"15\.12\.2026"):
        books.do(receiving.receive, handover, [again])
    books.do(receiving.receive, handover, [replace(again, bank="Akbank")])
    books.do(receiving.receive, handover, [again], allow_repeats=True)
    assert len(books.ask(portfolio.uncleared_of, ege)) == 3


def test_steps_that_cannot_be_are_refused_and_change_nothing(books, other_books, drawer, ege):
    fresh, done = drawer.take(ege, 100_000), drawer.take(ege, 200_000)
    drawer.step(done, "collect", on="2026-12-16")
    before = books.accounts()
    with pytest.raises(Conflict, match="Tahsil edildi"):
        books.do(steps.take, [fresh, done], steps.Move(Step.DEPOSIT, day("2026-12-29")))
    for step, more, words in (
        ("deposit", {"on": "2026-12-14"}, "önce olamaz"),
        ("deposit", {"on": "2027-01-05"}, "gelmemiş"),
        ("endorse", {}, "kime"),
        ("bounce", {"paid": 100_000}, "az olmalı"),
    ):
        with pytest.raises(Refusal, match=words):
            drawer.step(fresh, step, **more)
    with pytest.raises(Refusal, match="çek ya da senede ait"):
        books.do(payments.reverse, fresh)
    with pytest.raises(NotFound):
        other_books.do(steps.take, [fresh], steps.Move(Step.DEPOSIT, day("2026-12-29")))
    assert (books.accounts(), drawer.state(fresh)) == (before, "portfolio")


def test_in_a_locked_period_a_typed_step_is_refused_and_the_banks_moves_on(books, drawer, ege):
    cheque = drawer.take(ege, 100_000)
    books.do(periods.lock, day("2026-12-31"))
    with pytest.raises(PeriodLocked):
        drawer.step(cheque, "collect")
    drawer.step(cheque, "collect", external=True)
    event = books.ask(history.events_of, cheque)[-1]
    assert (event.day, event.booked_on) == (day("2026-12-28"), day("2027-01-01"))
    assert books.ask(portfolio.uncleared_by_customer, day("2026-12-31")) == {ege: 100_000}


def test_steps_are_undone_one_by_one_back_to_before_the_cheque(books, drawer, ege):
    books.invoice(ege, 300_000)
    account = books.do(bank_accounts.add, "Ziraat", "1")
    seen = [books.accounts()]
    cheque = drawer.take(ege, 300_000)
    seen.append(books.accounts())
    drawer.step(cheque, "deposit", bank_account_id=account)
    seen.append(books.accounts())
    drawer.step(cheque, "bounce", paid=1_000)
    for state, holder in (("at_bank", "Ziraat"), ("portfolio", ""), ("cancelled", "")):
        books.do(steps.undo_last, cheque)
        row = books.ask(portfolio.get, cheque)
        assert (row.state, row.holder, books.accounts()) == (state, holder, seen.pop())
    with pytest.raises(Conflict):
        books.do(steps.undo_last, cheque)


def test_a_dollar_cheque_needs_a_rate_when_taken_and_when_collected(books, drawer, ege):
    books.invoice(ege, 100_000, currency="USD", rate=Decimal(48))
    with pytest.raises(Refusal, match="USD kurunu"):
        drawer.take(ege, 100_000, currency="USD")
    cheque = drawer.take(ege, 100_000, currency="USD", rate=Decimal(49))
    with pytest.raises(Refusal, match="USD kurunu"):
        drawer.step(cheque, "collect")
    assert drawer.step(cheque, "collect", rate=Decimal(50)) == {
        "102": 5_000_000,
        "101.01": -4_900_000,
        "646": -100_000,
    }


def test_a_lira_cheque_pays_a_dollar_invoice_and_its_bounce_takes_the_gain_back(books, drawer, ege):
    invoice = books.invoice(ege, 110_000, currency="USD", rate=Decimal(48))
    before = books.accounts()
    cheque = drawer.take(ege, 5_500_000, settles="USD", rate=Decimal(50))
    assert (books.open(invoice), books.accounts()["646"]) == (0, -220_000)
    drawer.step(cheque, "bounce")
    assert (books.open(invoice), books.accounts()) == (110_000, before)


def test_a_matured_cheque_in_the_drawer_is_pointed_out_before_its_time_runs_out(
    books, drawer, ege, clock
):
    local = drawer.take(ege, 1, matures="2027-01-04")
    drawer.take(ege, 1, matures="2027-01-04", drawn_elsewhere=True)
    drawer.step(drawer.take(ege, 1, matures="2027-01-04"), "deposit")
    assert books.ask(portfolio.to_present).number == 0
    clock.set("2027-01-07 09:00")
    assert books.ask(portfolio.to_present) == (1, books.ask(portfolio.get, local).present_by)
    assert books.ask(portfolio.count_for_badge) == 1


def test_a_bank_line_suggests_the_cheque_it_names_or_a_days_cheques_together(books, drawer, ege):
    named, other = (drawer.take(ege, 100_000, serial=serial) for serial in ("0047001", "47002"))
    drawer.take(ege, 100_000, matures="2027-03-01")
    for cheque in (named, other):
        drawer.step(cheque, "deposit")
    clearings = books.ask(Clearings, [100_000, 200_000, 300_000])

    def suggested(amount, text=""):
        found = clearings.of(amount, "TRY", day("2026-12-29"), text)
        return [([cheque.id for cheque in each.cheques], each.names_serial) for each in found]

    assert suggested(100_000, "TAKAS ÇEK NO:47002") == [([other], True), ([named], False)]
    assert suggested(200_000) == [([named, other], False)]
    assert suggested(300_000) == []
