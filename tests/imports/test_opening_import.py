from datetime import date

import pytest

from tahsil.core.errors import Conflict
from tahsil.customers.tables import contacts
from tahsil.files.reading import BadFile
from tahsil.imports import history
from tahsil.invoices import service as invoices
from tahsil.ledger import balances, periods
from tests.support.importing import import_file, ubl, undo_import

SHEET = [
    ["Müşteri", "Fatura No", "Tarih", "Vade", "Kalan"],
    ["Ege Moda", "A1", "01.10.2026", "31.10.2026", 400],
    ["Ege Moda", "A3", "20.11.2026", "20.12.2026", 300],
    ["Toros Örme", "", "", "", 900],
    ["Fırat Triko", "", "", "", -50],
]
INVOICES = [
    ["Fatura No", "Tarih", "Ünvan", "Tutar"],
    ["A1", "01.10.2026", "Ege Moda", 1000],
    ["A2", "02.10.2026", "Ege Moda", 2000],
    ["A3", "20.11.2026", "Ege Moda", 300],
    ["B1", "30.11.2026", "Toros Örme", 900],
    ["R1", "05.11.2026", "Fırat Triko", -50],
    ["A4", "01.12.2026", "Ege Moda", 70],
]


def open_books(books, sheet=SHEET, **options):
    return import_file(books, "opening", sheet, **{"as_of": "30.11.2026", **options})


def owed(books, as_of=None):
    accounts = books.accounts(as_of)
    return accounts.get("120", 0), -accounts.get("340", 0)


def test_the_sheet_moves_in_once_with_no_sales_or_vat(books):
    assert open_books(books).imported == 4
    again = open_books(books)
    assert (again.imported, again.duplicates) == (0, 4)
    assert owed(books) == (160000, 5000) and len(books.accounts()) == 3
    assert books.accounts("2026-11-29") == {}
    assert books.ask(invoices.by_number, "A1").due_on == date(2026, 10, 31)


@pytest.mark.parametrize("sheet_first", [True, False])
def test_either_order_of_sheet_and_invoices_gives_the_same_debt(books, sheet_first):
    steps = [lambda: open_books(books), lambda: import_file(books, "invoices", INVOICES)]
    for step in (steps if sheet_first else steps[::-1]) * 2:
        step()
    assert owed(books, "2026-11-30") == (160000, 5000)
    assert owed(books) == (167000, 5000)
    assert books.open(books.ask(invoices.by_number, "A1").id) == 40000


def test_undoing_a_later_sheet_gives_the_invoices_back_whole(books):
    first = import_file(books, "invoices", INVOICES)
    before = books.accounts()
    sheet = open_books(books)
    with pytest.raises(Conflict, match="Undo it first"):
        undo_import(books, first)
    undo_import(books, sheet)
    assert books.accounts() == before and books.ask(history.opening_day) is None


def test_money_that_came_after_the_sheets_day_still_counts_once(books):
    import_file(books, "invoices", INVOICES[:2])
    invoice = books.ask(invoices.by_number, "A1")
    books.pay(invoice.customer_id, 40000, on="2026-12-10")
    for _again in range(2):
        open_books(books, SHEET[:2])
    assert owed(books) == (0, 0) and owed(books, "2026-11-30") == (40000, 0)


def test_the_sheet_wins_where_it_put_a_return_elsewhere(books):
    import_file(books, "invoices", [*INVOICES[:2], ["R9", "05.11.2026", "Ege Moda", -50]])
    sheet = [SHEET[0], ["Ege Moda", "A1", "", "", 1000], ["Ege Moda", "R9", "", "", -50]]
    for _again in range(2):
        open_books(books, sheet)
    assert owed(books) == (100000, 5000)


def test_an_earlier_invoice_is_listed_and_attaches_to_its_opening_item(books):
    open_books(books)
    outcome = import_file(books, "invoices", ubl("A1", buyer=("Ege Moda", ""), on="2026-10-01"))
    assert (outcome.imported, outcome.extra["before_opening"]) == (0, ["A1"])
    assert books.ask(invoices.by_number, "A1").ettn == "ettn-a1"
    undo_import(books, outcome)
    assert books.ask(invoices.by_number, "A1").ettn is None and owed(books) == (160000, 5000)


def test_rows_under_one_number_are_its_instalments(books):
    open_books(books, [*SHEET[:2], ["", "A1", "01.10.2026", "30.11.2026", 400]])
    items = books.ask(balances.of_documents, [books.ask(invoices.by_number, "A1").id])
    assert [(item.due_on.month, item.amount) for item in items] == [(10, 40000), (11, 40000)]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        (["Toros Örme", "", "", "", 950], {}, "already recorded with other details"),
        (["Toros Örme", "B1", "01.11.2026", "", 900], {}, "already recorded with other details"),
        (["Ege Moda", "", "", "", 700], {}, "already recorded with other details"),
        (["Yeni Firma", "", "", "", 1], {"as_of": "31.12.2026"}, "opened on 30.11.2026"),
        (["Yeni Firma", "", "", "", 1], {"as_of": ""}, "--as-of"),
    ],
)
def test_a_second_sheet_cannot_tell_a_debt_again(books, row, options, message):
    open_books(books)
    with pytest.raises(BadFile, match=message):
        open_books(books, [SHEET[0], row], **options)
    assert owed(books) == (160000, 5000)


