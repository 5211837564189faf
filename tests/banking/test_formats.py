"""Statements as banks write them. The layouts are made up after public descriptions."""

from datetime import date

import pytest

from tahsil.core.errors import Refusal
from tahsil.core.i18n import speaking
from tahsil.files.reading import Hints, Reading
from tahsil.files.sources import Source
from tahsil.files.statements.reader import read_statements
from tahsil.imports.inspection import detect
from tests.support import sheets
from tests.support.bank import IBAN, mt940

EXPECTED = [(date(2026, 5, 4), 125_000, "EGE MODA"), (date(2026, 5, 6), -5_050, "MASRAF")]
LAYOUTS = {
    "newest first, with slashes": [
        ["Tarih", "Açıklama", "Etiket", "Tutar", "Bakiye", "Dekont No"],
        ["06/05/2026", "MASRAF", "Diğer", -50.5, 1299.5, "2"],
        ["04/05/2026", "EGE MODA", "Para Transferi", 1250, 1350, "1"],
    ],
    "times, an overdraft column and a footnote": [
        [
            "Tarih/Saat",
            "Valör",
            "İşlem Tutarı*",
            "Bakiye",
            "Ek Hesap\nBakiyesi",
            "İşlem",
            "Açıklama",
        ],
        ["06/05/2026-14:58:47", "07/05/2026", -50.5, 1299.5, 9, "E9", "MASRAF"],
        ["04/05/2026-09:00:00", "05/05/2026", 1250, 1350, 9, "E9", "EGE MODA"],
        ["(*) Tutarlar bilgi amaçlıdır."],
    ],
    "a side beside the amount": [
        ["HAREKET TARIH", "TUTAR", "BAKİYE", "B/A", "AÇIKLAMA"],
        ["04.05.2026 14:11", "1.250,00 TL", "1.350,00 TL", "A", "EGE MODA"],
        ["06.05.2026 09:00", "50,50 TL", "1.299,50 TL", "B", "MASRAF"],
    ],
    "debit and credit, with summary rows": [
        ["Muh Tarih", "Valör", "Borç", "Alacak", "Bakiye", "İşlem Açıklaması"],
        ["01.05.2026", "", "", "", 100, "Devreden Bakiye"],
        ["04.05.2026", "", 0, 1250, 1350, "EGE MODA"],
        ["06.05.2026", "", 50.5, 0, 1299.5, "MASRAF"],
        ["Toplam", "", 50.5, 1250, "", ""],
    ],
    "an accounting program's debit and credit": [
        ["Tarih", "Borç", "Alacak", "Bakiye", "Açıklama"],
        ["03.05.2026", 0, 0, 100, "x"],
        ["04.05.2026", 1250, "", 1350, "EGE MODA"],
        ["06.05.2026", "", 50.5, 1299.5, "MASRAF"],
    ],
    "dates under a blank header": [
        ["Tarih", "", "Hareket tipi", "Açıklama", "İşlem Tutarı (TL)", "Bakiye (TL)"],
        ["", "04.05.2026", "Gelen Transfer", "EGE MODA", "1,250.00", "1,350.00"],
        ["", "06.05.2026", "Diğer", "MASRAF", "-50.50", "1,299.50"],
        ["Toplam", "", "", "", "1,199.50", "1,299.50"],
        ["Bu belge bilgi amaçlıdır."],
    ],
}


def read(data, **hints):
    reading = Reading(Hints(**hints))
    with speaking("en"):
        statements = read_statements(Source("ekstre", data), reading)
        reading.require_clean()
        return statements, reading.warning_texts()


def lines_of(data, **hints):
    entries = (entry for statement in read(data, **hints)[0] for entry in statement.entries)
    return [(entry.day, entry.amount, entry.description) for entry in entries if entry.amount]


@pytest.mark.parametrize("save", [sheets.xlsx, sheets.xls, sheets.delimited, sheets.web_page])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_reads_alike_in_each_type_of_file(layout, save):
    assert lines_of(save([["HESAP ÖZETİ"], [], *LAYOUTS[layout]])) == EXPECTED


def test_an_unknown_bank_is_read_by_a_mapping():
    rows = [["Gün", "Konu", "Para"], ["04.05.2026", "EGE MODA", 1250]]
    with pytest.raises(Refusal, match="--map date"):
        read(sheets.xlsx(rows))
    columns = {"date": "Gün", "description": "Konu", "amount": "C"}
    assert lines_of(sheets.xlsx(rows), columns=columns) == EXPECTED[:1]


def test_the_titles_give_the_account_its_currency_and_the_period():
    titles = [["IBAN: TR33 0006 1005 1978 6457 8413 26"], ["Ürün-Döviz Tipi", "Vadesiz - USD"]]
    titles.append(["Tarih Aralığı", "01.05.2026 - 31.05.2026"])
    [statement], _ = read(sheets.xlsx(titles + LAYOUTS["newest first, with slashes"]))
    assert (statement.account, statement.currency) == (IBAN, "USD")
    assert statement.period == (date(2026, 5, 1), date(2026, 5, 31))
    assert (statement.opening, statement.closing) == (10_000, 129_950)


def test_a_balance_that_does_not_add_up_names_the_first_row_that_is_off():
    rows = [["Tarih", "Açıklama", "Tutar", "Bakiye"]]
    rows += [
        [f"0{n}.05.2026", "x", 10, balance] for n, balance in enumerate((10, 20, 35, 45, 60), 1)
    ]
    [statement], [warning] = read(sheets.xlsx(rows))
    assert len(statement.entries) == 5
    assert "row 4: The balance should be ₺30.00 here, but it is ₺35.00" in warning


