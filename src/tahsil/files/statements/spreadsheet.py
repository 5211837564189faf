"""A bank's account activity saved from internet banking. Columns are found by their names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import islice, pairwise

from tahsil.core import spelling
from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA, format_money
from tahsil.core.tax_ids import clean_tax_id
from tahsil.core.text import compact, fold
from tahsil.files.finding import find_tables
from tahsil.files.layouts import Column, Layout
from tahsil.files.reading import Reading
from tahsil.files.rows import Row, Table
from tahsil.files.sheets import cell_text
from tahsil.files.sources import Source
from tahsil.files.statements.values import Entry, Statement

LAYOUT = Layout(
    (
        Column(
            "date",
            N_("Date"),
            "işlem tarihi,tarih,tarih/saat,tarih ve saat,işlem tarihi/saati,işlem tarihi ve saati,"
            "işlem tarih,işlem zamanı,muh tarih,muhasebe tarihi,hareket tarihi,hareket tarih,"
            "kayıt tarihi,booking date,transaction date,date,date/time,"
            "valör,valör tarihi,value date",
            "day",
        ),
        Column(
            "description",
            N_("Description"),
            "açıklama,işlem açıklaması,hareket açıklaması,açıklamalar,işlem detayı,detay,"
            "description,transaction description,details,narrative,explanation",
        ),
        Column(
            "amount",
            N_("Amount"),
            "işlem tutarı,tutar,hareket tutarı,işlem miktarı,miktar,meblağ,"
            "transaction amount,amount",
            "amount",
        ),
        Column(
            "money_in",
            N_("Money in"),
            "alacak,alacak tutarı,yatan,yatan tutar,yatırılan,giriş,giren,gelen tutar,credit,"
            "money in,paid in,deposit,ana döviz alacak",
            "amount",
        ),
        Column(
            "money_out",
            N_("Money out"),
            "borç,borç tutarı,çekilen,çekilen tutar,çıkış,çıkan,giden tutar,debit,money out,"
            "paid out,withdrawal,ana döviz borç",
            "amount",
        ),
        Column(
            "side",
            N_("In or out"),
            "b/a,borç/alacak,a/b,alacak/borç,yön,işlem yönü,d/c,debit/credit",
        ),
        Column(
            "balance",
            N_("Balance"),
            "bakiye,yeni bakiye,işlem sonrası bakiye,güncel bakiye,kalan bakiye,hesap bakiyesi,"
            "son bakiye,bakiye tutarı,balance,running balance",
            "balance",
        ),
        Column(
            "label",
            N_("Type of operation"),
            "işlem tipi,hareket tipi,işlem türü,hareket türü,işlem adı,etiket,işlem,evrak tipi,"
            "transaction type,type",
        ),
        Column(
            "reference",
            N_("Bank slip number"),
            "dekont no,fiş/dekont no,fiş no,referans no,referans,referans kodu,referans numarası,"
            "dekont numarası,dekont,işlem no,ref no,reference",
        ),
        Column("currency", N_("Currency"), "döviz cinsi,para birimi,döviz,döviz kodu,pb,currency"),
        Column("account", N_("Bank account"), "hesap no,hesap numarası,hesap iban,account number"),
        Column(
            "payer",
            N_("Sender"),
            "gönderen,gönderen adı,gönderen ünvanı,gönderen/alıcı,alıcı/gönderen,karşı taraf,"
            "karşı hesap ismi,karşı hesap adı,karşı hesap ünvanı,sender,payer,counterparty",
        ),
        Column("payer_iban", N_("Sender's IBAN"), "gönderen iban,karşı iban,karşı hesap iban"),
        Column("payer_vkn", N_("Sender's VKN"), "vkn,vkn/tckn,tckn/vkn,gönderen vkn,karşı vkn"),
        Column("payer_tckn", N_("Sender's TCKN"), "tckn,gönderen tckn"),
    ),
    required=(("date",), ("amount", "money_in"), ("description", "label", "payer")),
)

_OUT, _IN = (
    frozenset({"b", "borc", "d", "debit", "dr", "giden", "cikis"}),
    frozenset({"a", "alacak", "c", "credit", "cr", "gelen", "giris"}),
)
_IBAN = re.compile(r"\bTR ?\d\d(?: ?[0-9A-Z]){22}(?!\d)")
_BALANCE_ROW = re.compile(r"(?:\w+ ){0,3}(?:devir|devreden|bakiye|bakiyesi|balance)(?: \w+)?")
_SUMMARY_LABEL = re.compile(rf"{_BALANCE_ROW.pattern}|(?:\w+ )?(?:toplam|total)\w*")
_ROWS_SAMPLED = 200
_WRITTEN_DAY = re.compile(r"\d{1,2}[./]\d{1,2}[./]\d{4}")


def read_spreadsheet(source: Source, reading: Reading) -> list[Statement]:
    found: list[tuple[Statement, Table]] = []
    for table in find_tables(source, LAYOUT, reading):
        told = reading.hints
        _follow_merged_cells(table)
        # No Turkish bank puts the month first, so a statement of 1 to 12 May is not ambiguous.
        if "tarih" in fold(table.heading("date")) and table.day_first("date") is None:
            reading.hints = replace(told, day_first=True)
        found += ((statement, table) for statement in _statements(table))
        reading.hints = told
    if not reading.errors:
        for statement, table in found:
            _put_in_order(statement, table)
    return [statement for statement, _table in found]


def _follow_merged_cells(table: Table) -> None:
    """Where cells were merged, a column's values stand under the blank header beside its name."""
    rows, headers = table.sheet.rows, table.header.texts

    below = islice(rows, table.header.index + 1, table.header.index + 1 + _ROWS_SAMPLED)
    # A footnote or a total's label may stand in the column that the lines leave empty.
    lines = [
        row
        for row in below
        if len(texts := [cell_text(cell) for cell in row if cell != ""]) > 2
        and not _SUMMARY_LABEL.fullmatch(fold(texts[0]))
    ]

    def is_filled(position: int) -> bool:
        return any(0 <= position < len(row) and row[position] != "" for row in lines)

    for key in ("date", "description", "amount", "balance"):
        position = table.columns.get(key)
        if position is None or is_filled(position):
            continue
        for beside in (position + 1, position - 1, position + 2):
            is_free = beside not in table.columns.values() and not any(headers[beside : beside + 1])
            if is_free and is_filled(beside):
                table.columns[key] = beside
                break


