"""Importing as a user does: the whole command, from start-up to the last commit."""

from datetime import timedelta
from functools import partial
from itertools import cycle, islice
from random import Random
from types import SimpleNamespace

import xlsxwriter
from sqlalchemy import bindparam, select

from benchmarks.books import DAYS, Customer, make_customers, make_invoices, statement_line
from tahsil.companies import bank_accounts
from tahsil.customers.tables import customers
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.imports import history
from tahsil.invoices.tables import invoices
from tahsil.ledger.tables import items
from tests.support import bank, sheets
from tests.support.importing import ubl, ubl_tax

_HEADER = ["Fatura No", "Fatura Tarihi", "Vade Tarihi", "Cari Kodu", "Ünvan", "Matrah", "KDV"]
_SMALL = "a hundredth of the book"
# An invoice near to one of the book's would wait for a person, as that one's e-Fatura.
_BEFORE_THE_BOOK = timedelta(DAYS + 30)
_OPEN = Query(
    select(invoices.c.number, invoices.c.payable, customers.c.code, customers.c.name)
    .join_from(items, invoices, mine(invoices) & (invoices.c.id == items.c.document_id))
    .join(customers, mine(customers) & (customers.c.id == items.c.customer_id))
    .where(mine(items), items.c.settled_on.is_(None), invoices.c.number.startswith("BNC"))
    .limit(bindparam("most"))
)


def invoice_rows(made):
    yield [*_HEADER, "Genel Toplam"]
    for i in made:
        amounts = (i.net / 100, i.vat / 100, (i.net + i.vat) / 100)
        yield [i.number, i.issued_on, i.due_on, i.customer.code, i.customer.name, *amounts]


def save_xlsx(table, path):
    options = {"constant_memory": True, "default_date_format": "dd.mm.yyyy"}
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(table):
            sheet.write_row(number, 0, row)


def workbook(shelf, count, book_size, last_day):
    """`count` new invoices, for the customers of a book of that size."""

    def save(path):
        made = make_invoices(count, make_customers(book_size), last_day, "XLS")
        save_xlsx(invoice_rows(made), path)

    return shelf.file(f"invoices-{count}-{book_size}-{last_day}.xlsx", save)