def test_an_undone_sheet_makes_way_for_the_corrected_one(books):
    undo_import(books, open_books(books))
    open_books(books, [SHEET[0], ["Toros Örme", "", "", "", 950]], as_of="2026-12-31")
    assert owed(books) == (95000, 0)


def test_a_sheet_for_each_region_leaves_the_other_regions_debts_alone(books):
    import_file(books, "invoices", INVOICES)
    first = open_books(books, SHEET[:3])
    assert owed(books) == (167000, 5000)
    assert "₺850.00 that was open on 30.11.2026 (Fırat Triko, Toros Örme)" in first.warnings[-1]
    open_books(books, [SHEET[0], ["Toros Örme", "B1", "", "", 900]])
    open_books(books, [SHEET[0], SHEET[4]])
    assert owed(books) == (167000, 5000)


def test_customers_are_settled_by_a_zero_or_when_the_sheet_is_said_to_be_whole(books):
    import_file(books, "invoices", INVOICES)
    open_books(books, [SHEET[0], ["Toros Örme", "", "", "", 0]])
    assert owed(books) == (337000, 5000)
    open_books(books, SHEET[:3])
    open_books(books, SHEET[:3], others="paid")
    assert owed(books) == (77000, 0)


def test_a_second_sheet_never_settles_what_the_first_showed_open(books):
    import_file(books, "invoices", INVOICES)
    whole = [SHEET[0], ["Toros Örme", "B1", "", "", 900]]
    open_books(books, whole)
    for row in (["Toros Örme", "B1", "", "", 100], ["Toros Örme", "", "", "", 900]):
        with pytest.raises(BadFile, match="already recorded with other details"):
            open_books(books, [SHEET[0], row])
    open_books(books, [*SHEET[:3], ["Toros Örme", "B0", "01.01.2026", "", 5]], others="paid")
    assert owed(books) == (167500, 0)


def test_one_customers_invoices_may_come_on_two_sheets(books):
    import_file(books, "invoices", INVOICES[:4])
    first = open_books(books, SHEET[:2])
    second = open_books(books, [SHEET[0], SHEET[2]])
    assert owed(books) == (70000, 0)
    with pytest.raises(Conflict, match="Undo it first"):
        undo_import(books, first)
    undo_import(books, second)
    undo_import(books, first)
    assert owed(books) == (330000, 0)


def test_a_debt_that_may_stand_under_another_name_is_neither_doubled_nor_dropped(books):
    import_file(books, "invoices", INVOICES[:2])
    sheet = [SHEET[0], ["Hasan Bey (Buca)", "", "", "", 400]]
    with pytest.raises(BadFile, match=r"Ege Moda.*--others open"):
        open_books(books, sheet)
    open_books(books, sheet, others="open")
    assert owed(books) == (140000, 0)


def test_a_lira_sheet_does_not_settle_a_dollar_invoice(books):
    dollars = [[*INVOICES[0], "Döviz", "Kur"], [*INVOICES[1], "USD", 40], [*INVOICES[3], "TL", ""]]
    import_file(books, "invoices", dollars)
    with pytest.raises(BadFile, match=r"\$1,000.00"):
        open_books(books, [SHEET[0], SHEET[2]])
    open_books(books, [SHEET[0], SHEET[2]], others="open")
    assert owed(books) == (4030000, 0)


def test_a_repeat_does_not_keep_the_books_opened_once_the_sheet_is_undone(books):
    first = open_books(books)
    open_books(books)
    undo_import(books, first)
    assert import_file(books, "invoices", INVOICES[:2]).imported == 1


def test_a_sheet_that_only_settles_invoices_is_refused_whole_in_a_locked_period(books):
    import_file(books, "invoices", INVOICES[:2])
    books.do(periods.lock, date(2026, 11, 30))
    with pytest.raises(BadFile, match="opening day is in the locked period"):
        open_books(books, SHEET[:2])
    assert owed(books) == (100000, 0)


def test_a_sheet_gives_its_customers_their_addresses_once_and_undo_takes_them_back(books):
    sheet = [
        ["Müşteri", "Tel", "Mail", "Fatura No", "Vade", "Kalan"],
        ["Ege Moda", "0532 111 22 33", "muhasebe@ege.example", "", "", ""],
        ["", "", "", "A1", "31.10.2026", 400],
        ["Toros Örme", "", "toros@", "B1", "31.10.2026", 900],
        ["Toros Örme", "", "toros@", "B2", "30.11.2026", 100],
    ]

    def stored():
        with books.read() as tx:
            return [(row.email, row.phone) for row in tx.find_all(contacts)]

    outcome = open_books(books, sheet)
    assert sum("“toros@” looks wrong" in warning for warning in outcome.warnings) == 1
    assert open_books(books, sheet).imported == 0
    assert stored() == [("muhasebe@ege.example", "+905321112233"), ("toros@", None)]
    undo_import(books, outcome)
    assert stored() == []
