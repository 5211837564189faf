from datetime import date
from decimal import Decimal

import pytest

from tahsil.core.i18n import speaking
from tahsil.files.invoice_list import read_invoice_list
from tahsil.files.reading import BadFile, Reading
from tahsil.files.sources import Source
from tahsil.files.ubl_reading import read_ubl
from tests.support.importing import ubl, ubl_party, ubl_tax
from tests.support.sheets import xlsx

LEAD, ROW = ["Fatura No", "Tarih", "Müşteri"], ["A1", "01.12.2026", "Ege Moda"]


def read(content):
    reading = Reading()
    with speaking("en"):
        if isinstance(content, bytes):
            records = read_ubl(Source("f.xml", content), reading)
        else:
            records = read_invoice_list(Source("f.xlsx", xlsx(content)), reading)
        reading.require_clean()
    return records


@pytest.mark.parametrize(
    ("cells", "payable", "vat", "withheld"),
    [
        ({"Matrah": 1000, "KDV": 200}, 120000, 20000, 0),
        ({"Matrah": 1000, "KDV %": 20}, 120000, 20000, 0),
        ({"Genel Toplam": 1100, "KDV Oranı": 0.1}, 110000, 10000, 0),
        ({"Tutar": 1000, "KDV": 200, "Toplam": 1200}, 120000, 20000, 0),
        ({"Matrah": 1000, "KDV": 200, "Tevkifat": 140, "Genel Toplam": 1200}, 106000, 20000, 14000),
        ({"Matrah": 1000, "KDV": 200, "Tevkifat": 140, "Genel Toplam": 1060}, 106000, 20000, 14000),
        ({"KDV": 200, "Tevkifat": 140, "Genel Toplam": 1200}, 106000, 20000, 14000),
        ({"Matrah": 1000, "KDV": 200, "Genel Toplam": 1200.01}, 120001, 20000, 0),
    ],
)
def test_a_list_gives_what_is_payable_from_whichever_amounts_it_has(cells, payable, vat, withheld):
    (record,) = read([[*LEAD, *cells], [*ROW, *cells.values()]])
    assert (record.payable, record.vat, record.withheld) == (payable, vat, withheld)


def test_a_bare_amount_that_excludes_vat_is_not_taken_for_the_debt():
    with pytest.raises(BadFile, match="exclude KDV"):
        read([[*LEAD, "Tutar", "KDV"], [*ROW, 1000, 200]])


def test_a_parasut_export_has_further_lines_under_each_invoice():
    header = ["Düzenleme tarihi", "Müşteri", "Fatura sıra", "Döviz tipi", "Döviz kuru"]
    first, second = read(
        [
            [*header, "Genel Toplam", "Toplam KDV", "Son tahsilat tarihi", "Ürün/hizmet"],
            ["05 Aralık 2025", "Ege Moda", 17, "TRL", 1, 1200, 200, "04 Ocak 2026", "Kumaş"],
            [*[""] * 8, "İplik"],
            ["06 Aralık 2025", "Ege Moda", 18, "USD", 42.5, 110, 10, "", "Kumaş"],
        ]
    )
    assert (first.number, first.currency, first.due_date) == ("17", "TRY", date(2026, 1, 4))
    assert (second.currency, second.rate, second.payable) == ("USD", Decimal("42.5"), 11000)


def test_a_logo_export_lists_lira_with_the_currency_total_beside_it():
    header = ["Fiş Numarası", "Tarih", "Cari Hesap Unvanı", "Fiş Türü", "Fiş Net Toplamı"]
    sale, given_back = read(
        [
            [*header, "Toplam KDV", "Döviz Türü", "Döviz Tutarı"],
            [*ROW, "Toptan Satış Faturası", 52800, 4800, "USD", 1100],
            ["B1", *ROW[1:], "Toptan Satış İade Faturası", 110, 10, "TL", ""],
        ]
    )
    assert (sale.payable, sale.vat, sale.rate) == (110000, 10000, 48)
    assert given_back.is_return and not sale.is_return


def test_a_list_is_held_to_its_own_total():
    rows = [[*LEAD, "Genel Toplam"], [*ROW, 100], ["A2", *ROW[1:], -30]]
    assert len(read([*rows, ["", "", "TOPLAM", 70]])) == len(read([*rows, ["", "", "", 70]])) == 2
    with pytest.raises(BadFile, match=r"total is 170\.00, but its rows add up to 70\.00"):
        read([*rows, ["TOPLAM", "", "", 170]])


def test_a_row_that_lost_its_date_or_number_is_never_skipped():
    with pytest.raises(BadFile) as refused:
        read([[*LEAD, "Tutar"], ["A1", "", "Total Enerji", 5], ["", *ROW[1:], 6], [*ROW, ""]])
    assert [problem.place.row for problem in refused.value.problems] == [2, 3, 4]


def test_an_envelope_gives_each_of_its_invoices():
    records = read(b"<Zarf><Liste>" + ubl("A1") + ubl("A2", currency="TRL") + b"</Liste></Zarf>")
    assert [(r.number, r.currency, r.vat) for r in records] == [
        ("A1", "TRY", 20000),
        ("A2", "TRY", 20000),
    ]


def test_an_export_is_owed_by_the_buyer_and_not_by_the_customs_ministry():
    abroad = ubl_party("BuyerCustomerParty", "Stoff GmbH", "DE811")
    (record,) = read(ubl(buyer=("Ticaret Bakanlığı", "1460415308"), profile="IHRACAT", more=abroad))
    assert (record.buyer.name, record.is_export) == ("Stoff GmbH", True)


def test_a_due_date_may_stand_only_in_a_note():
    (record,) = read(ubl(more="<b:Note>VADE TARİHİ: 05/01/2027</b:Note>"))
    assert record.due_date == date(2027, 1, 5)


def test_a_lira_invoice_ignores_the_rate_that_it_carries():
    rate = (
        "<a:PricingExchangeRate><b:CalculationRate>55</b:CalculationRate></a:PricingExchangeRate>"
    )
    assert [read(ubl(currency=c, more=rate))[0].rate for c in ("TRY", "EUR")] == [None, 55]


def test_stopaj_and_deferred_vat_explain_a_lower_payable_amount():
    (stopaj,) = read(ubl(payable="1180", taxes=ubl_tax("200") + ubl_tax("20", "0003")))
    (deferred,) = read(ubl(payable="1000", type="IHRACKAYITLI"))
    assert (stopaj.vat, stopaj.other_taxes, deferred.uncollected_vat) == (20000, -2000, 20000)


def test_a_bad_e_invoice_names_each_element():
    with pytest.raises(BadFile, match=r"(?s)IssueDate: .*PayableAmount: “1,200” is not a number"):
        read(ubl(on="2026-13-01", payable="1,200"))


def test_a_list_may_have_a_vat_column_for_each_rate():
    header = [*LEAD, "Matrah %10", "KDV %10", "Matrah %20", "KDV %20", "Toplam"]
    (record,) = read([header, [*ROW, 300, 30, 100, 20, 450]])
    assert record.shares == ((20, 10000, 2000), (10, 30000, 3000))


def test_two_equal_lines_of_an_invoice_are_not_taken_for_a_repeat():
    with pytest.raises(BadFile, match="list of invoice lines"):
        read([[*LEAD, "Ürün", "Tutar"], [*ROW, "Kumaş", 100], [*ROW, "İplik", 100]])
