"""The work that has a peer: notifications, payments, importing and aging, and an import's load."""

import base64
import io
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from threading import Event

from benchmarks import imports
from benchmarks.desk import Desk
from benchmarks.harness import peer, seconds_of
from benchmarks.peers import tryton_books as tryton
from benchmarks.peers.sqlite_loop import payments_per_second
from tahsil.cards.tables import receipts
from tahsil.customers import service as customers
from tahsil.db import statistics
from tahsil.invoices import service as invoices
from tahsil.invoices.document import Document, VatShare
from tahsil.invoices.tables import invoices as invoice_table
from tahsil.payments import service as payments
from tahsil.reports import aging, output, registry
from tahsil.upkeep import runs
from tests.support.card_providers import Delivery
from tests.support.storm import deliver, paid_checkouts, storm

PEER_INVOICES, IMPORTED = 8_000, 100_000
NOTIFIED = "PayTR notifications over HTTP, {} at once"
PAID = "API POST /payments from one client, each paying an invoice of Tryton's book"
IMPORT = f"tahsil import invoices, {IMPORTED:,} rows of xlsx into empty books"
AGED = "Aging of Tryton's book, to JSON, in process"
UNDER_LOAD = f"p99 of {{}} while the server imports {IMPORTED:,} invoices"
LOOP = "Peer: a plain sqlite3 loop, no logic and no HTTP"
HORDAK = "Peer: django-hordak, a bare transaction and no HTTP"
TRYTON_AGING = "Peer: Tryton's aging, CPU time"
TRYTON_POSTING = "Peer: Tryton posting invoices, CPU time of its best batch"
TRYTON_PAYING = "Peer: Tryton paying invoices, one commit each, CPU time"

# A rate is the median of so many rounds, ours and the peers' alike.
_ROUNDS = 3
# Notifications in a round at each number of connections. Each one pays an invoice of its own.
_COUNTS = {1: 300, 32: 3_000}
_WARM_UP, _WHILE_IMPORTING, _PAYMENTS, _PEER_COUNT = 200, 4_000, 500, 1_000
_PAGES = ("/", "/customers", "/invoices", "/payments", "/search?q=c12", "/reports/aging")


def trytons_folder():
    return Path(os.environ.get("TAHSIL_BENCH_TRYTON_BOOK") or ".bench/tryton")


def prepare(shelf, with_peers):
    _workbook(shelf)
    if with_peers:
        peer("tryton_books.py", "build", trytons_folder(), PEER_INVOICES)


def _workbook(shelf):
    return imports.workbook(shelf, IMPORTED, IMPORTED, tryton.LAST_DAY)


def _post_trytons_invoices(tx, count):
    ids = [customers.create(tx, f"C{n}", code=f"C{n}") for n in range(tryton.CUSTOMERS)]
    documents = []
    for number in range(count):
        customer, day, lira = tryton.invoice_facts(number)
        share = VatShare(Decimal(tryton.VAT_PERCENT), lira * 100, lira * tryton.VAT_PERCENT)
        payable = share.base + share.vat
        documents.append(Document(ids[customer], f"F{number}", day, day, payable, [share]))
    for some in (documents[:200], documents[200:]):
        invoices.issue_many(tx, some)
        statistics.refresh(tx.connection)
    return documents


def _aging_document(tx):
    report = registry.named("aging")
    question = registry.ask(tx, report, as_of=tryton.LAST_DAY)
    output.write(report, question, registry.answer(tx, report, question), "json", io.BytesIO())


def _payment_request(desk, body):
    [key] = body["invoices"]
    headers = desk.program.headers | {"Content-Type": "application/json", "Idempotency-Key": key}
    return key, "/api/v1/payments", Delivery(headers, json.dumps(body).encode())


def on_trytons_book(bench, shelf):
    with shelf.book(bench.engine) as books:
        with books.write() as tx:
            documents = _post_trytons_invoices(tx, PEER_INVOICES)
            for paid in (each for n, each in enumerate(documents) if tryton.is_paid(n)):
                money = payments.Money(paid.payable, tryton.LAST_DAY, "transfer")
                payments.record(tx, paid.customer_id, money, [paid.id])
            statistics.refresh(tx.connection)
        note = f"total {books.ask(aging.aging, tryton.LAST_DAY).whole.total}"
        replace(bench, repeats_max=31).time(AGED, lambda: books.ask(_aging_document), "", note=note)
        bodies = [
            {"customer": f"C{tryton.invoice_facts(n)[0]}", "invoices": [each.number]}
            | {"amount": each.payable, "date": str(tryton.LAST_DAY), "method": "transfer"}
            for n, each in enumerate(documents)
            if not tryton.is_paid(n)
        ]
        with Desk(bench, books, "--no-worker") as desk:
            desk.start()

            unsent = iter([_payment_request(desk, body) for body in bodies])

            def pay(count):
                _acknowledged(partial(deliver, desk.url, islice(unsent, count), 1))

            pay(_WARM_UP)
            rounds = [seconds_of(lambda: pay(_PAYMENTS)) for _ in range(_ROUNDS)]
            bench.record(PAID, median(rounds), count=_PAYMENTS)


def importing(bench, shelf):
    with shelf.book(bench.engine) as books:
        patient = replace(bench, limit=max(bench.limit, 300))
        imports.import_invoices(patient, books, IMPORT, _workbook(shelf), IMPORTED)


def _notify(url, deliveries, connections):
    return _acknowledged(partial(storm, url, deliveries, connections))


