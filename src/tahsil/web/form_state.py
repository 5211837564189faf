"""What a form's fields show: their first values or, after a refusal, what was typed."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum
from itertools import count
from typing import Any

from tahsil.core.days import format_day
from tahsil.core.i18n import language
from tahsil.core.money import format_amount, format_number
from tahsil.web.forms import Typed, row_count


def as_texts(value: Any, kind: str | None = None) -> list[str]:
    """A value as a person would type it."""
    if isinstance(value, list | tuple | set | frozenset):
        return [text for each in value for text in as_texts(each, kind)]
    if value is None or value is False:
        return []
    if value is True:
        return ["1"]
    if isinstance(value, date):
        return [format_day(value)]
    if isinstance(value, int) and kind == "money":
        return [format_amount(value)]
    if isinstance(value, Decimal):
        return [format_number(value).replace("." if language.get() == "tr" else ",", "")]
    return [str(value.value if isinstance(value, Enum) else value)]


def _as_day(text: str) -> str:
    """A link writes its days in ISO form."""
    try:
        return format_day(date.fromisoformat(text)) if "-" in text else text
    except ValueError:
        return text


def _look_up(values: Any, name: str) -> Any:
    for part in name.split("."):
        if isinstance(values, Mapping):
            values = values.get(part)
        elif isinstance(values, Sequence) and part.isdigit():
            values = values[int(part)] if int(part) < len(values) else None
        else:
            values = getattr(values, part, None)
    return values


@dataclass
class FormState:
    id: str
    key: str = ""
    values: Any = None
    typed: Typed | None = None
    errors: dict[str, str] = field(default_factory=dict)
    disabled: bool = False
    is_filter: bool = False
    touched: set[str] = field(default_factory=set)

    def texts(self, name: str, value: Any = None, kind: str | None = None) -> list[str]:
        self.touched.add(name)
        is_first_value = "__row__" in name or (self.is_filter and name not in (self.typed or ()))
        if self.typed is not None and not is_first_value:
            texts = [text for text in self.typed.get(name, ()) if isinstance(text, str)]
            return list(map(_as_day, texts)) if kind == "day" else texts
        return as_texts(_look_up(self.values, name) if value is None else value, kind)

    def claim_error(self, name: str) -> str | None:
        """A service names `customer` or `date` where the field may be `customer_id` or `day`."""
        names = (name, name.removesuffix("_id"), "date" if name == "day" else name)
        return next((self.errors.pop(each) for each in names if each in self.errors), None)

    def row_count(self, name: str) -> int:
        if self.typed is not None:
            return row_count(self.typed, name)
        return len(_look_up(self.values, name) or ())

    def narrowing(self) -> list[str]:
        """The filters in use. One that has a first value, such as a period, is always there."""
        given = [name for name, texts in (self.typed or {}).items() if any(texts)]
        return [n for n in given if n in self.touched and _look_up(self.values, n) is None]

    def untouched(self) -> Typed:
        """The parameters of the address that no filter shows, and that a new search keeps."""
        dropped = self.touched | {"page", "lang"}
        return {name: texts for name, texts in (self.typed or {}).items() if name not in dropped}


class Forms:
    """The forms of one page, as it is drawn."""

    def __init__(self) -> None:
        self.refused = False
        self.typed: Typed = {}
        self.errors: dict[str, str] = {}
        self.filtered_by: list[str] = []
        self._ids = count(1)
        self._open = [FormState("form")]

    def refuse(self, typed: Typed, errors: dict[str, str]) -> None:
        self.refused, self.typed, self.errors = True, typed, errors

    @property
    def current(self) -> FormState:
        return self._open[-1]

    def new_id(self) -> str:
        return f"f{next(self._ids)}"

    def new_token(self) -> str:
        return secrets.token_urlsafe(16)

    def _key(self, action: str, hidden: Mapping[str, Any]) -> str:
        # Without its `version`, so that a form which lost a race still shows what was typed.
        fixed = sorted((k, as_texts(v)) for k, v in hidden.items() if k != "version")
        return hashlib.sha256(repr((str(action), fixed)).encode()).hexdigest()[:12]

    def was_refused(self, action: str, hidden: Mapping[str, Any]) -> bool:
        return self.refused and self.typed.get("_form") == [self._key(action, hidden)]

    def open(self, action: str, hidden: Mapping[str, Any], values: Any, allowed: bool) -> FormState:
        state = FormState(self.new_id(), self._key(action, hidden), values, disabled=not allowed)
        if self.was_refused(action, hidden):
            state.typed, state.errors, self.errors = self.typed, self.errors, {}
        self._open.append(state)
        return state

    def open_filters(self, query: Typed, values: Any) -> FormState:
        state = FormState(self.new_id(), values=values, typed=query, is_filter=True)
        if not self.refused:
            state.errors, self.errors = self.errors, {}
        self._open.append(state)
        return state

    def close(self) -> list[str]:
        """The errors that none of the form's fields showed."""
        state = self._open.pop()
        if state.is_filter:
            self.filtered_by += state.narrowing()
        return list(dict.fromkeys(state.errors.values()))

    def unshown_errors(self) -> list[str]:
        return list(dict.fromkeys(self.errors.values()))