def test_an_unreadable_amount_or_a_missing_date_is_an_error_and_never_zero():
    rows = [["Tarih", "Açıklama", "Tutar"], ["04.05.2026", "x", "on lira"], ["", "y", 5]]
    with pytest.raises(Refusal) as refusal:
        read(sheets.xlsx(rows))
    assert [problem.place[2:] for problem in refusal.value.problems] == [(2, "Tutar"), (3, "Tarih")]


def swift(*fields, closing="C270102TRY0,"):
    head = "{1:F01}{4:\r\n:20:X\r\n:25:0519-786457841326TRY\r\n:60F:C261230TRY0,"
    return "\r\n".join([head, *fields, f":62F:{closing}", "-}"]).encode("cp1254")


def test_mt940_reversals_have_the_right_sign_and_booking_days_the_nearest_year():
    data = swift(":61:2612310102RCY000100,5NTRFNONREF", ":61:2701021231RD100,50NTRFNONREF")
    assert lines_of(data) == [(date(2027, 1, 2), -10_050, ""), (date(2026, 12, 31), 10_050, "")]
    assert read(data)[1] == []


@pytest.mark.parametrize("padding", ["", "  "])
def test_mt940_descriptions_are_unwrapped_and_stay_with_their_line(padding):
    text = "GELEN EFT IŞIK MODA SANAYİ VE TİCARET LİMİTED ŞİRKETİ FT ABC2026000000101"
    data = swift(
        f":61:261231C5,NEFT{IBAN}//B1",
        f":86:{text[:65]}{padding}\r\n{text[65:]} SAAT 10\r\n:20:15\r\n-\r\nSON",
        ":61:261231C7,",
        closing="C270102TRY12,\r\n:86:BANKANIN NOTU",
    )
    [statement], warnings = read(data)
    first, second = statement.entries
    assert first.description == f"{text} SAAT 10 :20:15 - SON"
    assert (first.payer_iban, first.reference, statement.account) == (
        IBAN,
        "B1",
        "0519-786457841326",
    )
    assert (second.amount, second.description, warnings) == (700, "", [])


def test_mt940_that_is_cut_short_unreadable_or_unbalanced_says_so():
    whole = mt940(("2026-05-04", 125_000, "EGE MODA"), ("2026-05-06", -5_050, "MASRAF"))
    assert lines_of(whole) == EXPECTED
    with pytest.raises(Refusal, match="cut short"):
        read(whole[: whole.index(b":62F")])
    with pytest.raises(Refusal, match="row 5: This line of the statement cannot be read"):
        read(whole.replace(b"C1250,00", b"C1.250,00"))
    assert "closes at" in read(whole.replace(b"C1250,00", b"C1251,00"))[1][0]


def camt(*entries, closing=0, version="08"):
    def balance(code, amount):
        return (
            f"<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp><Amt Ccy='EUR'>{amount}</Amt>"
            "<CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2026-05-04</Dt></Dt></Bal>"
        )

    return (
        f"<Document xmlns='urn:iso:std:iso:20022:tech:xsd:camt.053.001.{version}'><BkToCstmrStmt>"
        f"<Stmt><Acct><Id><IBAN>{IBAN}</IBAN></Id></Acct>{balance('PRCD', 100)}"
        f"{balance('CLBD', closing)}{balance('CLAV', 9)}{''.join(entries)}</Stmt>"
        "</BkToCstmrStmt></Document>"
    ).encode()


def entry(amount, *payers, status="<Cd>BOOK</Cd>", more=""):
    details = "".join(
        f"<TxDtls><RltdPties><Dbtr><Pty><Nm>{name}</Nm></Pty></Dbtr></RltdPties>"
        "<RmtInf><Ustrd>FT 7</Ustrd></RmtInf></TxDtls>"
        for name in payers
    )
    return (
        f"<Ntry><Amt Ccy='EUR'>{amount}</Amt><CdtDbtInd>CRDT</CdtDbtInd>{more}<Sts>{status}</Sts>"
        f"<BookgDt><DtTm>2026-05-04T23:30:00Z</DtTm></BookgDt><NtryDtls>{details}</NtryDtls></Ntry>"
    )


def test_camt_gives_one_line_for_each_booked_entry():
    data = camt(
        entry("10.5", "Ada"),
        entry(20, "Ada", "Bora", status="BOOK"),
        entry(7, status="PDNG"),
        closing="130.50",
    )
    [statement], warnings = read(data)
    assert [(e.amount, e.description, e.payer_name) for e in statement.entries] == [
        (1_050, "Ada * FT 7", "Ada"),
        (2_000, "Ada * FT 7 * Bora", ""),
    ]
    assert (statement.account, statement.currency, warnings) == (IBAN, "EUR", [])


@pytest.mark.parametrize(("closing", "amount"), [(130, 3_000), (70, -3_000)])
def test_the_balances_decide_the_sign_of_a_camt_reversal(closing, amount):
    data = camt(entry(30, more="<RvslInd>true</RvslInd>"), closing=closing, version="02")
    assert lines_of(data) == [(date(2026, 5, 4), amount, "")]


def test_camt_with_a_bad_amount_or_a_file_of_another_type_is_refused():
    with pytest.raises(Refusal, match="is not a number"):
        read(camt(entry("NaN")))
    with pytest.raises(Refusal, match="not a type of file"):
        read(b"%PDF-1.7")


def test_a_foreign_banks_code_page_does_not_stop_its_statement():
    data = mt940(("2026-12-15", 77_712, "Müller für Ware")).decode().encode("cp852")
    source = Source("bank.sta", data)
    assert detect([source], Hints()).name == "bank"  # every importer looks at it
    [statement] = read_statements(source, Reading(Hints()))
    assert [entry.amount for entry in statement.entries] == [77_712]
