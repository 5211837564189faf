"""How async code is handed a way to run a transaction."""

from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

from tahsil.db.transaction import Tx

T = TypeVar("T")


class Run(Protocol):
    """The `read` or `write` of a visit, a call or a job."""

    def __call__(self, work: Callable[[Tx], T], /) -> Awaitable[T]: ...
