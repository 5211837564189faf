import io
import tracemalloc
from collections import Counter
from datetime import date
from decimal import Decimal
from functools import partial

import openpyxl
import pytest
from beancount import loader
from beancount.core import data

from tahsil.adjustments import exchange
from tahsil.cheques import portfolio
from tahsil.companies import settings
from tahsil.ledger.accounts import AccountCodes
from tahsil.reports import beancount, handovers, journal_files, luca
from tahsil.serving.downloads import download
from tests.support.books import day
from tests.support.importing import import_file
from tests.support.reports import report, vat

E_INVOICE = "ABC2026000000001"


@pytest.fixture
def month(books):
    """An opening item, an imported e-Fatura, a dollar invoice of Tahsil's own, and two payments."""
    customer = books.customer('=Ege "Moda" \\ Ltd.', code="120.01.007")
    books.do(settings.save, AccountCodes(codes={"bank": "102.01", "sales": "600.01"}))
    books.invoice(customer, 5_000, "2026-09-01", kind="opening", booked_on=date(2026, 11, 30))
    shares = [vat(10, 100_000, 10_000)]
    imported = books.invoice(customer, 110_000, number=E_INVOICE, vat_shares=shares, import_id=1)
    books.invoice(customer, 10_000, "2026-12-02", number="D1", currency="USD", rate=Decimal(48))
    books.pay(customer, 110_000, "2026-12-10", [imported], note="Aralık\nödemesi")
    books.pay(customer, 10_000, "2026-12-11", currency="USD", rate=Decimal(50), in_lira=True)
    return customer


@pytest.fixture
def export(tahsil, tmp_path):
    def run(format, *arguments):
        path = tmp_path / ("fisler.beancount" if format == "beancount" else "fisler.xlsx")
        result = tahsil("export", "journal", "--format", format, "--output", path, *arguments)
        assert result.status == 0, result.err
        return path if format == "beancount" else list(openpyxl.load_workbook(path).active.values)

    return run


@pytest.mark.parametrize("days", [[], ["--from", "2026-12-05"]])
def test_beancount_loads_the_export_and_agrees_with_the_trial_balance(books, month, export, days):
    last = agreeing_with_the_trial_balance(books, export("beancount", *days).read_text("utf-8"))
    assert last.payee == '=Ege "Moda" \\ Ltd.'


def test_beancount_loads_the_demo_through_the_api(site, demo):
    agreeing_with_the_trial_balance(demo, site.api(books=demo).get("/beancount").text)


def agreeing_with_the_trial_balance(books, ledger):
    found, errors, _options = loader.load_string(ledger)

    assert errors == []
    codes = {each.account: each.meta["code"] for each in found if isinstance(each, data.Open)}
    balances = Counter()
    for transaction in data.filter_txns(found):
        for posting in transaction.postings:
            balances[codes[posting.account]] += posting.units.number * 100
    trial = report(books, "trial-balance")["accounts"]
    assert balances == {account["code"]: account["balance"] for account in trial}
    return transaction


def test_the_plain_workbook_has_every_line_under_the_companys_codes(books, month, export):
    *rows, total = export("xlsx")[4:]

    balances = Counter()
    for row in rows:
        balances[row[4]] += round((row[8] - row[9]) * 100)
    assert {code: lira for code, lira in balances.items() if lira} == books.accounts()
    assert total[8] == total[9] > 0


def test_the_journal_of_one_account(books, month):
    journal = report(books, "journal", account="102.01")

    assert [row["debit"] for row in journal["rows"]] == [110_000, 500_000]
    assert (journal["debit"], journal["credit"]) == (610_000, 0)


def test_luca_gets_what_the_integrator_does_not_send(month, export):
    header, *rows = export("luca")

    assert header[:4] == ("Fiş No", "Fiş Tarihi", "Fiş Açıklama", "Hesap Kodu")
    assert len(header) == 14
    assert [(row[0], row[1], row[3], row[7], row[8], *row[11:]) for row in rows] == [
        (1, "02/12/2026", "120.01.007", 4800, 0, "USD", 48, 100),
        (1, "02/12/2026", "600.01", 0, 4800, None, None, None),
        (2, "10/12/2026", "102.01", 1100, 0, None, None, None),
        (2, "10/12/2026", "120.01.007", 0, 1100, None, None, None),
        (3, "11/12/2026", "102.01", 5000, 0, None, None, None),
        (3, "11/12/2026", "120.01.007", 0, 4800, "USD", 48, 100),
        (3, "11/12/2026", "646", 0, 200, None, None, None),
    ]
    everything = export("luca", "--everything")[1:]
    assert everything[-1][0] == 5
    assert {row[4] for row in everything if row[10] == "EF"} == {E_INVOICE}


