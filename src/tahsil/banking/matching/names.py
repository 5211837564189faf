"""Finding customers' names in a description.

Banks cut names short and run them into the payer's note; payers shorten and misspell them. Names
are kept in a tree of words, so the work depends on the description and not on the customer count.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from tahsil.banking.matching.words import FILLER, Words, could_be_a_name, split_words

# How far a sighting points to its customer. From NAMED up, the line is said to name them.
CERTAIN, NAMED, LIKELY, FAINT = 1.0, 0.1, 0.02, 0.002
_CANDIDATES_MAX = 40
_TYPO_LETTERS_MIN = 5

_LEGAL = {
    "sanayii": "san", "ticaret": "tic", "pazarlama": "paz", "ithalat": "ith", "ihracat": "ihr",
    "dis": "dis", "anonim": "as", "as": "as", "limited": "ltd", "ltd": "ltd", "ltdsti": "ltd",
    "kollektif": "koll", "sirketi": "", "sti": "", "ve": "",
}  # fmt: skip
_LEGAL_STEMS = {
    word[:length]: short
    for word, short in _LEGAL.items()
    for length in range(min(3, len(word)), len(word) + 1)
}
_COMPANY_TYPES = frozenset({"as", "ltd", "koll"})
_NAME_PARTS = re.compile(r"\s[-/]\s|[()]")
_OF_A_FIRM = re.compile(r"\b(?:ltd|san|tic|a\.ş)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Entry:
    customer_id: int
    length: int
    legal: frozenset[str]
    learned: bool


@dataclass(slots=True)
class Node:
    children: dict[str, "Node"] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    """Every name that begins with the words leading here."""


@dataclass(frozen=True, slots=True)
class Sighting:
    customer_id: int
    strength: float
    start: int
    end: int
    learned: bool


@dataclass(frozen=True, slots=True)
class _Walk:
    node: Node
    depth: int
    end: int
    fit: float


class _Spelling(NamedTuple):
    customer_id: int
    text: str
    learned: bool
    surname_first: bool = False


class NameIndex:
    """The branch for a first word is grown when a line first has that word."""

    def __init__(self) -> None:
        self._spellings: dict[str, list[_Spelling]] = {}
        self._misspelt: dict[str, tuple[str, ...]] = {}
        self._branches: dict[str, Node] = {}
        self._first_words: dict[str, list[tuple[str, float]]] = {}

    def copy(self) -> "NameIndex":
        """To add to, while others go on searching this one."""
        other = NameIndex()
        other._spellings = {first: own.copy() for first, own in self._spellings.items()}
        other._misspelt = self._misspelt.copy()
        return other

    def add(self, customer_id: int, name: str, *, learned: bool = False) -> None:
        """`Ali Kaya - Kaya Tuhafiye` is also known by each half, and a person by surname first."""
        parts = _NAME_PARTS.split(name)
        head, _space, rest = name.partition(" ")
        if len(parts) == 1 and _OF_A_FIRM.search(rest) and (first := _trade_words(head)[0]):
            self._file(first[0], _Spelling(customer_id, name, learned))
            return
        for index, text in enumerate([name, *parts] if len(parts) > 1 else parts):
            words, legal = _trade_words(text)
            if len(words) > (1 if index else 0):
                self._file(words[0], _Spelling(customer_id, text, learned))
            if len(words) == 2 and not legal:
                self._file(words[1], _Spelling(customer_id, text, learned, surname_first=True))

    def _file(self, first: str, spelling: _Spelling) -> None:
        if first not in self._spellings and len(first) >= _TYPO_LETTERS_MIN:
            for shorter in _without_one_letter(first):
                self._misspelt[shorter] = (*self._misspelt.get(shorter, ()), first)
        self._spellings.setdefault(first, []).append(spelling)
        self._branches.pop(first, None)
        self._first_words.clear()

    def _branch(self, first: str) -> Node:
        if first not in self._branches:
            root = Node()
            for spelling in self._spellings[first]:
                words, legal = _trade_words(spelling.text)
                node, entry = root, Entry(spelling.customer_id, len(words), legal, spelling.learned)
                for word in words[::-1] if spelling.surname_first else words:
                    node = node.children.get(word) or node.children.setdefault(word, Node())
                    node.entries.append(entry)
            self._branches[first] = root.children[first]
        return self._branches[first]

    def find(self, text: Words) -> dict[int, Sighting]:
        """Each customer's best sighting. One that lies inside a longer name is dropped."""
        sightings: list[Sighting] = []
        covered = 0
        for start in range(len(text.words)):
            if start < covered:
                continue
            walks = [deep for walk in self._begin(text, start) for deep in _deepen(walk, text)]
            if not walks:
                continue
            furthest = max(walk.end for walk in walks)
            found = [seen for walk in walks for seen in _sightings(walk, text, start, furthest)]
            covered = max((seen.end for seen in found if seen.strength >= NAMED), default=0)
            sightings += found
        sightings.sort(key=lambda seen: (seen.strength, -seen.start))
        return {seen.customer_id: seen for seen in sightings}

    def _begin(self, text: Words, start: int) -> Iterator[_Walk]:
        word, following = text.words[start], text.at(start + 1)
        if following and word + following in self._spellings:
            yield _Walk(self._branch(word + following), 1, start + 2, 0.9)
        if word.isdigit():
            if word in self._spellings:
                yield _Walk(self._branch(word), 1, start + 1, 1.0)
            return
        if word not in self._first_words:
            self._first_words[word] = self._readings(word)
        for first, fit in self._first_words[word]:
            node = self._branch(first)
            if fit != _RUN_ON:
                yield _Walk(node, 1, start + 1, fit)
            elif (second := _run_on(node, word[len(first) :])) is not None:
                yield _Walk(second[0], 1 + second[1], start + 1, fit)

    def _readings(self, word: str) -> list[tuple[str, float]]:
        firsts = self._spellings
        readings = [(word[:n], _RUN_ON) for n in range(2, len(word) - 2) if word[:n] in firsts]
        if word in firsts:
            return [(word, 1.0), *readings]
        if len(word) >= _TYPO_LETTERS_MIN - 1 and word not in FILLER:
            near = {w for key in _without_one_letter(word) for w in self._misspelt.get(key, ())}
            readings += [(first, _TYPO) for first in sorted(near) if OSA.distance(first, word) == 1]
        return readings


