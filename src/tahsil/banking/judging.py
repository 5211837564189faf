"""Where each line belongs: the matcher's verdict, checked against what the books already hold."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from msgspec.structs import replace

from tahsil.banking import directory, evidence, payouts
from tahsil.banking.cleared_cheques import HeldCheques
from tahsil.banking.lines import (
    OTHER,
    REVIEW,
    Action,
    Judgement,
    Proposal,
)
from tahsil.banking.matching.clues import Payer, read_payer
from tahsil.banking.matching.matcher import match_all
from tahsil.banking.matching.values import SURE, Kind, Reason, Suggestion, Verdict
from tahsil.banking.recorded import Recorded
from tahsil.core.money import LIRA
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.imports import history
from tahsil.ledger import settling
from tahsil.rates import service as rates

# The most that a new payment is trusted while the money may be in the books already.
_DESPITE_A_RECORD = 40


def judge(tx: Tx, lines: Sequence[Row], later: Sequence[Row] = ()) -> list[Judgement]:
    """For stored lines or new ones, oldest first. Nothing is written.

    `later` lines compete with them for invoices, and get no judgement of their own.
    """
    opening_day = history.opening_day(tx)
    judgements: dict[int, Judgement] = {}
    for line in lines:
        if line.amount <= 0:
            judgements[line.id] = Judgement(OTHER, kind=Kind.MONEY_OUT)
        elif opening_day and line.booked_on <= opening_day:
            judgements[line.id] = Judgement(OTHER, kind=Kind.BEFORE_OPENING)
    if incoming := [line for line in lines if line.id not in judgements]:
        known = directory.current(tx)
        payers = [read_payer(evidence.as_line(line), known) for line in (*incoming, *later)]
        debts = evidence.debts_for(tx, payers)

        @cache
        def disputed(customer_id: int) -> Mapping[int, int]:
            found = settling.disputed_amounts(tx, customer_id)
            return {id: amount for each in found for id, amount in each.items()}

        judged = list(zip(incoming, payers, match_all(payers, debts, disputed), strict=False))
        books = _Books(tx, judged)
        for line, payer, verdict in judged:
            judgements[line.id] = books.judgement(line, payer, verdict)
    return [judgements[line.id] for line in lines]


def _proposal(suggestion: Suggestion) -> Proposal:
    confidence = round(suggestion.confidence * 100)
    return Proposal(
        Action.PAY, suggestion.customer_id, confidence, suggestion.reasons, suggestion.shares
    )


def _senders(payer: Payer, verdict: Verdict) -> set[int]:
    """The customers whom the line names, or whose it surely is."""
    best = verdict.best
    return payer.named | {best.customer_id} if best and best.confidence >= SURE else payer.named


class _Books:
    """Money that was counted before its line came. Each part is read only if a line needs it."""

    def __init__(self, tx: Tx, judged: Sequence[tuple[Row, Payer, Verdict]]) -> None:
        days = [line.booked_on for line, _payer, _verdict in judged]
        self._tx, self._judged, self._period = tx, judged, (min(days), max(days))

    @cached_property
    def recorded(self) -> Recorded:
        asked = [
            (line, _senders(p, verdict)) for line, p, verdict in self._judged if not verdict.kind
        ]
        return Recorded(self._tx, asked)

    @cached_property
    def cheques(self) -> HeldCheques:
        return HeldCheques(self._tx, {line.amount for line, _payer, _verdict in self._judged})

    @cached_property
    def cards(self) -> payouts.CardMoney:
        return payouts.CardMoney(self._tx, *self._period)

    def judgement(self, line: Row, payer: Payer, verdict: Verdict) -> Judgement:
        if verdict.kind:
            return self._not_a_payment(line, payer, verdict.kind)
        proposals = [_proposal(suggestion) for suggestion in verdict.suggestions]
        customer_ids = _senders(payer, verdict)
        counted = self.recorded.like(line, customer_ids)
        if not verdict.exact:
            counted += self.cheques.like(line, customer_ids, says_cheque=False)
        if counted:
            doubted = [
                replace(each, confidence=min(each.confidence, _DESPITE_A_RECORD))
                for each in proposals
            ]
            ranked = sorted(counted + doubted, key=lambda each: -each.confidence)
            return Judgement(REVIEW, tuple(ranked))
        if line.currency != LIRA and not rates.rate_on(self._tx, line.currency, line.booked_on):
            doubt = Reason("needs_rate", {"currency": line.currency})
            waiting = (
                replace(p, confidence=min(p.confidence, 85), reasons=(*p.reasons, doubt))
                for p in proposals
            )
            return Judgement(REVIEW, tuple(waiting))
        return Judgement(REVIEW, tuple(proposals), is_automatic=verdict.exact)

    def _not_a_payment(self, line: Row, payer: Payer, kind: Kind) -> Judgement:
        if kind is Kind.CHEQUE and (
            found := self.cheques.like(line, payer.named, says_cheque=True)
        ):
            return Judgement(REVIEW, tuple(found))
        if kind in payouts.KINDS and (payout := self.cards.take(line, kind)):
            return Judgement(OTHER, (payout,), kind, is_automatic=True)
        return Judgement(OTHER, kind=kind)
