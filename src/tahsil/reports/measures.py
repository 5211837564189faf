"""The arithmetic of collection measures. A measure with no positive denominator is `None`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from operator import add

_TENTH = Decimal("0.1")


def added_up(rows: Iterable[Sequence[int]]) -> dict[int, Sequence[int]]:
    """The rows' other values, summed by their first."""
    sums: dict[int, Sequence[int]] = {}
    for row in rows:
        id, own = row[0], row[1:]
        sums[id] = tuple(map(add, own, sums[id])) if id in sums else own
    return sums


def ratio(numerator: int, denominator: int) -> Decimal | None:
    """To one decimal place, which is all that days and percentages are shown to."""
    if denominator <= 0:
        return None
    return (Decimal(numerator) / denominator).quantize(_TENTH, ROUND_HALF_UP) + 0


def percentage(part: int, whole: int) -> Decimal | None:
    return ratio(100 * part, whole)


def simple_dso(closing: int, sales: int, days: int) -> Decimal | None:
    return ratio(closing * days, sales)


@dataclass(frozen=True)
class CountBack:
    days: Decimal
    at_least: bool = False  # the history ran out before the balance did


def count_back_dso(closing: int, months: Iterable[tuple[int, int]]) -> CountBack:
    """How many days of sales the balance stands for. `months` is (sales, days), newest first."""
    counted = 0
    for sales, days in months:
        if closing <= 0:
            break
        if sales >= closing:
            return CountBack(counted + (ratio(closing * days, sales) or Decimal(0)))
        closing -= max(sales, 0)
        counted += days
    return CountBack(Decimal(counted), at_least=closing > 0)


def effectiveness(
    *, opening: int, sales: int, closing: int, not_due: int, given_up: int
) -> Decimal | None:
    """The CEI: what was collected, as a percentage of what could have been."""
    return percentage(opening + sales - closing - given_up, opening + sales - not_due)