_RUN_ON, _TYPO, _SHORTENED, _STUMP = 0.8, 0.15, 0.7, 0.12


def _without_one_letter(word: str) -> set[str]:
    return {word, *(word[:index] + word[index + 1 :] for index in range(len(word)))}


def _run_on(node: Node, rest: str) -> tuple[Node, int] | None:
    """Follow words that were written without their spaces, such as `EGETEKSTILSAN`."""
    for word, child in node.children.items():
        if rest.startswith(word) and len(word) > 1:
            further = _run_on(child, rest[len(word) :])
            return (further[0], further[1] + 1) if further else (child, 1)
        if len(rest) >= 3 and word.startswith(rest):
            return child, 1
    return None


@lru_cache(maxsize=50_000)
def _trade_words(name: str) -> tuple[tuple[str, ...], frozenset[str]]:
    text = split_words(name)
    words, legal, index = text.words[:1], set[str](), 1
    while index < len(text.words):
        found, after = _legal_form(text, index, cut=False)
        legal |= found
        if after == index:
            words.append(text.words[index])
        index = max(after, index + 1)
    return tuple(words), frozenset(legal)


def _legal_form(text: Words, index: int, *, cut: bool = True) -> tuple[set[str], int]:
    """The legal words from `index` on, in their short forms, and where they end."""
    found: set[str] = set()
    while word := text.at(index):
        if cut and text.starts_field(index) and text.gaps[index].strip() not in (".,", ","):
            break
        if word == "a" and text.at(index + 1) == "s":
            found.add("as")
            index += 1
        elif word in _LEGAL_STEMS:
            found.add(_LEGAL_STEMS[word])
        elif cut and len(word) < 3 and not found & _COMPANY_TYPES:
            stumps = {short for long, short in _LEGAL.items() if long.startswith(word)}
            if len(stumps) == 1 and (found or len(word) == 2):
                found |= stumps
                index += 1
            break
        else:
            break
        index += 1
    return found - {""}, index


