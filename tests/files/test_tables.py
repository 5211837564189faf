import io
import struct
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter

from tahsil.core.errors import Refusal, TooLarge
from tahsil.core.i18n import speaking
from tahsil.files import sources
from tahsil.files.customer_list import read_customer_list
from tahsil.files.finding import find_tables
from tahsil.files.layouts import Column, Layout
from tahsil.files.markup import parse_xml
from tahsil.files.reading import BadFile, Hints, Reading
from tahsil.files.sheets import read_sheets
from tahsil.files.sources import Source, open_paths, unpack
from tests.support.sheets import delimited, web_page, xls, xlsx, zipped

LAYOUT = Layout(
    (
        Column("name", "Name", "ünvan,müşteri"),
        Column("day", "Day", "fatura tarihi,tarih", "day"),
        Column("amount", "Amount", "tutar", "amount"),
    ),
    required=(("name",), ("amount",)),
)
HEADER = ["ÜNVAN", "Tarih", "Tutar (TL)"]
ROWS = [["Ege Tekstil, İzmir"], [], HEADER, ["Işık Örme A.Ş.", date(2026, 9, 5), 1234.56], []]
EXCEL_2003 = """<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="A"><Table>
<Row><Cell><Data>Ünvan</Data></Cell><Cell><Data>Tarih</Data></Cell>
<Cell ss:Index="5"><Data>Tutar</Data></Cell></Row>
<Row><Cell><Data>Işık Örme A.Ş.</Data></Cell>
<Cell ss:MergeAcross="2"><Data ss:Type="DateTime">2026-09-05T00:00:00.000</Data></Cell>
<Cell><Data ss:Type="Number">1234.56</Data></Cell></Row></Table></Worksheet></Workbook>"""


@pytest.fixture(autouse=True)
def english():
    with speaking("en"):
        yield


def read(data, **hints):
    reading = Reading(Hints(**hints))
    found = [
        (row.text("name"), row.day("day"), row.amount("amount", required=True))
        for source in unpack(Source("f.xls", data))
        for table in find_tables(source, LAYOUT, reading)
        for row in table
    ]
    reading.require_clean()
    return found


