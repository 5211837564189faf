"""One company's owner names another's rows, in the data layer, the pages, the API and links."""

import re
from collections import Counter
from contextlib import ExitStack, suppress
from decimal import Decimal
from itertools import cycle
from random import Random

from sqlalchemy import BigInteger, Boolean, Date, LargeBinary

from proofs.harness import ENGINES
from proofs.probes import LINKS, Probe, as_form, link_token
from proofs.stage import own_database, side_by_side
from tahsil.db.columns import Exact, Instant, Json, Words
from tahsil.db.errors import Violation
from tahsil.db.ids import new_id
from tahsil.db.schema import all_tables
from tahsil.demo import story
from tahsil.ledger import verify
from tahsil.people import api_keys
from tahsil.people import service as people
from tahsil.people.roles import Permission, Role
from tahsil.server.app import load_routes
from tests.support.books import Books
from tests.support.snapshots import rows_of
from tests.support.web import Web, server_process

STATEMENTS, PAGES, CALLS, VISITS = 115_000, 7_500, 7_500, 2_000  # on each engine
SECRET = "Gizlidir"
_MARKED = ("companies", "customers", "contacts", "bank_accounts")
_ID = re.compile(r"(?<!\d)\d{19}(?!\d)")
_PER_TRANSACTION = 200


def fill_empty_tables(tx, rows):
    """A made-up row wherever the demo has none, so that every table has something to steal."""
    made_up = {
        BigInteger: new_id, Boolean: bool, Date: lambda: tx.today, Instant: lambda: tx.now,
        Words: lambda: SECRET, Json: list, Exact: lambda: Decimal(1), LargeBinary: SECRET.encode,
    }  # fmt: skip
    for table in (table for table in all_tables() if rows.get(table.name) == []):
        needed = [c for c in table.c if not (c.nullable or c.default or c.name == "company_id")]
        row = {column.name: made_up[type(column.type)]() for column in needed}
        for link in (key for column in needed for key in column.foreign_keys):
            target = link.column.table
            found = tx.find_all(target) if target.name in rows else people.members(tx)
            row[link.parent.name] = found[-1].id
        tx.insert(table, **row)


