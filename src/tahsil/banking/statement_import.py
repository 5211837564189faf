"""`tahsil import bank`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, delete, select

from tahsil.banking import learning, posting, refreshing
from tahsil.banking.intake import Intake, NewLine
from tahsil.banking.lines import APPLIED, OTHER, REVIEW, SURE_PERCENT
from tahsil.banking.matching.values import Kind
from tahsil.banking.tables import bank_lines, bank_links, bank_statements
from tahsil.core.days import format_day
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.reading import Reading
from tahsil.files.sources import Source
from tahsil.files.statements.reader import likelihood, read_statements
from tahsil.files.statements.spreadsheet import LAYOUT
from tahsil.files.statements.values import Statement
from tahsil.imports.importer import Importer, undo_together
from tahsil.imports.values import Listing
from tahsil.ledger.tables import entries

_of_import = select(bank_lines).where(
    mine(bank_lines), bank_lines.c.import_id == bindparam("import_id")
)
_OF_IMPORT = Query(_of_import.order_by(bank_lines.c.id.desc()).limit(bindparam("most")))
# Only a payment that a later entry concerns, such as a refund, can refuse to be reversed.
_later = select(bank_links.c.id).where(
    mine(bank_links, entries),
    bank_links.c.line_id == bank_lines.c.id,
    entries.c.document_id == bank_links.c.id,
    entries.c.id != bank_links.c.id,
)
_BUILT_ON = Query(_of_import.where(_later.exists()))
_DELETE = Query(delete(bank_lines).where(mine(bank_lines), among(bank_lines.c.id, "ids")))


class StatementImport(Importer[NewLine]):
    layout = LAYOUT

    def __init__(self, reading: Reading, options: dict[str, str]) -> None:
        super().__init__(reading, options)
        self._statements: list[Statement] = []

    @classmethod
    def recognise(cls, source: Source, reading: Reading) -> float:
        return likelihood(source, reading)

    @classmethod
    def accepts(cls, source: Source) -> bool:
        return cls.recognise(source, Reading()) > 0

    def read(self, source: Source) -> None:
        self._statements += read_statements(source, self.reading)

    def contents(self) -> dict[str, Any]:
        lines = [
            {
                "date": entry.day.isoformat(),
                "amount": entry.amount,
                "currency": statement.currency,
                "description": entry.description,
                "account": statement.account,
            }
            for statement in self._statements
            for entry in statement.entries
        ]
        return {"lines": lines}

    def listing(self, most: int) -> Listing:
        rows = [
            [format_day(entry.day), entry.description, format_money(entry.amount, each.currency)]
            for each in self._statements[:most]
            for entry in each.entries[:most]
        ]
        return Listing([_("Date"), _("Description"), _("Amount")], rows[:most], amounts=(2,))

    def check(self, tx: Tx) -> Sequence[NewLine]:
        account = self.options.get("account", "")
        self._intake = Intake(tx, self._statements, self.reading, account, self.import_id)
        fresh = self._intake.fresh
        if early := sum(line.judgement.kind is Kind.BEFORE_OPENING for line in fresh):
            message = _(
                "{count} lines are dated on or before the aging sheet's day. "
                "The sheet counts their money already, so they are only listed.",
                count=early,
            )
            self.reading.note(message)
        self.outcome.imported = len(fresh)
        self.outcome.duplicates = len(self._intake.lines) - len(fresh)
        self.outcome.next_url = "/bank"
        self._summarise(tx)
        return fresh

    def _summarise(self, tx: Tx) -> None:
        lines = self._intake.summaries(tx)
        counts = Counter(line["status"] for line in lines)
        sure = sum(
            line["status"] == REVIEW and line["confidence"] * 100 >= SURE_PERCENT for line in lines
        )
        self.outcome.extra["lines"] = lines
        self.outcome.figures = [
            (_("Applied by exact reference"), str(counts[APPLIED])),
            (_("Waiting for review"), str(counts[REVIEW])),
            (_("Of those, sure"), str(sure)),
            (_("Not a customer's payment"), str(counts[OTHER])),
        ]

    def write(self, tx: Tx, units: Sequence[NewLine]) -> None:
        self._intake.write(tx, units)

    def finish(self, tx: Tx) -> None:
        self._intake.finish(tx)
        self._summarise(tx)

    @classmethod
    def check_undo(cls, tx: Tx, import_id: int) -> None:
        for line in tx.all(_BUILT_ON, import_id=import_id):
            _take_back(tx, line)

    def undo(self, tx: Tx, import_id: int, most: int) -> int:
        """Whatever was decided about the lines goes with them."""
        refreshing.lock_queue(tx)
        rows = tx.all(_OF_IMPORT, import_id=import_id, most=most)
        undo_together(tx, rows, lambda: posting.take_back(tx, *rows), _take_back)
        learning.unlearn(tx, *(line.id for line in rows))
        tx.run(_DELETE, ids=[line.id for line in rows])
        refreshing.flag_customers(tx, {line.customer_id for line in rows if line.customer_id})
        tx.delete(bank_statements, import_id=import_id)
        return len(rows)


def _take_back(tx: Tx, line: Row) -> None:
    try:
        posting.take_back(tx, line)
    except Refusal as refusal:
        refusal.message = f"{format_day(line.booked_on)} {line.description}: {refusal.message}"
        raise
