"""Every page that links lead to, and every read of the API, before the book is changed much."""

import re
from collections import deque
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

from benchmarks.desk import key_of, name_of, route_of
from benchmarks.figures import AGING, EXPORT, GROWTH, PAGE, TOTALS
from tahsil.api.routing import PREFIX
from tahsil.people.roles import Permission
from tahsil.reports import aging, registry
from tahsil.server.app import load_routes
from tahsil.serving import routes

BARE_AGING = "Aging, the bare query"
FIRST_VIEW, RELOADED = ", first view", ", reloaded with no payment between"
# These show a sum or a count over all open items.
_TOTALLING = re.compile(
    r"(/api/v1)?/(|customers|invoices|risk|month-end|late-charges|revaluation|reminders"
    r"|reminders/(upcoming|attention|calls|plan)|reports/(open-items|expected-cash))"
)
_SLOW_SECONDS = 0.2
_KEEPS_SUMS = re.compile(r"Page /(\?trends|customers|invoices|payments|reports/[\w-]+)?")
# A large book's pages fetch these in a second request, or offer them. They are asked for at every
# size, and judged as their pages are.
_TRENDS = "/?trends=1"
_SECOND_REQUESTS = (
    *(f"{path}?totals=1" for path in ("/customers", "/invoices", "/payments")),
    "/invoices?tab=open&totals=1",
    *(f"{path}?q=0000123&anywhere=1" for path in ("/search", "/invoices", "/payments")),
    *(f"{path}?whole=1" for path in ("/reminders/upcoming", "/late-charges")),
)
_TABS = ("tab", "status")
# These are timed in every order, and exported as xlsx too. Others get one order, and CSV.
_MAIN_LISTS = (
    *("/customers", "/invoices", "/payments", "/cheques"),
    *("/reports/aging", "/reports/open-items", "/reports/journal"),
)
_SEARCHES = {
    "by name": "/search?q=moda",
    "by part of a number": "/search?q=0000123",
    "by amount": "/search?q=12.500",
    "for what is not there": "/search?q=zzyzx",
}
_SEARCHED_LISTS = (
    *("/customers", "/customers/options", "/invoices", "/payments", "/cheques", "/bank", "/cards"),
    *("/reminders/messages", f"{PREFIX}/customers", f"{PREFIX}/invoices", f"{PREFIX}/payments"),
)
_API_TABLES = {"bank": "bank_lines"}
# Whole histories are exported for a week, which is a fiftieth of the book.
_WEEK_KEYS = {
    "/invoices": ("start", "end"),
    "/payments": ("start", "end"),
    "/reports/journal": ("from", "to"),
    f"{PREFIX}/beancount": ("first", "last"),
    "/statement.pdf": ("start", "end"),
}


def week(today):
    return today - timedelta(13), today - timedelta(7)


def _name(address):
    """The same at every size: without the row, day or page that the address names."""
    parts = urlsplit(address)
    route, values = routes.find("GET", parts.path)
    name = name_of(route).replace("{name}", str(values.get("name")))
    query = dict(parse_qsl(parts.query))
    if "sort" in query and parts.path in _MAIN_LISTS and not parts.path.startswith("/reports/"):
        return f"{name}?sort={query['sort'].lstrip('-')}"
    words = (f"{key}={query[key]}" if key in (*_TABS, "q") else key for key in sorted(query))
    return f"{name}?{'&'.join(words)}".rstrip("?")


def _goal(address, reply):
    path = urlsplit(address).path
    if not (reply.is_page or "json" in reply.headers.get("content-type", "")):
        return GROWTH
    if path == "/reports/aging":
        return AGING
    if _TOTALLING.fullmatch(path):
        return TOTALS
    return GROWTH if path.startswith("/reports/") else PAGE


def _is_export(address):
    return bool(
        re.search(r"[?&](export|format)=|/beancount|/file$|\.pdf|^/settings/export", address)
    )


def _links(reply):
    """Those of its links, and of the parts that its scripts load."""
    for link in reply.tree().xpath("//a/@href | //@*[starts-with(name(), 'data-')]"):
        link = link.partition("#")[0]
        found = link.startswith("/") and routes.find("GET", urlsplit(link).path)
        if found and found[0].permission is not Permission.PUBLIC and "lang=" not in link:
            yield link


