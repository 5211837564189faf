from datetime import date
from decimal import Decimal

import pytest

from tahsil.core.errors import Refusal
from tahsil.customers import service as customers
from tahsil.files.reading import BadFile
from tahsil.imports import history, listed
from tahsil.invoices import service as invoices
from tahsil.ledger import periods
from tahsil.payments import service as payments
from tests.support.importing import import_file, ubl, undo_import
from tests.support.sheets import zipped

HEADER = ["Fatura No", "Tarih", "Vade", "Ünvan", "Matrah", "KDV", "Genel Toplam", "Durum"]
A1 = ["A1", "01.12.2026", "31.12.2026", "Ege Moda", 1000, 200, 1200]
A2 = ["A2", "02.12.2026", "", "Toros Örme", 500, 50, 550]
US, EGE = ("Deneme Tekstil A.Ş.", "1234567890"), ("Ege Moda Ltd. Şti.", "4540536920")


def bring(books, *rows, **options):
    return import_file(books, "invoices", [HEADER, *rows], **options)


def test_a_list_is_previewed_then_posted_once(books):
    assert bring(books, A1, A2, dry_run=True).imported == 2
    assert books.accounts() == {} and books.ask(history.latest, 9) == []
    bring(books, A1, A2)
    again = bring(books, A2, ["a 1", *A1[1:]], A2)
    assert (again.imported, again.duplicates) == (0, 3)
    assert books.accounts() == {"120": 175000, "600": -150000, "391.20": -20000, "391.10": -5000}


def test_a_missing_due_date_takes_the_customers_term_else_the_companys(books):
    books.customer("Toros Örme", term_days=60)
    outcome = bring(books, [*A1[:2], "", *A1[3:]], A2)
    due = [books.ask(invoices.by_number, number).due_on for number in ("A1", "A2")]
    assert due == [date(2026, 12, 31), date(2027, 1, 31)]
    assert [w.split(" take ")[1] for w in outcome.warnings] == [
        "the customer's term.",
        "the company's term of 30 days.",
    ]


def test_a_conflict_is_listed_with_the_other_errors_and_nothing_is_written(books):
    bring(books, A1)
    before = books.accounts()
    with pytest.raises(BadFile) as refused:
        bring(books, [*A1[:4], 1000, 100, 1100], A2, ["A3", "dün", *A2[2:]], [*A2[:4], 1, 0, 1])
    assert [problem.place.row for problem in refused.value.problems] == [2, 4, 5]
    assert "already recorded with other details" in refused.value.problems[0].message
    assert books.accounts() == before


def test_undo_turns_money_into_credit_and_lets_the_corrected_file_in(books):
    wrong = bring(books, A1)
    invoice = books.ask(invoices.by_number, "A1")
    payment = books.pay(invoice.customer_id, 70000)
    undo_import(books, wrong)
    assert books.accounts() == {"102": 70000, "340": -70000} and books.open(payment) == 70000
    assert bring(books, [*A1[:4], 1000, 100, 1100]).imported == 1
    assert books.ask(invoices.by_number, "A1").customer_id == invoice.customer_id
    with pytest.raises(Refusal, match="already undone"):
        undo_import(books, wrong)


def test_an_undo_that_could_not_finish_does_not_begin(books):
    outcome = bring(books, ["R1", *A1[1:4], -100, -20, -120], A2)
    notes = books.ask(lambda tx: tx.find_all(invoices.invoices, kind="credit_note"))
    books.do(payments.refund, notes[0].id, payments.Money(5000, date(2026, 12, 9), "transfer"))
    before = books.accounts()
    with pytest.raises(Refusal, match="R1: "):
        undo_import(books, outcome)
    assert books.accounts() == before
    assert books.ask(history.brief, outcome.id).state == history.DONE


def test_a_cancelled_row_is_skipped_and_an_older_file_does_not_revive_it(books):
    assert bring(books, [*A1, "İptal Edildi"], ["A9", A1[1], "", "İPTAL"]).imported == 0
    assert bring(books, A1).imported == 0
    assert books.accounts() == {}


def test_a_row_rejected_after_its_import_is_proposed_and_never_revived(books):
    first = bring(books, A1)
    for _again in range(2):
        bring(books, [*A1, "Reddedildi"])
    (proposal,) = books.ask(listed.proposed_cancellations)
    assert books.accounts()["120"] == 120000
    books.do(listed.decide, proposal.id, cancel=True)
    undo_import(books, first)
    assert bring(books, A1).imported == 0
    assert books.accounts() == {}


def test_a_zip_gives_our_sales_and_returns_and_names_the_rest(books):
    names = "<a:BillingReference><a:InvoiceDocumentReference><b:ID> S2</b:ID>"
    names += "</a:InvoiceDocumentReference></a:BillingReference>"
    supplier = ("Pamuk İplik A.Ş.", "1288331521")
    files = {
        "0.xml": ubl("R1", EGE, US, type="IADE", on="2026-12-05", payable="300", more=names),
        "1.xml": ubl("S1", on="2026-11-01"),
        "2.xml": ubl("S2"),
        "scan.pdf": b"%PDF",
        "3.xml": ubl("P1", supplier, US),
        "4.xml": ubl("P2", US, supplier, type="IADE"),
        "5.xml": ubl("X1", supplier, EGE),
    }
    outcome = import_file(books, "invoices", zipped(files))
    assert [books.open(books.ask(invoices.by_number, n).id) for n in ("S1", "S2")] == [
        120000,
        90000,
    ]
    left_out = "\n".join(outcome.warnings)
    assert all(name in left_out for name in ("scan.pdf", "P1 (Pamuk", "P2 (Pamuk", "X1 is between"))
    assert import_file(books, "invoices", zipped(files)).duplicates == 3
    undo_import(books, outcome)
    assert books.accounts() == {}


