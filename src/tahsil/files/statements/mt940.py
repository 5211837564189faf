"""SWIFT MT940.

The `mt-940` library decodes each field. The fields are gathered here, because its own parser
merges lines that have no type code, and cannot say on which line a file goes wrong.
"""

import re
from dataclasses import dataclass
from datetime import date
from decimal import InvalidOperation
from typing import Any

import mt940

from tahsil.core.days import require_plausible
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.core.spelling import checked_minor, parse_currency
from tahsil.core.text import tidy
from tahsil.files.reading import Place, Reading
from tahsil.files.sources import Source
from tahsil.files.statements.values import Entry, Statement, check_balances

_TAG = re.compile(
    r"(?:^|(?<=\{4:))[ \x01]*:\n?(13|2[0158]|34|6[01245]|86|90|NS)[A-Z]?:", re.MULTILINE
)
_OPENS = re.compile(r"[\r\n][^\S\r\n]*:6[01][FM]?:")
_TRAILER = re.compile(r"\n[^\S\n]*-(?:\}.*|XXX.*|\x03.*|\s*)\Z", re.DOTALL)
_HEADER_TAGS = ("13", "20", "21", "25", "28", "34")
_LINE_WIDTH = 65
# SWIFT allows one `:86:` of 390 characters. Some banks repeat the field, but none without end.
_DESCRIPTION_LENGTH_MAX = 10_000
_SUBFIELD = re.compile(r"\?(\d\d)")
_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z0-9]{11,30}")
# SWIFT's type codes, and those of Turkish banks, in the words that the spreadsheets use.
_LABELS = {"CHK": "Çek", "INT": "Faiz", "VRM": "Virman", "CCP": "POS", "DIV": "Temettü"}
_STATEMENT_LINE, _BALANCE = mt940.tags.Statement(), mt940.tags.OpeningBalance()
# Without the options, a reversed credit is read as money in.
_CONTEXT = mt940.models.Transactions(options=mt940.Options.all())


@dataclass(slots=True)
class _Field:
    tag: str
    text: str
    row: int


def is_mt940(source: Source) -> bool:
    may_be = source.format == "text" and any(source.mentions(t, 20_000) for t in (":20:", ":25:"))
    return may_be and _OPENS.search(_text(source), 0, 20_000) is not None


def _text(source: Source) -> str:
    """A foreign bank's notes are in its own code page. ISO-8859-9 takes any byte."""
    return source.decoded("utf_8", "utf_16", "cp1254", "iso8859_9")


def read_mt940(source: Source, reading: Reading) -> list[Statement]:
    text = re.sub(r"\r\n?", "\n", _text(source))
    statements: list[Statement] = []
    account, in_lines = "", False
    for field in _fields(text):
        place = Place(source.name, row=field.row)
        if field.tag == "25":
            account, in_lines = tidy(field.text.partition("\n")[0]), False
        elif field.tag == "60" or (field.tag in ("61", "62") and not in_lines):
            statements.append(Statement(place, "mt940", account, ""))
            in_lines = True
        try:
            if in_lines:
                _add(field, statements[-1])
        except (ValueError, InvalidOperation):
            message = _("This line of the statement cannot be read: {text}", text=field.text[:80])
            reading.error(place, message)
        except Refusal as refusal:
            reading.error(place, refusal.message)
        in_lines = in_lines and field.tag != "62"
    if not statements or (in_lines and not _TRAILER.search(text)):
        raise source.damaged()
    for statement in statements:
        statement.currency = statement.currency or LIRA
        statement.account = re.sub(rf"[ /]?{statement.currency}$", "", statement.account)
        if not reading.errors:
            check_balances(statement, reading)
    return statements


