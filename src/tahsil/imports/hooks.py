from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from tahsil.core.hooks import Hook

if TYPE_CHECKING:
    from tahsil.imports.chunks import Session


class Imported(NamedTuple):
    id: int
    since: int  # whatever it wrote has a greater id
    customer_ids: Collection[int] = ()  # those that it added or changed


# Called outside any transaction, once an import or its undo is done.
after_import: "Hook[[Session, Imported], None]" = Hook()
