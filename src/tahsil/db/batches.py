"""Many rows in one insert, as each engine takes them fastest."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import Any, Self

import msgspec
from sqlalchemy import LargeBinary

_PLAIN_INSERT = re.compile(r"(INSERT .*?) VALUES \((.*)\)( ON CONFLICT DO NOTHING)?", re.DOTALL)
_SQLITE_ROWS_MAX = 32


class BatchInsert:
    def __init__(self, start: str, row: str, end: str) -> None:
        self.start, self.row, self.end = start, row, end

    @classmethod
    def of(cls, statement: Any, sql: str) -> Self | None:
        """None for any statement but an insert that changes no row and returns none."""
        parts = _PLAIN_INSERT.fullmatch(sql)
        if parts is None or " ON CONFLICT" in parts[2] or " RETURNING" in parts[2]:
            return None
        if any(isinstance(column.type, LargeBinary) for column in statement.table.c):
            return None
        return cls(parts[1], parts[2], parts[3] or "")

    def statements(self, engine: str, rows: Sequence[Sequence[Any]]) -> Iterator[tuple[str, Any]]:
        if engine == "postgresql":
            # One parameter, so one plan serves any number of rows and the driver adapts no value.
            yield _from_json(self), [msgspec.json.encode(rows).decode()]
            return
        for start in range(0, len(rows), _SQLITE_ROWS_MAX):
            some = rows[start : start + _SQLITE_ROWS_MAX]
            yield _from_values(self, len(some)), [*chain(*some)]


@lru_cache(maxsize=1024)
def _from_values(batch: BatchInsert, row_count: int) -> str:
    return f"{batch.start} VALUES {', '.join([f'({batch.row})'] * row_count)}{batch.end}"


@lru_cache(maxsize=1024)
def _from_json(batch: BatchInsert) -> str:
    places = count()
    # SQLAlchemy casts every placeholder but a flag's.
    row = re.sub("%s(?!::)", "%s::BOOLEAN", batch.row)
    row = re.sub("%s", lambda _placeholder: f"(given ->> {next(places)})", row)
    return f"{batch.start} SELECT {row} FROM jsonb_array_elements(%s::jsonb) given{batch.end}"
