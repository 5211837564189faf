"""Who a file's customers are: by code, then tax number, then name. Near names are asked about."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import bindparam, select

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.names import name_key, trade_name
from tahsil.core.tax_ids import identifies_someone, is_valid_tax_id
from tahsil.customers.service import code_key
from tahsil.customers.tables import customers
from tahsil.db.functions import in_set
from tahsil.db.ids import new_id
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.reading import Place, Reading
from tahsil.files.records import Party
from tahsil.imports.similar_names import SimilarNames
from tahsil.imports.tables import customer_aliases
from tahsil.imports.values import APART, EVERYONE, Candidate, Question

CANDIDATES_MAX = 5
# Past this many searches of the customers, reading them all is cheaper.
_SEARCHES_MAX = 20
_COLUMNS = ("id", "code", "code_is_generated", "name", "tax_id", "term_days", "merged_into_id")
_everyone = select(*customers.c[_COLUMNS]).where(mine(customers)).order_by(customers.c.id)
_EVERYONE = Query(_everyone)
_BY_ID = Query(_everyone.where(customers.c.id == bindparam("id")))
_NAMED = Query(
    _everyone.where(
        in_set(customers.c.code_key, "codes")
        | in_set(customers.c.name_key, "names")
        | in_set(customers.c.tax_id, "tax_ids")
    )
)
_ANY_GENERATED = Query(_everyone.where(customers.c.code_is_generated).limit(1))


@dataclass(eq=False, slots=True)
class Known:
    """A customer in the books, or one that this import will add."""

    id: int
    code: str
    name: str
    tax_id: str
    term_days: int | None = None
    # Its code is the firm's own, rather than generated or still to be.
    has_code: bool = False
    is_new: bool = False
    # This file names it by its own code, so another code in the file is someone else's.
    is_claimed: bool = False
    # What the file adds: columns of `customers`, and other ways of naming it.
    changes: dict[str, Any] = field(default_factory=dict)
    aliases: list[str] = field(default_factory=list)


def party_key(party: Party) -> str:
    return f"{code_key(party.code)}|{party.tax_id}|{name_key(party.name)}"


def _party_in(key: str) -> Party:
    code, _bar, rest = key.partition("|")
    tax_id, _bar, name = rest.rpartition("|")
    return Party(code, name, tax_id)


class Recogniser:
    """It reads customers as they are needed, so all but `pending` need its transaction open."""

    def __init__(self, tx: Tx, reading: Reading, answers: Mapping[str, str]) -> None:
        self.reading = reading
        self.questions: list[Question] = []
        self._answers = {**{name_key(key): code for key, code in answers.items()}, **answers}
        self._by_id: dict[int, Known] = {}
        self._by_code: dict[str, Known] = {}
        self._by_alias: dict[str, Known] = {}
        self._by_tax_id: dict[str, list[Known]] = defaultdict(list)
        self._by_name: dict[str, list[Known]] = defaultdict(list)
        self._tx, self._searches = tx, 0
        self._sought: set[Party] = set()
        self._aliases = tx.find_all(customer_aliases)

    def _look_up(self, parties: Iterable[Party]) -> None:
        """Read the customers who have a code, name or tax number of these."""
        if self._searches > _SEARCHES_MAX or not (new := set(parties) - self._sought):
            return
        aliases, self._aliases = [(a, _party_in(a.party_key)) for a in self._aliases], []
        new.update(party for _alias, party in aliases)
        self._sought |= new
        self._searches += 1
        if self._searches > _SEARCHES_MAX:
            rows = self._tx.all(_EVERYONE)
        else:
            rows = self._tx.all(
                _NAMED,
                codes={code_key(party.code) for party in new},
                names={name_key(party.name) for party in new},
                tax_ids={party.tax_id for party in new},
            )
        for row in rows:
            self._take(row)
        for alias, party in aliases:
            known = self._by_alias[alias.party_key] = self.get(alias.customer_id)
            self._index(known, party._replace(name="") if self._by_name[party.name] else party)

    def _take(self, row: Row) -> None:
        if row.id not in self._by_id:
            own = Party(row.code, row.name, row.tax_id or "")
            self._by_id[row.id] = (
                self.get(row.merged_into_id)
                if row.merged_into_id
                else Known(row.id, *own, row.term_days, has_code=not row.code_is_generated)
            )
            self._index(self._by_id[row.id], own)

    def _index(self, known: Known, party: Party) -> None:
        if party.code:
            self._by_code.setdefault(code_key(party.code), known)
        for index, key in (
            (self._by_tax_id, _tax_id(party)),
            (self._by_name, name_key(party.name)),
        ):
            if key and known not in index[key]:
                index[key].append(known)

    def get(self, customer_id: int) -> Known:
        """A merged record leads to the one that was kept."""
        if customer_id not in self._by_id:
            self._take(self._tx.first(_BY_ID, id=customer_id))
        return self._by_id[customer_id]

    @property
    def pending(self) -> list[Known]:
        """Those to create or change, with the firm's own codes before any is generated."""
        changed = (
            k for k in dict.fromkeys(self._by_id.values()) if k.is_new or k.changes or k.aliases
        )
        return sorted(changed, key=lambda known: not known.has_code)

    def find(self, party: Party) -> Known | None:
        """Only a certain match. Nothing is asked, learnt or reported."""
        if party not in self._sought:
            self._look_up([party])
        if known := self._by_code.get(code_key(party.code)) or self._by_alias.get(party_key(party)):
            return known
        matches = self._exact(party)
        return matches[0] if len(matches) == 1 else None

    def recognise(
        self, mentions: Iterable[tuple[Party, Place]], *, create: bool = True
    ) -> dict[Party, Known]:
        """Give every mention in the files at once. Those left out have an error or a question."""
        places: dict[Party, Place] = {}
        for party, place in mentions:
            places.setdefault(party, place)
        self._look_up(places)
        found: dict[Party, Known] = {}
        for party in sorted(places, key=self._certainty, reverse=True):
            known = self.find(party) or self._doubtful(party, places[party], create)
            if known and self._agrees(known, party, places[party]):
                found[party] = known
                self._learn(known, party, places[party])
        return found

    def _certainty(self, party: Party) -> tuple[bool, ...]:
        """The certain and the fullest go first: what they teach settles the rest."""
        is_coded = code_key(party.code) in self._by_code
        has_code = bool(party.code and party.name)
        return is_coded, has_code, bool(self.find(party)), bool(party.name), bool(party.tax_id)

    def _exact(self, party: Party) -> list[Known]:
        named = self._by_name.get(name_key(party.name), [])
        # Branches share a tax number, each under a code of its own.
        taxed = [
            k for k in self._by_tax_id.get(_tax_id(party), []) if not (party.code and k.is_claimed)
        ]
        if taxed:
            return [known for known in taxed if known in named] or taxed
        return [k for k in named if not _taxes_differ(k, party) and not (party.code and k.has_code)]

    def _doubtful(self, party: Party, place: Place, create: bool) -> Known | None:
        namesakes = self._exact(party)
        candidates = namesakes or self._near(party)
        key = party_key(party)
        answer = self._answers.get(key, self._answers.get(name_key(str(party))))
        if answer is None and not namesakes:
            answer = self._answers.get(EVERYONE)
        if candidates:
            is_required = bool(namesakes) or not all(known.is_new for known in candidates)
            shown = [
                Candidate(k.code or k.name, k.name, k.tax_id) for k in candidates[:CANDIDATES_MAX]
            ]
            self.questions.append(Question(key, str(party), str(place), shown, is_required, answer))
            if answer is None and is_required:
                return None
            if answer is None:
                message = _(
                    "“{name}” resembles “{other}”. They were kept apart.",
                    name=party,
                    other=candidates[0].name,
                )
                self.reading.warn(place, message)
        if answer not in (None, APART):
            return self._answered(party, place, str(answer))
        if not (create and name_key(party.name)):
            self.reading.error(place, _("No customer is known as “{name}”.", name=party))
            return None
        return self._create(party, place, is_namesake=bool(namesakes))

    def _near(self, party: Party) -> list[Known]:
        if party.code and self._all_have_codes:
            near = self._by_name.get(name_key(party.name), [])
        else:
            near = self._similar.near(party.name)
        if party.code:
            # Two codes are two customers, unless the very same name was merely renumbered.
            named = self._by_name.get(name_key(party.name), [])
            near = [k for k in near if not k.has_code or (k in named and not k.is_claimed)]
        return [known for known in near if not _taxes_differ(known, party)]

    @cached_property
    def _all_have_codes(self) -> bool:
        in_hand = all(known.has_code for known in self._by_id.values())
        return in_hand and not self._tx.first(_ANY_GENERATED)

    @cached_property
    def _similar(self) -> SimilarNames[Known]:
        for row in self._tx.all(_EVERYONE):
            self._take(row)
        similar = SimilarNames[Known]()
        for known in dict.fromkeys(self._by_id.values()):
            similar.add(known.name, known)
        return similar

    def _answered(self, party: Party, place: Place, answer: str) -> Known | None:
        known = self.find(Party(code=answer)) or self.find(Party(name=answer))
        if known is None:
            self.reading.error(place, _("No customer is known as “{name}”.", name=answer))
        else:
            known.aliases.append(party_key(party))
            self._by_alias[party_key(party)] = known
        return known

    def _create(self, party: Party, place: Place, *, is_namesake: bool) -> Known:
        known = Known(new_id(), party.code, party.name, party.tax_id, None, bool(party.code), True)
        if twins := self._by_tax_id.get(_tax_id(party)):
            message = _(
                "{name} has the same tax number as {other}.", name=party, other=twins[0].name
            )
            self.reading.warn(place, message)
        if is_namesake:
            known.aliases.append(party_key(party))
        self._by_id[known.id] = known
        self._index(known, party)
        if "_similar" in self.__dict__:
            self._similar.add(known.name, known)
        self._doubt_tax_id(party, place)
        return known

    def _agrees(self, known: Known, party: Party, place: Place) -> bool:
        """A code that leads to another firm is a typing error, and would misplace a debt."""
        if party_key(party) in self._by_alias or not party.code:
            return True
        same_tax_id = _tax_id(party) and party.tax_id == known.tax_id
        is_other_name = party.name and not same_tax_id and _unlike(party.name, known.name)
        if is_other_name and known not in self._by_name.get(name_key(party.name), []):
            message = _("The code {code} belongs to {name}.", code=party.code, name=known.name)
            is_wrong = _taxes_differ(known, party) or bool(self._by_name.get(name_key(party.name)))
            (self.reading.error if is_wrong else self.reading.warn)(place, message)
            return not is_wrong
        if _taxes_differ(known, party):
            message = _("{name} had the tax number {tax_id}.", name=known.name, tax_id=known.tax_id)
            self.reading.warn(place, message)
        return True

    def _learn(self, known: Known, party: Party, place: Place) -> None:
        is_own_code = code_key(party.code) == code_key(known.code)
        if party.code and not is_own_code and code_key(party.code) not in self._by_code:
            if known.has_code:
                known.aliases.append(party_key(party))
                message = _(
                    "{code} was taken for {name} ({own}).",
                    code=party.code,
                    name=known.name,
                    own=known.code,
                )
                self.reading.warn(place, message)
            else:
                known.code = known.changes["code"] = party.code
                known.has_code = is_own_code = True
            self._index(known, Party(code=party.code))
        known.is_claimed |= bool(party.code) and is_own_code
        if _tax_id(party) and not identifies_someone(known.tax_id):
            known.tax_id = known.changes["tax_id"] = party.tax_id
            self._index(known, Party(tax_id=party.tax_id))
            self._doubt_tax_id(party, place)

    def _doubt_tax_id(self, party: Party, place: Place) -> None:
        if identifies_someone(party.tax_id) and not is_valid_tax_id(party.tax_id):
            message = _("The tax number {tax_id} looks wrong.", tax_id=party.tax_id)
            self.reading.warn(place, message)


class Unanswered(Refusal):
    code = "unanswered"

    def __init__(self, questions: Sequence[Question]) -> None:
        lines = [
            _(
                "{place}: is “{name}” the same customer as {candidates}?",
                place=question.place,
                name=question.name,
                candidates=" / ".join(map(str, question.candidates)),
            )
            for question in questions
        ]
        lines.append(_('Answer with --same "NAME=CODE" or --apart "NAME", or with --all-apart.'))
        super().__init__("\n".join(lines))


def _tax_id(party: Party) -> str:
    """Not a placeholder, and not what Excel leaves of a long number, such as 1,23E+09."""
    is_usable = party.tax_id.isalnum() and any(map(str.isdigit, party.tax_id))
    return party.tax_id if is_usable and identifies_someone(party.tax_id) else ""


def _taxes_differ(known: Known, party: Party) -> bool:
    return (
        bool(_tax_id(party) and _tax_id(Party(tax_id=known.tax_id)))
        and known.tax_id != party.tax_id
    )


def _unlike(one: str, other: str) -> bool:
    return one != other and trade_name(one)[:4] != trade_name(other)[:4]
