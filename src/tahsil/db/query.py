"""A statement that is checked once, compiled once for each engine, and then run on the driver."""

from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any, Self

from sqlalchemy import Date, Dialect
from sqlalchemy.dialects import registry

from tahsil.db.batches import BatchInsert
from tahsil.db.columns import Instant, Words
from tahsil.db.scope import check_scope

# A named tuple of the statement's columns.
Row = Any
Convert = Callable[[Any], Any]


@cache
def dialect_of(engine: str, for_rep: bool = False) -> Dialect:
    """`for_rep` makes `mine` narrow rows to a sales rep's customers."""
    if engine == "sqlite":
        dialect: Any = registry.load("sqlite")(paramstyle="qmark")
    else:
        dialect = registry.load("postgresql.psycopg")(paramstyle="format")
    dialect.for_rep = for_rep
    return dialect  # type: ignore[no-any-return]


@cache
def _row_maker(names: tuple[str, ...]) -> Callable[[Iterable[Any]], Row]:
    return partial(tuple.__new__, namedtuple("Row", names, rename=True))


def _to_database(kind: Any, dialect: Dialect) -> Convert | None:
    if isinstance(kind, Date | Instant | Words):
        return None  # both drivers take these as they are
    return kind.dialect_impl(dialect).bind_processor(dialect)  # type: ignore[no-any-return]


def _from_database(kind: Any, dialect: Dialect) -> Convert | None:
    return kind.dialect_impl(dialect).result_processor(dialect, None)  # type: ignore[no-any-return]


class Compiled:
    def __init__(self, statement: Any, dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect)
        required = {name: None for bind, name in compiled.bind_names.items() if bind.required}
        state = compiled.construct_expanded_state(required)
        self.sql: str = state.statement
        self.constants = {k: v for k, v in state.parameters.items() if k not in required}
        self.constants |= {column.key: column.default.arg for column in compiled.insert_prefetch}
        converters = dict(state.processors)
        for bind, name in compiled.bind_names.items():
            if not bind.expanding and (convert := _to_database(bind.type, dialect)):
                converters[name] = convert
        self.names = tuple(state.positiontup or ())
        self.converters = [
            (n, converters[name]) for n, name in enumerate(self.names) if name in converters
        ]
        # `itemgetter` gives a tuple only for two names or more.
        self._pick = itemgetter(*self.names) if len(self.names) > 1 else self._pick_few
        self.batch = BatchInsert.of(statement, self.sql)

        columns = list(statement.exported_columns.items())
        if hasattr(statement, "selected_columns"):
            columns = list(statement.selected_columns.items())
        self.make_row = _row_maker(tuple(str(name) for name, _column in columns))
        readers = (_from_database(column.type, dialect) for _name, column in columns)
        self.readers = [(place, read) for place, read in enumerate(readers) if read]

    def _pick_few(self, values: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(values[name] for name in self.names)

    def bind(self, parameters: Mapping[str, Any], scope: Mapping[str, Any]) -> Sequence[Any]:
        bound: Sequence[Any] = self._pick({**self.constants, **parameters, **scope})
        if self.converters:
            bound = list(bound)
            for place, convert in self.converters:
                bound[place] = convert(bound[place])
        return bound

    def rows(self, records: Iterable[Any]) -> Iterator[Row]:
        return map(self._converted if self.readers else self.make_row, records)

    def _converted(self, record: Any) -> Row:
        values = list(record)
        for place, read in self.readers:
            values[place] = read(values[place])
        return self.make_row(values)


class Query:
    """Build it once: at module level, or in a function under `functools.cache`."""

    def __init__(self, statement: Any) -> None:
        check_scope(statement)
        self._prepare(statement, is_scoped=True)

    @classmethod
    def across_companies(cls, statement: Any) -> Self:
        """A statement that only `Database.across_companies` will run."""
        query = cls.__new__(cls)
        query._prepare(statement, is_scoped=False)
        return query

    def _prepare(self, statement: Any, is_scoped: bool) -> None:
        self.statement = statement
        self.is_scoped = is_scoped
        self.writes: bool = statement.is_dml
        self._compiled: dict[Dialect, Compiled] = {}

    def compiled(self, dialect: Dialect) -> Compiled:
        if (found := self._compiled.get(dialect)) is None:
            found = self._compiled[dialect] = Compiled(self.statement, dialect)
        return found
