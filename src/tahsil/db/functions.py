"""SQL that the two engines spell differently."""

from typing import Any

import msgspec
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Date,
    Select,
    Text,
    bindparam,
    cast,
    func,
    literal_column,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeDecorator


def total(amount: Any) -> ColumnElement[int]:
    """A sum that is an integer on both engines, and 0 over no rows."""
    return cast(func.coalesce(func.sum(amount), literal_column("0")), BigInteger)


def count_up_to(rows: Select[Any], most: int = 1000) -> Select[Any]:
    """How many `rows` there are, without reading more than `most` of them."""
    return select(func.count()).select_from(rows.limit(most).subquery())


def _spelled(sqlite: str, postgresql: str) -> Any:
    def register(function: type[FunctionElement[Any]]) -> Any:
        @compiles(function)
        def compile_function(element: Any, compiler: Any, **kw: Any) -> str:
            template = sqlite if compiler.dialect.name == "sqlite" else postgresql
            return template.format(*(compiler.process(part, **kw) for part in element.clauses))

        return function

    return register


@_spelled("CAST(julianday({1}) - julianday({0}) AS INTEGER)", "(({1})::date - ({0})::date)")
class days_between(FunctionElement[int]):
    """`days_between(earlier, later)`"""

    type = BigInteger()
    inherit_cache = True


@_spelled("date({0}, ({1}) || ' days')", "(({0})::date + ({1})::integer)")
class add_days(FunctionElement[Any]):
    type = Date()
    inherit_cache = True


@_spelled("date({0}, 'start of month')", "date_trunc('month', {0})::date")
class month_start(FunctionElement[Any]):
    type = Date()
    inherit_cache = True


@_spelled("(instr({0}, {1}) > 0)", "(strpos({0}, {1}) > 0)")
class contains(FunctionElement[Any]):
    """`contains(text, part)`, in which no character is a wildcard."""

    inherit_cache = True


@_spelled("(+({0}))", "({0})")
class row_by_row(FunctionElement[Any]):
    """A condition for which SQLite uses no index. PostgreSQL decides by its own statistics."""

    inherit_cache = True


@_spelled(
    "{0} IN (SELECT value FROM json_each({1}))",
    "{0} = ANY(ARRAY(SELECT json_array_elements_text(({1})::json)::bigint))",
)
class _AmongIntegers(FunctionElement[Any]):
    inherit_cache = True


@_spelled(
    "{0} IN (SELECT value FROM json_each({1}))",
    "{0} = ANY(ARRAY(SELECT json_array_elements_text(({1})::json)))",
)
class _AmongTexts(FunctionElement[Any]):
    inherit_cache = True


@_spelled(
    "(+({0} IN (SELECT value FROM json_each({1}))))",
    "(({0} IN (SELECT json_array_elements_text(({1})::json)::bigint)) IS TRUE)",
)
class _InIntegers(FunctionElement[Any]):
    inherit_cache = True


@_spelled(
    "(+({0} IN (SELECT value FROM json_each({1}))))",
    "(({0} IN (SELECT json_array_elements_text(({1})::json))) IS TRUE)",
)
class _InTexts(FunctionElement[Any]):
    inherit_cache = True


class _Values(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> str:
        return msgspec.json.encode(list(value)).decode()


def among(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`column IN (...)` over a parameter that holds any number of integers or texts."""
    function = _AmongIntegers if isinstance(column.type, BigInteger) else _AmongTexts
    return function(column, bindparam(parameter, type_=_Values))


def in_set(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`among` as a test of each row, by no index. PostgreSQL would search its array each time."""
    function = _InIntegers if isinstance(column.type, BigInteger) else _InTexts
    return function(column, bindparam(parameter, type_=_Values))


def spelled(*words: str) -> list[Any]:
    """As in a partial index, which a parameter would hide from the planner."""
    return [literal_column(f"'{word}'") for word in words]
