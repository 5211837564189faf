from datetime import date
from typing import Literal

import msgspec

from tahsil.api.routing import Cursor, Limit, Page, after, page_of, route
from tahsil.companies import service as companies
from tahsil.core.days import require_plausible
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.ledger import periods
from tahsil.monthend import checklist, letters, mailings
from tahsil.people.roles import Permission
from tahsil.serving.calls import Call, parse_id


class Lock(msgspec.Struct, forbid_unknown_fields=True):
    through: date


class Unlock(msgspec.Struct, forbid_unknown_fields=True):
    through: date | None
    reason: str


class Locked(msgspec.Struct):
    through: date | None


class NewMailing(msgspec.Struct, forbid_unknown_fields=True):
    kind: Literal["statements", "letters"]
    as_of: date
    first: date | None = None


class Mailing(msgspec.Struct):
    id: str
    kind: str
    as_of: date
    total: int
    done: int
    skipped: dict[str, str]  # why, by customer code


class NewLetter(msgspec.Struct, forbid_unknown_fields=True):
    customer: str
    as_of: date
    first: date | None = None


class LetterAnswer(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    balances: dict[str, int] | None = None
    note: str = ""


class Letter(msgspec.Struct):
    id: str
    customer: str
    as_of: date
    balances: dict[str, int]
    state: str
    their_balances: dict[str, int] | None
    answered_by: str
    answer_note: str
    url: str | None = None  # only when it is made


def _letter(row: Row, code: str, url: str | None = None) -> Letter:
    return msgspec.convert(
        row._asdict() | {"id": str(row.id), "customer": code, "url": url}, Letter
    )


@route("GET", "/month-end", Permission.READ_COMPANY)
def check(tx: Tx, as_of: date | None = None) -> checklist.Checklist:
    """Read the checklist of a day: by default, the end of last month."""
    require_plausible(through := as_of or checklist.last_month_end(tx.today), "as_of")
    return checklist.checklist(tx, through)


@route("POST", "/month-end/lock", Permission.LOCK)
def lock(tx: Tx, data: Lock) -> Locked:
    """Lock the books through a day."""
    periods.lock(tx, data.through)
    return Locked(companies.current(tx).locked_through)


@route("POST", "/month-end/unlock", Permission.OWN)
def unlock(tx: Tx, data: Unlock) -> Locked:
    """Leave the books locked through an earlier day or, with null, not at all."""
    if data.through:
        require_plausible(data.through, "through")
    periods.unlock(tx, data.through, data.reason)
    return Locked(companies.current(tx).locked_through)


@route("POST", "/mailings", Permission.LOCK, status=202)
async def start_mailing(call: Call, data: NewMailing) -> Mailing:
    """Send statements, or mutabakat letters, to every customer, in the background."""
    id = await mailings.send_to_all(call.read, call.write, data.kind, data.as_of, data.first)
    return await call.read(lambda tx: mailing(tx, str(id)))


@route("GET", "/mailings/{id:str}", Permission.READ_COMPANY)
def mailing(tx: Tx, id: str) -> Mailing:
    """See how far a mailing has come."""
    row = mailings.progress(tx, parse_id(id))
    left_out = mailings.SKIPPED.read(tx, "problem", False, 0, None, id=row.id)
    skipped = {each.code: each.problem for each in left_out}
    return Mailing(str(row.id), row.kind, row.as_of, row.total, row.done, skipped)


@route("GET", "/letters", Permission.READ_COMPANY)
def every_letter(
    tx: Tx, as_of: date | None = None, cursor: Cursor = None, limit: Limit = 100
) -> Page[Letter]:
    """List the mutabakat letters of a day, with their answers: by default, last month's end."""
    day = as_of or checklist.last_month_end(tx.today)
    rows = letters.pages(by_day=True, every=True).after(tx, after(cursor), limit + 1, day=day)
    return page_of([_letter(row, row.customer_code) for row in rows], limit)


@route("POST", "/letters", Permission.LOCK, status=201)
def create_letter(tx: Tx, data: NewLetter) -> Letter:
    """Make a mutabakat letter without mailing it. `url` is where the customer answers."""
    customer = customers.by_code(tx, data.customer)
    id = letters.create(tx, customer.id, letters.period_through(tx, data.as_of, data.first))
    return _letter(letters.get(tx, id), customer.code, letters.link(tx, id))


@route("POST", "/letters/{id:str}/answer", Permission.LOCK)
def answer_letter(tx: Tx, id: str, data: LetterAnswer) -> Letter:
    """Record an answer that came by another road. Without `balances`, the customer agrees."""
    given = letters.Answer(data.name, data.balances, data.note)
    letters.answer(tx, parse_id(id), given, by_staff=True)
    return one_letter(tx, id)


@route("GET", "/letters/{id:str}", Permission.READ_COMPANY)
def one_letter(tx: Tx, id: str) -> Letter:
    """Read a mutabakat letter and its answer."""
    letter = letters.get(tx, parse_id(id))
    return _letter(letter, customers.get(tx, letter.customer_id).code)


@route("POST", "/letters/{id:str}/send", Permission.LOCK, status=202)
async def send_letter(call: Call, id: str) -> Letter:
    """Mail an unanswered letter to its customer."""
    await mailings.send_letter(call.read, call.write, parse_id(id))
    return await call.read(lambda tx: one_letter(tx, id))


@route("POST", "/letters/{id:str}/withdraw", Permission.LOCK)
def withdraw_letter(tx: Tx, id: str) -> Letter:
    """Withdraw an unanswered letter. Its link stops working."""
    letters.withdraw(tx, parse_id(id))
    return one_letter(tx, id)
