"""Time-ordered 63-bit ids, made without asking the database."""

import secrets
import threading
import time

_TAG_BITS = 11
# Two processes collide only with one tag in one microsecond, and the primary key then refuses.
_tag = secrets.randbits(_TAG_BITS)
_lock = threading.Lock()
_last_tick = 0
ID_MAX = 2**63 - 1
IDS_A_SECOND = 1_000_000 << _TAG_BITS


def new_id() -> int:
    """Greater than every id that this process made before, even if the clock steps back."""
    global _last_tick
    with _lock:
        _last_tick = max(_last_tick + 1, time.time_ns() // 1000)
        return _last_tick << _TAG_BITS | _tag
