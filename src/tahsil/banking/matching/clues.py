"""Reading a line: whom it names, and which numbers it quotes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from itertools import accumulate

from tahsil.banking.matching.debts import Debts
from tahsil.banking.matching.names import CERTAIN, NAMED, NameIndex, Sighting
from tahsil.banking.matching.numbers import (
    Cue,
    Mention,
    Span,
    cue_around,
    is_distinctive,
    is_listed,
    mentions_in,
    possible_keys,
)
from tahsil.banking.matching.values import Debt, Line, Party, Reason
from tahsil.banking.matching.words import Words, split_words
from tahsil.core.tax_ids import identifies_someone
from tahsil.core.text import compact

OURSELVES = -1
TEXT_LENGTH_MAX = 1000
_IBAN = re.compile(r"\bTR ?\d\d(?: ?\d){22}\b", re.IGNORECASE)
# An identifier outweighs a name: it tells sister companies apart, and the bank does not cut it.
_IDENTIFIER = 50 * CERTAIN


class Directory:
    """The customers, by everything that may identify them, and the company itself."""

    def __init__(
        self,
        parties: Iterable[Party],
        own_name: str = "",
        own_tax_id: str = "",
        own_ibans: Iterable[str] = (),
    ) -> None:
        self.own_tax_id = own_tax_id
        self.own_ibans = frozenset(own_ibans)
        self.names = NameIndex()
        self.names.add(OURSELVES, own_name)
        self.by_tax_id: dict[str, list[int]] = defaultdict(list)
        self.by_iban: dict[str, tuple[int, ...]] = {}
        self.by_code: dict[str, Party] = {}
        self.by_reference: dict[str, Party] = {}
        self.reference_shapes: set[tuple[str, int]] = set()
        for party in parties:
            self._add(party)

    def taught(self, parties: Iterable[Party]) -> "Directory":
        """A copy that also knows these customers' payers."""
        other = copy(self)
        other.names, other.by_iban = self.names.copy(), self.by_iban.copy()
        for party in parties:
            other._add_payers(party)
        return other

    def _add_payers(self, party: Party) -> None:
        for name in party.payer_names:
            self.names.add(party.id, name, learned=True)
        for iban in party.ibans:
            self.by_iban[iban] = (*self.by_iban.get(iban, ()), party.id)

    def _add(self, party: Party) -> None:
        self.names.add(party.id, party.name)
        self._add_payers(party)
        if party.tax_id and party.tax_id != self.own_tax_id and identifies_someone(party.tax_id):
            self.by_tax_id[party.tax_id].append(party.id)
        if reference := compact(party.reference or ""):
            self.by_reference[reference] = party
            self.reference_shapes.add((reference[:3], len(reference)))
        if len(code := compact(party.code)) >= 5:
            self.by_code[code] = party


@dataclass(slots=True)
class Identity:
    strength: float = 0.0
    reasons: list[Reason] = field(default_factory=list)


@dataclass(slots=True)
class Payer:
    """Who a line says it is from. Reading it needs no invoices."""

    line: Line
    text: Words
    spans: list[Span]
    identities: dict[int, Identity] = field(default_factory=lambda: defaultdict(Identity))
    by_name: set[int] = field(default_factory=set)
    by_identifier: set[int] = field(default_factory=set)
    references: set[int] = field(default_factory=set)
    ourselves: Sighting | None = None
    from_own_account: bool = False
    taken: set[int] = field(default_factory=set)

    @property
    def named(self) -> set[int]:
        """The customers that the line clearly points to. More than one is a tie or a quarrel."""
        return self.by_identifier & self.by_name or self.by_identifier | self.by_name

    @property
    def is_torn(self) -> bool:
        """Whether the name says one customer and an identifier another."""
        return bool(self.by_name and self.by_identifier and not self.by_name & self.by_identifier)


@dataclass(frozen=True, slots=True)
class Whole:
    """A whole invoice number. One that is `plain`, like `1042`, needs other evidence beside it."""

    debts: list[Debt]
    plain: bool


@dataclass(frozen=True, slots=True)
class Clues:
    payer: Payer
    wholes: list[Whole]
    mentions: list[Mention]


