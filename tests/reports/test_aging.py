import random
from datetime import date, timedelta

import pytest

from tahsil.adjustments import doubtful
from tahsil.core.errors import Forbidden, NotFound, Refusal
from tahsil.invoices import service as invoices
from tahsil.ledger import corrections, settling
from tahsil.payments import service as payments
from tahsil.reports import aging, bands, names, registry
from tests.support.books import day
from tests.support.reports import report


def test_each_debt_falls_in_its_band_up_to_the_bands_last_day(books, quarter):
    aged = report(books, "aging", as_of="2026-12-31")

    assert aged["buckets"] == {
        "not_due": 3_780_000,
        "1_30": 2_000_000,
        "31_60": 1_500_000,
        "61_90": 0,
        "over_90": 400_000,
    }
    assert (aged["as_of"], aged["total"], aged["credit"]) == ("2026-12-31", 7_680_000, 100_000)
    assert aged["cheques"] == 1_000_000
    [own] = aged["customers"]
    assert (own["code"], own["total"], own["buckets"]) == ("120.01.007", 7_680_000, aged["buckets"])


def test_cheques_and_doubtful_debts_stand_beside_the_total(books, quarter, drawer):
    grounds = doubtful.Grounds("İcra takibi")
    books.do(doubtful.move, [quarter.b], grounds, day=day("2027-01-03"))
    drawer.step(quarter.cheque, "return", "2027-01-04")

    def beside(as_of):
        aged = report(books, "aging", as_of=as_of, customer="120.01.007")
        return aged["total"], aged["cheques"], aged["doubtful"]

    assert beside("2026-12-14") == (8_900_000, 0, 0)
    assert beside("2027-01-03") == (5_780_000, 1_000_000, 1_500_000)
    assert beside("2027-01-04") == (6_780_000, 0, 1_500_000)


def test_open_items_are_the_rows_behind_the_aging(books, quarter):
    def listed(**filters):
        rows = report(books, "open-items", as_of="2026-12-31", **filters)["rows"]
        return [(row["number"], row["days_late"], row["lira"]) for row in rows]

    assert listed() == [
        ("A", 91, 400_000),
        ("B", 60, 1_500_000),
        ("C", 30, 2_000_000),
        ("", None, -100_000),
        ("D", 0, 3_780_000),
    ]
    assert listed(late="31..60") == [("B", 60, 1_500_000)]
    assert listed(late="..0") == [("D", 0, 3_780_000)]
    assert listed(late="91..") == [("A", 91, 400_000)]
    assert listed(sort="-lira", customer="120.01.007")[0] == ("D", 0, 3_780_000)


def test_on_every_date_aging_equals_the_accounts(books):
    chance, start = random.Random(12), date(2026, 11, 1)
    customers = [books.customer(f"Cari {n}") for n in range(3)]
    issued, paid = [], []
    for _ in range(60):
        customer, amount = chance.choice(customers), chance.randrange(1, 90_000)
        on = start + timedelta(chance.randrange(40))
        try:
            match chance.randrange(9) if issued and paid else len(issued) and 3:
                case 0 | 1 | 2:
                    issued.append(books.invoice(customer, amount, on, on + timedelta(5)))
                case 3 | 4:
                    paid.append(books.pay(customer, amount, on))
                case 5:
                    books.do(invoices.cancel, chance.choice(issued), day=on)
                case 6:
                    books.do(payments.reverse, chance.choice(paid), day=on)
                case 7:
                    books.do(corrections.change_due_date, chance.choice(issued), on, day=on)
                case 8:
                    books.do(settling.apply_credit, customer, day=on)
        except Refusal:
            continue

    for on in (start + timedelta(n) for n in range(-1, 41)):
        aged, accounts = books.ask(aging.aging, on).whole, books.accounts(on)
        assert (aged.total, -aged.credit) == (accounts.get("120", 0), accounts.get("340", 0))
        listed = report(books, "open-items", as_of=on)["rows"]
        assert sum(row["lira"] for row in listed) == aged.total - aged.credit
        trial = {
            a["code"]: a["balance"] for a in report(books, "trial-balance", end=on)["accounts"]
        }
        assert {code: lira for code, lira in trial.items() if lira} == accounts


def test_mays_activity_leaves_aprils_reports_unchanged(books):
    customer = books.customer(code="C1")
    first = books.invoice(customer, 14_900_000, "2026-03-01")
    second = books.invoice(customer, 500_000, "2026-04-10")
    payment = books.pay(customer, 900_000, "2026-04-20", [])

    def april():
        names = ("aging", "open-items", "statement", "dso", "cei", "collection-rate", "days-to-pay")
        return [report(books, name, as_of="2026-04-30", customer="C1") for name in names]

    before = april()
    books.do(settling.apply_credit, customer, day=day("2026-05-02"))
    books.do(settling.reallocate, payment, [second], day=day("2026-05-03"))
    books.do(corrections.change_due_date, first, day("2026-08-01"), day=day("2026-05-04"))
    books.do(corrections.write_off, first, 1_000, day=day("2026-05-05"))
    books.do(invoices.cancel, second, day=day("2026-05-06"))

    assert april() == before


def test_money_of_30_december_matched_in_january_is_gone_from_the_years_aging(books, clock):
    customer = books.customer()
    invoice = books.invoice(customer, 750_000, "2026-11-01")
    clock.set("2027-01-15 09:00")

    books.pay(customer, 750_000, "2026-12-30", [invoice], external=True)

    assert report(books, "aging", as_of="2026-12-29")["total"] == 750_000
    assert report(books, "aging", as_of="2026-12-31")["customers"] == []


