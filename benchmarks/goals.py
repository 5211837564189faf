"""Judging the figures by the project's goals for speed."""

from dataclasses import dataclass
from itertools import pairwise
from math import inf, log10

from benchmarks import headline
from benchmarks.figures import AGING, EXPORT, GROWTH, PAGE, TOTALS
from benchmarks.pages import BARE_AGING

PAGE_GROWTH_MAX, GROWTH_MAX, FLAT_MEGABYTES = 3, 12, 50
LABELS = {
    PAGE: "3× at most",
    TOTALS: "3×, or within aging",
    AGING: "under a second",
    EXPORT: "12× for 10×, flat memory",
    GROWTH: "12× for 10×",
}


@dataclass
class Row:
    """One work on one engine, at every size."""

    figures: list
    strain: float | None  # over 1, the goal is missed by that factor; None, it cannot be judged

    @property
    def last(self):
        return self.figures[-1]

    @property
    def measured(self):
        return [each for each in self.figures if not each.problem]

    @property
    def goal(self):
        return (self.measured or self.figures)[-1].goal or GROWTH

    @property
    def verdict(self):
        if self.strain is None or (self.strain <= 1 and self.last.problem):
            return "not judged"
        return "met" if self.strain <= 1 else "missed"


def _strain(row, figures, smallest):
    if any(each.problem and not each.problem.startswith("skipped") for each in row.figures):
        return inf
    if len(row.measured) < 2:
        return None
    first, *_between, last = row.measured
    if row.goal == AGING:
        return last.seconds
    if row.goal in (PAGE, TOTALS):
        strain = last.seconds / first.seconds / PAGE_GROWTH_MAX
        aging = figures.find(BARE_AGING, last.engine, last.size)
        if aging and row.goal == TOTALS:
            strain = min(strain, last.seconds / aging.seconds)
        # A page that the smallest book lacks, such as a second one, can miss but not meet.
        return strain if strain > 1 or first.size == smallest else None
    steps = list(pairwise(row.measured))
    strains = [b.seconds / a.seconds / GROWTH_MAX ** log10(b.size / a.size) for a, b in steps]
    if row.goal == EXPORT:
        smaller, larger = steps[-1]
        strains.append((larger.megabytes_added - smaller.megabytes_added) / FLAT_MEGABYTES)
    return max(strains)


def rows(figures):
    """Worst first: what misses its goal, by how far, and then the rest by their time."""
    works = dict.fromkeys((each.name, each.engine) for each in figures if each.size)
    found = [Row(figures.by_size(*work), None) for work in works]
    smallest = min((row.figures[0].size for row in found), default=0)
    for row in found:
        row.strain = _strain(row, figures, smallest)

    def badness(row):
        slowest = max((each.seconds for each in row.measured), default=0)
        return (row.strain if row.verdict == "missed" else 0), slowest

    return sorted(found, key=badness, reverse=True)


def _verdict(is_met):
    return "met" if is_met else "missed"


def _beside(work, ours, peer_name, theirs, times):
    goal = f"{times:g}× {peer_name}"
    if not (ours and theirs):
        return work, goal, "", "", "", "not measured"
    if ours.count:
        ratio, cells = ours.rate / theirs.rate, (f"{f.rate:,.1f} a second" for f in (ours, theirs))
    elif ours.note != theirs.note:
        return work, goal, ours.note, theirs.note, "", "missed: the totals differ"
    else:
        ratio = theirs.seconds / ours.seconds
        cells = (f"{each.seconds * 1000:.1f} ms" for each in (ours, theirs))
    return work, goal, *cells, f"{ratio:.2f}×", _verdict(ratio >= times)


def _under_a_second(work, figure):
    if figure is None:
        return work, "under a second", "", "", "", "not measured"
    shown = figure.problem or f"{figure.seconds * 1000:,.1f} ms"
    is_met = not figure.problem and figure.seconds < 1
    return work, "under a second", shown, "", "", _verdict(is_met)


def _tally(work, goal, judged):
    verdicts = [row.verdict for row in judged]
    met, missed = verdicts.count("met"), verdicts.count("missed")
    shown = f"{met} rows met, {missed} missed, {len(verdicts) - met - missed} not judged"
    return work, goal, shown, "", "", _verdict(not missed) if met or missed else "not measured"


def summary(figures, judged):
    """(work, goal, our figure, the peer's, the ratio, the verdict) for each goal and engine."""
    find, every = figures.find, {(f.name, f.engine, f.size): f for f in figures}
    engines = [name for name in ("sqlite", "postgresql") if any(f.engine == name for f in figures)]
    hordak, notified = find(headline.HORDAK, "postgresql"), headline.NOTIFIED.format(32)
    work = "Card notifications, 32 connections, {}"
    for engine, peer_name, theirs, times in (
        ("sqlite", "django-hordak", hordak, 4),
        ("sqlite", "the sqlite3 loop", find(headline.LOOP, "sqlite"), 1),
        ("postgresql", "django-hordak", hordak, 2),
    ):
        yield _beside(work.format(engine), find(notified, engine), peer_name, theirs, times)
    for work, ours, theirs, times in (
        ("Payments through the API, one client", headline.PAID, headline.TRYTON_PAYING, 50),
        ("Invoice import", headline.IMPORT, headline.TRYTON_POSTING, 200),
        ("Aging of the same book", headline.AGED, headline.TRYTON_AGING, 5),
    ):
        for engine in engines:
            pair = find(ours, engine), "Tryton", find(theirs, "sqlite")
            yield _beside(f"{work}, {engine}", *pair, times)
    largest = max((each.size or 0 for each in figures), default=0)
    for engine in engines if largest else ():
        work = f"Aging at {largest:,} invoices, {engine}"
        yield _under_a_second(work, every.get((BARE_AGING, engine, largest)))
    for work, goal, kinds in (
        ("List, search and detail pages", "3×; totals within aging", (PAGE, TOTALS, AGING)),
        ("Everything else", LABELS[EXPORT], (GROWTH, EXPORT)),
    ):
        for engine in engines:
            own = [row for row in judged if row.last.engine == engine and row.goal in kinds]
            yield _tally(f"{work}, {engine}", goal, own)
    for what in ("pages", "notifications"):
        for engine in engines:
            name = headline.UNDER_LOAD.format(what)
            yield _under_a_second(f"{name}, {engine}", every.get((name, engine, None)))