def _fields(text: str) -> list[_Field]:
    marks = list(_TAG.finditer(text))
    # A wrapped description may begin a line with `:20:`. A real header leads to an opening balance.
    kept, coming = [], "60"
    for mark in reversed(marks):
        if mark[1] in ("60", "61", "62"):
            coming = mark[1]
        kept.append((mark, coming))
    real: list[re.Match[str]] = []
    for mark, coming in reversed(kept):
        if not (mark[1] in _HEADER_TAGS and coming != "60" and real and real[-1][1] == "86"):
            real.append(mark)
    fields, row, counted = [], 1, 0
    for mark, following in zip(real, [*real[1:], None], strict=True):
        row, counted = row + text.count("\n", counted, mark.start()), mark.start()
        body = text[mark.end() : following.start() if following else len(text)]
        fields.append(_Field(mark[1], _TRAILER.sub("", body).rstrip("\n"), row))
    return fields


def _add(field: _Field, statement: Statement) -> None:
    if field.tag in ("60", "62"):
        balance = _decode(_BALANCE, field.text.strip())[_BALANCE.slug]
        statement.currency = parse_currency(balance.amount.currency)
        if field.tag == "60":
            statement.opening = checked_minor(balance.amount.amount)
        else:
            statement.closing = checked_minor(balance.amount.amount)
            statement.stated_days = (_day(balance.date),)
    elif field.tag == "61":
        statement.entries.append(_entry(field))
    elif field.tag == "86" and statement.entries:
        _describe(statement.entries[-1], field.text)


def _decode(tag: Any, text: str) -> Any:
    match = tag.re.match(text)
    if match is None or re.match(r"\.\d", text[match.end("amount") :]):
        raise ValueError(text)
    return tag(
        _CONTEXT, mt940.processors.date_fixup_pre_processor(_CONTEXT, tag, match.groupdict())
    )


def _day(day: date) -> date:
    """The library puts every two-digit year in this century."""
    plain = date(day.year - 100 if day.year >= 2090 else day.year, day.month, day.day)
    require_plausible(plain)
    return plain


def _entry(field: _Field) -> Entry:
    first, *more = field.text.strip().split("\n")
    if not re.search(r"[CD][A-Z]? ?[\d,]", first.upper()) and more:
        first += more.pop(0)
    data = _decode(_STATEMENT_LINE, first.rstrip())
    theirs = tidy((data["customer_reference"] or "") + (data["extra_details"] or ""))
    # Where the customer's reference is over-long, the bank's ends up among the extra details.
    theirs, _slashes, banks = theirs.removeprefix("NONREF").partition("//")
    is_iban = _IBAN.fullmatch(theirs) is not None
    return Entry(
        day=_day(data.get("entry_date") or data["date"]),
        amount=checked_minor(data["amount"].amount),
        description=tidy(" ".join(["" if is_iban else theirs, *more])),
        label=_LABELS.get((data["id"] or "")[1:].upper(), ""),
        reference=tidy(data["bank_reference"] or banks),
        payer_iban=theirs if is_iban else "",
        row=field.row,
    )


def _describe(entry: Entry, details: str) -> None:
    if len(entry.description) > _DESCRIPTION_LENGTH_MAX:
        raise ValueError(details)
    lines = details.split("\n")
    if re.match(r"\s*\d{3}\?\d\d", details):
        # The German layout: ?20 to ?29 and ?60 up hold the note, ?32 and ?33 the other party.
        parts = _SUBFIELD.split("".join(lines))
        coded = list(zip(parts[1::2], parts[2::2], strict=True))
        entry.payer_name = tidy("".join(text for code, text in coded if code in ("32", "33")))
        note = "".join(text for code, text in coded if code[0] in "26")
        text = f"{entry.payer_name} {note} {dict(coded).get('00', '')}"
    else:
        # A full line was broken in mid-word. Some banks count the tag in the first one.
        lines = [line.rstrip() if len(line.rstrip()) == _LINE_WIDTH else line for line in lines]
        widths = [(_LINE_WIDTH - 4, _LINE_WIDTH), *[(_LINE_WIDTH,)] * (len(lines) - 1)]
        text = "".join(
            line if len(line) in full else f"{line} "
            for line, full in zip(lines, widths, strict=True)
        )
    entry.description = tidy(f"{entry.description} {text}")
