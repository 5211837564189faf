"""Amounts, numbers, dates and currencies as people type them.

`1.250` and `05/09/2026` can each be read two ways. The `parse_` functions are for forms and the
command line, where the person's language settles that. The `read_` functions are for files: they
take what the rest of the column has shown, and refuse to guess without it.
"""

import re
import unicodedata
from datetime import date, datetime
from decimal import Decimal

from tahsil.core.days import day_of, require_plausible
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _, language
from tahsil.core.money import AMOUNT_MAX, LIRA, SYMBOLS, format_amount, to_major, to_minor
from tahsil.core.text import compact, fold

# The currencies of the central bank's daily bulletin.
CURRENCIES = (
    *(LIRA, "USD", "EUR", "GBP", "CHF", "AED", "AUD", "AZN", "BGN", "CAD", "CNY", "DKK"),
    *("IRR", "JPY", "KRW", "KWD", "KZT", "NOK", "PKR", "QAR", "RON", "RUB", "SAR", "SEK"),
)
_CURRENCY_WORDS = {
    LIRA: "tl trl ytl lira turklirasi turkishlira",
    "USD": "dolar dollar abddolari amerikandolari usdollar",
    "EUR": "euro avro",
    "GBP": "sterlin ingilizsterlini pound",
}
_CURRENCY_BY_NAME = {
    **{code.lower(): code for code in CURRENCIES},
    **{word: code for code, words in _CURRENCY_WORDS.items() for word in words.split()},
    **{symbol: code for code, symbol in SYMBOLS.items()},
}
_MONTH_NAMES = (
    "ocak subat mart nisan mayis haziran temmuz agustos eylul ekim kasim aralik",
    "january february march april may june july august september october november december",
)
_MONTHS = {
    spelling: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for spelling in (name, name[:3], name[:4])
}

