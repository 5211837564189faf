"""Taking statements in: first a plan that writes nothing, then its lines a few at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import bindparam, select

from tahsil.banking import accounts, duplicates, gaps, queue, refreshing
from tahsil.banking.accounts import Account, Accounts
from tahsil.banking.judging import judge
from tahsil.banking.lines import APPLIED, OTHER, REVIEW, UNDECIDED, Judgement
from tahsil.banking.matching.clues import TEXT_LENGTH_MAX
from tahsil.banking.tables import bank_lines, bank_statements
from tahsil.core.days import require_plausible
from tahsil.core.money import require_positive
from tahsil.core.text import fold
from tahsil.db.ids import new_id
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.reading import Place, Reading
from tahsil.files.statements.values import Entry, Statement
from tahsil.ledger import journal

DUPLICATE = "duplicate"
_line = bank_lines.c
_COMPARED = ("booked_on", "amount", "ordinal", "search_text", "reference", "balance", "format")
_STORED = Query(
    select(*_line[_COMPARED]).where(
        mine(bank_lines),
        _line.account_id == bindparam("account_id"),
        _line.booked_on.between(bindparam("first"), bindparam("last")),
    )
)
_WAITING_CUSTOMERS = Query(
    select(_line.customer_id).where(mine(bank_lines), _line.status.in_(list(UNDECIDED))).distinct()
)


@dataclass(slots=True, eq=False)
class NewLine:
    """Has a stored line's fields, so that both can be judged and posted alike."""

    id: int
    account: Account
    booked_on: date
    amount: int
    currency: str
    description: str
    search_text: str
    label: str
    reference: str
    payer_name: str
    payer_iban: str
    payer_tax_id: str
    balance: int | None
    format: str
    import_id: int | None
    account_id: int = 0
    ordinal: int = 0
    status: str = DUPLICATE
    is_held: bool = False
    decisions: int = 0
    judgement: Judgement = Judgement(DUPLICATE)  # noqa: RUF009 (it is frozen)


_COPIED = [name for name in NewLine.__slots__ if name in bank_lines.c and name != "status"]


