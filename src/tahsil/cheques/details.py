"""What is written on a cheque or a note."""

from dataclasses import dataclass, fields, replace
from datetime import date

from tahsil.cheques.states import Kind
from tahsil.core.days import require_plausible
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.lengths import at_most
from tahsil.core.money import LIRA, require_positive
from tahsil.core.tax_ids import clean_tax_id
from tahsil.core.text import compact, fold, tidy

TEXT_MAX = 200
_BANK_WORDS = frozenset({"t", "c", "tc", "turkiye", "a", "s", "as", "o", "tao", "bbva", "ve"})
_BANK_ENDINGS = ("bankasi", "bank")


@dataclass(frozen=True, slots=True)
class Details:
    serial: str
    amount: int
    maturity: date
    kind: Kind = Kind.CHEQUE
    currency: str = LIRA
    bank: str = ""
    branch: str = ""
    account: str = ""
    # Empty on the customer's own cheque.
    drawer: str = ""
    drawer_tax_id: str = ""
    drawn_elsewhere: bool = False

    def checked(self) -> "Details":
        names = [field.name for field in fields(self) if field.type is str]
        texts = {name: checked_text(getattr(self, name), name) for name in names}
        if self.kind == Kind.CHEQUE and not compact(self.serial):
            raise Refusal(_("Enter the cheque's serial number."), field="serial")
        require_positive(self.amount)
        require_plausible(self.maturity, "maturity")
        texts["drawer_tax_id"] = clean_tax_id(self.drawer_tax_id)
        return replace(self, **texts)  # type: ignore[arg-type]

    @property
    def serial_key(self) -> str:
        return number_key(self.serial)

    def has_number_of(self, other: "Details") -> bool:
        """One serial, unless the bank or the account is known on both and differs."""
        pairs = (
            (bank_key(self.bank), bank_key(other.bank)),
            (number_key(self.account), number_key(other.account)),
        )
        return (
            self.kind == other.kind
            and self.serial_key == other.serial_key != ""
            and all(mine == theirs or not (mine and theirs) for mine, theirs in pairs)
        )


def checked_text(text: str, field: str) -> str:
    return at_most(TEXT_MAX, tidy(text), field)


def number_key(number: str) -> str:
    """Excel drops leading zeros, so they do not tell two numbers apart."""
    return compact(number).lstrip("0") or compact(number)[:1]


def bank_key(name: str) -> str:
    """Equal for `T. İş Bankası A.Ş.` and `İŞBANK`."""
    key = "".join(word for word in fold(name).split() if word not in _BANK_WORDS)
    for ending in _BANK_ENDINGS:
        key = key.removesuffix(ending)
    return key