_LONGEST = 64
_UNIT = r"[₺$€£]|[^\W\d_]{2,5}\.?"
_WRITTEN_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_UNIT})? ?(?P<inner_sign>-)? ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9., ']*[0-9])?)(?P<exponent>[eE][-+]?[0-9]{1,2})?(?:[.,]-)?"
    rf" ?(?P<last_sign>-)? ?(?P<after>{_UNIT})?(?(open)\))"
)
# Excel's accounting format leaves the currency outside the brackets of a negative amount.
_UNIT_OUTSIDE = re.compile(rf"^({_UNIT})? ?\((.*)\) ?({_UNIT})?$")
_BY_DECIMAL_MARK = {
    ",": re.compile(r"(?:[1-9][0-9]{0,2}(?:[. '][0-9]{3})+|[0-9]*)(?:,[0-9]+)?"),
    ".": re.compile(r"(?:[1-9][0-9]{0,2}(?:[, '][0-9]{3})+|[0-9]*)(?:\.[0-9]+)?"),
}
_TO_PLAIN = {",": str.maketrans(",", ".", ". '"), ".": str.maketrans("", "", ", '")}
# As in "Sel‡uk", "†nal" and "GŸl". "Soft™", "€uro", "Miloš" and "Weiß" are sound.
_SIGN_FOR_LETTER = re.compile(
    r"[‡§][^\W\d]|[^\W\d]‡|[a-z][ŸÛ]|[ŸÛ][a-z]"
    # These stand for capitals, which follow no small letter and no digit.
    r"|(?<![a-zçğıöşü0-9])(?!€(?i:ur\b|uro))[†˜¦‚€™…][^\W\d]|[A-Z][˜‚]"
)
_DASHES = str.maketrans("−–—’", "---'")
_TIME = (
    r"\.?(?:[ T,/-]+[0-9]{1,2}[:.][0-9]{2}(?:[:.][0-9.]+)?(?: ?(?i:[ap]m|ö[ös]))?)?(?: ?\+03:?00)?"
)
# Excel's long dates name the weekday, before or after.
_WEEKDAY = re.compile(
    r"\b(?:pazar(?:tesi)?|sal[ıi]|[çc]ar[şs]amba|per[şs]embe|cuma(?:rtesi)?|[a-z]{3,6}day)\b",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(
    rf"([0-9]{{1,2}})([./ -]) ?([0-9]{{1,2}})\2 ?([0-9]{{4}}|[0-9]{{2}}){_TIME}"
)
_YEAR_FIRST = re.compile(rf"([0-9]{{4}})([./-]?)([0-9]{{2}}|(?<=\D)[0-9])\2([0-9]{{1,2}}){_TIME}")
_WITH_OFFSET = re.compile(r"[0-9-]{10}[T ][0-9:.]+(?:Z|[-+][0-9:]+)")
_NAMED_MONTH = re.compile(
    r"(?:(?P<day>[0-9]{1,2}) ?(?P<month>[a-z]+)|(?P<us_month>[a-z]+) (?P<us_day>[0-9]{1,2}))"
    r" (?P<year>[0-9]{4}|[0-9]{2})(?: [a-z]+)?(?: [0-9]{1,2} [0-9]{2}(?: [0-9]{2})?)?"
)


def parse_amount(text: str, field: str | None = "amount") -> int:
    """Kuruş (or cents) from `1.234,56`, `1234.56` or `₺1.250`. The sign is kept."""
    value = parse_decimal(text, field)
    minor = checked_minor(value, field)
    if value != to_major(minor):
        message = _("“{text}” has more than two decimal places.", text=text.strip())
        raise Refusal(message, field=field)
    return minor


def parse_decimal(text: str, field: str | None = None) -> Decimal:
    return read_decimal(text, "," if language.get() == "tr" else ".", field)


def parse_day(text: str, field: str | None = "date") -> date:
    """`31.12.2026`, `31/12/26`, `2026-12-31` or `31 Aralık 2026`. The day precedes the month."""
    if day_first_in(text) is False:
        raise _not_a_day(text, field)
    return read_day(text, True, field)


def parse_currency(text: str, field: str | None = "currency") -> str:
    """The ISO code for `TL`, `€`, `Dolar` or a code."""
    code = currency_named(text) or text.strip()
    if not re.fullmatch("[A-Z]{3}", code):
        raise Refusal(_("“{text}” is not a currency.", text=code[:_LONGEST]), field=field)
    return code


def currency_named(text: str) -> str | None:
    return _CURRENCY_BY_NAME.get(text.strip()) or _CURRENCY_BY_NAME.get(compact(text))


def currency_in(amount: str) -> str | None:
    """The currency written beside an amount, as in `1.250,00 USD`."""
    written = _written_number(amount)
    unit = (written["before"] or written["after"]) if written else None
    return currency_named(unit) if unit else None


def checked_minor(value: Decimal, field: str | None = None) -> int:
    minor = to_minor(value)
    if abs(minor) > AMOUNT_MAX:
        message = _("The amount may be at most {limit}.", limit=format_amount(AMOUNT_MAX))
        raise Refusal(message, field=field)
    return minor


def read_decimal(text: str, decimal_mark: str | None, field: str | None = None) -> Decimal:
    """`decimal_mark` is consulted only where the text itself allows both."""
    written = _written_number(text)
    readings = _readings(written) if written else {}
    if not written or not readings:
        raise Refusal(_("“{text}” is not a number.", text=text.strip()[:_LONGEST]), field=field)
    value = readings.get(decimal_mark or "")
    if value is None:
        value, *others = set(readings.values())
        if others:
            message = _(
                "“{text}” can be read two ways. Write its decimals, as in 1.250,00, "
                "or say which the decimal mark is (--decimal).",
                text=text.strip(),
            )
            raise Refusal(message, field=field)
    negative = written["open"] or "-" in written.group("sign", "inner_sign", "last_sign")
    return value.copy_negate() if negative and value else value


def decimal_mark_in(text: str) -> str | None:
    """The decimal mark that this text proves, if it can be read only one way."""
    written = _written_number(text)
    readings = _readings(written) if written else {}
    return next(iter(readings)) if len(readings) == 1 else None


def read_day(text: str, day_first: bool | None, field: str | None = None) -> date:
    """`day_first` is consulted only where the text itself allows both."""
    try:
        day = _day(_plain_day(text), day_first, field)
    except (ValueError, KeyError, OverflowError):
        raise _not_a_day(text, field) from None
    require_plausible(day, field or "date")
    return day


def day_first_in(text: str) -> bool | None:
    """Whether this date proves that the day comes first, or that the month does."""
    written = _YEAR_LAST.fullmatch(_plain_day(text))
    if not written:
        return None
    first, second = int(written[1]), int(written[3])
    # No country writes the month first with dots.
    if written[2] == "." or first > 12:
        return True
    return False if second > 12 else None


def _day(text: str, day_first: bool | None, field: str | None) -> date:
    if written := _YEAR_LAST.fullmatch(text):
        day, month, proven = int(written[1]), int(written[3]), day_first_in(text)
        day_first = day_first if proven is None else proven
        if day_first is None and day != month:
            message = _(
                "“{text}” can be read two ways. Write it with dots, as in 31.12.2026, "
                "or say which comes first (--dates).",
                text=text,
            )
            raise Refusal(message, field=field)
        if day_first is False:
            day, month = month, day
        return date(_full_year(written[4]), month, day)
    if len(text) >= 8 and (written := _YEAR_FIRST.fullmatch(text)):
        return date(int(written[1]), int(written[3]), int(written[4]))
    if _WITH_OFFSET.fullmatch(text):
        return day_of(datetime.fromisoformat(text))
    if written := _NAMED_MONTH.fullmatch(fold(text)):
        month = _MONTHS[written["month"] or written["us_month"]]
        return date(_full_year(written["year"]), month, int(written["day"] or written["us_day"]))
    raise ValueError(text)


def _not_a_day(text: str, field: str | None) -> Refusal:
    message = _("“{text}” is not a date. Write it as 31.12.2026.", text=text.strip()[:_LONGEST])
    return Refusal(message, field=field)


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= 90 else 2000)