class Reader:
    def __init__(self, desk):
        self.desk, self.bench, self.exports = desk, desk.bench, {}

    def _get(self, address):
        desk = self.desk
        is_api = address.startswith(PREFIX)
        return desk.send(desk.program if is_api else desk.browser, "GET", address)

    def view(self, address, name=None):
        """Each view follows a payment, since sums kept in memory would flatter a mere reload.

        The first view is a row of its own, except for a tab, order or filter of a page.
        """
        is_variant = name is None and _name(address).partition("?")[0] in self.desk.read
        name, bench = name or _name(address), self.bench
        self.desk.read.add(name)
        if is_variant and bench.skips(name):
            return None

        def after_payment():
            self.desk.pay()
            return self._get(address)

        with bench.attempt(name, goal=PAGE):
            first = after_payment()
            facts = {"goal": _goal(address, first), "covers": key_of(route_of("GET", address))}
            facts |= first.memory
            if not is_variant:
                bench.record(name + FIRST_VIEW, first.seconds, **facts | {"goal": GROWTH})
            if is_variant and first.seconds > _SLOW_SECONDS:
                bench.record(name, first.seconds, **facts)
            else:
                bench.record(name, bench.steady(lambda: after_payment().seconds, 0.03), **facts)
            if _KEEPS_SUMS.fullmatch(name):
                reloaded = bench.steady(lambda: self._get(address).seconds, 0.03)
                bench.record(name + RELOADED, reloaded, **facts | {"goal": GROWTH})
            return first
        return None

    def crawl(self):
        """The overview comes last, since it would work out the sums of the others."""
        start = [f"/customers/{self.desk.largest.id}", "/customers", "/invoices", "/payments"]
        start += [f"/reports/{r.name}" for r in registry.every() if not r.needs_customer]
        queue, names = deque(start), set(map(_name, ["/", _TRENDS, *_SECOND_REQUESTS, *start]))
        for last in ("/", None):
            while queue:
                reply = self.view(address := queue.popleft())
                for link in _links(reply) if reply and reply.is_page and reply.body else ():
                    # From a filtered page, only links to other pages: its own are combinations.
                    is_combined = "?" in address and urlsplit(link).path == urlsplit(address).path
                    if _is_export(link):
                        self._keep_export(link)
                    elif not is_combined and _name(link) not in names:
                        names.add(_name(link))
                        queue.append(link)
            queue += [last] if last else []

    def _keep_export(self, link):
        parts = urlsplit(link)
        query = dict(parse_qsl(parts.query))
        kind = query.get("export") or query.get("format")
        name = _name(parts.path).replace("Page", "Export") + (f", {kind}" if kind else "")
        if parts.path in _MAIN_LISTS or not str(kind).endswith("xlsx"):
            self.exports.setdefault(name, (parts.path, query))

    def read_api(self):
        for route in load_routes():
            path, parameters = route.path, list(route.parameters)
            if (route.kind, route.method) != ("api", "GET"):
                continue
            if _is_export(path) and not path.endswith("/file"):
                self.exports[name_of(route)] = (
                    re.sub(r"\{.*\}", str(self.desk.largest.id), path),
                    {},
                )
            elif parameters == ["name"]:
                for report in registry.every():
                    query = {"customer": self.desk.largest.code} if report.needs_customer else {}
                    address = f"{PREFIX}/reports/{report.name}"
                    self.exports[_name(address)] = address, query
            elif path.endswith("/reminders/plan"):
                day = self.desk.today + timedelta(7 - self.desk.today.weekday())
                self.view(f"{path}?from={day}&to={day}", f"{name_of(route)}, one day")
            elif not parameters:
                self.view(path)
            elif row := self._row_for(path):
                self.view(re.sub(r"\{.*\}", str(row.id), path))

    def _row_for(self, path):
        """None for what only a later change makes: that story reads it."""
        word = path.split("/")[3]
        if word in ("customers", "payments", "cheques", "bordros", "letters", "checkouts", "bank"):
            return self.desk.first(_API_TABLES.get(word, word))
        return None

    def export(self):
        for name, (path, query) in self.exports.items():
            for keys in (keys for ending, keys in _WEEK_KEYS.items() if path.endswith(ending)):
                name += ", one week"
                query = query | dict(zip(keys, week(self.desk.today), strict=True))
            if not self.bench.skips(name, goal=EXPORT):
                with self.bench.attempt(name, goal=EXPORT):
                    self._export(name, f"{path}?{urlencode(query)}")

    def _export(self, name, address):
        """As a page is timed: after a payment, and at every size with the same sums in memory."""
        first = self._get(address)
        seconds = first.seconds
        if self.bench.repeats_max > 1 and (seconds < 0.3 or "/reports/" in address):
            self.desk.pay()
            seconds = self._get(address).seconds
        covers = key_of(route_of("GET", address))
        self.bench.record(name, seconds, goal=EXPORT, covers=covers, **first.memory)

    def read(self):
        desk, bench = self.desk, self.bench
        bench.time(BARE_AGING, lambda: desk.books.ask(aging.aging, desk.today), goal=AGING)
        for address in ("/", _TRENDS):
            with bench.attempt(name := f"{_name(address)}, first after a start", goal=GROWTH):
                reply = self._get(address)
                bench.record(name, reply.seconds, goal=GROWTH, **reply.memory)
        bench.record(
            "tahsil serve, until it answers", desk.start(), goal=GROWTH, covers="tahsil serve"
        )
        self._get("/settings/account")  # loads what every page shares
        with desk.noting():
            self.crawl()
            self.view(_TRENDS, _name(_TRENDS))
            for about, address in _SEARCHES.items():
                self.view(address, f"Page /search, {about}")
            for address in _SECOND_REQUESTS:
                self.view(address)
            for path in _SEARCHED_LISTS:
                self.view(f"{path}?q=moda")
            self.read_api()