SAVED = {
    "xlsx": xlsx(ROWS),
    "xls": xls(ROWS),
    "csv": delimited(ROWS),
    "windows": delimited(ROWS, encoding="cp1254"),
    "latin 5": delimited(ROWS, encoding="iso8859_9"),
    "commas": delimited(ROWS, ",", "utf-8"),
    "unicode text": delimited(ROWS, "\t", "utf-16"),
    "html": web_page(ROWS),
    "excel 2003": EXCEL_2003.encode(),
    "after notes": xlsx([["Notlar"]], Veri=ROWS),
    "zip of zips": zipped({"a.zip": zipped({"b.xlsx": xlsx(ROWS)}), "__MACOSX/x": "?"}),
    "two-row header": xlsx([["Ünvan", "Fatura", ""], ["", "Tarihi", "Tutar"], ROWS[3]]),
    "units and pages": xlsx([HEADER, ["", "", "TL"], ROWS[3], HEADER]),
    "printed pages": xlsx(
        [
            *(["Ege Tekstil", "31.12.2026", "Sayfa: 1"], HEADER, ["-----"] * 3, ["Sayfa 1 / 2"]),
            *(["Ege Tekstil", "31.12.2026", "Sayfa: 2"], ["Ünvan", "TARİH", "TUTAR (TL)"]),
            *(ROWS[3], ["====="], ["Kayıt Sayısı:", 1]),
        ]
    ),
    "numbered columns": xlsx([HEADER, [1, 2, 3], ROWS[3]]),
    "rows made ready": xlsx(
        [["Sıra", *HEADER], [1, *ROWS[3]], [2, "", "", 0], [3], ["", "", "", 0]]
    ),
    "kept as text": delimited([HEADER, ['="Işık Örme A.Ş."', "'05.09.2026", '="1.234,56"']]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form):
    assert read(SAVED[form]) == [("Işık Örme A.Ş.", date(2026, 9, 5), 123456)]


@pytest.mark.parametrize(
    "written",
    [
        *("05.09.2026 Cumartesi", "CUMARTESİ, 5 Eylül 2026", "Saturday, September 05, 2026"),
        *("05.09.2026.", "05.09.2026 2:15:00 ÖS", "05.09.2026 / 14:11", "2026-09-05+03:00"),
    ],
)
def test_a_date_may_have_its_weekday_or_time(written):
    assert read(xlsx([HEADER, ["Ege", written, 1]])) == [("Ege", date(2026, 9, 5), 100)]


def test_the_accounting_format_is_read_as_excel_saves_it_to_csv():
    rows = [HEADER, ["Ege", "", " ₺ (1.234,56)"], ["Toros", "", "(5,00) TL"]]
    assert [amount for _name, _day, amount in read(delimited(rows))] == [-123456, -500]
    with pytest.raises(BadFile, match="empty"):
        read(delimited([HEADER, ["Ege", "", " -   ₺ "]]))


MORE = [["Toros", date(2026, 9, 6), 2.5], ["Ege", date(2026, 9, 7), 3]]


@pytest.mark.parametrize("columns", [{}, {"name": "A", "day": "B", "amount": "C"}])
def test_a_list_goes_on_in_sheets_with_no_header(columns):
    first = [HEADER, ROWS[3]]
    split = xlsx(first, Devam=MORE[:1], Son=[[], MORE[1]])
    assert read(split, columns=columns) == read(xlsx(first + MORE))


def test_reading_a_split_list_again_gives_each_row_once():
    source = Source("f", xlsx(ROWS, Devam=MORE))
    for _twice in range(2):
        [table] = find_tables(source, LAYOUT, Reading())
        assert [row.place()[1:3] for row in table][1:] == [("Devam", 1), ("Devam", 2)]


def test_a_bad_cell_in_the_rest_of_a_list_is_named_by_its_own_sheet_and_row():
    with pytest.raises(BadFile, match="sheet “Devam”, row 2, column “Tarih”"):
        read(xlsx(ROWS, Devam=[MORE[0], ["Ege", "32.13.2026", 3]]))


WIDE = [["Ünvan", "Tarih", "Tutar", "Not"], ["Işık", date(2026, 9, 5), 7.5, "vadeli"]]


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        (WIDE, MORE),
        ([WIDE[0], ROWS[3]], [WIDE[1]]),
        (ROWS, [["Toros", "06.09.2026", "2,50"]]),
        (ROWS, [ROWS[0], ["Sayfa 2"], *MORE]),
        ([HEADER], MORE),
    ],
    ids=["an empty cell", "one more cell", "typed as text", "under the titles", "every row"],
)
def test_the_rest_of_a_list_need_not_start_just_like_it(first, rest):
    assert read(xlsx(first, Boş=[], Devam=rest)) == read(xlsx(first + rest))


@pytest.mark.parametrize("columns", [{}, {"name": "A", "amount": "B"}])
@pytest.mark.parametrize(
    ("first", "others"),
    [
        (ROWS, {"Ek": [ROWS[3], *MORE]}),
        (ROWS, {"Ek": [["Ödenenler"], *MORE]}),
        (ROWS, {"Ek": [["Toros", 2.5, date(2026, 9, 6)]]}),
        (ROWS, {"Ek": [["", *row] for row in MORE]}),
        ([*ROWS, ["Toplam", "", 1234.56]], {"Ek": MORE}),
        (ROWS, {"Notlar": [["Not"]], "Ek": MORE}),
        ([["Ünvan", "Tutar"], ["Işık", 7.5]], {"Ek": [["Toros", 2.5]]}),
    ],
    ids=["overlap", "title", "other columns", "shifted", "after a total", "apart", "narrow"],
)
def test_rows_that_may_be_the_rest_of_a_list_stop_the_import(first, others, columns):
    reading = Reading(Hints(columns))
    find_tables(Source("f", xlsx(first, **others)), LAYOUT, reading)
    assert [(e.place.sheet, "copy the header" in e.message) for e in reading.errors] == [
        ("Ek", True)
    ]
    assert read(xlsx(first, **others), sheet="Sayfa1") == read(xlsx(first))


