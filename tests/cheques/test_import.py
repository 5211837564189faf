from datetime import date

import pytest

from tahsil.cheques import portfolio, risk
from tahsil.core.errors import Refusal
from tahsil.customers import service as customers
from tests.support import sheets
from tests.support.importing import import_file, undo_import

MARCH = date(2027, 3, 31)
AGING = sheets.xlsx([["Cari Kodu", "Cari Ünvanı", "Bakiye"], ["E1", "Ege Moda", 50_000.0]])
HEADER = ["Cari Ünvanı", "Çek No", "Banka", "Vade", "Tutar", "Durum"]
ROWS = [
    ["Ege Moda", "0041", "Akbank", MARCH, 20_000.0, "Portföy"],
    ["Ege Moda", "42", "Akbank", date(2026, 12, 28), 10_000.0, "Tahsilde"],
]
LIST = sheets.xlsx([HEADER, *ROWS])


@pytest.fixture
def ege(books):
    import_file(books, "opening", AGING, as_of="30.11.2026")
    return books.ask(customers.by_code, "E1").id


def test_on_moving_in_it_asks_whether_the_balances_were_net_of_the_cheques(books, ege):
    with pytest.raises(Refusal, match="--net"):
        import_file(books, "cheques", LIST)
    assert books.ask(portfolio.uncleared_of, ege) == []


@pytest.mark.parametrize(("net", "owed"), [("evet", 5_000_000), ("no", 2_000_000)])
def test_the_answer_decides_the_balance_and_a_bounce_adds_to_it(books, drawer, ege, net, owed):
    assert import_file(books, "cheques", LIST, net=net).imported == 2
    assert books.ask(risk.of, ege) == risk.Risk(None, owed, 0, 3_000_000)
    at_bank, _later = books.ask(portfolio.uncleared_of, ege)
    assert drawer.step(at_bank.id, "bounce") == {"120": 1_000_000, "101.02": -1_000_000}


@pytest.mark.parametrize("net", ["yes", "no"])
def test_a_repeat_adds_nothing_and_an_undone_list_imports_again(books, drawer, ege, net):
    before, first = books.accounts(), import_file(books, "cheques", LIST, net=net)
    again = import_file(books, "cheques", sheets.delimited([HEADER, *ROWS]), net=net)
    assert (again.imported, again.duplicates) == (0, 2)
    with pytest.raises(Refusal, match="already taken"):
        import_file(books, "cheques", sheets.xlsx([HEADER, [*ROWS[0][:4], 1.0, ""]]), net=net)

    undo_import(books, first)
    assert books.accounts() == before
    second = import_file(books, "cheques", LIST, net=net)
    drawer.step(books.ask(portfolio.uncleared_of, ege)[0].id, "collect")
    with pytest.raises(Refusal, match="Collected"):
        undo_import(books, second)
    assert len(books.ask(portfolio.uncleared_of, ege)) == 1


def test_later_cheques_pay_the_oldest_debts_and_two_like_notes_both_count(books, ege):
    rows = [["Müşteri", "Türü", "Alış Tarihi", "Vade", "Tutar"]]
    rows += [["Ege Moda", "Senet", date(2026, 12, 10), MARCH, 5_000.0]] * 2
    assert import_file(books, "cheques", sheets.xlsx(rows)).imported == 2
    assert import_file(books, "cheques", sheets.xlsx([*rows, rows[1]])).imported == 1
    assert books.ask(risk.of, ege).open == 3_500_000


def test_a_cheque_listed_twice_stops_the_import(books):
    with pytest.raises(Refusal, match="twice"):
        import_file(books, "cheques", sheets.xlsx([HEADER, *ROWS, ROWS[0]]))


def test_a_drawer_imported_before_the_aging_sheet_is_not_taken_off_twice(books):
    warned = import_file(books, "cheques", LIST, dry_run=True).warnings
    assert any("--net yes" in each for each in warned)
    import_file(books, "cheques", LIST, net="yes")
    import_file(books, "opening", AGING, as_of="30.11.2026")
    [(_ege, found)] = books.ask(risk.of_everyone)
    assert found == risk.Risk(None, 5_000_000, 0, 3_000_000)


def test_a_cheque_that_is_only_not_paid_yet_is_in_the_portfolio(books, ege):
    words = ["Ödenmedi", "Tahsil edilmedi", "Bankadan İade", "Karşılığı yok", "İade edildi"]
    rows = [["Ege Moda", str(n), "Akbank", MARCH, 1.0, word] for n, word in enumerate(words, 1)]
    rows[0][3] = date(2026, 12, 28)
    outcome = import_file(books, "cheques", sheets.xlsx([HEADER, *rows]), net="yes")
    held = [(each.serial, each.state) for each in books.ask(portfolio.uncleared_of, ege)]
    assert held == [("1", "portfolio"), ("2", "portfolio"), ("3", "portfolio")]
    assert sum("if it bounced" in each for each in outcome.warnings) == 1


def test_the_command_needs_no_terminal(books, ege, tahsil, tmp_path):
    (path := tmp_path / "cekler.xlsx").write_bytes(LIST)
    asked = tahsil("import", "cheques", path, "--json")
    assert (asked.status, "--net" in asked.err + asked.out) == (1, True)
    assert tahsil("import", "cheques", path, "--net", "yes").status == 0
    assert books.ask(risk.of, ege).own_cheques == 3_000_000
