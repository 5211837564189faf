"""ISO 20022 CAMT.053, of any version. A line is one booked entry, however many details it has."""

import re
from datetime import date
from decimal import Decimal

from tahsil.core.days import require_plausible
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.core.spelling import checked_minor
from tahsil.core.text import tidy
from tahsil.files.markup import Element, parse_xml
from tahsil.files.reading import Place, Reading
from tahsil.files.sources import Source
from tahsil.files.statements.values import Entry, Statement, check_balances

_AMOUNT = re.compile(r"-?(?:[0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)")
_NOTES = ("RmtInf/Ustrd", "RmtInf/Strd/CdtrRefInf/Ref", "RmtInf/Strd/RfrdDocInf/Nb", "AddtlTxInf")
# ISO's bank transaction codes, in the words that the spreadsheets use.
_LABELS = {"RCHQ": "Çek", "INTR": "Faiz", "MCRD": "POS", "LDAS": "Kredi", "FORX": "Kambiyo"}


def is_camt(source: Source) -> bool:
    return source.format == "xml" and source.mentions("BkToCstmrStmt", within=20_000)


def read_camt(source: Source, reading: Reading) -> list[Statement]:
    statements = []
    for element in parse_xml(source).iterfind(".//{*}Stmt"):
        place = Place(source.name, row=_row(element))
        try:
            statement = _statement(element, place)
        except Refusal as refusal:
            reading.error(place, refusal.message)
            continue
        reversals = []
        for entry in _all(element, "Ntry"):
            if (_text(entry, "Sts/Cd") or _text(entry, "Sts") or "BOOK") != "BOOK":
                continue
            try:
                statement.entries.append(_entry(entry))
            except Refusal as refusal:
                reading.error(place._replace(row=_row(entry)), refusal.message)
                continue
            if _text(entry, "RvslInd") in ("true", "1"):
                reversals.append(statement.entries[-1])
        _settle_reversals(statement, reversals)
        check_balances(statement, reading)
        statements.append(statement)
    if not statements and not reading.errors:
        raise source.wrong_type()
    return statements


def _row(element: Element) -> int | None:
    return element.sourceline if isinstance(element.sourceline, int) else None


def _all(element: Element, path: str) -> list[Element]:
    return element.findall("{*}" + path.replace("/", "/{*}"))


def _text(element: Element, path: str) -> str:
    return tidy(element.findtext("{*}" + path.replace("/", "/{*}")) or "")


def _statement(element: Element, place: Place) -> Statement:
    amounts = _all(element, "Bal/Amt") or _all(element, "Ntry/Amt")
    currency = _text(element, "Acct/Ccy") or (amounts and amounts[0].get("Ccy")) or LIRA
    account = _text(element, "Acct/Id/IBAN") or _text(element, "Acct/Id/Othr/Id")
    statement = Statement(place, "camt", account, currency)
    balances = {_text(each, "Tp/CdOrPrtry/Cd"): each for each in _all(element, "Bal")}
    if (opening := balances.get("OPBD", balances.get("PRCD"))) is not None:
        statement.opening = _signed(opening)
    if (closing := balances.get("CLBD")) is not None:
        statement.closing = _signed(closing)
        statement.stated_days = (_day(closing, "Dt"),)
    return statement


def _signed(element: Element) -> int:
    text, side = _text(element, "Amt"), _text(element, "CdtDbtInd")
    if not _AMOUNT.fullmatch(text):
        raise Refusal(_("“{text}” is not a number.", text=text[:64]))
    if side not in ("CRDT", "DBIT"):
        raise Refusal(_("The entry does not say whether money came in or went out."))
    return abs(checked_minor(Decimal(text))) * (1 if side == "CRDT" else -1)


def _day(element: Element, *paths: str) -> date:
    """The day as the bank wrote it, which is its own booking day."""
    written = (_text(element, f"{path}/{form}") for path in paths for form in ("Dt", "DtTm"))
    text = next(filter(None, written), "")
    try:
        day = date.fromisoformat(text[:10])
    except ValueError:
        raise Refusal(_("“{text}” is not a date.", text=text[:64])) from None
    require_plausible(day)
    return day


def _entry(element: Element) -> Entry:
    amount = _signed(element)
    party = "RltdPties/Dbtr" if amount > 0 else "RltdPties/Cdtr"
    details = _all(element, "NtryDtls/TxDtls")
    names = [_text(each, f"{party}/Nm") or _text(each, f"{party}/Pty/Nm") for each in details]
    notes = [
        " ".join(tidy(note.text or "") for path in _NOTES for note in _all(each, path))
        for each in details
    ]
    parts = [part for pair in zip(names, notes, strict=True) for part in pair]
    parts.append(_text(element, "AddtlNtryInf"))
    codes = (_text(element, f"BkTxCd/Domn/{path}") for path in ("Fmly/SubFmlyCd", "Fmly/Cd", "Cd"))
    entry = Entry(
        day=_day(element, "BookgDt", "ValDt"),
        amount=amount,
        description=" * ".join(dict.fromkeys(filter(None, map(tidy, parts)))),
        label=next((_LABELS[code] for code in codes if code in _LABELS), ""),
        reference=_text(element, "AcctSvcrRef") or _text(element, "NtryRef"),
        row=_row(element),
    )
    if len(details) == 1:
        entry.payer_name = names[0]
        entry.payer_iban = _text(details[0], f"{party}Acct/Id/IBAN")
        identities = (
            f"{party}{pty}/Id/{kind}Id/Othr/Id" for pty in ("", "/Pty") for kind in ("Org", "Prvt")
        )
        entry.payer_tax_id = next(filter(None, (_text(details[0], i) for i in identities)), "")
    return entry


def _settle_reversals(statement: Statement, reversals: list[Entry]) -> None:
    """Some banks mark a reversal with the side of what it undoes. Only the balances can tell."""
    if statement.opening is None or statement.closing is None:
        return
    gap = statement.closing - statement.opening - sum(e.amount for e in statement.entries)
    if gap and gap == -2 * sum(entry.amount for entry in reversals):
        for entry in reversals:
            entry.amount = -entry.amount