NARROW = [["Ünvan", "Tutar"], ["Işık", 7.5]]
BANDED = [["Ünvan", "Tutar", "0-30"], ["Işık", 7.5, 7.5]]
DAY = date(2026, 9, 30)
BESIDE = {
    "cover": [["Deneme A.Ş."], ["Rapor Tarihi", DAY], ["Hazırlayan", "Ayşe"], ["Dönem", 2026]],
    "labels": [["Firma:", "Deneme"], ["Vergi No:", "1234567890"]],
    "settings": [["Tarih Aralığı", DAY, DAY], ["Cari Kodu", "120.01", "120.99"]],
    "summary": [["Müşteri sayısı", 4], ["Toplam alacak", 1005], ["Vadesi geçen", 300]],
    "years": [["Bölge", 2025, 2026], ["Ege", 1, 2], ["Marmara", 3, 4]],
    "bands": [["Temsilci", "0-30", "31-60"], ["Ali", 1, 2], ["Veli", 3, 4]],
    "notes": [[1, "Bakiyeler KDV dahildir"], [2, "Çekler düşülmüştür"]],
    "rates": [["USD", 48.1], ["EUR", 52.2]],
}


@pytest.mark.parametrize("other", BESIDE.values(), ids=BESIDE)
def test_a_cover_or_a_summary_is_neither_read_nor_in_the_way(other):
    for rows in (ROWS, NARROW, BANDED):
        assert read(xlsx(rows, Ek=other)) == read(xlsx(other, Liste=rows)) == read(xlsx(rows))


def test_many_rows_of_the_list_stop_the_import_whatever_stands_beside_them():
    rest = [[f"Toros {letter}", 2.5] for letter in "ABCDE"]
    with pytest.raises(BadFile, match="copy the header"):
        read(xlsx(NARROW, Ek=BESIDE["notes"] * 3 + rest))


def test_amounts_that_look_like_years_make_no_header():
    rest = [["Toros", 2025, 2025]]
    assert read(xlsx(BANDED, Devam=rest)) == read(xlsx(BANDED + rest))


def test_a_cell_that_reads_like_a_heading_does_not_make_its_row_a_header():
    rest = [["Toros", date(2026, 9, 6), 2.5, "Müşteri", "Tutar"]]
    first = [[*WIDE[0], "Tür"], [*WIDE[1], "Bakiye"]]
    assert read(xlsx(first, Devam=rest)) == read(xlsx(first + rest))


@pytest.mark.parametrize(
    ("first", "second"),
    [(ROWS, [ROWS[3]]), (ROWS, [["Depo", "Sayım", "Adet"], *MORE]), (ROWS, [["Toplam", "", 9]])],
    ids=["a copy", "under another header", "a total"],
)
def test_a_sheet_that_adds_nothing_to_the_list_is_only_pointed_out(first, second):
    reading = Reading()
    source = Source("f", xlsx(first, Ek=second, Notlar=[["Not"]]))
    [table] = find_tables(source, LAYOUT, reading)
    assert "Toros" not in [row.text("name") for row in table]
    assert [(w.place.sheet, "was not read" in w.message) for w in reading.warnings] == [
        ("Ek", True)
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (xlsx([["Ünvan;Tarih;Tutar"], ["Ege;05.09.2026;1"]]), "one cell"),
        (delimited(ROWS, encoding="utf-16-le"), "CSV UTF-8"),
        (delimited(ROWS, encoding="cp857"), "CSV UTF-8"),
        (delimited([HEADER, ["Selçuk", "", 1]], encoding="mac_turkish"), "CSV UTF-8"),
        (delimited([HEADER, ["Ege", "", 1]], encoding="mac_turkish"), "“†NVAN” has a sign"),
    ],
    ids=["CSV opened as one column", "UTF-16 with no mark", "MS-DOS", "Macintosh", "its header"],
)
def test_a_table_that_was_saved_wrongly_is_told_how(data, cause):
    with pytest.raises(Refusal, match=cause):
        read(data)


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "cp1254"])
@pytest.mark.parametrize(
    "text", ["Kod,Unvan,Bakiye\r\n120.01.468,Hüseyin Öztürk,€68147.78\r\n", "€;Ş", "Weiß", "Öz"]
)
def test_a_short_text_keeps_its_letters(text, encoding):
    assert Source("f", text.encode(encoding)).text == text


