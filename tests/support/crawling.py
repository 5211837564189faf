"""Finding a real address for every route, by following the links and forms of the pages."""

from collections import Counter, deque
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

import lxml.html

from tahsil.server.app import load_routes
from tahsil.serving import routes


@dataclass
class Found:
    pages: dict = field(default_factory=dict)  # address: route
    html: dict = field(default_factory=dict)  # address: what it answered
    files: dict = field(default_factory=dict)
    forms: list = field(default_factory=list)  # (route, address, fields)
    broken: list = field(default_factory=list)

    def one_page_a_route(self):
        return {route: address for address, route in reversed(self.pages.items())}


def _shape(address):
    """Addresses of one shape differ only in the row, the day or the order that they name."""
    parts = urlsplit(address)
    route, values = routes.find("GET", parts.path) or (None, {})
    words = tuple(value for value in values.values() if isinstance(value, str) and len(value) < 20)
    query = frozenset(
        (k, v if k in ("tab", "export", "format") else "") for k, v in parse_qsl(parts.query)
    )
    return route, words, query if len(query) < 2 else "several"


def crawl(client, start=("/",), per_shape=2, with_exports=True):
    load_routes()
    found, queue, seen, shapes = Found(), deque(start), set(start), Counter()
    while queue:
        address = queue.popleft()
        route, response = _shape(address)[0], client.get(address)
        if response.status_code >= 400:
            found.broken.append((address, response.status_code))
            continue
        if response.is_redirect:
            links = [response.headers["location"]]
        elif "text/html" not in response.headers["content-type"]:
            found.files[address] = route
            continue
        else:
            found.pages[address], found.html[address] = route, response.text
            page = lxml.html.fromstring(response.text)
            links = page.xpath("//@href | //@data-copy")
            for form in page.xpath("//form[@method='post']"):
                posted, _values = routes.find("POST", urlsplit(form.action).path)
                fields = {k: v for k, v in form.form_values() if "__row__" not in k}
                found.forms.append((posted, form.action, fields))
        for link in links:
            link = link.removeprefix(str(client.base_url)).partition("#")[0]
            is_ours = link.startswith("/") and not link.startswith("/static/")
            is_wanted = with_exports or not any(word in link for word in ("export", "xlsx", "csv"))
            if is_ours and is_wanted and "lang=" not in link and link not in seen:
                seen.add(link)
                shapes[shape := _shape(link)] += 1
                if shapes[shape] <= per_shape:
                    queue.append(link)
    return found
