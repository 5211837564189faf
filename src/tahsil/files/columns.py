"""The columns that several kinds of sheet share, and how their cells are read."""

import re
from datetime import date, timedelta
from decimal import Decimal

from tahsil.core.i18n import N_, _
from tahsil.core.spelling import fault_in_letters
from tahsil.core.tax_ids import clean_tax_id
from tahsil.core.text import fold
from tahsil.files.layouts import Column
from tahsil.files.records import Party
from tahsil.files.rows import Row

NAME_LENGTH_MAX = 200
CODE_LENGTH_MAX = 40
WORDING_LENGTH_MAX = 400

PARTY_KEYS = ("name", "code", "tax_id")
PARTY_COLUMNS = (
    Column(
        "code",
        N_("Customer code"),
        "cari kodu,cari kod,cari hesap kodu,müşteri kodu,müşteri no,müşteri numarası,cari no,"
        "hesap kodu,ch kodu,firma kodu,alıcı kodu,customer code,customer no,customer number,"
        "customer id,account code,client code,kod,kodu,code",
    ),
    Column(
        "name",
        N_("column|Customer name"),
        "cari ünvanı,cari ünvan,cari hesap ünvanı,müşteri ünvanı,müşteri ünvan,firma ünvanı,"
        "ticari ünvan,ticari ünvanı,alıcı ünvanı,alıcı ünvan,ch ünvanı,ünvan,ünvanı,müşteri adı,"
        "cari adı,cari ad,cari ismi,cari isim,cari hesap adı,cari hesap ismi,müşteri ismi,"
        "firma adı,şirket adı,şirket ünvanı,alıcı adı,hesap adı,müşteri adı soyadı,"
        "ünvan ad soyad,ad soyad ünvan,adı ünvanı,ad ünvan,müşteri tedarikçi ismi,müşteri,"
        "müşteri firma,cari hesap,cari,firma,alıcı,şirket,borçlu,customer name,customer,"
        "client name,client,company name,company,account name,legal name,buyer,debtor,partner,"
        "adı soyadı,ad soyad,isim,adı,ad,name,cari hesap açıklaması,cari açıklaması,ch açıklaması",
        like=r"^(?:(?:musteri|cari|firma|alici|hesap|ticari|adi?|soyadi?) )+unvan|^unvani? ad",
    ),
    Column(
        "tax_id",
        N_("column|Tax number"),
        "vkn tckn,tckn vkn,vkn,vergi no,vergi numarası,vergi kimlik no,vergi kimlik numarası,"
        "müşteri vergi numarası,müşteri vergi no,müşteri vkn,cari vkn,cari vergi no,alıcı vkn,"
        "alıcı vkn tckn,vergi no tckn,vergi no tc no,vergi no tc kimlik no,vergi tc no,"
        "vergi tc kimlik no,tc vergi no,vkn tc,v no,tax id,tax number,tax no,customer tax id,"
        "vat number,vat no,vat id",
    ),
    Column(
        "national_id",
        N_("column|Identity number"),
        "tckn,tc kimlik no,tc kimlik numarası,tc no,tc kimlik,kimlik no,national id",
    ),
)
CONTACT_COLUMNS = (
    Column(
        "email",
        N_("E-mail"),
        "e-posta,e-posta adresi,e-mail,e-mail adresi,mail,mail adresi,email address",
    ),
    Column(
        "phone",
        N_("Phone"),
        "telefon,telefon no,telefon numarası,telefon 1,tel,tel no,iş telefonu,phone,"
        "phone number,telephone",
    ),
    Column(
        "mobile",
        N_("column|Mobile phone"),
        "cep telefonu,cep tel,cep,cep no,gsm,gsm no,mobil,mobile phone",
    ),
)
NUMBER = Column(
    "number",
    N_("Invoice number"),
    "fatura no,fatura numarası,fatura nosu,e-fatura no,e-fatura numarası,ft no,fat no,"
    "fatura seri no,fatura seri sıra no,belge no,belge numarası,evrak no,evrak numarası,"
    "fatura sıra,fatura sıra no,fiş numarası,fiş no,invoice no,invoice number,invoice id,inv no,"
    "document no,document number,doc no,fatura,invoice,belge,evrak,numara",
)
ISSUE_DATE = Column(
    "issue_date",
    N_("Invoice date"),
    "fatura tarihi,fatura tarih,fatura tar,fat tar,ft tar,"
    "düzenleme tarihi,düzenlenme tarihi,ft tarihi,fat tarihi,"
    "belge tarihi,evrak tarihi,fiş tarihi,kesim tarihi,invoice date,issue date,document date,"
    "işlem tarihi,tarih,tarihi,date,issued",
    "day",
)
DUE_DATE = Column(
    "due_date",
    N_("Due date"),
    "vade tarihi,vade tarih,vade tar,"
    "fatura vadesi,son ödeme tarihi,son tahsilat tarihi,son ödeme,vade,"
    "vadesi,ortalama vade,due date,payment due date,payment due,due,maturity date,maturity",
    "day",
)
TERM = Column(
    "term_days",
    N_("column|Term (days)"),
    "vade gün,vade günü,vade gün sayısı,vade süresi,ödeme vadesi,ödeme süresi,ödeme planı,"
    "ödeme koşulu,payment terms,payment term,term days,terms,term,net days,vade",
)
CURRENCY = Column(
    "currency",
    N_("Currency"),
    "para birimi,döviz cinsi,döviz tipi,döviz türü,döviz kodu,döviz birimi,para cinsi,döviz,pb,"
    "dvz,currency,currency code,ccy",
)
RATE = Column("rate", N_("column|Exchange rate"), "döviz kuru,kur,exchange rate,fx rate", "number")
STATUS = Column(
    "status",
    N_("Status"),
    "fatura durumu,belge durumu,durum,durumu,statü,gib durumu,invoice status,status,state,"
    "onay durumu",
)
CANCELLED = Column(
    "cancelled",
    N_("column|Cancelled"),
    "iptal,iptal mi,iptal edildi,iptal durumu,iptal tarihi,canceled,is cancelled,void",
)
TYPE = Column(
    "type",
    N_("column|Invoice type"),
    "fatura tipi,fatura türü,fiş türü,belge türü,belge tipi,evrak tipi,işlem türü,türü,tür,"
    "tipi,tip,invoice type,document type",
)
PAID = Column(
    "paid",
    N_("column|Collected"),
    "tahsil edilen,tahsil edilen tutar,tahsilat,tahsilat tutarı,ödenen,ödenen tutar,ödeme,"
    "ödeme tutarı,kapanan,kapanan tutar,paid,amount paid,paid amount,collected,received,payments",
    "amount",
)