def _deepen(walk: _Walk, text: Words) -> Iterator[_Walk]:
    yield walk
    if not walk.node.children:
        return
    after_legal = _legal_form(text, walk.end, cut=False)[1]
    for index in {walk.end, after_legal}:
        for step in _steps(walk, text, index):
            yield from _deepen(step, text)


def _steps(walk: _Walk, text: Words, index: int) -> Iterator[_Walk]:
    """The ways in which the word at `index` may continue a name."""
    word, children, depth = text.at(index), walk.node.children, walk.depth + 1
    if word in children:
        yield _Walk(children[word], depth, index + 1, walk.fit)
        return
    if not word.isalpha() or text.starts_field(index):
        return
    if (joined := word + text.at(index + 1)) in children:
        yield _Walk(children[joined], depth, index + 2, walk.fit)
        return
    if word in FILLER or word in _LEGAL:
        return
    for expected, child in children.items():
        if expected.startswith(word):
            fit = _SHORTENED if len(word) >= 3 or walk.depth > 1 else _STUMP
            yield _Walk(child, depth, index + 1, walk.fit * fit)
        elif word.startswith(expected) and len(expected) > 1:
            if further := _run_on(child, word[len(expected) :]):
                yield _Walk(further[0], depth + further[1], index + 1, walk.fit * _RUN_ON)
            elif len(expected) > 3:
                yield _Walk(child, depth, index + 1, walk.fit * _SHORTENED)
        elif _is_misspelling(word, expected):
            yield _Walk(child, depth, index + 1, walk.fit * 0.4)


def _is_misspelling(word: str, expected: str) -> bool:
    """One slip of the finger, or the vowels left out as in `TKS` and `KNF`."""
    if len(expected) < _TYPO_LETTERS_MIN - 1 or len(word) < 3:
        return False
    if OSA.distance(word, expected, score_cutoff=1) <= 1:
        return True
    return word[0] == expected[0] and re.sub("[aeiou]", "", expected[1:]).startswith(word[1:])


def _sightings(walk: _Walk, text: Words, start: int, furthest: int) -> Iterator[Sighting]:
    legal, end = _legal_form(text, walk.end)
    if text.at(end) == "tarafina":
        return  # the recipient
    runs_in = not text.starts_field(start) and could_be_a_name(text.at(start - 1))
    runs_on = not legal and not text.starts_field(end) and could_be_a_name(text.at(end))
    passed = walk.end < furthest
    entries = walk.node.entries
    if passed or len(entries) > _CANDIDATES_MAX:
        entries = [e for e in entries[: 10 * _CANDIDATES_MAX] if e.length == walk.depth]
    for entry in entries:
        whole = entry.length == walk.depth
        if walk.depth > 1:
            strength = CERTAIN if whole else LIKELY if runs_on else 0.15 if legal else 0.3
        elif whole:
            strength = CERTAIN if legal else FAINT if runs_in else LIKELY if runs_on else 0.2
        else:
            strength = LIKELY if legal else FAINT / 10 if runs_in or runs_on else FAINT
        if walk.depth == 1 and not legal and not could_be_a_name(text.words[start]):
            continue
        if runs_in and not legal and walk.depth > 1:
            # `Ali Şahin kumaş bedeli` is a person and a note, not Şahin Kumaşçılık.
            strength *= 0.3 if walk.fit == 1 else LIKELY
        is_spelled_out = walk.fit > _SHORTENED or text.gaps[walk.end].startswith(".")
        if walk.depth == 2 and not (is_spelled_out or legal or entry.legal):
            # A person's name must be exact: Ali Sarı is not Ali Sarıoğlu.
            strength *= LIKELY
        strength *= walk.fit * _legal_fit(legal, entry.legal) * (LIKELY if passed else 1)
        yield Sighting(entry.customer_id, strength, start, end, entry.learned)


def _legal_fit(written: set[str], registered: frozenset[str]) -> float:
    """The legal form hardly matters, except that it tells sister companies apart."""
    if not written or not registered:
        return 1.0 if not written else 0.7
    types = written & _COMPANY_TYPES
    if types and registered & _COMPANY_TYPES and not types & registered:
        return 0.011
    stray = written - registered - _COMPANY_TYPES
    if stray and registered - _COMPANY_TYPES:
        return 0.03
    return 0.7 if stray else 1.0
