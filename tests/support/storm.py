"""Many signed notifications over keep-alive connections, with little work in the client."""

import asyncio
import time
from urllib.parse import urlsplit

from tahsil.cards import accounts, checkouts
from tests.support.card_providers import Delivery, PayTRStandIn


def paid_checkouts(books, invoices, amount=None):
    """One checkout for each invoice row, as (its id, the body of PayTR's success callback)."""
    paid = []
    with PayTRStandIn() as paytr, books.write() as tx:
        accounts.save(tx, "paytr", paytr.credentials)
        for invoice in invoices:
            owed = amount or invoice.payable
            wish = checkouts.Wish(invoice.customer_id, owed, "TRY", "paytr", "", [invoice.id])
            id = checkouts.create(tx, wish)
            paytr.open(str(id), owed, "TL", {})
            paid.append((id, paytr.notification(paytr.pay(id)).body))
    return paid


async def _send(url, waiting, on_reply):
    reader, writer = await asyncio.open_connection(url.hostname, url.port)
    try:
        for id, path, delivery in waiting:
            started = time.perf_counter()
            sent = {"Host": url.netloc, "Content-Length": len(delivery.body), **delivery.headers}
            head = "".join(f"{name}: {value}\r\n" for name, value in sent.items())
            writer.write(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + delivery.body)
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = headers.partition(b"content-length:")[2].partition(b"\r\n")[0]
            reply = await reader.readexactly(int(length))
            is_success = headers.startswith((b"http/1.1 200", b"http/1.1 201")) and (
                reply == b"OK" or "/paytr/" not in path
            )
            on_reply(id, is_success, time.perf_counter() - started)
    finally:
        writer.close()


def deliver(server_url, deliveries, connections, on_reply):
    """Each is (id, path, `Delivery`). Calls `on_reply(id, is_success, seconds)`, and gives the
    errors of connections that broke."""

    async def run():
        url, waiting = urlsplit(server_url), iter(deliveries)
        senders = [_send(url, waiting, on_reply) for _ in range(connections)]
        return [error for error in await asyncio.gather(*senders, return_exceptions=True) if error]

    return asyncio.run(run())


def storm(webhook_url, deliveries, connections, on_reply):
    """`deliver`, for the pairs of `paid_checkouts`."""
    path, form = urlsplit(webhook_url).path, {"Content-Type": "application/x-www-form-urlencoded"}
    addressed = ((id, path, Delivery(form, body)) for id, body in deliveries)
    return deliver(webhook_url, addressed, connections, on_reply)