def customers_in(name, encoding):
    reading = Reading()
    source = Source("f", delimited([["Kod", "Unvan"], ["C1", name]], encoding=encoding))
    records = read_customer_list(source, reading)
    reading.require_clean()
    return [record.party.name for record in records]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp857") for name in ("Selçuk", "KOÇAK", "Özge", "İpek", "Doğan", "Ateş")),
        *((name, "mac_turkish") for name in ("Ünal", "Gül", "KOÇ", "Özge", "Doğan")),
    ],
)
def test_a_name_with_a_sign_for_a_letter_is_refused(name, encoding):
    with pytest.raises(BadFile, match=r"row 2, column “Unvan”.*MS-DOS"):
        customers_in(name, encoding)


@pytest.mark.parametrize(
    "name", ["Soft™Line", "€URO Döviz", "Miloš Weiß", "“Mavi”Butik", "NÚÑEZ", "MAHMÛD", "Ege Tek…"]
)
def test_an_unusual_name_is_not(name):
    assert customers_in(name, "cp1254") == [name]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("NIKE™SPOR", "utf_8"), ("‚Adler‘ GmbH", "utf_16"), ("Kılıç™Moda", "cp1254")],
)
def test_a_sign_that_no_code_page_can_have_made_stays(name, encoding):
    assert customers_in(name, encoding) == [name]


def test_a_list_whose_end_a_crash_left_as_zeros_is_refused():
    with pytest.raises(Refusal, match="damaged or cut short"):
        read(delimited(ROWS) + bytes(4096))


def test_xml_saved_in_another_encoding_is_told_so():
    with pytest.raises(Refusal, match="encoding"):
        parse_xml(Source("a.xml", "<a>Işık</a>".encode("cp1254")))


def test_floats_become_the_kurus_that_the_sheet_shows():
    rows = [HEADER, ["a", "", 1.15], ["b", "", 2.675], ["c", "", 1.1 * 1.15]]
    assert [amount for *_, amount in read(xlsx(rows))] == [115, 268, 127]


def test_the_rest_of_the_column_settles_what_could_be_read_two_ways():
    doubtful = ["a", "05/09/2026", "1.250"]
    turkish = read(delimited([HEADER, doubtful, ["b", "25/09/2026", "3,50"]]))
    american = read(delimited([HEADER, doubtful, ["b", "09/25/2026", "3.50"]]))
    told = read(delimited([HEADER, doubtful]), decimal_mark=",", day_first=True)
    assert turkish[0] == told[0] == ("a", date(2026, 9, 5), 125000)
    assert american[0] == ("a", date(2026, 5, 9), 125)


def test_every_problem_is_listed_at_once_with_its_row_and_column():
    with pytest.raises(BadFile) as refused:
        read(xlsx([HEADER, ["a", "05/09/2026", "1.250"], ["b", "yarın", ""]]))
    places = [(p.place.row, p.place.column) for p in refused.value.problems]
    assert places == [(2, "Tarih"), (2, "Tutar (TL)"), (3, "Tarih"), (3, "Tutar (TL)")]
    assert refused.value.message.startswith("f.xls, row 2, column “Tarih”: “05/09/2026” can be")


def test_a_map_settles_unknown_and_doubled_columns():
    data = xlsx([["Kim", "Tutar", "Tutar"], ["a", 1.0, 2.0]])
    with pytest.raises(BadFile, match=r"(?s)--map name=COLUMN.*--map amount=B"):
        read(data)
    assert read(data, columns=LAYOUT.parse_map(["Kim=name", "amount=C"])) == [("a", None, 200)]


def test_a_formula_error_is_reported_and_never_read_as_empty():
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (HEADER, ["a", "#REF!", "#DIV/0!"]):
        workbook.active.append(row)
    workbook.save(stream)
    with pytest.raises(BadFile, match=r"(?s)“#REF!” is not a date.*“#DIV/0!” is not a number"):
        read(stream.getvalue())


def far_cell():
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD400000", 1)
    return stream.getvalue()