def _acknowledged(send):
    """The seconds that each reply took."""
    replies = []
    errors = send(lambda *reply: replies.append(reply))
    if errors or not all(is_success for _id, is_success, _seconds in replies):
        raise RuntimeError(f"a request was not acknowledged: {errors}")
    return [seconds for _id, _is_success, seconds in replies]


def _percentile(waits, percent):
    return quantiles(waits, n=100, method="inclusive")[percent - 1]


def _spread(waits):
    parts = (f"p{percent} {_percentile(waits, percent) * 1000:.1f} ms" for percent in (50, 99))
    return f"{', '.join(parts)}, worst {max(waits) * 1000:.0f} ms"


def notifications(bench, shelf):
    timed_count = _WARM_UP + _ROUNDS * sum(_COUNTS.values())
    with shelf.book(bench.engine) as books:
        books.do(_post_trytons_invoices, timed_count + _WHILE_IMPORTING)
        unsent = iter(paid_checkouts(books, books.ask(lambda tx: tx.find_all(invoice_table))))
        with Desk(bench, books) as desk:
            desk.drop_jobs()  # the checkouts are not polled meanwhile
            desk.start()
            _await_daily_upkeep(books, bench.limit)
            url = f"{desk.url}/webhooks/paytr/{books.company_id}"
            _notify(url, islice(unsent, _WARM_UP), 8)
            rates = {at_once: _rounds(url, unsent, at_once) for at_once in _COUNTS}
            if len(books.ask(lambda tx: tx.find_all(receipts))) != timed_count:
                raise RuntimeError("an acknowledged payment has no receipt")
            for at_once, (seconds, note) in rates.items():
                bench.record(NOTIFIED.format(at_once), seconds, count=_COUNTS[at_once], note=note)
            for address in _PAGES:
                desk.browser.send("GET", address)
            _under_load(desk, shelf, url, unsent)


def _rounds(url, unsent, connections):
    """The median round's seconds, and the spread of all the waits."""
    times, waits = [], []
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        waits += _notify(url, islice(unsent, _COUNTS[connections]), connections)
        times.append(time.perf_counter() - started)
    return median(times), _spread(waits)


def _await_daily_upkeep(books, limit):
    """A server's worker begins by verifying the books and, on SQLite, backing them up."""
    last_step = runs.BACKUP if books.database.engine == "sqlite" else runs.VERIFY
    deadline = time.monotonic() + limit
    while time.monotonic() < deadline:
        with books.database.across_companies() as door:
            if runs.last(door, last_step):
                return
        time.sleep(0.1)
    raise TimeoutError


def _under_load(desk, shelf, url, unsent):
    """One person at the pages and one provider, each with short pauses, until the import ends."""
    done, bench = Event(), desk.bench
    addresses = cycle((*_PAGES, f"/customers/{desk.largest.id}"))

    def keep_on(ask):
        waits = []
        while not done.wait(0.05):
            waits.append(ask())
        return waits

    asks = {
        "pages": lambda: desk.browser.send("GET", next(addresses)).seconds,
        "notifications": lambda: _notify(url, [next(unsent)], 1)[0],
    }
    upload = {"name": "f.xlsx", "content": base64.b64encode(_workbook(shelf).read_bytes()).decode()}
    with ThreadPoolExecutor() as threads:
        asking = {what: threads.submit(keep_on, ask) for what, ask in asks.items()}
        try:
            seconds = seconds_of(lambda: _import_on_server(desk, upload))
        finally:
            done.set()
    for what, future in asking.items():
        with bench.attempt(name := UNDER_LOAD.format(what)):
            waits = future.result()
            note = f"{len(waits)} in {seconds:.0f} s, none failed: {_spread(waits)}"
            bench.record(name, _percentile(waits, 99), note=note)


def _import_on_server(desk, upload):
    job = desk.api("/imports", kind="invoices", files=[upload])
    deadline = time.monotonic() + max(desk.bench.limit, 300)
    while job["state"] in ("queued", "running") and time.monotonic() < deadline:
        time.sleep(0.5)
        job = desk.program.send("GET", f"/api/v1/imports/{job['id']}").json()
    if job["imported"] != IMPORTED:
        raise RuntimeError(f"the import did not complete: {job}")


def sqlite_loop(bench, shelf):
    rate = median(payments_per_second(_PEER_COUNT, shelf.folder) for _ in range(_ROUNDS))
    bench.record(LOOP, _PEER_COUNT / rate, count=_PEER_COUNT)


def hordak(bench, shelf):
    with shelf.place("postgresql") as (url, _folder):
        theirs = peer("hordak_transactions.py", _PEER_COUNT, _ROUNDS, url)
    seconds, note = _PEER_COUNT / median(theirs["per_second"]), f"version {theirs['version']}"
    bench.record(HORDAK, seconds, count=_PEER_COUNT, note=note)


def trytons(bench, shelf):
    """Its book takes minutes to build and is kept, so it is timed on a copy."""
    with shelf.place("sqlite") as (_location, folder):
        copy = shutil.copytree(trytons_folder(), folder / "tryton")
        theirs = peer("tryton_books.py", "time", copy, PEER_INVOICES)
    bench.record(TRYTON_AGING, theirs["aging_seconds"], note=f"total {theirs['aging_total']}")
    bench.record(TRYTON_POSTING, theirs["batch_seconds"], count=tryton.BATCH)
    bench.record(TRYTON_PAYING, theirs["payments_seconds"], count=tryton.PAYMENTS)
