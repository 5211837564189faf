"""A long queue is matched where it matters, and nothing is shown from before a change."""

import pytest

from tahsil.banking import after_import, queue, recorded, refreshing
from tahsil.banking.lines import proposals_of
from tahsil.banking.tables import bank_lines
from tests.support.importing import import_file, ubl, undo_import

NUMBER = "ABC2026000000041"
HEADER = ["Fatura No", "Fatura Tarihi", "Cari Kodu", "Ünvan", "Genel Toplam"]
INVOICES = [HEADER, [NUMBER, "01.12.2026", "120.01.001", "Ege Moda", "777,12"]]


@pytest.fixture
def others(bank, triko, monkeypatch):
    """Lines that nothing below concerns, and enough of them to make the queue long."""
    monkeypatch.setattr(refreshing, "LINES_AT_ONCE", 2)
    monkeypatch.setattr(refreshing, "FEW_LINES", 2)
    bank.load(*(("2026-12-14", 1_001 + n, "ÇINAR TRİKO-FAST-8812345") for n in range(3)))
    return bank.lines()


def stored(books, line):
    return books.ask(queue.get, line.id)


@pytest.mark.parametrize(
    ("amount", "description", "status"),
    [
        (50_000, "HASAN DEMİRCİ-abc 2026 000000041-FAST", "applied"),
        (77_712, "HASAN DEMİRCİ-FAST-8812345", "review"),
        (50_000, "EGE MODA-FAST-8812345", "review"),
    ],
)
def test_an_import_matches_the_lines_that_it_concerns_and_flags_the_rest(
    books, bank, moda, others, amount, description, status
):
    line = bank.receive(amount, description)
    import_file(books, "invoices", INVOICES)
    line = stored(books, line)
    assert (line.status, line.is_stale) == (status, False)
    assert [share.number for share in proposals_of(line)[0].shares] == [NUMBER]
    assert all(stored(books, other).is_stale for other in others)


def test_an_undo_matches_the_lines_that_counted_on_its_invoices(books, bank, moda, others):
    outcome = import_file(books, "invoices", INVOICES)
    line = bank.receive(77_712, "HASAN DEMİRCİ-FAST-8812345")
    assert line.customer_id == moda
    undo_import(books, outcome)
    assert proposals_of(stored(books, line)) == []
    assert all(stored(books, other).is_stale for other in others)


def test_a_line_applies_when_an_e_fatura_only_gives_an_invoice_its_number(books, bank, others):
    invoice = books.invoice(books.customer(tax_id="4540536920"), 120_000, ettn="e-1")
    bank.receive(50_000, f"HASAN DEMİRCİ-{NUMBER}-FAST")
    import_file(books, "invoices", ubl(NUMBER, ettn="E-1"))
    assert books.open(invoice) == 70_000


def test_a_line_finds_the_customer_whom_an_import_adds(books, bank, others):
    line = bank.receive(500_000, "KARDELEN DOKUMA LTD ŞTİ-FAST-8812345")
    import_file(books, "customers", [["Kod", "Ünvan"], ["K1", "Kardelen Dokuma Ltd. Şti."]])
    assert stored(books, line).customer_id
    assert all(stored(books, other).is_stale for other in others)


def test_a_large_import_matches_every_line(books, moda, others, monkeypatch):
    monkeypatch.setattr(after_import, "POSTED_MAX", 2)
    import_file(books, "invoices", INVOICES)
    assert not books.ask(refreshing.is_behind)


def test_lines_past_the_page_compete_for_invoices_and_are_matched_later(books, bank, moda, others):
    early = bank.receive(77_712, "EGE MODA-FAST-8812345", on="2026-12-10")
    late = bank.receive(77_712, "EGE MODA-ft no 41-FAST-8812346")
    books.invoice(moda, 77_712, on="2026-11-01", number=NUMBER)
    younger = books.invoice(moda, 77_712)
    books.do(refreshing.catch_up_on, lambda tx: [queue.get(tx, early.id)])
    assert [share.invoice_id for share in proposals_of(stored(books, early))[0].shares] == [younger]
    assert stored(books, late).is_stale