def test_any_band_edges_give_the_same_total(books, quarter):
    for edges in ("1", "7 14 21 28 45 60 90 120", "29;30;31", "3650"):
        aged = report(books, "aging", as_of="2026-12-31", bands=edges)
        assert sum(aged["buckets"].values()) == aged["total"] == 7_680_000

    books.do(bands.save, "45, 120")
    assert report(books, "aging", as_of="2026-12-31")["buckets"] == {
        "not_due": 3_780_000,
        "1_45": 2_000_000,
        "46_120": 1_900_000,
        "over_120": 0,
    }


@pytest.mark.parametrize("text", ["", "0,30", "60,30", "30,30", "otuz", "-5", "30.5", "4000"])
def test_bands_must_be_rising_days(text):
    with pytest.raises(Refusal, match="30, 60, 90"):
        bands.parse_edges(text)


def test_customers_are_in_turkish_order(books):
    for name in ("Zeytin", "Çınar", "İpek", "Işık", "Deniz", "Can"):
        books.invoice(books.customer(name), 100)

    names = [own["name"] for own in report(books, "aging")["customers"]]
    assert names == ["Can", "Çınar", "Deniz", "Işık", "İpek", "Zeytin"]


def test_no_report_shows_a_rep_or_another_company_what_is_not_theirs(books, other_books):
    def trade(where, code, amount, **details):
        customer = where.customer(f"Cari {code}", code=code, **details)
        where.invoice(customer, amount * 3, "2026-11-01", number=code)
        where.pay(customer, amount, "2026-12-15")

    def everything(where, **who):
        names = [each.name for each in registry.every() if not each.whole_books]
        return [report(where, n, customer="OWN" * (n == "statement"), **who) for n in names]

    trade(other_books, "OWN", 100_000)
    trade(books, "OWN", 100_000, rep_id=7)
    trade(books, "THEIRS", 55_555, rep_id=8)

    assert everything(books) != everything(other_books)
    assert everything(books, rep_id=7) == everything(other_books)
    with pytest.raises(NotFound):
        report(books, "statement", customer="THEIRS", rep_id=7)
    with pytest.raises(Forbidden):
        report(books, "journal", rep_id=7)


def test_a_day_long_ago_has_the_same_answer_by_one_pass_over_the_lines(demo, monkeypatch):
    def answers():
        asked = [("aging", {}), ("open-items", {"sort": "-lira"}), ("open-items", {"late": "..9"})]
        with demo.read() as tx:
            way = aging.way_to(tx, day("2026-12-10"), None)
        return way, [report(demo, name, as_of="2026-12-10", **more) for name, more in asked]

    way, found = answers()
    assert (way is aging.Way.EVERY_LINE) == (demo.database.engine == "sqlite")
    assert all(each["rows"] for each in found[1:])
    [other] = {aging.Way.EVERY_LINE, aging.Way.UNSETTLED} - {way}
    monkeypatch.setattr(aging, "way_to", lambda *_asked: other)
    assert answers() == (other, found)


@pytest.mark.parametrize("few", [0, names.FEW])
def test_customers_are_sorted_by_a_figure_and_then_by_name(books, monkeypatch, few):
    monkeypatch.setattr(names, "FEW", few)
    monkeypatch.setattr(names, "_BATCH", 3)
    books.customer("Borçsuz")
    figures = {"Çam": 5, "Zey": None, "Can": 5, "Ada": 1, "Dal": 9}
    figures = {books.customer(name): figure for name, figure in figures.items()}

    def listed(*value, **how):
        with books.read() as tx:
            return " ".join(who.name for who, _own in names.in_order(tx, figures, *value, **how))

    assert listed() == "Ada Can Çam Dal Zey"
    assert listed(descending=True) == "Zey Dal Çam Can Ada"
    assert listed(lambda own: own) == "Ada Can Çam Dal Zey"
    assert listed(lambda own: own, descending=True) == "Dal Can Çam Ada Zey"


@pytest.mark.parametrize("name", ["aging", "days-to-pay", "collection-rate"])
def test_a_report_by_customer_is_sorted_by_code_name_or_figure(books, name):
    for customer, code, lira in (("Ada", "D1", 200), ("Bora", "C1", 100), ("Can", "Ç2", 300)):
        id = books.customer(customer, code=code)
        books.pay(id, lira, "2027-01-04", [books.invoice(id, 2 * lira, "2026-10-05")])

    def codes(sort):
        wanted = registry.named(name)
        with books.read() as tx:
            answer = registry.answer(tx, wanted, registry.ask(tx, wanted, sort=sort))
            return " ".join(row[0] for row in answer.table.rows)

    figure = {"aging": "total", "days-to-pay": "paid", "collection-rate": "collected"}[name]
    assert (codes("code"), codes("-code")) == ("C1 Ç2 D1", "D1 Ç2 C1")
    assert (codes(figure), codes(f"-{figure}")) == ("C1 D1 Ç2", "Ç2 D1 C1")
    assert (codes("name"), codes("-name")) == ("D1 C1 Ç2", "Ç2 C1 D1")
    assert codes("") == codes("-unknown") == codes("name")


def test_open_items_are_headed_by_the_days_that_were_asked_for(books):
    def heading(late):
        wanted = registry.named("open-items")
        with books.read() as tx:
            question = registry.ask(tx, wanted, options={"late": late})
            return registry.answer(tx, wanted, question).narrowed_to

    assert heading("..0") == "Vadesi gelmemiş"
    assert heading("..9") == "En çok 9 gün gecikmiş"
    assert heading("..") == "Tüm borçlar"
