"""The customer list (cari listesi)."""

from tahsil.core.i18n import N_, _
from tahsil.core.text import fold
from tahsil.files import columns
from tahsil.files.finding import find_tables
from tahsil.files.layouts import Column, Layout
from tahsil.files.reading import Reading
from tahsil.files.records import CustomerRecord
from tahsil.files.rows import Row
from tahsil.files.sources import Source
from tahsil.files.totals import is_labelled_total

LAYOUT = Layout(
    (
        *columns.PARTY_COLUMNS,
        Column("tax_office", N_("Tax office"), "vergi dairesi,v dairesi,vd,tax office"),
        *columns.CONTACT_COLUMNS,
        Column(
            "contact",
            N_("column|Contact person"),
            "yetkili,yetkili kişi,yetkili adı,ilgili,ilgili kişi,contact name,contact person",
        ),
        Column("address", N_("Address"), "adres,adresi,açık adres,fatura adresi,adres 1"),
        Column("district", N_("District"), "ilçe,semt"),
        Column("city", N_("City"), "il,şehir,province"),
        columns.TERM,
        Column(
            "credit_limit",
            N_("Credit limit"),
            "risk limiti,kredi limiti,açık hesap limiti,limit",
            "amount",
        ),
        Column("role", N_("column|Account type"), "cari tipi,cari türü,kart tipi,hesap türü"),
    ),
    required=(("name",),),
)
_SUPPLIER = ("satici", "tedarikci", "supplier", "vendor")


def read_customer_list(source: Source, reading: Reading) -> list[CustomerRecord]:
    rows = (row for table in find_tables(source, LAYOUT, reading) for row in table)
    return [record for row in rows if (record := _customer(row))]


def _customer(row: Row) -> CustomerRecord | None:
    party = columns.party_of(row)
    if not party.name and (row.is_note or row.is_total):
        row.warn(None, _("“{text}” was taken for a note and left out.", text=row.texts[0][:60]))
        return None
    if not (party.code and party.name) and not party.tax_id and is_labelled_total(row):
        return None
    if fold(row.text("role")) in _SUPPLIER:
        row.warn("role", _("{name} is a supplier and was left out.", name=party))
        return None
    term = row.text("term_days")
    if term and columns.days_in(term) is None:
        row.warn("term_days", _("“{text}” is not a number of days and was left out.", text=term))
    credit_limit = row.amount("credit_limit")
    if credit_limit is not None and credit_limit < 0:
        row.error("credit_limit", _("The amount cannot be negative."))
    if not party.name:
        columns.report_no_customer(row)
    record = CustomerRecord(
        place=row.place(),
        party=party,
        tax_office=row.text("tax_office"),
        address=row.text("address"),
        district=row.text("district"),
        city=row.text("city"),
        contact=row.text("contact"),
        email=row.text("email"),
        phone=columns.phones_of(row),
        term_days=columns.days_in(term),
        # Programs write 0 where no limit was set.
        credit_limit=credit_limit or None,
    )
    return None if row.failed else record