def with_cells(markup):
    with zipfile.ZipFile(io.BytesIO(xlsx([[1]]))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = "xl/worksheets/sheet1.xml"
    parts[name] = parts[name].replace(b"</sheetData>", f"{markup}</sheetData>".encode())
    return zipped(parts)


def small_xls(row, column):
    """A workbook under 4 KB is kept in the compound file's mini stream."""
    head, end = struct.pack("<HHHH12x", 0x809, 16, 0x600, 5), struct.pack("<HH", 0xA, 0)
    book = head + struct.pack("<HHIHBBc", 0x85, 9, 37, 0, 1, 0, b"A") + end
    cells = (struct.pack("<5Hd", 0x203, 14, *at, 0, 7) for at in ((0, 0), (row, column)))
    book += head + b"".join(cells) + end

    def entry(name, kind, start, size):
        links = -1, -1, 1 if kind == 5 else -1
        named = name.encode("utf-16-le"), 2 * len(name) + 2
        return struct.pack("<64sHBx3i36xII4x", *named, kind, *links, start, size)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x9i", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, 2, 1, -2, 0, 0
    )
    tables = struct.pack("<4i", -3, -2, -2, -2), struct.pack("<2i", 1, -2)
    directory = entry("Root Entry", 5, 3, 512) + entry("Workbook", 2, 0, len(book))
    sectors = header, tables[0], directory.ljust(512, b"\0"), tables[1], book
    return b"".join(sector.ljust(512, b"\xff") for sector in sectors)


def test_a_small_xls_is_read():
    assert read_sheets(Source("a.xls", small_xls(1, 0)))[0].rows == [[7], [7]]


FAR = {
    "small xls": small_xls(65_535, 65_535),
    "lower case": with_cells('<row r="9"><c r="xfd9000"><v>1</v></c></row>'),
    "spaced": with_cells("<row><c\nr = 'XFD9000'><v>1</v></c></row>"),
    "no references": with_cells(f'<row r="9000">{"<c/>" * 9000}<c><v>1</v></c></row>'),
    "xls": xls([[1], *[[]] * 65_000, [1] * 256]),
}


@pytest.mark.parametrize("spelling", FAR)
def test_a_far_cell_is_refused_before_the_workbook_is_read(spelling, monkeypatch):
    monkeypatch.delattr("python_calamine.CalamineWorkbook")
    with pytest.raises(TooLarge, match="stray cells"):
        read(FAR[spelling])


def test_far_cells_that_are_only_formatted_do_not_count():
    data = with_cells('<row r="1048576"><c r="XFD1048576" s="0"/></row>')
    assert read_sheets(Source("a.xlsx", data))[0].rows == [[1]]


BROKEN = {
    "empty": (b"", "is empty"),
    "half an xlsx": (xlsx(ROWS)[:2000], "cut short"),
    "half an xls": (xls(ROWS)[:1500], "cut short"),
    "half a page": (web_page(ROWS)[:-30], "cut short"),
    "half a csv": (b"Unvan;Tutar;Tarih\na;5;1.1.2026\nb;1", "stops in the middle"),
    "open quote": (b'Unvan;Tutar\n"a;5\nb;6\n', "quotation mark"),
    "decimal comma between commas": (b"Unvan,Tutar\na,5\nb,6,50\n", "more cells"),
    "pdf": (b"%PDF-1.7", "not a type of file"),
    "far cell": (far_cell(), "stray cells"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_gets_one_clear_message(fault):
    data, message = BROKEN[fault]
    with pytest.raises(Refusal, match=message):
        read(data)


def test_a_zip_is_refused_before_it_expands_past_the_limit(monkeypatch):
    monkeypatch.setattr(sources, "EXPANDED_BYTES_MAX", 2 * sources.MEGABYTE)
    data = zipped({f"{n}.xml": bytes(sources.MEGABYTE) for n in range(3)})
    with pytest.raises(TooLarge, match="limit of 2 MB"):
        next(unpack(Source("a.zip", data)))


def test_a_folder_gives_its_files_without_the_clutter(tmp_path):
    for name in ("b.csv", "~$b.xlsx", ".DS_Store"):
        (tmp_path / name).write_text("x")
    (tmp_path / "a.zip").write_bytes(zipped({"c.xml": "<a/>"}))
    assert [source.name for source in open_paths([tmp_path])] == ["a.zip/c.xml", "b.csv"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_xml_with_an_entity_is_refused(encoding):
    document = '<!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>'
    with pytest.raises(Refusal, match="entities"):
        parse_xml(Source("a.xml", document.encode(encoding)))
