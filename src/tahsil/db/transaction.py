"""The transaction that every service takes. It is bound to one company and never commits."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import Table

from tahsil.core.days import day_of
from tahsil.core.errors import NotFound
from tahsil.core.i18n import _
from tahsil.db import statements
from tahsil.db.connection import Connection
from tahsil.db.ids import ID_MAX, new_id
from tahsil.db.query import Compiled, Query, Row, dialect_of
from tahsil.db.scope import UnscopedStatement

T = TypeVar("T")
SYSTEM = "system"


def _where(match: Mapping[str, Any]) -> dict[str, Any]:
    return {f"where_{name}": value for name, value in match.items()}


class Statements:
    """What a company's transaction and the door across companies have in common."""

    _runs_unscoped = False

    def __init__(self, connection: Connection, now: datetime, actor: str) -> None:
        self.connection = connection
        self.engine = connection.engine
        self.now = now
        self.today = day_of(now)
        self.actor = actor
        self._dialect = dialect_of(self.engine)
        self._scope: dict[str, Any] = {}

    def _compiled(self, query: Query) -> Compiled:
        if not (query.is_scoped or self._runs_unscoped):
            raise UnscopedStatement("this statement needs Database.across_companies")
        if query.writes and not self.connection.writable:
            raise RuntimeError("this transaction was opened for reading")
        return query.compiled(self._dialect)

    def all(self, query: Query, /, **parameters: Any) -> list[Row]:
        compiled = self._compiled(query)
        records = self.connection.fetch(compiled.sql, compiled.bind(parameters, self._scope))
        return list(compiled.rows(records))

    def first(self, query: Query, /, **parameters: Any) -> Row | None:
        rows = self.all(query, **parameters)
        return rows[0] if rows else None

    def scalar(self, query: Query, /, **parameters: Any) -> Any:
        row = self.first(query, **parameters)
        return row[0] if row else None

    def stream(self, query: Query, /, **parameters: Any) -> Iterator[Row]:
        """Rows in flat memory. Use them up before the transaction ends."""
        compiled = self._compiled(query)
        bound = compiled.bind(parameters, self._scope)
        return compiled.rows(self.connection.stream(compiled.sql, bound))

    def run(self, query: Query, /, **parameters: Any) -> int:
        """Run a change, and give the number of rows changed."""
        compiled = self._compiled(query)
        cursor = self.connection.execute(compiled.sql, compiled.bind(parameters, self._scope))
        return int(cursor.rowcount)

    def run_many(self, query: Query, rows: Iterable[Mapping[str, Any]]) -> None:
        compiled = self._compiled(query)
        self._run_bound(compiled, [compiled.bind(row, self._scope) for row in rows])

    def _run_bound(self, compiled: Compiled, bound: Sequence[Sequence[Any]]) -> None:
        if len(bound) == 1:
            self.connection.execute(compiled.sql, bound[0])
        elif bound and compiled.batch:
            self.connection.execute_each(compiled.batch.statements(self.engine, bound))
        elif bound:
            self.connection.execute(compiled.sql, bound, many=True)

    def savepoint(self) -> AbstractContextManager[None]:
        """Needed around any statement whose `Violation` is caught."""
        return self.connection.savepoint()

    def find_all(self, table: Table, /, **match: Any) -> list[Row]:
        """The rows whose columns equal `match`, in key order. `None` equals nothing."""
        return self.all(statements.selecting(table, tuple(match)), **_where(match))

    def find(self, table: Table, /, **match: Any) -> Row | None:
        return self.first(statements.selecting(table, tuple(match)), **_where(match))

    def get(self, table: Table, id: int, *, lock: bool = False) -> Row:
        """One row by its id. With `lock`, others who lock or change it wait for this commit."""
        query = statements.selecting(table, ("id",), lock)
        if not 0 <= id <= ID_MAX or (row := self.first(query, where_id=id)) is None:
            raise NotFound(_("The record was not found."))
        return row

    def insert(self, table: Table, /, **row: Any) -> int:
        """Insert a row and give its id, which is made here if missing; 0 if the table has none."""
        if "id" not in row and "id" in table.c:
            row["id"] = new_id()
        self.run(statements.inserting(table, tuple(row)), **row)
        return row.get("id", 0)  # type: ignore[no-any-return]

    def insert_many(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Every row has the same keys, its id among them."""
        if rows:
            self.run_many(statements.inserting(table, tuple(rows[0])), rows)

    def insert_if_new(self, table: Table, /, **row: Any) -> bool:
        """False if a unique key already holds such a row. Never for the journal."""
        return self.run(statements.upserting(table, tuple(row), self.engine, False), **row) > 0

    def insert_many_if_new(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self.run_many(statements.upserting(table, tuple(rows[0]), self.engine, False), rows)

    def put(self, table: Table, /, **row: Any) -> None:
        """Insert a row, or change the one with its primary key."""
        self.run(statements.upserting(table, tuple(row), self.engine, True), **row)

    def update(self, table: Table, where: int | Mapping[str, Any], /, **changes: Any) -> int:
        """Change the row with the id `where`, or the rows that match it."""
        match = {"id": where} if isinstance(where, int) else where
        query = statements.updating(table, tuple(match), tuple(changes))
        return self.run(query, **changes, **_where(match))

    def delete(self, table: Table, /, **match: Any) -> int:
        return self.run(statements.deleting(table, tuple(match)), **_where(match))


class Tx(Statements):
    def __init__(
        self,
        connection: Connection,
        now: datetime,
        company_id: int,
        actor: str = SYSTEM,
        rep_id: int | None = None,
    ) -> None:
        super().__init__(connection, now, actor)
        self.company_id = company_id
        self.rep_id = rep_id
        self._dialect = dialect_of(self.engine, rep_id is not None)
        self._scope = {"tenant": company_id, "tenant_rep": rep_id}
        self._memory: dict[object, Any] = {}
        self._rollbacks = connection.rollbacks

    def insert_tuples(self, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
        """For the busiest tables: every column after the company, in order and as it is stored."""
        compiled = self._compiled(statements.inserting_all(table))
        company = (self.company_id,)
        self._run_bound(compiled, [company + row for row in rows])

    @property
    def memory(self) -> dict[object, Any]:
        """What this transaction has already read or locked. A rollback empties it."""
        if self._rollbacks != self.connection.rollbacks:
            self._memory, self._rollbacks = {}, self.connection.rollbacks
        return self._memory

    def remember(self, key: object, read: Callable[[], T]) -> T:
        if key not in self.memory:
            self.memory[key] = read()
        return self.memory[key]  # type: ignore[no-any-return]


class Door(Statements):
    """Work across companies: signing in, routing a webhook, claiming jobs."""

    _runs_unscoped = True

    def enter(self, company_id: int, *, actor: str | None = None, rep_id: int | None = None) -> Tx:
        """Go on in the same transaction as one company."""
        return Tx(self.connection, self.now, company_id, actor or self.actor, rep_id)
