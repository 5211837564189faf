"""The columns of an aging sheet, by the names that firms give them."""

from dataclasses import replace

from tahsil.core.i18n import N_
from tahsil.files import columns
from tahsil.files.layouts import Column, Layout


def _band(key: str, label: str, *ranges: str) -> Column:
    endings = ("", " gün", " gün arası", " gün gecikmiş", " days", " gün üzeri", " gün ve üzeri")
    return Column(key, label, ",".join(r + ending for r in ranges for ending in endings), "amount")


# Each band's balance is dated on the band's first day, so it never looks later than it is.
BANDS = {
    0: _band("not_due", N_("Not yet due"), "vadesi gelmemiş", "vadesi gelmeyen", "current"),
    1: _band(
        "late_1", N_("column|1-30 days late"), "1-30", "0-30", "vadesi geçen", "vadesi geçmiş"
    ),
    31: _band("late_31", N_("column|31-60 days late"), "31-60", "30-60"),
    61: _band("late_61", N_("column|61-90 days late"), "61-90", "60-90"),
    91: _band(
        "late_91", N_("column|Over 90 days late"), "91-120", "90-120", "91-180", "90+", "91+"
    ),
    121: _band("late_121", N_("column|Over 120 days late"), "121-180", "120+", "121+"),
    181: _band("late_181", N_("column|Over 180 days late"), "181-360", "180+", "181+"),
}
# Headers that speak of money, and not of its day, manner or limit.
_OF_MONEY = (
    r"^(?!.*\b(?:gun|day|tar|date|durum|status|mi\b|sekli|tur|tip|plan|vade|kosul|term|method|limit"
    r"|oran|not|no\b|adet|sayi|onceki|soz|sorumlu|eleman|yer|banka|kanal|aciklama|bilgi"
    r"|tahsilatci|gecikme|gecen|gecmis))"
)
LIKE_REMAINING = _OF_MONEY + r".*\b(?:kalan|acik\b|bakiye|bak\b|odenmemis|outstanding|open\b|bal)"
_PAYING = (
    r"\b(?:odeme|odenen|odendi|tahsil|gelen|alinan|yatan|yatirilan|havale|paid|payment|received)"
)
LIKE_PAID = f"{_OF_MONEY}.*{_PAYING}"
DAY_PAID = f"(?<!son ){_PAYING}\\w* (?:tar|date)|date paid"
LAYOUT = Layout(
    (
        *columns.PARTY_COLUMNS,
        columns.NUMBER,
        columns.ISSUE_DATE,
        columns.DUE_DATE,
        Column(
            "amount",
            N_("column|Invoice total"),
            "kdv dahil tutar,kdv dahil,fatura tutarı,genel toplam,fatura toplamı,toplam tutar,"
            "borç tutarı,toplam borç,"
            "borç toplamı,invoice amount,invoice total,original amount,tutar,borç,toplam,meblağ,"
            "alacak,amount,total,debit,tutarı,fatura bedeli,bedel",
            "balance",
        ),
        replace(
            columns.PAID,
            names=f"{columns.PAID.names},alacak toplamı,alacak,credit",
            like=LIKE_PAID,
        ),
        Column(
            "remaining",
            N_("column|Remaining"),
            "kalan,kalan tutar,kalan bakiye,kalan borç,kalan alacak,açık tutar,açık bakiye,açık,"
            "ödenmemiş tutar,ödenmeyen,net bakiye,toplam bakiye,güncel bakiye,cari bakiye,bakiye,"
            "bakiyesi,bakiye tutarı,borç bakiyesi,borç bakiye,bakiye borç,devir,devir bakiyesi,"
            "toplam alacak,alacak tutarı,outstanding,outstanding amount,open amount,amount due,"
            "balance due,remaining amount,open balance,balance,unpaid,open,"
            "borç bak",
            "balance",
            like=f"(?!.*(?:alacak bak|credit)){LIKE_REMAINING}",
        ),
        Column(
            "credit",
            N_("Credit balance"),
            "alacak bakiyesi,alacak bakiye,bakiye alacak,credit balance,alacak bak",
            "amount",
        ),
        Column("side", N_("column|Debit or credit"), "b/a,borç/alacak,bakiye türü,bakiye tipi,d/c"),
        Column(
            "days_late",
            N_("column|Days late"),
            "gecikme günü,gecikme gün,gecikme,geciken gün,days overdue,overdue days",
        ),
        columns.TERM,
        columns.CURRENCY,
        columns.RATE,
        columns.STATUS,
        columns.TYPE,
        Column(
            "is_paid",
            N_("column|Paid in full"),
            "ödendi mi,ödendi,tahsil edildi mi,ödeme durumu,tahsilat durumu,payment status,is paid",
        ),
        *BANDS.values(),
        *columns.CONTACT_COLUMNS,
    ),
    required=(columns.PARTY_KEYS, ("remaining", "amount", "not_due", "late_1")),
)