class Intake:
    """`lines` holds every line that was read, and `fresh` those that are not stored yet."""

    def __init__(
        self,
        tx: Tx,
        statements: Sequence[Statement],
        reading: Reading,
        account: str = "",
        import_id: int | None = None,
    ) -> None:
        known = Accounts(tx, reading, account)
        self._import_id = import_id
        self._statements = [(statement, known.of(statement)) for statement in statements]
        self._seen_entry_id, self._digest = refreshing.last_entry_id(tx), refreshing.digest_of(tx)
        self._touched: set[int] = set()
        self._were_waiting = {row.customer_id for row in tx.all(_WAITING_CUSTOMERS)}
        gaps.point_out(tx, self._statements, reading)
        self.lines: list[NewLine] = []
        self.fresh: list[NewLine] = []
        self._seen: dict[tuple[Account, date, int], list[Any]] = defaultdict(list)
        self._load_stored(tx)
        by_file: dict[tuple[str, str, Account], list[NewLine]] = defaultdict(list)
        for statement, own in self._statements:
            made = [self._new_line(entry, statement, own) for entry in statement.entries]
            by_file[statement.place.file, statement.place.sheet, own] += made
            self.lines += made
        for made in by_file.values():
            self._sift(made)
        self.fresh.sort(key=lambda line: (line.booked_on, line.id))
        for line, judgement in zip(self.fresh, judge(tx, self.fresh), strict=True):
            is_applied = judgement.is_automatic and judgement.status == REVIEW
            line.judgement, line.status = judgement, APPLIED if is_applied else judgement.status

    def _load_stored(self, tx: Tx) -> None:
        days: dict[Account, list[date]] = defaultdict(list)
        for statement, account in self._statements:
            days[account] += statement.period or ()
        for account, own in days.items():
            if account.id and own:
                for row in tx.all(_STORED, account_id=account.id, first=min(own), last=max(own)):
                    self._seen[account, row.booked_on, row.amount].append(row)

    def _new_line(self, entry: Entry, statement: Statement, account: Account) -> NewLine:
        description = entry.description[:TEXT_LENGTH_MAX]
        return NewLine(
            new_id(),
            account,
            entry.day,
            entry.amount,
            account.currency,
            description,
            fold(
                description
                if entry.payer_name in description
                else f"{entry.payer_name} {description}"
            ),
            entry.label[:100],
            entry.reference[:100],
            entry.payer_name[:200],
            entry.payer_iban[:40],
            entry.payer_tax_id[:20],
            entry.balance,
            statement.format,
            self._import_id,
        )

    def _sift(self, made: list[NewLine]) -> None:
        groups: dict[tuple[Account, date, int], list[NewLine]] = defaultdict(list)
        for line in made:
            groups[line.account, line.booked_on, line.amount].append(line)
        for key, group in groups.items():
            seen = self._seen[key]
            first = max((line.ordinal for line in seen), default=0) + 1
            new = duplicates.surplus(seen, group)
            for ordinal, line in enumerate(new, first):
                line.ordinal = ordinal
            seen += new
            self.fresh += new

    def write(self, tx: Tx, lines: Sequence[NewLine]) -> None:
        refreshing.lock_queue(tx)
        ids = {account: account.stored_id(tx) for account in {line.account for line in lines}}
        rows = []
        for line in lines:
            line.account_id = ids[line.account]
            row = {name: getattr(line, name) for name in _COPIED}
            if line.judgement.is_automatic:
                rows.append(row | refreshing.applied_columns(tx, line.judgement))
            else:
                rows.append(row | refreshing.waiting_columns(line.judgement) | {"decided_at": None})
        tx.insert_many(bank_lines, rows)
        automatic = [line for line in lines if line.judgement.is_automatic]
        journal.lock_customers(tx, filter(None, map(_customer_of, automatic)))
        self._notice_others(tx)
        for line in automatic:
            # Someone may have typed this very payment since the plan was made.
            is_in_doubt = _customer_of(line) in self._touched
            if is_in_doubt or not refreshing.apply(tx, line, line.judgement):
                line.status = line.judgement.status
                waiting = refreshing.waiting_columns(line.judgement)
                tx.update(bank_lines, line.id, decided_at=None, **waiting)

    def _notice_others(self, tx: Tx) -> None:
        newest = refreshing.last_entry_id(tx)
        self._touched |= refreshing.touched_since(tx, self._seen_entry_id)[1]
        self._seen_entry_id = newest

    def finish(self, tx: Tx) -> None:
        """Record what the statements covered, and flag the older lines that the new ones affect."""
        for statement, account in self._statements:
            account_id = account.stored_id(tx)
            if period := statement.period:
                tx.insert(
                    bank_statements,
                    account_id=account_id,
                    first_on=period[0],
                    last_on=min(period[1], max(tx.today, period[0])),
                    opening=statement.opening,
                    closing=statement.closing,
                    import_id=self._import_id,
                )
        refreshing.notice_changes(tx)
        waiting = [line.id for line in self.fresh if line.status != APPLIED]
        shared = self._were_waiting & set(map(_customer_of, self.fresh)) - {None}
        self._notice_others(tx)
        if self._digest == refreshing.digest_of(tx) and not self._touched:
            refreshing.mark_fresh(tx, waiting)
        refreshing.flag_customers(tx, shared)

    def summaries(self, tx: Tx) -> list[dict[str, Any]]:
        """Each line as `tahsil import bank --json` shows it."""
        ids = set(filter(None, map(_customer_of, self.lines)))
        codes = {id: row.code for id, row in queue.customers_among(tx, ids).items()}
        return [_summary(line, codes) for line in self.lines]


def _customer_of(line: NewLine) -> int | None:
    return line.judgement.proposals[0].customer_id if line.judgement.proposals else None


def _summary(line: NewLine, codes: dict[int, str]) -> dict[str, Any]:
    judgement = line.judgement
    best = judgement.proposals[0] if judgement.proposals and line.status != OTHER else None
    return {
        "date": line.booked_on.isoformat(),
        "amount": line.amount,
        "currency": line.currency,
        "description": line.description,
        "status": line.status,
        "kind": judgement.kind,
        "customer": codes.get(best.customer_id or 0) if best else None,
        "invoices": [share.number for share in best.shares] if best else [],
        "confidence": best.confidence / 100 if best else 0,
    }


def take_in(tx: Tx, account: str, entries: Sequence[Entry]) -> Intake:
    """Lines that another program hands over, in one transaction. `account` names a known one."""
    refreshing.lock_queue(tx)
    own = accounts.named(tx, account)
    for entry in entries:
        require_plausible(entry.day)
        require_positive(abs(entry.amount))
    statement = Statement(Place(), duplicates.API, own.number, own.currency, list(entries))
    intake = Intake(tx, [statement], Reading(), str(own.id))
    intake.write(tx, intake.fresh)
    intake.finish(tx)
    return intake