def _statements(table: Table) -> list[Statement]:
    titles = table.titles
    account, currency, days = _account_in(titles), _currency_in(titles), _period_in(titles)
    found: dict[tuple[str, str], Statement] = {}
    for row in table:
        if entry := _entry(row):
            key = (
                account or row.text("account"),
                row.currency("currency", "amount", "money_in", "money_out") or currency,
            )
            if key not in found:
                found[key] = Statement(table.place, "sheet", *key, stated_days=days)
            found[key].entries.append(entry)
    empty = Statement(table.place, "sheet", account, currency, stated_days=days)
    statements = list(found.values()) or [empty]
    for statement in statements:
        statement.states_currency = bool(statement.currency)
        statement.currency = statement.currency or LIRA
    return statements


def _entry(row: Row) -> Entry | None:
    written_day = row.text("date")
    has_amount = any(row.text(key) for key in ("amount", "money_in", "money_out"))
    if not written_day[:1].isdigit() or not has_amount:
        is_summary = any(_BALANCE_ROW.fullmatch(fold(text)) for text in row.texts)
        is_footer = not has_amount and not written_day[:1].isdigit()
        if is_summary or is_footer or row.is_total or row.is_note:
            return None
    day, amount = row.day("date", required=True), _amount(row)
    description, label, payer = row.text("description"), row.text("label"), row.text("payer")
    if day is None or amount is None:
        return None
    balance = row.amount("balance")
    if balance and isinstance(cell := row.cell("balance"), str) and re.search(r"\b[AB]\)?$", cell):
        # The bank's credit side is our money, the opposite of a customer's account.
        balance = -balance
    tax_id = row.text("payer_vkn") or row.text("payer_tckn")
    return Entry(
        day=day,
        amount=amount,
        description=description or payer or label,
        label=label,
        reference=row.text("reference"),
        payer_name=payer,
        payer_iban=row.text("payer_iban").replace(" ", "").upper(),
        payer_tax_id=tax_id and clean_tax_id(tax_id),
        balance=balance,
        row=row.number,
    )