def read_payer(line: Line, directory: Directory) -> Payer:
    description = line.description[:TEXT_LENGTH_MAX]
    ibans = {line.payer_iban, *(compact(iban).upper() for iban in _IBAN.findall(description))}
    description = _IBAN.sub("*", description)
    text = split_words(f"{line.payer_name} * {description}" if line.payer_name else description)
    payer = Payer(line, text, list(possible_keys(text)))
    payer.from_own_account = bool(line.payer_iban) and line.payer_iban in directory.own_ibans
    _read_names(payer, directory)
    for iban in sorted(ibans):
        for customer_id in directory.by_iban.get(iban, ()):
            _identify(payer, customer_id, Reason("iban", {"iban": iban}))
    for index, word in enumerate([*text.words, line.payer_tax_id]):
        for customer_id in directory.by_tax_id.get(word, ()):
            _identify(payer, customer_id, Reason("tax_id", {"number": word}))
            payer.taken.add(index)
    for span in payer.spans:
        # A tax number is often written in groups: `454 053 6920`.
        if span.key in directory.by_tax_id and set(text.gaps[span.start + 1 : span.end]) == {" "}:
            for customer_id in directory.by_tax_id[span.key]:
                _identify(payer, customer_id, Reason("tax_id", {"number": span.key}))
            payer.taken.update(range(span.start, span.end))
        if (party := directory.by_code.get(span.key)) and _is_written_as_code(text, span):
            _identify(payer, party.id, Reason("code", {"number": party.code}))
            payer.taken.update(range(span.start, span.end))
    _read_references(payer, directory)
    return payer


def _read_references(payer: Payer, directory: Directory) -> None:
    """A reference is random enough to be looked for with every space taken out."""
    joined = "".join(payer.text.words)
    for prefix, length in directory.reference_shapes:
        for found in re.finditer(f"(?={prefix})", joined):
            start, end = found.start(), found.start() + length
            if party := directory.by_reference.get(joined[start:end]):
                payer.references.add(party.id)
                _identify(payer, party.id, Reason("reference", {"number": party.reference or ""}))
                ends = accumulate(map(len, payer.text.words))
                payer.taken.update(index for index, at in enumerate(ends) if start < at <= end)


def _is_written_as_code(text: Words, span: Span) -> bool:
    """A code of digits alone could be any number, unless it has its dots or is called a code."""
    if not span.key.isdigit():
        return not text.at(span.end).isdigit() or text.gaps[span.end] != ""
    dotted = span.end - span.start > 2 and text.gaps[span.start + 1] in (".", " ")
    return dotted or text.at(span.start - 1) in ("cari", "kod", "kodu")


def _identify(payer: Payer, customer_id: int, reason: Reason) -> None:
    identity = payer.identities[customer_id]
    if reason not in identity.reasons:
        identity.strength = _IDENTIFIER * (1 + identity.strength)
        identity.reasons.append(reason)
        payer.by_identifier.add(customer_id)


def _read_names(payer: Payer, directory: Directory) -> None:
    sightings = directory.names.find(payer.text)
    ours = sightings.pop(OURSELVES, None)
    if ours and ours.strength >= NAMED:
        rivals = [s for s in sightings.values() if s.start == ours.start]
        if all(rival.strength <= ours.strength for rival in rivals):
            payer.ourselves = ours
            for rival in rivals:
                if rival.strength < ours.strength:
                    del sightings[rival.customer_id]
    best_at: dict[int, float] = defaultdict(float)
    for seen in sightings.values():
        best_at[seen.start] = max(best_at[seen.start], seen.strength)
    for customer_id, seen in sightings.items():
        strength, best = seen.strength, best_at[seen.start]
        is_whole = seen.end - seen.start > 2 and best > NAMED / 10
        if is_whole and best < NAMED:
            # Only the legal form is off, and no sister company fits better: it is this customer.
            strength *= NAMED / best
            best = NAMED
        if best >= NAMED and strength >= best / 5:
            payer.by_name.add(customer_id)
            payer.taken.update(range(seen.start, seen.end))
            code = "learned_name" if seen.learned else "name"
        else:
            code = "similar_name"
        written = " ".join(payer.text.words[seen.start : seen.end]).upper()
        payer.identities[customer_id] = Identity(strength, [Reason(code, {"name": written})])


def read_clues(payer: Payer, debts: Debts) -> Clues:
    text, taken = payer.text, set(payer.taken)
    wholes: list[Whole] = []
    ends: set[int] = set()
    reached = 0
    for span in payer.spans:
        found = debts.by_key.get(span.key)
        if not found or span.start < reached or span.end - 1 in payer.taken:
            continue
        plain = not is_distinctive(span.key)
        if not _is_whole(text, span, plain):
            continue
        reached = span.end
        ends.add(span.end)
        taken.update(range(span.start, span.end))
        if all(whole.debts is not found for whole in wholes):
            wholes.append(Whole(found, plain))
    return Clues(payer, wholes, mentions_in(text, taken, ends, debts.series))


def _is_whole(text: Words, span: Span, plain: bool) -> bool:
    """`12, 13` is not invoice 1213, and `sipariş 1042` is not invoice 1042."""
    inner = range(span.start + 1, span.end)
    if any("," in text.gaps[i] or "+" in text.gaps[i] for i in inner):
        return False
    if not plain:
        return True
    cue = cue_around(text, span.start, span.end)
    if not span.key.isdigit():
        return cue is not None
    if len(span.key) >= 7:
        return cue is not None and (len(inner) == 0 or text.words[span.start].startswith("20"))
    return cue is Cue.INVOICE and len(inner) == 0 and not is_listed(text, span.start)