def test_a_later_line_is_flagged_when_an_earlier_one_takes_its_invoice(books, bank, moda, others):
    books.invoice(moda, 77_712)
    early = bank.receive(77_712, "KARDELEN DOKUMA-FAST-8812345", on="2026-12-10")
    late = bank.receive(77_712, "EGE MODA-FAST-8812346")
    with books.write() as tx:
        for line in others:
            tx.update(bank_lines, line.id, is_stale=True)
        changed = {"description": "EGE MODA", "customer_id": moda, "is_stale": True}
        tx.update(bank_lines, early.id, **changed)
    books.do(refreshing.catch_up_on, lambda tx: [queue.get(tx, early.id)])
    assert (stored(books, early).confidence >= 90, stored(books, late).is_stale) == (True, True)


def test_a_line_that_finds_its_customer_is_matched_with_that_customers_lines(
    books, bank, moda, others
):
    named = bank.receive(77_712, "EGE MODA-FAST-8812345", on="2026-12-10")
    quoting = bank.receive(77_712, f"HASAN DEMİRCİ-{NUMBER}-FAST")
    invoice = books.invoice(moda, 77_712, number=NUMBER)
    for line in (named, quoting):
        books.do(refreshing.catch_up_on, lambda tx, id=line.id: [queue.get(tx, id)])
    assert books.open(invoice) == 0
    assert invoice not in bank.invoices_for(named)


def test_a_line_that_comes_into_view_as_another_applies_is_matched_too(books, bank, moda, others):
    bank.receive(77_712, f"HASAN DEMİRCİ-{NUMBER}-FAST", on="2026-12-10")
    books.invoice(moda, 77_712, number=NUMBER)

    def shown(tx):
        return queue.first_lines(tx, most=1)

    books.do(refreshing.catch_up_on, shown)
    assert [(line.id, line.is_stale) for line in books.ask(shown)] == [(others[0].id, False)]


@pytest.mark.parametrize("engine", ["sqlite"])
def test_an_export_holds_no_suggestion_from_before_a_change(
    books, bank, web, moda, others, monkeypatch
):
    monkeypatch.setattr(queue, "PAGE_SIZE", 1)
    bank.receive(77_712, "HASAN DEMİRCİ-FAST-8812345")
    books.invoice(moda, 77_712)
    assert "Ege Moda" in web.signed_in().get("/bank?export=listing.csv").text


def test_a_line_is_compared_only_with_payments_near_its_amount(books, bank, moda, monkeypatch):
    payments = [books.pay(moda, 100_000 * n, on="2026-12-14") for n in range(1, 9)]
    compared, is_about = [], recorded.is_about
    monkeypatch.setattr(recorded, "is_about", lambda *two: compared.append(two) or is_about(*two))
    line = bank.receive(299_163, "EGE MODA-FAST-8812345")
    assert [target.id for target in bank.best(line).targets] == [payments[2]]
    assert set(compared) == {(300_000, 299_163)}


@pytest.mark.parametrize("engine", ["sqlite"])
def test_noticing_a_posting_does_not_read_the_lines_that_are_flagged_already(books, bank, moda):
    def steps(day, count):
        bank.load(*((day, 1_001 + n, "HASAN DEMİRCİ") for n in range(count)))
        for _again in range(2):
            books.invoice(moda, 77_712)
            with books.write() as tx:
                ticks = []
                tx.connection.raw.set_progress_handler(lambda ticks=ticks: ticks.append(0), 1)
                refreshing.notice_changes(tx)
                tx.connection.raw.set_progress_handler(None, 0)
        return len(ticks)

    few = steps("2026-12-14", 2)
    assert steps("2026-12-15", 100) < few + 100
