"""One server on one book, with an owner at a browser and a program at the API."""

import json
import os
import re
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from datetime import date
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter
from urllib.parse import urlencode, urlsplit
from uuid import uuid4

from sqlalchemy import select

from benchmarks.client import Client
from benchmarks.figures import GROWTH, PAGE
from benchmarks.harness import Recorded, seconds_of
from tahsil.api.routing import PREFIX
from tahsil.customers.tables import customers
from tahsil.db.query import Query
from tahsil.db.schema import metadata
from tahsil.db.scope import mine
from tahsil.jobs.tables import outbox
from tahsil.people import api_keys, passwords, sessions
from tahsil.people import service as people
from tahsil.people.roles import Role
from tahsil.serving import routes
from tahsil.web.visit import SESSION_COOKIE
from tests.support.jobs import run_jobs
from tests.support.postgres import free_port
from tests.support.web import server_process

PASSWORD = "uzun bir deneme parolası"
_KINDS = {"page": "Page", "action": "Form", "preview": "Preview", "api": "API"}
_serials = count(1)


def route_of(method, address):
    return routes.find(method, urlsplit(address).path)[0]


def key_of(route):
    return f"{route.method} {route.path}"


def name_of(route):
    path = re.sub(r":\w+\}", "}", route.path.removeprefix(PREFIX))
    kind = _KINDS.get(route.kind, "HTTP")
    return f"{kind} {route.method} {path}" if kind in ("API", "HTTP") else f"{kind} {path}"


def _typed(value):
    return f"{value:%d.%m.%Y}" if isinstance(value, date) else value


