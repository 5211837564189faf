"""Reading what was typed into a msgspec struct, by its annotations."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

import msgspec

from tahsil.core.days import require_plausible
from tahsil.core.errors import Refusal, TooLarge
from tahsil.core.i18n import _
from tahsil.core.lengths import at_most
from tahsil.core.spelling import parse_amount, parse_day, parse_decimal
from tahsil.db.ids import ID_MAX

S = TypeVar("S")
Typed = dict[str, list[Any]]
Amount = Annotated[int, "amount"]  # typed in lira, read as kuruş
Secret = Annotated[str, "secret"]  # its spaces are kept
ROWS_MAX, TEXT_LENGTH_MAX = 1000, 10_000
_ROW = re.compile(r"(\w+)\.([0-9]{1,6})\.(\w+)")
_fields_of = cache(msgspec.structs.fields)


class Upload(NamedTuple):
    name: str
    data: bytes


class FormErrors(Refusal):
    def __init__(self, errors: dict[str, str]) -> None:
        field, message = next(iter(errors.items()))
        super().__init__(message, field=field)
        self.errors = errors


def renumber_rows(typed: Typed) -> Typed:
    """Rows such as `lines.7.price` count from 0 again, and wholly empty ones are left out."""
    numbers: dict[str, dict[str, int]] = {}
    rows = [(match, typed[name]) for name in typed if (match := _ROW.fullmatch(name))]
    # The form's parser gives the fields in no particular order.
    for match, texts in sorted(rows, key=lambda row: int(row[0][2])):
        if any(texts):
            own = numbers.setdefault(match[1], {})
            own.setdefault(match[2], len(own))
    kept = {name: texts for name, texts in typed.items() if not _ROW.fullmatch(name)}
    for match, texts in rows:
        if (number := numbers.get(match[1], {}).get(match[2])) is not None:
            kept[f"{match[1]}.{number}.{match[3]}"] = texts
    return kept


def row_count(typed: Mapping[str, Any], name: str) -> int:
    matches = map(_ROW.fullmatch, typed)
    return len({match[2] for match in matches if match and match[1] == name})


def read(kind: type[S], typed: Typed) -> S:
    """An empty field takes its default, and is an error if it has none. All errors come at once."""
    errors: dict[str, str] = {}
    form = _struct(kind, typed, "", errors)
    if errors:
        raise FormErrors(errors)
    return form  # type: ignore[no-any-return]


def _struct(kind: Any, typed: Typed, prefix: str, errors: dict[str, str]) -> Any:
    values: dict[str, Any] = {}
    for field in _fields_of(kind):
        name, hint = prefix + field.encode_name, field.type
        if is_optional := get_origin(hint) in (Union, UnionType):
            [hint] = (part for part in get_args(hint) if part is not NoneType)
        given = [text for text in typed.get(name, ()) if not isinstance(text, str) or text.strip()]
        try:
            if get_origin(hint) is list:
                values[field.name] = _list(get_args(hint)[0], typed, name, given, errors)
            elif hint is bool:
                values[field.name] = bool(given) and given[-1] != "0"
            elif given:
                values[field.name] = _value(hint, given[-1])
            elif field.required and is_optional:
                values[field.name] = None
            elif field.required:
                raise Refusal(_("Fill this in."))
        except Refusal as refusal:
            errors[name] = refusal.message
    return None if errors else kind(**values)


def _list(
    hint: Any, typed: Typed, name: str, given: list[Any], errors: dict[str, str]
) -> list[Any]:
    if not (isinstance(hint, type) and issubclass(hint, msgspec.Struct)):
        return [_value(hint, text) for text in given]
    if (count := row_count(typed, name)) > ROWS_MAX:
        raise TooLarge(_("A form takes at most {limit} rows.", limit=ROWS_MAX))
    return [_struct(hint, typed, f"{name}.{number}.", errors) for number in range(count)]


def _whole_number(text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,19}", text) or abs(int(text)) > ID_MAX:
        raise Refusal(_("Write a whole number."))
    return int(text)


def _day(text: str) -> date:
    require_plausible(day := parse_day(text))
    return day


_READERS: dict[Any, Callable[[str], Any]] = {
    str: lambda text: text.replace("\r\n", "\n"),
    int: _whole_number,
    Amount: parse_amount,
    Decimal: parse_decimal,
    date: _day,
}


def _value(hint: Any, text: Any) -> Any:
    if isinstance(text, Upload) != (hint is Upload):
        raise Refusal(_("Fill this in."))
    if hint is Upload:
        return text
    at_most(TEXT_LENGTH_MAX, text)
    if hint == Secret:
        return text
    if read_text := _READERS.get(hint):
        return read_text(text.replace("\0", "").strip())
    options = get_args(hint) if get_origin(hint) is Literal else hint
    for option in options:
        if str(option.value if isinstance(option, Enum) else option) == text:
            return option
    raise Refusal(_("Choose one of the options."))