class Neighbours:
    def __init__(self, ours, theirs, seed):
        self.books, self.their_books, self.random = ours, theirs, Random(seed)
        self.tables = {table.name: table for table in all_tables()}
        with theirs.write() as tx:
            # The demo's people belong to both companies, so these are given their own.
            for member in people.members(tx):
                tx.delete(self.tables["memberships"], user_id=member.id)
            people.add_member(tx, people.create_user(tx, "o@example.com", SECRET, None), Role.OWNER)
            api_keys.create(tx, SECRET, Role.OWNER)
            for table in map(self.tables.get, _MARKED):
                for row in tx.find_all(table):
                    tx.update(table, row.id, name=f"{SECRET} {row.name}")
        theirs.do(fill_empty_tables, rows_of(theirs))
        self.ours, self.theirs = rows_of(ours), rows_of(theirs)
        self.their_ids = set(_ID.findall(str(self.theirs))) - set(_ID.findall(str(self.ours)))
        self.tally, self.faults = Counter(), []

    def leaks(self, text):
        return set(_ID.findall(text)) & self.their_ids | ({SECRET} if SECRET in text else set())

    def use_the_data_layer(self, count):
        tables = [self.tables[name] for name, rows in self.theirs.items() if rows]
        while self.tally["statements"] < count:
            with self.books.write() as tx:
                for table in self.random.choices(tables, k=_PER_TRANSACTION):
                    self._use_their_key(tx, table)
            for table in self.random.choices(tables, k=10):
                self._refer_to_theirs(table)

    def _use_their_key(self, tx, table):
        row, tenant = self.random.choice(self.theirs[table.name])._asdict(), table.info["tenant"]
        key = {column.name: row[column.name] for column in table.primary_key}
        if len(key) > 1 and self.random.random() < 0.8:
            del key[tenant]
        others = [name for name in row if name not in key and name != tenant]
        # A key such as a setting's name is ours too, and so is only read.
        may_write = others and self.leaks(str(key))
        verb = self.random.choice(("read", "update", "delete")) if may_write else "read"
        if verb == "read":
            reached = any(getattr(r, tenant) != tx.company_id for r in tx.find_all(table, **key))
        elif verb == "update":
            name = self.random.choice(others)
            value = getattr(self.random.choice(self.theirs[table.name]), name)
            reached = tx.update(table, key, **{name: value})
        else:
            reached = tx.delete(table, **key)
        self.tally["statements"] += 1
        if reached:
            self.faults.append(f"{verb} reached their row of {table.name}")

    def _refer_to_theirs(self, table):
        links = [key for key in table.foreign_key_constraints if len(key.columns) > 1]
        if not links or not self.ours[table.name]:
            return
        link = self.random.choice(sorted(links, key=lambda key: key.column_keys))
        if not (targets := self.theirs[link.referred_table.name]):
            return
        row, column = self.random.choice(self.ours[table.name]), link.column_keys[1]
        key = {each.name: getattr(row, each.name) for each in table.primary_key}
        self.tally["statements"] += 1
        with suppress(Violation):
            with self.books.write() as tx:
                tx.update(table, key, **{column: self.random.choice(targets).id})
            self.faults.append(f"{table.name}.{column} may refer to their row")

    def use_the_server(self, web, pages, calls):
        person, api = web.signed_in("owner", self.books), web.api("owner", self.books)
        csrf, today = person.fields("/settings/account")["_csrf"], self.books.ask(lambda t: t.today)

        def submit(probe):
            data = as_form(probe.body) | {"_csrf": csrf} if probe.route.method != "GET" else None
            return person.request(probe.route.method, probe.path, params=probe.query, data=data)

        def call(probe):
            url = api.base_url.copy_with(path=probe.path)
            key = {"Idempotency-Key": str(self.random.random())}
            options = {"params": probe.query, "json": probe.body, "headers": key}
            return api.request(probe.route.method, url, **options)

        guarded = [route for route in load_routes() if route.permission is not Permission.PUBLIC]
        for kind, send, count in (("pages", submit, pages), ("calls", call, calls)):
            routes = [route for route in guarded if (route.kind == "api") == (kind == "calls")]
            for route in cycle(self.random.sample(routes, len(routes))):
                if self.tally[kind] >= count:
                    break
                # Whole lists cost the most and vary the least.
                if route.method == "GET" and not route.parameters and self.random.random() < 0.8:
                    continue
                if (probe := Probe(route, self.ours, self.theirs, today, self.random)).foreign:
                    self._judge(probe, send(probe))
                    self.tally[kind] += 1

    def use_public_links(self, web, count):
        """As one of our customers, who holds links and has no session."""
        visitor, today = web.visitor(), self.books.ask(lambda tx: tx.today)
        csrf = visitor.fields("/sign-in")["_csrf"]
        routes = [(route.path.split("/")[1], route) for route in load_routes()]
        routes = [(kind, route) for kind, route in routes if kind in LINKS]
        opened = set()
        for kind, route in cycle(routes):
            if self.tally["visits"] >= max(count, 2 * len(routes)):
                break
            is_sound = kind not in opened or self.random.random() < 0.4
            token = link_token(kind, self.ours, self.theirs, self.random, is_sound=is_sound)
            probe = Probe(route, self.ours, self.theirs, today, self.random, token)
            data = as_form(probe.body) | {"_csrf": csrf} if route.method != "GET" else None
            # From many addresses, or the limit on public pages would answer for the routes.
            address = {"X-Forwarded-For": f"2001:db8:{self.random.getrandbits(16):x}::1"}
            options = {"params": probe.query, "data": data, "headers": address}
            answer = visitor.request(route.method, probe.path, **options)
            self._judge(probe, answer)
            if is_sound and answer.status_code != 404:
                opened.add(kind)
            elif answer.status_code < 400 and route.kind != "preview":
                self.faults.append(
                    f"{route.method} {route.path} opened for a token that names them"
                )
            self.tally["visits"] += bool(probe.foreign or not is_sound)
        self.faults += [f"no sound link to /{kind} opened" for kind in set(LINKS) - opened]

    def _judge(self, probe, answer):
        status, route = answer.status_code, probe.route
        self.tally[status] += 1
        where = f"{route.method} {route.path} ({status})"
        shown = answer.text + answer.headers.get("location", "")
        if seen := self.leaks(shown) - set(probe.foreign):
            self.faults.append(f"{where} showed {min(seen)}")
        if (
            status >= 500
            or status in (401, 403, 429)
            or "/sign-in" in answer.headers.get("location", "")
        ):
            self.faults.append(f"{where} failed with {probe.body or probe.query}")
        if probe.path_is_foreign and status < 400 and route.kind != "preview":
            self.faults.append(f"{where} accepted their id")

    def check(self):
        after, ours = rows_of(self.their_books), rows_of(self.books)
        self.faults += [
            f"their {name} changed" for name in after if after[name] != self.theirs[name]
        ]
        self.faults += [f"our {name} names theirs" for name in ours if self.leaks(str(ours[name]))]
        self.faults += map(str, verify.check(self.books.database))


def lane(location, folder, statements, pages, calls, visits, seed):
    with own_database(location, folder) as database:
        theirs, ours = (Books(database, story.build(database, days=days)) for days in (365, 90))
        neighbours = Neighbours(ours, theirs, seed)
        neighbours.use_the_data_layer(statements)
        with server_process("--no-worker") as server, ExitStack() as stack:
            web = Web(server.url, ours, stack)
            neighbours.use_the_server(web, pages, calls)
            neighbours.use_public_links(web, visits)
        neighbours.check()
    return neighbours.tally, neighbours.faults


def run(trial):
    counts = [trial.scaled(count) for count in (STATEMENTS, PAGES, CALLS, VISITS)]
    shares = [(trial.new_location(each), trial.scratch(), *counts, trial.seed) for each in ENGINES]
    tallies, faults = zip(*side_by_side(lane, shares), strict=True)
    tally = sum(tallies, Counter())
    tried = (
        f"{tally['statements']:,} statements, {tally['pages']:,} page requests,"
        f" {tally['calls']:,} API calls, {tally['visits']:,} requests by public links"
    )
    faults = [
        f"{engine}: {fault}" for engine, own in zip(ENGINES, faults, strict=True) for fault in own
    ]
    trial.report("Another company sees and changes nothing", "both", tried, faults)