def _amount(row: Row) -> int | None:
    if "money_in" in row.table.columns and not ("amount" in row.table.columns and row.text("side")):
        money_in, money_out = row.amount("money_in"), row.amount("money_out")
        if money_in is not None or money_out is not None:
            return (money_in or 0) - abs(money_out or 0)
        if "amount" not in row.table.columns:
            return None if row.failed else row.amount("money_in", required=True)
    amount, side = row.amount("amount", required=True), compact(row.text("side"))
    if amount is None or not side:
        return amount
    if side not in _OUT | _IN:
        row.error("side", _("“{text}” says neither in (A) nor out (B).", text=row.text("side")))
    return -abs(amount) if side in _OUT else amount


def _account_in(titles: Sequence[Sequence[str]]) -> str:
    for texts in titles:
        if iban := _IBAN.search(" ".join(texts).upper()):
            return iban[0].replace(" ", "")
    for label, value in _labelled(titles):
        number = re.search(r"\d[\d /-]{3,}\d", value)
        if number and label in ("hesap", "hesapno", "hesapnumarasi", "account", "accountnumber"):
            return number[0]
    return ""


def _currency_in(titles: Sequence[Sequence[str]]) -> str:
    for label, value in _labelled(titles):
        if re.search("doviz|parabirimi|currency|^hesap(?!sahibi)|bakiye|^urun", label):
            words = (spelling.currency_named(word) for word in re.findall(r"\w+|[₺$€£]", value))
            if code := spelling.currency_named(value) or next(filter(None, words), None):
                return code
    return ""


def _period_in(titles: Sequence[Sequence[str]]) -> tuple[date, ...]:
    days = []
    for label, value in _labelled(titles):
        if re.search("aralig|donem|baslangic|bitis|period", label):
            for written in _WRITTEN_DAY.findall(value):
                try:
                    days.append(spelling.read_day(written, True))
                except Refusal:
                    continue
    return tuple(days)


def _labelled(titles: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """Title rows as pairs, from two neighbouring cells or from `Label: value` in one."""
    pairs: list[tuple[str, str]] = []
    for texts in titles:
        cells = [text for text in texts if text != ":"]
        pairs += pairwise(cells)
        pairs += ((text.partition(":")[0], text.partition(":")[2]) for text in cells)
    return [(compact(label), value) for label, value in pairs if value]


def _put_in_order(statement: Statement, table: Table) -> None:
    """Oldest first, as the running balance shows it. It also exposes dropped rows and signs."""
    entries, reading = statement.entries, table.reading
    if not entries:
        return
    if entries[0].day > entries[-1].day:
        entries.reverse()
    faults = _faults(entries)
    if faults and len(_faults(entries[::-1])) < len(faults):
        entries.reverse()
        faults = _faults(entries)
    if len(faults) > 1:
        faults = _take_signs_from_balance(statement, faults, reading)
    if faults:
        entry, expected = min(faults, key=lambda fault: fault[0].row or 0)
        message = _(
            "The balance should be {expected} here, but it is {balance}. Rows may be missing.",
            expected=format_money(expected, statement.currency),
            balance=format_money(entry.balance or 0, statement.currency),
        )
        reading.warn(table.place_of(entry.row or 0), message)
    first, last = statement.entries[0], statement.entries[-1]
    statement.opening = None if first.balance is None else first.balance - first.amount
    statement.closing = last.balance


def _faults(entries: Sequence[Entry]) -> list[tuple[Entry, int]]:
    """Each line whose balance does not follow from the one before, with the one that would."""
    faults, running = [], None
    for entry in entries:
        running = None if running is None else running + entry.amount
        if entry.balance is not None:
            if running is not None and running != entry.balance:
                faults.append((entry, running))
            running = entry.balance
    return faults


def _take_signs_from_balance(
    statement: Statement, faults: list[tuple[Entry, int]], reading: Reading
) -> list[tuple[Entry, int]]:
    """An accounting program swaps debit and credit, and some exports print no signs at all."""
    entries = statement.entries
    swapped = [replace(entry, amount=-entry.amount) for entry in entries]
    signed = [entries[0]] + [
        replace(entry, amount=-entry.amount)
        if entry.amount > 0 and before.balance == (entry.balance or 0) + entry.amount
        else entry
        for before, entry in pairwise(entries)
    ]
    is_unsigned = all(entry.amount >= 0 for entry in entries)
    for corrected in (swapped, signed) if is_unsigned else (swapped,):
        if not _faults(corrected):
            statement.entries = corrected
            message = _("Money in and money out were told apart by the running balance.")
            reading.warn(statement.place, message)
            return []
    return faults
