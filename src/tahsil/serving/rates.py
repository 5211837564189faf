"""Limits on the rate of requests, so that a flood on one route harms nothing else.

They are kept in each process's memory: counting in the database would be what the flood wants.
"""

import asyncio
import time
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from ipaddress import IPv6Address, IPv6Network
from typing import TypeVar

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _

K = TypeVar("K")
T = TypeVar("T")
BURST, PER_SECOND = 120, 3  # for one address, on one kind of page or of failure
TURNS = 4  # of those, how many run at once; the others wait
AT_ONCE = 32  # on one kind of page, from all addresses
BODY_SECONDS = 30
KEY_BURST, KEY_PER_SECOND = 50_000, 5_000
WRONG_KEY_BURST = 500
HELD_SECONDS = 1
_ADDRESSES_KEPT = 20_000


class TooManyRequests(Refusal):
    status = 429
    code = "too_many_requests"

    def __init__(self) -> None:
        super().__init__(_("Too many requests. Wait a minute and try again."))


@dataclass(slots=True)
class _Allowance:
    burst: int
    per_second: int
    spent: float = 0
    at: float = 0
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(TURNS))

    def has_room(self) -> bool:
        now = time.monotonic()
        self.spent, self.at = max(0, self.spent - (now - self.at) * self.per_second), now
        return self.spent + 1 <= self.burst

    def spend(self) -> None:
        if not self.has_room():
            raise TooManyRequests
        self.spent += 1


def _subscriber(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    if ":" in address:
        with suppress(ValueError):
            parsed = IPv6Address(address)
            return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return address


def _keep(recent: OrderedDict[K, T], key: K, value: T) -> None:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > _ADDRESSES_KEPT:
        recent.popitem(last=False)


class PublicLimits:
    """Used only from the event loop."""

    def __init__(self) -> None:
        self._allowances: OrderedDict[str, _Allowance] = OrderedDict()
        self._of_keys: OrderedDict[int, _Allowance] = OrderedDict()
        self._of_staff: OrderedDict[str, None] = OrderedDict()
        self._under_way = Counter[str]()

    def note_staff(self, address: str) -> None:
        """Where staff work, they can sign in even while strangers fill every place."""
        _keep(self._of_staff, address, None)

    def _allowance(self, kind: str, address: str, burst: int | None = None) -> _Allowance:
        key = f"{kind} {_subscriber(address)}"
        own = self._allowances.get(key) or _Allowance(burst or BURST, PER_SECOND)
        _keep(self._allowances, key, own)
        return own

    @contextmanager
    def _place(self, kind: str, address: str) -> Iterator[None]:
        if self._under_way[kind] >= AT_ONCE and address not in self._of_staff:
            raise TooManyRequests
        self._under_way[kind] += 1
        try:
            yield
        finally:
            self._under_way[kind] -= 1

    @asynccontextmanager
    async def admit(
        self, kind: str, address: str, arrival: Callable[[], Awaitable[object]] | None = None
    ) -> AsyncIterator[None]:
        """`arrival` waits for the body, so that a slow sender holds no place that others need."""
        own = self._allowance(kind, address)
        own.spend()
        async with own.turns:
            if arrival:
                try:
                    await asyncio.wait_for(arrival(), BODY_SECONDS)
                except TimeoutError as error:
                    raise TooManyRequests from error
            with self._place(kind, address):
                yield

    async def check_key(
        self, key: str, address: str, look_up: Callable[[bool], Awaitable[T | None]]
    ) -> T | None:
        """`look_up(has_worked)` gives the API key's caller, or None.

        A key that has worked has an allowance of its own, whatever else comes from its address.
        """
        name = hash(key)
        if name not in self._of_keys:
            failures = self._allowance("wrong key", address, WRONG_KEY_BURST)
            async with failures.turns:
                if name not in self._of_keys:
                    failures.spend()
                    with self._place("wrong key", address):
                        caller = await look_up(False)
                    if caller:
                        failures.spent -= 1
                        _keep(self._of_keys, name, _Allowance(KEY_BURST, KEY_PER_SECOND, 1))
                    return caller
        self._of_keys[name].spend()
        if (caller := await look_up(True)) is None:
            self._of_keys.pop(name, None)
        return caller

    async def hold_back(self, address: str) -> None:
        """Before a refusal is sent. Slowing an address down turns none of its good requests away,
        and behind a tunnel it may be a provider's address too."""
        try:
            self._allowance("refusal", address).spend()
        except TooManyRequests:
            await asyncio.sleep(HELD_SECONDS)
