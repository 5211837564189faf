"""Serving until told to stop, and then stopping cleanly."""

import asyncio
import gc
import os
import socket
import sys
from collections.abc import Callable, Coroutine
from contextlib import closing
from typing import Any

from granian.constants import HTTPModes, Interfaces
from granian.server.embed.asyncio import Server
from granian.utils.proxies import wrap_asgi_with_proxy_headers

from tahsil.core import os_errors
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.db.database import Database
from tahsil.db.writer import Writer
from tahsil.jobs.worker import Worker
from tahsil.server import logs
from tahsil.server.app import Application
from tahsil.server.process import prepare_loop
from tahsil.serving.calls import Services


def claim_address(host: str, port: int) -> tuple[str, str]:
    """The host's number and the base URL. Granian would share a taken port without a word."""
    try:
        family, _type, _protocol, _name, address = socket.getaddrinfo(
            host, port, socket.AF_INET6 if ":" in host else socket.AF_INET
        )[0]
        socket.create_server(address[:2], family=family).close()
    except OSError as error:
        reason = os_errors.in_words(error)
        message = _("Cannot listen on {host}:{port}: {reason}", host=host, port=port, reason=reason)
        raise Refusal(message) from error
    shown = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return str(address[0]), f"http://{shown}:{port}"


def http_server(application: Any, host: str, port: int) -> Server:
    proxies = os.environ.get("TAHSIL_TRUSTED_PROXIES", "127.0.0.1,::1").replace(" ", "").split(",")
    return Server(
        wrap_asgi_with_proxy_headers(application, trusted_hosts=proxies),
        address=host,
        port=port,
        interface=Interfaces.ASGINL,
        http=HTTPModes.http1,
        websockets=False,
        log_enabled=False,
    )


def run_loop(main: Coroutine[Any, Any, None]) -> None:
    if sys.platform == "win32":
        asyncio.run(main)
    else:
        import uvloop

        uvloop.run(main)


def keep_responsive() -> None:
    """Call it once the application is loaded."""
    # A full collection stops every thread, and would walk all the modules and routes each time.
    gc.freeze()
    # The writer gives up the interpreter at every statement, and beside a busy thread, such as
    # an import or a report, it waits this long to get it back. The default is 5 ms.
    sys.setswitchinterval(0.0005)


def serve(
    database: Database,
    host: str,
    port: int,
    announce: Callable[[str], None],
    *,
    with_worker: bool = True,
    is_demo: bool = False,
) -> None:
    """`announce` gets the public address once everything but the listening is done."""
    host, address = claim_address(host, port)
    os.environ["TAHSIL_PUBLIC_URL"] = os.environ.get("TAHSIL_PUBLIC_URL", "").rstrip("/") or address
    logs.configure()

    async def main(writer: Writer) -> None:
        stop = asyncio.Event()
        server = http_server(Application(Services(database, writer, is_demo)), host, port)
        prepare_loop(server.stop)
        keep_responsive()
        announce(os.environ["TAHSIL_PUBLIC_URL"])
        working = asyncio.create_task(Worker(writer).run(stop) if with_worker else stop.wait())
        try:
            await server.serve()
        finally:
            stop.set()
            await working

    with closing(Writer(database)) as writer:
        run_loop(main(writer))