def test_a_returns_number_may_repeat_between_customers_but_not_for_one(books):
    own, others = ["R1", *A1[1:4], -100, -20, -120], ["R1", *A2[1:4], -200, -40, -240]
    with pytest.raises(BadFile, match="R1 is also at"):
        bring(books, own, [*own[:4], *others[4:]])
    assert bring(books, own, others).imported == 2


def test_withheld_vat_is_not_owed(books):
    withheld = "<a:WithholdingTaxTotal><b:TaxAmount>140</b:TaxAmount></a:WithholdingTaxTotal>"
    import_file(books, "invoices", ubl(payable="1060", more=withheld))
    assert books.accounts() == {"120": 106000, "600": -100000, "391.20": -6000}


def test_two_invoices_cannot_share_an_ettn(books):
    import_file(books, "invoices", ubl("S1", ettn="E-1"))
    with pytest.raises(BadFile, match="S2 has the ETTN of S1"):
        import_file(books, "invoices", ubl("S2", ettn="e-1"))


def test_a_missing_rate_is_asked_for_and_never_taken_as_one(books):
    with pytest.raises(BadFile, match=r"No USD rate is known for 01\.12\.2026"):
        import_file(books, "invoices", ubl(currency="USD"))
    import_file(books, "invoices", ubl(currency="USD"), rate="USD=48.50")
    assert books.accounts()["120"] == 5_820_000


def test_an_invoice_in_a_locked_period_is_booked_on_the_first_open_day(books):
    books.do(periods.lock, date(2026, 12, 1))
    assert "locked period" in bring(books, A1).warnings[0]
    assert books.accounts("2026-12-01") == {} and books.accounts("2026-12-02")["120"] == 120000


def test_the_legal_invoice_of_one_made_in_tahsil_is_no_second_debt(books):
    customer = books.customer(EGE[0], tax_id=EGE[1])
    own = books.invoice(customer, 119000, ettn="e-1")
    books.invoice(customer, 50000, number="THS2")
    files = {"1.xml": ubl("S1", ettn="E-1"), "2.xml": ubl("S2", payable="505")}
    outcome = import_file(books, "invoices", zipped(files))
    assert books.ask(invoices.by_number, "S1").id == own
    assert books.accounts()["120"] == 120000 + 50000
    assert import_file(books, "invoices", zipped(files)).duplicates == 2
    undo_import(books, outcome)
    assert books.accounts()["120"] == 119000 + 50000


def test_a_kur_farki_invoice_adds_only_its_vat(books):
    customer = books.customer("Ege Moda")
    books.invoice(customer, 110000, on="2026-11-01", currency="USD", rate=Decimal(48))
    books.pay(customer, 110000, on="2026-11-20", currency="USD", rate=Decimal(50))
    row = [*A1[:4], 2000, 200, 2200]
    outcome = bring(books, row, kur_farki="A1")
    assert bring(books, row).duplicates == 1
    accounts = books.accounts()
    assert (accounts.get("120"), accounts["646"], accounts["391.10"]) == (None, -200000, -20000)
    undo_import(books, outcome)
    assert books.accounts()["646"] == -220000


def test_printable_copies_in_a_zip_are_passed_over_and_other_strays_are_named(books):
    packed = {"xml/a.xml": ubl(), "pdf/a.pdf": b"%PDF", "a.html": "<html>", "b.pdf": b"\0\1\0\2"}
    outcome = import_file(books, "invoices", zipped(packed))
    left_out = [warning for warning in outcome.warnings if "another kind" in warning]
    assert (outcome.imported, len(left_out)) == (1, 1) and "b.pdf" in left_out[0]


def test_a_customer_whom_an_e_fatura_adds_gets_its_address_and_tax_office(books):
    def invoice(number, city):
        details = (
            "<a:PostalAddress><b:Room>3</b:Room><b:StreetName>Gazi Blv.</b:StreetName>"
            "<b:BuildingNumber>12</b:BuildingNumber><b:CitySubdivisionName>-"
            f"</b:CitySubdivisionName><b:CityName>{city}</b:CityName></a:PostalAddress>"
            "<a:PartyTaxScheme><a:TaxScheme><b:Name>Kordon</b:Name></a:TaxScheme></a:PartyTaxScheme>"
        )
        end = b"</a:Party></a:AccountingCustomerParty>"
        return ubl(number).replace(end, details.encode() + end)

    import_file(books, "invoices", invoice("S1", "İzmir"))
    import_file(books, "invoices", invoice("S2", "Uşak"))
    customer = books.ask(customers.get, books.ask(invoices.by_number, "S2").customer_id)
    assert (customer.address, customer.district) == ("Gazi Blv. No: 12/3", "")
    assert (customer.city, customer.tax_office) == ("İzmir", "Kordon")