def _plain(text: str) -> str:
    if not text.isascii():
        # Normalising would turn the footnote mark in `1250¹` into one more digit.
        if any(unicodedata.category(character) == "No" for character in text):
            return ""
        text = unicodedata.normalize("NFKC", text).translate(_DASHES)
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else ""


def _plain_day(text: str) -> str:
    return _WEEKDAY.sub("", _plain(text)).strip(" ,")


def _written_number(text: str) -> re.Match[str] | None:
    text = _plain(text).removeprefix("'")
    if "(" in text:
        text = _UNIT_OUTSIDE.sub(r"(\1\2\3)", text)
    written = _WRITTEN_NUMBER.fullmatch(text)
    if written and all(currency_named(unit) for unit in written.group("before", "after") if unit):
        return written
    return None


def _readings(written: re.Match[str]) -> dict[str, Decimal]:
    """The value under each decimal mark that the digits allow."""
    digits, exponent = written["digits"], written["exponent"] or ""
    return {
        mark: Decimal(digits.translate(_TO_PLAIN[mark]) + exponent)
        for mark, pattern in _BY_DECIMAL_MARK.items()
        if pattern.fullmatch(digits) and not (exponent and digits.strip("0123456789" + mark))
    }


def fault_in_letters(name: str) -> str | None:
    """What to say of a name or a heading whose bytes were read in the wrong code page."""
    if not _SIGN_FOR_LETTER.search(name):
        return None
    return _(
        "“{text}” has a sign where a letter belongs, as after saving as CSV (MS-DOS) or "
        "CSV (Macintosh). Save the original as xlsx or as CSV UTF-8, or correct the cell.",
        text=name[:60],
    )