def tenth(shelf, size):
    return workbook(shelf, size // 10, size, shelf.day(size) - _BEFORE_THE_BOOK)


def _e_faturas(made):
    def xml(i):
        buyer, payable = (i.customer.name, i.customer.tax_id), (i.net + i.vat) / 100
        taxes = ubl_tax(i.vat / 100, base=i.net / 100, percent=10)
        return ubl(i.number, buyer=buyer, on=i.issued_on, payable=payable, taxes=taxes)

    return sheets.zipped({f"{i.number}.xml": xml(i) for i in made})


def _camt(*lines, account, opening):
    def money(amount):
        side = "CRDT" if amount >= 0 else "DBIT"
        return f"<Amt Ccy='TRY'>{abs(amount) / 100:.2f}</Amt><CdtDbtInd>{side}</CdtDbtInd>"

    balances = "".join(
        f"<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp>{money(amount)}"
        f"<Dt><Dt>{lines[0][0]}</Dt></Dt></Bal>"
        for code, amount in (("OPBD", opening), ("CLBD", opening + sum(each[1] for each in lines)))
    )
    entries = "".join(
        f"<Ntry>{money(amount)}<Sts>BOOK</Sts><BookgDt><Dt>{day}</Dt></BookgDt>"
        f"<NtryDtls><TxDtls><RmtInf><Ustrd>{text}</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>"
        for day, amount, text in lines
    )
    return (
        "<Document xmlns='urn:iso:std:iso:20022:tech:xsd:camt.053.001.02'><BkToCstmrStmt><Stmt>"
        f"<Acct><Id><IBAN>{account}</IBAN></Id></Acct>{balances}{entries}"
        "</Stmt></BkToCstmrStmt></Document>"
    ).encode()


def open_invoices(tx, count):
    """In the shape of made-up invoices, as far as a payment needs it."""
    return [
        SimpleNamespace(
            number=row.number, net=row.payable, vat=0, customer=Customer(row.code, row.name, "", 0)
        )
        for row in tx.all(_OPEN, most=count)
    ]


def _files(books, size):
    """(the kind and format, the file's name, a function for its bytes, more options)"""
    count, buyers, random = max(size // 100, 10), make_customers(size), Random(2)
    with books.read() as tx:
        today, iban = tx.today, bank_accounts.every(tx)[0].number
        owed = cycle(open_invoices(tx, 4 * count))
    earlier = today - _BEFORE_THE_BOOK

    def listed(write, series):
        return lambda: write(list(invoice_rows(make_invoices(count, buyers, earlier, series))))

    def table(header, row):
        return lambda: sheets.xlsx([header.split(","), *map(row, range(count))])

    def statement(write):
        lines = ((today, *statement_line(each, random)) for each in islice(owed, count))
        return lambda: write(*lines, account=iban, opening=0)

    def bank_sheet(*lines, account, opening):
        return sheets.xlsx(bank.sheet(*lines, iban=account, opening=opening))

    def payment(_place):
        paid = next(owed)
        return [today, paid.customer.code, paid.customer.name, paid.net / 100, "Havale"]

    def cheque(place):
        payer, maturity = buyers[place % len(buyers)], today + timedelta(30)
        return [payer.code, payer.name, str(7_000_000 + place), maturity, 1500.5, "Akbank"]

    def customer(place):
        return [f"120.02.{place:05}", f"Anadolu {random.getrandbits(48):x} Ltd. Şti."]

    def debt(place):
        return [*customer(count + place), f"ACL2020{place:09}", today, today, 1500.5]

    yield "invoices, CSV", "invoices.csv", listed(sheets.delimited, "CSV"), ()
    yield "invoices, xls", "invoices.xls", listed(sheets.xls, "ESK"), ()
    yield "invoices, HTML", "invoices.html", listed(sheets.web_page, "HTM"), ()
    made = make_invoices(count, buyers, earlier, "UBL")
    yield "invoices, zip of e-Fatura", "invoices.zip", partial(_e_faturas, made), ()
    yield "bank, xlsx", "bank.xlsx", statement(bank_sheet), ()
    yield "bank, MT940", "bank.sta", statement(bank.mt940), ()
    yield "bank, CAMT.053", "bank.xml", statement(_camt), ()
    header = "Tarih,Cari Kodu,Ünvan,Tutar,Ödeme Şekli"
    yield "payments", "payments.xlsx", table(header, payment), ()
    header = "Cari Kodu,Ünvan,Çek No,Vade,Tutar,Banka"
    yield "cheques", "cheques.xlsx", table(header, cheque), ()
    yield "customers", "customers.xlsx", table("Cari Kodu,Ünvan", customer), ("--all-apart",)
    header = "Cari Kodu,Ünvan,Fatura No,Fatura Tarihi,Vade Tarihi,Kalan"
    options = "--as-of", today, "--others", "open", "--all-apart"
    yield "opening", "aging.xlsx", table(header, debt), options


def _import(bench, books, name, arguments, count=None):
    """True if it ran. It fails unless it imported `count` rows or, without one, some."""
    if has_run := bench.command(name, *arguments, count=count):
        imported = books.ask(history.latest, 1)[0].imported
        if not imported or imported != (count or imported):
            bench.fail(name, RuntimeError(f"{imported} rows were imported"))
    return has_run


def import_invoices(bench, books, name, path, count):
    _import(bench, books, name, ("import", "invoices", path), count)


def run(bench, books, shelf):
    size = bench.size
    name, path = "tahsil import invoices, xlsx, a tenth of the book", tenth(shelf, size)
    import_invoices(bench, books, name, path, size // 10)
    for about, file_name, content, options in _files(books, size):
        (path := books.folder / file_name).write_bytes(content())
        arguments = "import", about.partition(",")[0], path, *options
        is_first = path.suffix == ".csv"
        if is_first:
            bench.command(f"tahsil inspect, {_SMALL}", "inspect", path)
            bench.command(f"tahsil import {about}, dry run, {_SMALL}", *arguments, "--dry-run")
        if _import(bench, books, f"tahsil import {about}, {_SMALL}", arguments) and is_first:
            id = books.ask(history.latest, 1)[0].id
            bench.command(f"tahsil import {about}, again, {_SMALL}", *arguments)
            bench.command(f"tahsil undo, {_SMALL}", "undo", id)
    bench.command("tahsil import list", "import", "list")
    bench.command("tahsil import cancellations", "import", "cancellations")
