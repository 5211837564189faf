"""Limits on the length of what a person types."""

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _


def at_most(limit: int, text: str, field: str | None = None) -> str:
    if len(text) > limit:
        raise Refusal(_("This may have at most {limit} characters.", limit=limit), field=field)
    return text
