"""Deciding lines, undoing that, and suggestions that follow the books."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tahsil.banking import decisions, learning, overview, upkeep
from tahsil.banking.lines import proposals_of, version_of
from tahsil.banking.matching.values import Kind
from tahsil.banking.posting import Part
from tahsil.core.errors import Conflict, NotFound, Refusal
from tahsil.customers import service as customers
from tahsil.db.ids import ID_MAX
from tahsil.payments import service as payments
from tahsil.rates import service as rates
from tahsil.reminders import disputes
from tests.support.books import day
from tests.support.importing import import_file

NUMBER = "ABC2026000000041"


def accept_all(books):
    accepted, after = [], 0
    while after is not None:
        batch = books.do(decisions.accept_sure, ID_MAX, after, most=2)
        accepted, after = accepted + batch.accepted, batch.after
    return accepted


def test_money_of_december_matched_in_january_is_gone_from_the_year_end(books, bank, moda):
    invoice = books.invoice(moda, 123_456)
    line = bank.receive(123_456, "EGE MODA", on="2026-12-30")
    assert books.ask(overview.customers_likely_paid, [moda]) == {moda}

    books.do(decisions.accept, line.id)

    assert books.open(invoice) == 0
    assert "120" not in books.accounts(as_of="2026-12-31")
    assert books.ask(overview.customers_likely_paid, [moda]) == set()


def test_two_people_accepting_one_line_post_it_once(books, bank, moda):
    books.invoice(moda, 123_456)
    line = bank.receive(123_456, "EGE MODA")

    def accept(_person):
        try:
            return books.do(decisions.accept, line.id)
        except Conflict:
            return "too late"

    with ThreadPoolExecutor(4) as people:
        assert list(people.map(accept, range(4))).count("too late") == 3
    assert books.accounts()["102"] == 123_456


def test_accepting_all_takes_the_sure_and_a_round_sum_leaves_them_their_invoices(books, bank, moda):
    oldest = books.invoice(moda, 123_456, on="2026-10-01")
    twins = [books.invoice(moda, 88_801, on=f"2026-11-0{n}") for n in (1, 2)]
    newest = books.invoice(moda, 900_001)
    bank.load(
        ("2026-12-10", 500_000, "EGE MODA cari hesaba"),
        ("2026-12-11", 88_801, "EGE MODA"),
        ("2026-12-12", 88_801, "EGE MODA"),
        ("2026-12-13", 123_456, "EGE MODA"),
        ("2026-12-14", 400_001, "HASAN KAYA"),
    )

    assert len(accept_all(books)) == 4

    assert [books.open(id) for id in (oldest, *twins, newest)] == [0, 0, 0, 400_001]
    assert books.ask(overview.waiting) == (1, 0, 400_001)
    assert bank.invoices_for(bank.lines()[-1]) == [newest]


def test_an_undone_line_never_applies_by_itself_again(books, bank, moda):
    invoice = books.invoice(moda, 120_000, number=NUMBER)
    line = bank.receive(120_000, f"EGE MODA {NUMBER}")

    books.do(decisions.undo, line.id)
    books.invoice(moda, 5_000)

    assert (bank.again(line).status, accept_all(books)) == ("review", [])
    assert books.open(invoice) == 120_000
    books.do(decisions.accept, line.id)
    assert books.open(invoice) == 0


def test_a_line_that_came_before_its_invoice_applies_when_the_invoice_comes(books, bank, moda):
    bank.receive(120_000, f"HASAN KAYA {NUMBER}")
    rows = [
        ["Fatura No", "Tarih", "Cari Kodu", "Genel Toplam"],
        [NUMBER, "01.12.2026", "120.01.001", 1200],
    ]
    import_file(books, "invoices", rows)
    assert books.accounts()["102"] == 120_000


def test_the_worker_refreshes_the_queue_though_nobody_looks(books, bank, moda):
    bank.receive(123_456, "HASAN KAYA")
    books.invoice(moda, 123_456)
    upkeep.refresh_every_company(books.database)
    assert books.ask(overview.customers_likely_paid, [moda]) == {moda}


def test_a_suggestion_that_the_books_have_overtaken_is_not_posted(books, bank, moda):
    first, second = (books.invoice(moda, 123_456, on=f"2026-11-0{n}") for n in (1, 2))
    line = bank.receive(123_456, "EGE MODA")
    books.pay(moda, 123_456, "2026-11-15", [first], "cash")

    with pytest.raises(Conflict):
        books.do(decisions.accept, line.id, version=version_of(proposals_of(line)))

    assert bank.invoices_for(line) == [second]


def test_a_line_is_split_between_customers_and_credit_and_undone_whole(books, bank, moda, triko):
    one, two = books.invoice(moda, 100_000), books.invoice(triko, 200_000)
    line = bank.receive(300_000, "GRUP ÖDEMESİ")
    parts = [Part(moda, 100_000, one), Part(triko, 150_000, two), Part(triko, 50_000)]
    with pytest.raises(Refusal, match=r"2\.500,00"):
        books.do(decisions.assign, line.id, parts[:2])

    books.do(decisions.assign, line.id, parts)

    assert (books.open(one), books.open(two), books.accounts()["340"]) == (0, 50_000, -50_000)
    with pytest.raises(Refusal):
        books.do(payments.reverse, bank.payments_of(line)[0])
    books.do(decisions.undo, line.id)
    assert set(books.accounts()) == {"120", "600"}


def test_another_companys_line_or_invoice_is_not_found(books, other_books, bank, moda):
    line, stranger = bank.receive(100, "X"), other_books.customer()
    with pytest.raises(NotFound):
        other_books.do(decisions.set_aside, line.id)
    with pytest.raises(NotFound):
        books.do(decisions.assign, line.id, [Part(moda, 100, other_books.invoice(stranger, 100))])


def test_unknown_money_is_parked_and_later_given_to_its_customer(books, bank, moda):
    line = bank.receive(750_000, "HASAN KAYA")
    books.do(decisions.park, line.id)
    assert books.accounts() == {"102": 750_000, "336": -750_000}
    assert books.ask(overview.unknown_money).lira == 750_000

    invoice = books.invoice(moda, 750_000)
    books.do(decisions.assign, line.id, [Part(moda, 750_000, invoice)])

    assert books.accounts() == {"102": 750_000, "600": -750_000}
    books.do(decisions.undo, line.id)
    assert books.accounts() == {"120": 750_000, "600": -750_000}


def test_what_is_set_aside_can_be_brought_back(books, bank, moda):
    invoice = books.invoice(moda, 123_456)
    line = bank.receive(123_456, "VERGİ DAİRESİ KDV İADESİ")
    assert (line.status, line.kind) == ("other", "tax_refund")

    books.do(decisions.undo, line.id)
    assert bank.invoices_for(line) == [invoice]

    books.do(decisions.set_aside, line.id, Kind.LOAN)
    books.customer("Yeni Cari")
    assert (bank.again(line).status, bank.again(line).kind) == ("other", "loan")


def test_a_confirmed_payer_is_learned_and_an_undo_unlearns_them(books, bank, moda):
    books.invoice(moda, 123_456)
    books.invoice(moda, 9_000_001)
    first = bank.receive(123_456, "Gönd: HASAN KAYA mal bedeli 0046-Akbank FAST işlemi")
    second = bank.receive(500_000, "HASAN KAYA*0062*cari*12345*FAST", on="2026-12-16")
    assert first.confidence < 90
    assert second.customer_id is None

    books.do(decisions.accept, first.id)

    assert (bank.again(second).customer_id, bank.again(second).confidence >= 90) == (moda, True)
    assert [payer.value for payer in books.ask(learning.every)] == ["hasan kaya"]
    books.do(decisions.undo, first.id)
    assert bank.again(second).customer_id is None


def test_a_customer_who_pays_for_another_once_is_not_learned(books, bank, moda, triko):
    line = bank.receive(100_000, "ÇINAR TRİKO A.Ş.")
    books.do(decisions.assign, line.id, [Part(moda, 100_000)])
    assert books.ask(learning.every) == []


def test_a_bank_fee_stays_open_unless_it_is_written_off(books, bank, moda):
    invoice = books.invoice(moda, 1_234_567)
    line = bank.receive(1_233_930, "EGE MODA")
    books.do(decisions.accept, line.id, write_off_fee=True)
    assert (books.open(invoice), books.accounts()["659"]) == (0, 637)

    books.do(decisions.undo, line.id)
    bank.lines()
    books.do(decisions.accept, line.id)
    assert (books.open(invoice), "659" in books.accounts()) == (637, False)


def test_the_whole_balance_reference_is_exact_and_pays_the_oldest(books, bank, moda):
    old, new = books.invoice(moda, 100_000, on="2026-10-01"), books.invoice(moda, 100_000)
    reference = books.ask(customers.get, moda).reference.lower()
    line = bank.receive(150_000, f"HASAN KAYA {reference[:6]} {reference[6:]}")
    assert (line.status, books.open(old), books.open(new)) == ("applied", 0, 50_000)


def test_dollars_wait_for_the_days_rate(books, bank, moda):
    invoice = books.invoice(moda, 110_000, number=NUMBER, currency="USD", rate=Decimal(48))
    line = bank.receive(110_000, NUMBER, currency="USD")
    assert line.status == "review"

    books.do(rates.set_rate, "USD", day("2026-12-15"), Decimal(50))

    assert (bank.again(line).status, books.open(invoice)) == ("applied", 0)
    assert (books.accounts()["102"], books.accounts()["646"]) == (5_500_000, -220_000)


def test_lira_for_a_dollar_invoice_waits_for_a_person_and_their_rate(books, bank, moda):
    invoice = books.invoice(moda, 110_000, number=NUMBER, currency="USD", rate=Decimal(48))
    line = bank.receive(5_500_000, f"EGE MODA {NUMBER}")
    with pytest.raises(Refusal, match="USD"):
        books.do(decisions.accept, line.id)

    books.do(decisions.accept, line.id, rate=Decimal(50))

    assert (books.open(invoice), books.accounts()["102"]) == (0, 5_500_000)


def test_a_sum_on_account_passes_over_an_invoice_that_is_disputed_later(books, bank, moda):
    older, younger = (books.invoice(moda, 1_234_567, on=on) for on in ("2026-10-01", "2026-11-01"))
    line = bank.receive(500_000, "EGE MODA cari hesaba")
    assert bank.invoices_for(line) == [older]
    dispute = books.do(disputes.open_dispute, older, "Renk farkı")
    assert bank.invoices_for(line) == [younger]
    books.do(disputes.end, dispute, disputes.WITHDRAWN)
    assert bank.invoices_for(line) == [older]


@pytest.mark.parametrize("engine", ["postgresql"])
def test_an_entry_that_commits_after_a_later_one_is_noticed(books, bank, moda, triko):
    books.invoice(moda, 123_456)
    line = bank.receive(123_456, "EGE MODA")
    with books.write() as slow:
        payments.record(slow, moda, payments.Money(123_456, line.booked_on, "transfer"))
        books.invoice(triko, 700)
        assert bank.best(line).action == "pay"
    assert bank.best(line).action == "link"