class Desk(ExitStack):
    """Requests made with `get`, `form` and `api` are timed, and `noting` records their medians."""

    def __init__(self, bench, books, *options):
        super().__init__()
        self.bench, self.books, self._options = bench, books, options
        self.port, self._running = free_port(), self.enter_context(ExitStack())
        self.url = os.environ["TAHSIL_PUBLIC_URL"] = f"http://127.0.0.1:{self.port}"
        self._samples, self.read = defaultdict(list), set()
        self.email, self.user_id, self.browser = self.person(Role.OWNER)
        key = books.do(api_keys.create, "benchmark", Role.OWNER)
        self.program = self.client(headers={"Authorization": f"Bearer {key}"})
        self.today, self.largest = books.ask(lambda tx: tx.today), self.first(customers.name)

    def serial(self):
        return next(_serials)

    def client(self, **options):
        client = Client(self.url, self.bench.limit, **options)
        self.callback(client.close)
        return client

    def person(self, role):
        """A new member's address, id and browser."""
        email, hashed = f"kisi{self.serial()}@example.com", passwords.hash_new(PASSWORD)
        with self.books.write() as tx:
            id = people.create_user(tx, email, "Ayşe Kaya", hashed)
            people.add_member(tx, id, role)
            return email, id, self.client(cookies={SESSION_COOKIE: sessions.start(tx, id)})

    def start(self, command="serve"):
        """Start the server afresh, and give the seconds until it answered."""
        self._running.close()
        self.browser.close()
        self.program.close()
        started = perf_counter()
        serving = server_process(*self._options, port=self.port, command=command)
        self.server = self._running.enter_context(serving)
        self._running.callback(self.server.kill)  # it may be deep in a request that timed out
        return perf_counter() - started

    def _megabytes(self, field):
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024

    def send(self, client, method, address, body=None, headers=None):
        """A reply, with the server's `.memory` meanwhile."""
        Path(f"/proc/{self.server.pid}/clear_refs").write_text("5")  # forgets the peak so far
        before = self._megabytes("VmRSS")
        try:
            reply = client.send(method, address, body, headers)
        except OSError:
            self.start()
            raise
        peak = self._megabytes("VmHWM")
        reply.memory = {"megabytes": peak, "megabytes_added": peak - before}
        return reply

    def timed(self, client, method, address, body=None, headers=None, about=""):
        route = route_of(method, address)
        name, goal = name_of(route) + (about and f", {about}"), GROWTH
        try:
            reply = self.send(client, method, address, body, headers)
        except Exception as error:
            self._samples.pop(name, None)
            self.bench.fail(name, error, goal=goal)
            raise Recorded from error
        if method == "GET" and (reply.is_page or reply.body[:1] in (b"[", b"{")):
            goal = PAGE
        if name not in self.read:
            facts = {"goal": goal, "covers": key_of(route), **reply.memory}
            self._samples[name].append((reply.seconds, facts))
        return reply

    def get(self, address, client=None, about=""):
        is_api = address.startswith(PREFIX)
        client = client or (self.program if is_api else self.browser)
        return self.timed(client, "GET", address, about=about)

    def csrf(self, client):
        session = client.cookies.get(SESSION_COOKIE, "").strip('"')
        if getattr(client, "csrf", (None,))[0] != session:
            page = client.send("GET", "/settings/account" if session else "/forgotten-password")
            client.csrf = session, page.field("_csrf")
        return client.csrf[1]

    def form(self, address, client=None, /, about="", **fields):
        """`lines__0__amount` stands for the field `lines.0.amount`."""
        client = client or self.browser
        typed = {name.replace("__", "."): _typed(value) for name, value in fields.items()}
        body = urlencode(typed | {"_csrf": self.csrf(client), "_once": uuid4().hex}, doseq=True)
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.timed(client, "POST", address, body.encode(), headers, about)

    def api(self, path, method="POST", /, about="", **data):
        headers = {"Content-Type": "application/json", "Idempotency-Key": uuid4().hex}
        body = json.dumps(data, default=str).encode()
        reply = self.timed(self.program, method, PREFIX + path, body, headers, about)
        return reply.json() if reply.body else None

    def work(self, about):
        """Do the jobs that are due, as the worker would."""
        seconds = seconds_of(lambda: run_jobs(self.books.database))
        self._samples[f"Worker: {about}"].append((seconds, {"goal": GROWTH}))

    def drop_jobs(self):
        self.books.do(lambda tx: tx.update(outbox, {"state": "pending"}, state="done"))

    @contextmanager
    def noting(self):
        """A row's first time only warms up, unless it is the only one."""
        try:
            yield
        finally:
            samples, self._samples = self._samples, defaultdict(list)
            for name, own in samples.items():
                seconds = median(seconds for seconds, _facts in own[1:] or own)
                self.bench.record(name, seconds, **own[-1][1])

    def _one(self, table_name, order, match):
        table = metadata.tables[table_name]
        where = [table.c[name] == value for name, value in match.items()]
        query = Query(select(table).where(mine(table), *where).order_by(order(table.c.id)).limit(1))
        return self.books.ask(lambda tx: tx.first(query))

    def first(self, table_name, **match):
        return self._one(table_name, lambda id: id, match)

    def newest(self, table_name, **match):
        return self._one(table_name, lambda id: id.desc(), match)

    def customer(self):
        name = f"Yeni {uuid4().hex[:12]} Giyim"
        customer = self.api("/customers", name=name, code=f"Y{uuid4().hex[:12]}")
        self.api(f"/customers/{customer['id']}/contacts", email="muhasebe@example.com")
        return customer

    def invoice(self, customer=None, lira=1000, **more):
        """With no KDV to add, and by default for the largest customer."""
        line = {"description": "Kumaş", "unit_price": lira, "vat_rate": 0, "exemption_code": "351"}
        code = customer["code"] if customer else self.largest.code
        return self.api("/invoices", customer=code, lines=[line], **more)

    def pay(self, customer=None, amount=None, **more):
        """Each for another amount, so that none looks like a repeat."""
        code = customer["code"] if customer else self.largest.code
        money = {"amount": amount or 100_00 + self.serial(), "date": self.today, "method": "pos"}
        return self.api("/payments", customer=code, **money | more)
