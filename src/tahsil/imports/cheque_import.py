"""A list of cheques and notes: new ones, or those already in the drawer on moving in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

from tahsil.cheques import history as cheque_history
from tahsil.cheques import receiving, risk, steps
from tahsil.cheques.details import TEXT_MAX, Details
from tahsil.cheques.sheet import LAYOUT, ListedCheque, read_cheques
from tahsil.cheques.states import Kind, State, Step, state_name
from tahsil.cheques.tables import cheques
from tahsil.core.days import format_day
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.core.text import compact, fold
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.finding import columns_found, find_tables
from tahsil.files.reading import Reading
from tahsil.files.sources import Source
from tahsil.imports import documents, history
from tahsil.imports.values import Listing
from tahsil.ledger import journal

_STEP_TO = {
    State.AT_BANK: Step.DEPOSIT,
    State.COLLATERAL: Step.PLEDGE,
    State.ENDORSED: Step.ENDORSE,
}
_ANSWERS = {"yes": True, "evet": True, "no": False, "hayir": False}
_CHEQUE_WORDS = ("cek", "senet", "kesid", "cheque", "check", "drawer")


@dataclass(frozen=True, slots=True)
class Arrival:
    listed: ListedCheque
    handover: receiving.Handover
    booked_from: date
    is_opening: bool


def net_choices(_tx: Tx) -> list[tuple[str, str]]:
    return [
        ("yes", _("Yes: the balances are already net of these cheques")),
        ("no", _("No: take these cheques off the balances")),
    ]


class ChequeImport(documents.DocumentImporter[Arrival]):
    layout = LAYOUT

    def __init__(self, reading: Reading, options: dict[str, str]) -> None:
        super().__init__(reading, options)
        self.listed: list[ListedCheque] = []
        self._to_undo: list[Row] | None = None

    @classmethod
    def recognise(cls, source: Source, reading: Reading) -> float:
        if not (found := columns_found(source, LAYOUT, reading)):
            return 0
        tables = find_tables(source, LAYOUT, Reading(reading.hints))
        headings = [compact(table.heading(key)) for table in tables for key in table.columns]
        if any(heading.startswith(_CHEQUE_WORDS) for heading in headings):
            return 0.9
        return 0.7 if {"serial", "bank"} <= found.keys() else 0.2

    def read(self, source: Source) -> None:
        self.listed += read_cheques(source, self.reading)

    def contents(self) -> dict[str, Any]:
        return {
            "cheques": [
                {f"customer_{name}": value for name, value in each.party._asdict().items()}
                | asdict(each.details)
                | {"received_on": each.received_on, "state": each.state}
                for each in self.listed
            ]
        }

    def listing(self, most: int) -> Listing:
        keys = ("name", "serial", "bank", "maturity", "state", "amount")
        rows = [
            [
                str(each.party),
                receiving.title_of(each.details),
                each.details.bank,
                format_day(each.details.maturity),
                state_name(each.state),
                format_money(each.details.amount, each.details.currency),
            ]
            for each in self.listed[:most]
        ]
        return Listing([_(LAYOUT.by_key[key].label) for key in keys], rows, (5,))

    def check(self, tx: Tx) -> Sequence[Arrival]:
        opening_day = history.opening_day(tx)
        # One who paid everything by cheque is on no aging sheet, so a new name is no error.
        found = self.customers.recognise((each.party, each.place) for each in self.listed)
        stored = receiving.with_serials(tx, [each.details for each in self.listed])
        earlier: dict[str, list[Details]] = {}
        arrivals, totals = [], Counter[str]()
        for each in self.listed:
            paper = each.details
            totals[paper.currency] += paper.amount
            # Each customer numbers their own notes, often from 1.
            if paper.kind == Kind.CHEQUE:
                if any(map(paper.has_number_of, earlier.setdefault(paper.serial_key, []))):
                    message = _("{cheque} is listed twice.", cheque=receiving.title_of(paper))
                    self.reading.error(each.place, message)
                earlier[paper.serial_key].append(paper)
            known = found.get(each.party)
            if known and self._is_new(tx, each, known.id, stored[paper.serial_key]):
                arrivals.append(self._arrival(tx, each, known.id, opening_day))
        if not (opening_day or self.options.get("net")):
            self._point_out_prepayment(tx, arrivals)
        self.outcome.imported = len(arrivals)
        self.outcome.figures.append((_("Cheques in the list"), documents.total_text(totals)))
        self.outcome.next_url = "/cheques"
        return sorted(arrivals, key=lambda each: (each.handover.day, each.listed.details.maturity))

    def _point_out_prepayment(self, tx: Tx, arrivals: Sequence[Arrival]) -> None:
        """A cheque from one who owes nothing is the sign of a drawer imported before the aging."""
        first_of = {each.handover.customer_id: each for each in reversed(arrivals)}
        unowed = (
            each
            for id, each in reversed(first_of.items())
            if self.customers.get(id).is_new or not risk.of(tx, id).open
        )
        if example := next(unowed, None):
            message = _(
                "{name} owes nothing, so these cheques become credit. If the opening balances "
                "will be net of them, undo this import and answer yes (--net yes).",
                name=example.listed.party,
            )
            self.reading.warn(example.listed.place, message)

    def _is_new(self, tx: Tx, listed: ListedCheque, customer_id: int, stored: list[Row]) -> bool:
        paper = listed.details
        for cheque in stored:
            if cheque.customer_id == customer_id and _facts(cheque) == _facts(paper):
                # Each stored note answers for one row only, since two may be just alike.
                stored.remove(cheque)
                self.outcome.duplicates += 1
                return False
        for cheque in stored if paper.kind == Kind.CHEQUE else ():
            if paper.has_number_of(receiving.details_of(cheque)):
                is_conflict = cheque.customer_id == customer_id or _facts(cheque) == _facts(paper)
                report = self.reading.error if is_conflict else self.reading.warn
                report(listed.place, receiving.already_taken(tx, cheque))
        return True

    def _arrival(
        self, tx: Tx, listed: ListedCheque, customer_id: int, opening_day: date | None
    ) -> Arrival:
        paper, day = listed.details, listed.received_on
        if day and day > tx.today:
            self.reading.error(listed.place, _("The cheque's day of receipt has not come yet."))
        if listed.says_unpaid and paper.maturity < tx.today:
            message = _(
                "{cheque} has matured and is listed as unpaid. It is taken as still in the "
                "portfolio; if it bounced, mark that on its page.",
                cheque=receiving.title_of(paper),
            )
            self.reading.warn(listed.place, message)
        is_opening = False
        if opening_day and (day is None or day <= opening_day):
            is_opening = self._is_net(opening_day)
            day = (day or opening_day) if is_opening else opening_day
        elif not opening_day and self.options.get("net"):
            # The aging sheet is still to come, or the balances were entered some other way.
            is_opening = self._is_net(tx.today)
        day = day or tx.today
        booked_from = max(day, opening_day or day)
        rate = self.rate(tx, listed.place, paper.currency, booked_from, listed.rate)
        handover = receiving.Handover(customer_id, day, rate=rate, import_id=self.import_id)
        return Arrival(listed, handover, booked_from, is_opening)

    def _is_net(self, opening_day: date) -> bool:
        if (answer := _ANSWERS.get(fold(self.options.get("net", "")))) is None:
            message = _(
                "Were the opening balances of {day} already net of these cheques? "
                "Answer yes or no (--net yes, --net no).",
                day=format_day(opening_day),
            )
            raise Refusal(message, field="net")
        return answer

    def write(self, tx: Tx, units: Sequence[Arrival]) -> None:
        journal.lock_customers(tx, {each.handover.customer_id for each in units})
        for each in units:
            paper = each.listed.details
            if each.is_opening:
                id = receiving.bring_forward(tx, each.handover, paper, each.booked_from)
            else:
                id = receiving.receive_one(tx, each.handover, paper)
            if step := _STEP_TO.get(each.listed.state):
                holder = each.listed.holder[:TEXT_MAX]
                steps.take(tx, [id], steps.Move(step, each.booked_from, holder, external=True))

    @classmethod
    def check_undo(cls, tx: Tx, import_id: int) -> None:
        for cheque in _standing(tx, import_id):
            _require_uncleared(cheque)

    def undo(self, tx: Tx, import_id: int, most: int) -> int:
        if self._to_undo is None:
            self._to_undo = _standing(tx, import_id)
        taken = cheque_history.locked(tx, [row.id for row in self._to_undo[-most:]])
        for cheque in reversed(taken):
            _require_uncleared(cheque)
            for _event in cheque_history.standing_events(tx, cheque.id):
                steps.undo_last(tx, cheque.id)
        del self._to_undo[-most:]
        return len(taken)


def _facts(cheque: Row | Details) -> tuple[object, ...]:
    return cheque.kind, cheque.amount, cheque.currency, cheque.maturity


def _standing(tx: Tx, import_id: int) -> list[Row]:
    return [c for c in tx.find_all(cheques, import_id=import_id) if c.state != State.CANCELLED]


def _require_uncleared(cheque: Row) -> None:
    """Money that has since come in, or failed to, is a fact that an undo must not erase."""
    if cheque.state in (State.COLLECTED, State.BOUNCED, State.RETURNED):
        message = _(
            "{cheque} stands at “{state}” by now. Undo that step first.",
            cheque=receiving.title_of(cheque),
            state=state_name(State(cheque.state)),
        )
        raise Refusal(message)
