"""Companies never mix: a statement says `mine(table)` for every tenant table that it touches."""

import re
from collections.abc import Iterator
from typing import Any

from sqlalchemy import BigInteger, Table, and_, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import dml, elements, operators, selectable
from sqlalchemy.sql.functions import FunctionElement

TENANT = bindparam("tenant", type_=BigInteger)
_REP = bindparam("tenant_rep", type_=BigInteger)
_HARMLESS_LITERAL = re.compile(r"\*|[\w.]+|'[^']*'")


class UnscopedStatement(Exception):
    """A programming error, raised when the statement is built."""


class _OfTheRep(FunctionElement[Any]):
    """Narrows a customer column to the sales rep's customers. Always true for anyone else."""

    inherit_cache = True


@compiles(_OfTheRep)
def _compile_of_the_rep(element: _OfTheRep, compiler: Any, **kw: Any) -> str:
    if not getattr(compiler.dialect, "for_rep", False):
        return "TRUE"
    column, tenant, rep = (compiler.process(e, **kw) for e in (element.clauses, TENANT, _REP))
    # With IN, SQLite would list all the rep's customers for each table of each statement.
    return (
        f"EXISTS (SELECT 1 FROM customers AS reps_own WHERE reps_own.id = {column}"
        f" AND reps_own.company_id = {tenant} AND reps_own.rep_id = {rep})"
    )


def _info(source: Any) -> dict[str, Any]:
    while isinstance(source, selectable.Alias):
        source = source.element
    return source.info if isinstance(source, Table) else {}


def mine(*tables: selectable.FromClause) -> elements.ColumnElement[bool]:
    """The rows of the transaction's company and, for a sales rep, of their customers."""
    conditions: list[Any] = []
    for table in tables:
        info = _info(table)
        conditions.append(table.c[info["tenant"]] == TENANT)
        if info.get("customer"):
            conditions.append(_OfTheRep(table.c[info["customer"]]))
    return and_(*conditions)


def _is_tenant(element: Any) -> bool:
    while isinstance(element, elements.Label):
        element = element.element
    return isinstance(element, elements.BindParameter) and element.key == TENANT.key


def _scoped_by(condition: Any) -> set[Any]:
    """The tables that `condition` ties to the company whatever else it says."""
    if isinstance(condition, elements.Grouping):
        return _scoped_by(condition.element)
    operator = getattr(condition, "operator", None)
    if isinstance(condition, elements.ExpressionClauseList) and operator is operators.and_:
        return set().union(*map(_scoped_by, condition.clauses))
    if isinstance(condition, elements.BinaryExpression) and operator is operators.eq:
        table = getattr(condition.left, "table", None)
        is_company = table is not None and condition.left.name == _info(table).get("tenant")
        if is_company and _is_tenant(condition.right):
            return {table}
    return set()


def _require(source: Any, scoped: set[Any]) -> Iterator[Any]:
    """Check one FROM element, and yield the tables and subqueries that it consists of."""
    if isinstance(source, selectable.FromGrouping):
        yield from _require(source.element, scoped)
    elif isinstance(source, selectable.Join):
        # An outer join's ON clause does not remove rows from the side that is kept.
        joined = scoped if source.full else scoped | _scoped_by(source.onclause)
        yield from _require(source.left, scoped if source.isouter else joined)
        yield from _require(source.right, joined)
    else:
        if isinstance(source, selectable.TableClause) and not isinstance(source, Table):
            raise UnscopedStatement(f"{source.name} is not a declared table")
        if _info(source).get("tenant") and source not in scoped:
            raise UnscopedStatement(f"mine({source.description}) is missing")
        yield source


class _Checker:
    def __init__(self) -> None:
        self.seen_subqueries: set[Any] = set()

    def walk(self, element: Any, outer: set[Any]) -> None:
        if isinstance(element, selectable.Select):
            self.select(element, outer)
        elif isinstance(element, elements.TextClause):
            raise UnscopedStatement("plain SQL text cannot be checked")
        elif isinstance(element, elements.ColumnClause):
            if element.is_literal and not _HARMLESS_LITERAL.fullmatch(element.name):
                raise UnscopedStatement("plain SQL text cannot be checked")
        elif isinstance(element, selectable.AliasedReturnsRows):
            if element not in self.seen_subqueries:
                self.seen_subqueries.add(element)
                self.walk(element.element, set())
        elif not isinstance(element, Table):
            for child in element.get_children():
                self.walk(child, outer)

    def select(self, select: Any, outer: set[Any]) -> None:
        froms = select.get_final_froms()
        if select._auto_correlate and len(froms) > 1:
            froms = [source for source in froms if source not in outer]
        elif not select._auto_correlate:
            froms = [s for s in froms if not (s in outer and s in select._correlate)]
        self.body(select, froms, outer)

    def body(self, statement: Any, froms: list[Any], outer: set[Any]) -> None:
        scoped = _scoped_by(statement.whereclause)
        own = {leaf for source in froms for leaf in _require(source, scoped)}
        for child in statement.get_children():
            self.walk(child, outer | own)

    def insert(self, insert: Any) -> None:
        tenant = _info(insert.table).get("tenant")
        if insert.select is not None:
            given = dict(zip(insert._select_names, insert.select.selected_columns, strict=True))
        else:
            given = {getattr(k, "key", k): v for k, v in (insert._values or {}).items()}
        if tenant and not _is_tenant(given.get(tenant)):
            raise UnscopedStatement(f"an insert into {insert.table.name} must set {tenant}=TENANT")
        for child in insert.get_children():
            self.walk(child, set())

    def change(self, statement: Any) -> None:
        values = getattr(statement, "_values", None) or {}
        if _info(statement.table).get("tenant") in {getattr(key, "key", key) for key in values}:
            raise UnscopedStatement("a row cannot move to another company")
        parts = [*statement._where_criteria, *values.values()]
        others = [source for part in parts for source in part._from_objects]
        self.body(statement, [statement.table, *others], set())


def check_scope(statement: Any) -> None:
    checker = _Checker()
    if isinstance(statement, dml.Insert):
        checker.insert(statement)
    elif isinstance(statement, dml.Update | dml.Delete):
        checker.change(statement)
    else:
        checker.walk(statement, set())
