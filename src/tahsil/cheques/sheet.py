"""A list of cheques and notes, as kept in Excel or exported by an accounting program."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from tahsil.cheques.details import Details
from tahsil.cheques.states import UNCLEARED, Kind, State, state_name
from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA
from tahsil.core.text import fold
from tahsil.files import columns
from tahsil.files.finding import find_tables
from tahsil.files.layouts import Column, Layout
from tahsil.files.reading import Place, Reading
from tahsil.files.records import Party
from tahsil.files.rows import Row, Table
from tahsil.files.sources import Source
from tahsil.files.totals import ControlTotals, is_labelled_total

_CODE, _NAME, *_TAX_IDS = columns.PARTY_COLUMNS
LAYOUT = Layout(
    (
        _CODE,
        # On a list of notes the "borçlu" is whoever signed them, who need not be the customer.
        replace(
            _NAME, names=_NAME.names.replace(",borçlu", "") + ",kimden alındı,kimden,ciro eden"
        ),
        *_TAX_IDS,
        Column(
            "serial",
            N_("Serial number"),
            "çek no,çek numarası,çek seri no,senet no,senet numarası,çek/senet no,seri no,"
            "seri numarası,evrak no,belge no,cheque no,cheque number,check no,check number,"
            "serial number,serial no",
        ),
        Column("kind", N_("Kind"), "tür,türü,tip,tipi,cinsi,evrak türü,evrak tipi,çek/senet,type"),
        Column(
            "maturity",
            N_("Maturity"),
            "vade,vade tarihi,vadesi,çek vadesi,senet vadesi,keşide tarihi,çek tarihi,ödeme tarihi,"
            "maturity date,due date,due",
            "day",
        ),
        Column(
            "received_on",
            N_("Received on"),
            "alış tarihi,alındığı tarih,alınış tarihi,giriş tarihi,bordro tarihi,işlem tarihi,"
            "tarih,received,date",
            "day",
        ),
        Column(
            "amount",
            N_("Amount"),
            "döviz tutarı,tutar,tutarı,çek tutarı,senet tutarı,meblağ",
            "amount",
        ),
        columns.CURRENCY,
        columns.RATE,
        Column("bank", N_("Bank"), "banka,banka adı,bankası,muhatap banka,banka/şube"),
        Column("branch", N_("Branch"), "şube,şube adı,şubesi,banka şubesi"),
        Column("account", N_("Account number"), "hesap no,hesap numarası,iban,account number"),
        Column("drawer", N_("Drawer"), "keşideci,keşide eden,borçlu,asıl borçlu,çek sahibi"),
        Column(
            "drawer_tax_id", N_("Drawer's tax number"), "keşideci vkn,keşideci vergi no,borçlu vkn"
        ),
        Column("state", N_("Status"), "durum,durumu,son durum,pozisyon,status"),
        Column("holder", N_("Held by"), "nerede,bulunduğu yer,verilen yer,ciro edilen,held by"),
    ),
    required=(
        ("maturity",),
        ("amount",),
        (*columns.PARTY_KEYS, "drawer"),
    ),
)

_NOT_PAID = "odenmedi|odenmemis|odenecek|tahsil (?:edilmedi|edilmemis|edilecek)|unpaid|not paid"
# The first that fits wins: "tahsil edildi" is collected, while "tahsile verildi" is at the bank.
_STATE_WORDS = (
    (State.BOUNCED, "karsiliksiz|karsiligi yok|edilemiyor|protesto|bounced|protested|yazildi"),
    # Not yet paid, or back in the drawer from the bank or a supplier.
    (State.PORTFOLIO, f"{_NOT_PAID}|(?:banka|ciro|teminat|tahsil|takas)[dt][ae]n iade"),
    (State.RETURNED, "iade|returned"),
    (State.CANCELLED, "iptal|cancel"),
    (State.COLLECTED, r"tahsil (?:edildi|edilmis|oldu)|odendi|odenmis|collected|\bpaid|\bcleared"),
    (State.COLLATERAL, "teminat|collateral"),
    (State.ENDORSED, "ciro|endorsed"),
    (State.AT_BANK, "tahsilde|tahsile|takas|banka|bank"),
    (State.PORTFOLIO, "portfoy|kasa|elde|cuzdan|bekl|portfolio|on hand|^$"),
)
_NOTE_WORDS = re.compile(r"\b(?:sene[td]|bono|note|promissory)")
_CHEQUE_WORDS = re.compile(r"\b(?:cek|cheque|check)")


@dataclass(frozen=True, slots=True)
class ListedCheque:
    place: Place
    party: Party
    details: Details
    received_on: date | None
    rate: Decimal | None
    state: State
    holder: str
    says_unpaid: bool = False  # which may also mean that it bounced, once it has matured


def read_cheques(source: Source, reading: Reading) -> list[ListedCheque]:
    tables = find_tables(source, LAYOUT, reading)
    return [cheque for table in tables for cheque in _cheques_in(table)]


def _cheques_in(table: Table) -> Iterator[ListedCheque]:
    kind = _kind_in(table.heading("serial")) or _kind_in(table.sheet.name) or Kind.CHEQUE
    totals = ControlTotals()
    for row in table:
        if is_labelled_total(row):
            totals.state(row, "amount")
        elif not row.is_note and (cheque := _cheque(row, kind)):
            paper, is_uncleared = cheque.details, cheque.state in UNCLEARED
            totals.add(row, "amount", paper.currency, paper.amount, paper.amount * is_uncleared)
            if is_uncleared:
                yield cheque
            else:
                state = state_name(cheque.state, paper.kind)
                row.warn("state", _("Skipped: it stands at “{state}”.", state=state))
    totals.check()


def _cheque(row: Row, usual_kind: Kind) -> ListedCheque | None:
    amount, maturity = row.amount("amount", required=True), row.day("maturity", required=True)
    received_on, rate, state = row.day("received_on"), columns.rate_of(row), _state(row)
    currency = row.currency("currency", "amount") or LIRA
    names_customers = any(key in row.table.columns for key in columns.PARTY_KEYS)
    party = columns.party_of(row) if names_customers else Party(name=row.text("drawer"))
    columns.require_letters(row, "drawer", row.text("drawer"))
    if not any(party):
        row.error("name" if names_customers else "drawer", _("The row names no customer."))
    if row.failed or amount is None or maturity is None:
        return None
    written = Details(
        serial=_number(row, "serial"),
        amount=amount,
        maturity=maturity,
        kind=_kind_in(row.text("kind")) or usual_kind,
        currency=currency,
        bank=row.text("bank"),
        branch=row.text("branch"),
        account=_number(row, "account"),
        drawer=row.text("drawer"),
        drawer_tax_id=row.text("drawer_tax_id"),
    )
    try:
        details = written.checked()
    except Refusal as refusal:
        row.error(refusal.field, refusal.message)
        return None
    holder, says_unpaid = row.text("holder"), bool(re.search(_NOT_PAID, fold(row.text("state"))))
    return ListedCheque(row.place(), party, details, received_on, rate, state, holder, says_unpaid)


def _number(row: Row, key: str) -> str:
    """A program that took it for a quantity writes 47001 as `47001.0`."""
    return re.sub(r"^([0-9]+)[.,]00?$", r"\1", row.text(key))


def _state(row: Row) -> State:
    text = row.text("state")
    for state, words in _STATE_WORDS:
        if re.search(words, fold(text)):
            return state
    message = _(
        "“{text}” is not a cheque's status. Write one of: {names}.",
        text=text[:80],
        names=", ".join(map(state_name, State)),
    )
    row.error("state", message)
    return State.PORTFOLIO


def _kind_in(text: str) -> Kind | None:
    """None where the words name neither kind, or both."""
    is_note, is_cheque = _NOTE_WORDS.search(fold(text)), _CHEQUE_WORDS.search(fold(text))
    if bool(is_note) == bool(is_cheque):
        return None
    return Kind.NOTE if is_note else Kind.CHEQUE
