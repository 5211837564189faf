"""What the server and a separate worker both need of their process."""

import asyncio
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from tahsil.jobs.worker import JOBS_AT_ONCE


def prepare_loop(on_stop: Callable[[], object]) -> None:
    """Ctrl+C and SIGTERM call `on_stop`, and slow jobs cannot take every thread."""
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(JOBS_AT_ONCE + 8))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_args: loop.call_soon_threadsafe(on_stop))
