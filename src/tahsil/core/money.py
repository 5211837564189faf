"""Money is an integer of hundredths (kuruş, cents). Rates and quantities are `Decimal`."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _, language

LIRA = "TRY"
# A hundred billion lira: far above any invoice, and sums of such amounts still fit 64 bits.
AMOUNT_MAX = 10**13
SYMBOLS = {LIRA: "₺", "USD": "$", "EUR": "€", "GBP": "£"}
_SWAP_SEPARATORS = str.maketrans(",.", ".,")


def round_half_up(value: Decimal) -> int:
    return int(value.to_integral_value(ROUND_HALF_UP))


def to_minor(major: Decimal) -> int:
    return round_half_up(major * 100)


def to_major(minor: int) -> Decimal:
    return Decimal(minor).scaleb(-2)


def share(amount: int, part: int, whole: int) -> int:
    """`amount * part / whole`, with halves rounded away from zero."""
    product = amount * part
    rounded = (2 * abs(product) + abs(whole)) // (2 * abs(whole))
    return rounded if (product < 0) == (whole < 0) else -rounded


def split(amount: int, weights: Sequence[int]) -> list[int]:
    """Divide `amount` in proportion to `weights`, so that the parts add up to it exactly."""
    parts, weight_left = [], sum(weights)
    for weight in weights:
        part = share(amount, weight, weight_left) if weight else 0
        parts.append(part)
        amount, weight_left = amount - part, weight_left - weight
    return parts


def percent(amount: int, rate: Decimal) -> int:
    return round_half_up(amount * rate / 100)


def to_lira(amount: int, currency: str, rate: Decimal | None) -> int:
    """The kuruş value of an amount. A missing rate is asked for, never taken as 1."""
    if currency == LIRA:
        return amount
    if rate is None or not rate.is_finite() or rate <= 0:
        message = _("An exchange rate for {currency} is needed.", currency=currency)
        raise Refusal(message, field="rate")
    return round_half_up(amount * rate)


def require_positive(amount: int, field: str = "amount") -> None:
    if amount <= 0:
        raise Refusal(_("The amount must be more than zero."), field=field)
    if amount > AMOUNT_MAX:
        message = _("The amount may be at most {limit}.", limit=format_amount(AMOUNT_MAX))
        raise Refusal(message, field=field)


def format_number(value: Decimal | int, places: int | None = None) -> str:
    """`1.234,5` in Turkish, `1,234.5` in English. Without `places`, only the digits needed."""
    number = Decimal(value)
    if places is None:
        text = f"{number.normalize():,f}"
    else:
        text = f"{number.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP):,f}"
    return text.translate(_SWAP_SEPARATORS) if language.get() == "tr" else text


def format_amount(minor: int) -> str:
    """As `format_number` with two places, without a `Decimal`: reports print millions of these."""
    major, hundredths = divmod(abs(minor), 100)
    group, point = (".", ",") if language.get() == "tr" else (",", ".")
    digits = f"{major:,}".replace(",", group)
    return f"{'-' if minor < 0 else ''}{digits}{point}{hundredths:02}"


def format_money(minor: int, currency: str = LIRA) -> str:
    sign, digits = "-" if minor < 0 else "", format_amount(abs(minor))
    symbol = SYMBOLS.get(currency)
    return f"{sign}{symbol}{digits}" if symbol else f"{sign}{digits} {currency}"