RETURN = re.compile(r"iade|\breturn|credit note")
_CANCELLED = re.compile(
    r"\b(?:iptal|red|ret|reddedildi|reddedilmis|silindi|silinmis|cancell?ed|rejected|void(?:ed)?)\b"
    r"(?! (?:edilmedi|edilmemis|degil|talebi|bekliyor|bekleniyor))"
)
_YES = re.compile(r"e|evet|x|1|var|true|dogru|yes|y|\d\d \d\d \d{2,4}.*")
_DAYS = re.compile(r"(?:net )?(\d{1,3})(?: 00?)?(?: ?(?:gun|gunluk|gun vade|gun vadeli|days?))?")


def party_of(row: Row) -> Party:
    cells = row.cell("code"), row.cell("name"), row.cell("tax_id"), row.cell("national_id")
    # A customer's thousand rows share one value.
    if (party := row.table.parties.get(cells)) is None:
        # Ditto marks say the same as an empty cell.
        code, name = (text if fold(text) else "" for text in map(row.text, ("code", "name")))
        tax_id = clean_tax_id(row.text("tax_id") or row.text("national_id"))
        party = Party(code, name, tax_id)
        if require_letters(row, "name", name):
            row.table.parties[cells] = party
    if len(party.name) <= NAME_LENGTH_MAX and len(party.code) <= CODE_LENGTH_MAX:
        return party
    if row.is_note:
        # A long footnote may stand in either column.
        return Party()
    require_short(row, "name", party.name, NAME_LENGTH_MAX)
    require_short(row, "code", party.code, CODE_LENGTH_MAX)
    return party


def phones_of(row: Row) -> str:
    return " / ".join(filter(None, (row.text("mobile"), row.text("phone"))))


def require_short(row: Row, key: str, text: str, limit: int) -> None:
    if len(text) > limit:
        row.error(key, _("The cell holds more than {limit} characters.", limit=limit))


def require_letters(row: Row, key: str, name: str) -> bool:
    if fault := row.table.sheet.in_code_page and fault_in_letters(name):
        row.error(key, fault)
    return not fault


def report_no_customer(row: Row) -> None:
    key = next(key for key in PARTY_KEYS if key in row.table.columns)
    row.error(key, _("The row names no customer."))


def days_in(text: str) -> int | None:
    """A payment term: `45`, `45 gün` or `Peşin`."""
    words = fold(text)
    if words in ("pesin", "nakit", "cash", "due on receipt"):
        return 0
    written = _DAYS.fullmatch(words)
    return int(written[1]) if written and not text.startswith("-") else None


def due_date_of(row: Row, issue_date: date | None) -> date | None:
    """A column headed `Vade` holds a date in one sheet and a number of days in the next."""
    days = None if isinstance(row.cell("due_date"), date) else days_in(row.text("due_date"))
    if days is None:
        if due_date := row.day("due_date"):
            return due_date
        days = days_in(term) if (term := row.text("term_days")) else None
    return None if days is None or issue_date is None else issue_date + timedelta(days=days)


def rate_of(row: Row) -> Decimal | None:
    rate = row.decimal("rate")
    if rate is not None and not 0 <= rate < 1_000_000:
        row.error("rate", _("“{text}” is not an exchange rate.", text=row.text("rate")))
    # Programs write 0 or 1 where they know no rate.
    return None if rate in (0, 1) else rate


def is_yes(folded: str) -> bool:
    return bool(_YES.fullmatch(folded))


def is_cancelled(row: Row, *keys: str) -> bool:
    for key in ("status", "cancelled", *keys):
        if key in row.table.columns and (text := row.text(key)):
            words = fold(text)
            if key == "cancelled" and is_yes(words):
                return True
            if _CANCELLED.search(words) and not words.startswith(("iptal talebi", "not ")):
                return True
    return False
