"""Strangers flood our own server on loopback, while staff, an API client and providers work."""

import asyncio
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from random import Random
from threading import Event
from urllib.parse import urlsplit

from proofs.harness import ENGINES, wait_for
from proofs.mishaps import Office
from proofs.stage import own_database, pay_by_card, providers
from tahsil.cards import links
from tahsil.cards.tables import receipts
from tahsil.ledger import verify
from tahsil.people import passwords
from tahsil.people import service as people
from tahsil.people.roles import Role
from tahsil.web.visit import SESSION_COOKIE
from tests.support.books import Books, add_company
from tests.support.web import Web, server_process

ROUNDS = 30  # of honest work, on each engine
CONNECTIONS = 20  # for each kind of request
SECONDS_MAX = 20  # for an honest answer: as long as Tahsil itself waits for a provider
EMAIL, PASSWORD = "sahip@example.com", "uzun bir parola"


def _request(method, path, headers=(), body=b""):
    lines = "".join(f"{name}: {value}\r\n" for name, value in dict(headers).items())
    head = f"{method} {path} HTTP/1.1\r\nHost: tahsil\r\nContent-Length: {len(body)}\r\n{lines}"
    return head.encode(), body


class Flood:
    """Half of the connections keep to one address, and half claim a new one each time."""

    def __init__(self, url, requests, seed):
        self.url, self.requests, self.random = urlsplit(url), requests, Random(seed)
        self.statuses, self.over = Counter(), Event()

    async def _send(self, head, body, address):
        reader, writer = await asyncio.open_connection(self.url.hostname, self.url.port)
        try:
            while not self.over.is_set():
                claimed = address or f"2001:db8:{self.random.getrandbits(16):x}::1"
                writer.write(head + f"X-Forwarded-For: {claimed}\r\n\r\n".encode() + body)
                answer = (await reader.readuntil(b"\r\n\r\n")).lower()
                await reader.readexactly(int(answer.split(b"content-length:")[1].split()[0]))
                self.statuses[int(answer.split()[1])] += 1
        finally:
            writer.close()

    async def run(self):
        senders = [
            self._send(*request, address if number % 2 else None)
            for request, address in self.requests
            for number in range(CONNECTIONS)
        ]
        await asyncio.gather(*senders)


class Firm:
    def __init__(self, web, stand_ins):
        self.web, self.books, self.stand_ins = web, web.books, list(stand_ins.values())
        self.office, self.owner, self.provider = Office(web), web.signed_in(), web.visitor()
        with self.books.write() as tx:
            user_id = people.create_user(tx, EMAIL, "Sahip", passwords.hash_new(PASSWORD))
            people.add_member(tx, user_id, Role.OWNER)
        self.slowest, self.faults = 0, []

    def news_of_a_payment(self, provider):
        attempt = self.books.do(pay_by_card, provider, self.office.customer, 5_000)
        return f"/webhooks/{provider.name}/{self.books.company_id}", attempt

    def junk(self):
        """Each with its one address. Where that can be the honest senders' own, it is."""
        own, other = "127.0.0.1", "203.0.113.7"
        for provider in self.stand_ins:
            path, attempt = self.news_of_a_payment(provider)
            forged = provider.notification(attempt, secret="not the provider's secret")
            yield _request("POST", path, forged.headers, forged.body), own
        yield _request("POST", "/webhooks/paytr/1", body=b"hash=x"), own
        yield _request("GET", "/api/v1/payments", {"Authorization": "Bearer tahsil_guess"}), own
        yield _request("GET", self.books.ask(links.path, self.office.customer)), own
        yield _request("GET", "/confirm/" + "x" * 43), own
        yield _request("GET", "/sign-in"), other
        yield _request("GET", "/no-such-page", {"Accept": "text/html"}), own
        yield _request("GET", "/customers", {"Cookie": f"{SESSION_COOKIE}=guess"}), own

    def expect(self, what, succeeds):
        started = time.monotonic()
        if not succeeds():
            self.faults.append(f"{what} failed")
        self.slowest = max(self.slowest, seconds := time.monotonic() - started)
        if seconds > SECONDS_MAX:
            self.faults.append(f"{what} took {seconds:.0f} s")

    def signs_in(self):
        answer = self.web.visitor().submit("/sign-in", email=EMAIL, password=PASSWORD)
        return (answer.status_code, answer.url.path) == (200, "/")

    def work(self, number):
        provider = self.stand_ins[number % len(self.stand_ins)]
        path, attempt = self.news_of_a_payment(provider)
        news = provider.notification(attempt)
        self.expect("a staff page", lambda: self.owner.get("/customers").status_code == 200)
        self.expect("a payment through the API", self.office.pay)
        self.expect(
            f"{provider.name}'s notification",
            lambda: self.provider.post(path, headers=news.headers, content=news.body).is_success,
        )
        if number % 10 < 2:
            self.expect("signing in", self.signs_in)


def withstand(firm, rounds, seed):
    """Gives the flood's answers by status."""
    firm.work(0)
    flood = Flood(firm.web.url, list(firm.junk()), seed)
    with ThreadPoolExecutor(1) as pool:
        flooding = pool.submit(asyncio.run, flood.run())
        try:
            wait_for(lambda: flood.statuses[429] or flooding.done(), "no limit was ever met")
            for number in range(1, rounds + 1):
                firm.work(number)
        finally:
            flood.over.set()
    flooding.result()
    firm.office.check(exactly=True)
    if (stored := len(firm.books.ask(lambda tx: tx.find_all(receipts)))) != rounds + 1:
        firm.faults.append(f"{stored} card payments are stored, of {rounds + 1}")
    firm.faults += [f"the flood got a {status}" for status in flood.statuses if status >= 500]
    firm.faults += map(str, verify.check(firm.books.database))
    return flood.statuses


def run(trial):
    rounds = trial.scaled(ROUNDS)
    for engine in ENGINES:
        with ExitStack() as stack:
            enter = stack.enter_context
            database = enter(own_database(trial.new_location(engine), trial.scratch()))
            books = Books(database, add_company(database, sandbox=True))
            stand_ins = enter(providers(books))
            firm = Firm(Web(enter(server_process("--no-worker")).url, books, stack), stand_ins)
            statuses = withstand(firm, rounds, trial.seed)
        tried = (
            f"{statuses.total():,} forged or public requests beside {rounds} each of staff pages,"
            f" API payments and notifications; the slowest of those took {firm.slowest:.1f} s"
        )
        trial.report("A flood stops neither staff nor providers", engine, tried, firm.faults)
