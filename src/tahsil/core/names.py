"""Company names, which people write with the legal form spelled out, shortened or left off."""

import re
from functools import lru_cache

from tahsil.core.text import fold

_SPELLINGS = {
    "as": "anonim sirketi|anonim sirket|anonim sti|a s",
    "ltd": "limited sirketi|limited sirket|limited sti|ltd sirketi|ltd sti|ltdsti|limited",
    "san": "sanayii|sanayi",
    "tic": "ticaret",
    "paz": "pazarlama",
    "ith": "ithalat",
    "ihr": "ihracat",
}
_SHORT_FORM = {long: short for short, longs in _SPELLINGS.items() for long in longs.split("|")}
_LONG_FORMS = re.compile(rf"\b(?:{'|'.join(_SHORT_FORM)})\b")
LEGAL_WORDS = frozenset({*_SPELLINGS, "dis", "sti", "sirketi", "koll"})


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Equal for two spellings of one name. An A.Ş. and a Ltd. Şti. stay apart."""
    shortened = _LONG_FORMS.sub(lambda match: _SHORT_FORM[match[0]], fold(name))
    return " ".join(word for word in shortened.split() if word != "ve")


def trade_name(name: str) -> str:
    """The name without its legal form. Two firms may share it, so it only suggests a match."""
    first, *rest = name_key(name).split() or [""]
    return " ".join([first, *(word for word in rest if word not in LEGAL_WORDS)])