def test_luca_is_told_what_of_an_imported_return_became_credit(books, export):
    customer = books.customer(code="C1")
    books.invoice(customer, 300, import_id=1)
    books.invoice(customer, 1_000, "2026-12-02", kind="credit_note", import_id=1)

    assert [(row[3], row[7], row[8]) for row in export("luca")[1:]] == [
        ("340", 0, 7),
        ("120", 7, 0),
    ]


def test_only_new_entries_include_those_booked_into_an_exported_month(books, month, export, tahsil):
    first = export("luca", "--to", "2026-12-31")
    books.pay(month, 123, "2026-12-03")

    assert [row[7] for row in export("luca", "--only-new")[1:]] == [1.23, 0]
    with books.read() as tx:
        oldest = handovers.history(tx)[-1]
        assert oldest.last_day == day("2026-12-31")
        assert len(list(luca.vouchers(tx, oldest.id).rows)) == len(first) - 1
    again = tahsil("export", "journal", "--format", "luca", "--output", "x.xlsx", "--only-new")
    assert "daha önce aktarılmış" in again.err


def test_a_file_that_could_not_be_saved_does_not_count_as_exported(month, export, tahsil, tmp_path):
    nowhere = tmp_path / "yok" / "luca.xlsx"

    assert tahsil("export", "journal", "--format", "luca", "--output", nowhere).status == 1
    assert len(export("luca", "--only-new")) == 8


@pytest.mark.parametrize(
    ("paid_at", "bill", "integrator"),
    [
        (50, (True, 220_000, 20_000), {"120": 220_000, "646": -200_000, "391.10": -20_000}),
        (50, (True, 242_000, 22_000), {"120": 242_000, "646": -220_000, "391.10": -22_000}),
        (47, (False, 110_000, 10_000), {"120": -110_000, "656": 100_000, "191": 10_000}),
    ],
)
def test_with_the_integrators_kur_farki_invoice_the_accountant_has_our_balances(
    books, export, paid_at, bill, integrator
):
    customer, (is_gain, payable, kdv) = books.customer(code="C1"), bill
    books.invoice(customer, 110_000, currency="USD", rate=Decimal(48))
    books.pay(customer, 110_000, currency="USD", rate=Decimal(paid_at), in_lira=True)
    facts = customer, is_gain, "KUR1", day("2026-12-31"), payable, [(Decimal(10), kdv)]
    id = books.do(exchange.record, exchange.Bill(*facts, import_id=1))

    def theirs(invoices):
        balances = Counter(invoices)
        for row in export("luca")[1:]:
            balances[row[3]] += round((row[7] - row[8]) * 100)
        return {code: lira for code, lira in balances.items() if lira}

    assert theirs(integrator) == books.accounts()
    books.do(exchange.cancel, id)
    assert theirs({}) == books.accounts()


def test_luca_leaves_out_where_the_opening_cheques_stood(books, drawer, export):
    import_file(books, "opening", [["Cari", "Bakiye"], ["Ege Moda", 500]], as_of="30.11.2026")
    rows = [["Cari Ünvanı", "Çek No", "Vade", "Tutar", "Durum"]]
    rows += [["Ege Moda", "1", date(2026, 12, 28), 100, "Tahsilde"]]
    rows += [["Ege Moda", "2", date(2026, 12, 28), 200, "Ciro edildi"]]
    import_file(books, "cheques", rows, net="yes")
    [at_bank] = books.ask(portfolio.maturing, date.min, date.max)
    drawer.step(at_bank.id, "collect")

    assert [row[3:4] + row[7:9] for row in export("luca")[1:]] == [
        ("102", 100, 0),
        ("101.02", 0, 100),
    ]


def test_a_luca_export_is_made_fetched_and_taken_back_through_the_api(web, month):
    api, wanted = web.api("accountant"), {"last": "2026-12-31", "only_new": True}
    made = api.post("/journal-exports", json=wanted).json()
    file = api.get(f"/journal-exports/{made['id']}/file").content

    assert openpyxl.load_workbook(io.BytesIO(file)).active.max_row == 8
    assert api.get("/journal-exports").json() == [made]
    assert api.post("/journal-exports", json=wanted).status_code == 422
    assert api.delete(f"/journal-exports/{made['id']}").status_code == 204
    assert api.post("/journal-exports", json=wanted).status_code == 201


def test_a_long_beancount_download_is_not_held_in_memory(monkeypatch):
    monkeypatch.setattr(beancount, "ledger", lambda _tx, _period: ["; a line\n" * 100] * 30_000)
    tracemalloc.start()
    try:
        download("long", "text/plain", partial(journal_files.write_beancount, None, None))
        _now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10_000_000
