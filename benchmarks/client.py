"""A light HTTP client, since it shares the machine's cores with the server that it times."""

import json
import time
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlsplit

import lxml.html

# Sooner than the server would close it.
_IDLE_SECONDS_MAX = 2


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes
    seconds: float

    @property
    def location(self):
        return self.headers.get("location", "")

    @property
    def is_page(self):
        return self.status == 200 and "text/html" in self.headers.get("content-type", "")

    def json(self):
        return json.loads(self.body)

    def tree(self):
        return lxml.html.fromstring(self.body.decode())

    def field(self, name):
        return self.tree().xpath("//input[@name=$name]/@value", name=name)[0]


class Client:
    def __init__(self, url, timeout, headers=None, cookies=None):
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=timeout)
        self.headers, self.cookies, self._used_at = headers or {}, cookies or {}, 0

    def send(self, method, address, body=None, headers=None):
        """Raises unless the request succeeded."""
        if time.monotonic() - self._used_at > _IDLE_SECONDS_MAX:
            self.connection.close()
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        sent = self.headers | (headers or {}) | ({"Cookie": cookies} if cookies else {})
        self._used_at, started = 0, time.perf_counter()
        self.connection.request(method, address, body, sent)
        response = self.connection.getresponse()
        content = response.read()
        reply = Reply(response.status, response.headers, content, time.perf_counter() - started)
        self._used_at = time.monotonic()
        for cookie in reply.headers.get_all("set-cookie", ()):
            name, _equals, value = cookie.partition(";")[0].partition("=")
            self.cookies[name] = value
        if reply.status >= 400 or reply.location.startswith("/sign-in?"):
            is_html = b"<main" in content
            text = reply.tree().xpath("string(//main)") if is_html else content.decode()
            raise RuntimeError(f"{reply.status} {reply.location} {text}")
        return reply

    def close(self):
        self.connection.close()
