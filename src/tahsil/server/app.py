"""The ASGI application: every declared route, behind the headers and the request log."""

import time
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import structlog
from litestar import Litestar, Response

from tahsil import wiring
from tahsil.api import routes as api_routes
from tahsil.core.i18n import language
from tahsil.db.ids import new_id
from tahsil.serving import direct, headers, metrics, problems, routes
from tahsil.serving.calls import AnyRequest, Services
from tahsil.web import pages
from tahsil.web.routing import error_page

log = structlog.get_logger()


class _NoSuchPage(Response[Any]):
    """Litestar's exception handlers are not async, and drawing a page needs the database."""

    def __init__(self, request: AnyRequest, error: Exception) -> None:
        super().__init__(b"")
        self.request, self.error = request, error

    def to_asgi_response(self, *_args: Any, **_options: Any) -> Any:
        async def answer(scope: Any, receive: Any, send: Any) -> None:
            page = await error_page(self.request, self.error)
            await page.to_asgi_response(None, self.request)(scope, receive, send)

        return answer


def _on_error(request: AnyRequest, error: Exception) -> Response[Any]:
    if "text/html" in request.headers.get("accept", "") and not request.url.path.startswith(
        "/api/"
    ):
        return _NoSuchPage(request, error)
    return problems.problem(error)


def _may_be_a_flood(status: int, scope: Any) -> bool:
    if scope["path"].startswith(("/webhooks/", "/hooks/")):
        return status < 500 and status != 409
    return status == 429 or (status == 404 and "route_handler" not in scope)


@cache
def load_routes() -> list[routes.Route]:
    wiring.load()
    for package in (pages, api_routes):
        for module in iter_modules(package.__path__):
            import_module(f"{package.__name__}.{module.name}")
    return routes.ROUTES


@cache
def router() -> Litestar:
    handlers = [route.build(route) for route in load_routes()]
    return Litestar(
        handlers,
        exception_handlers={Exception: _on_error},
        openapi_config=None,
        logging_config=None,
    )


class Application:
    def __init__(self, services: Services) -> None:
        self.services, self.router = services, router()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return
        started, status, request_id = time.perf_counter(), 0, f"{new_id():x}"
        scope["tahsil"] = self.services
        if headers.is_public_https(scope["headers"]):
            scope["scheme"] = "https"
        language.set(headers.language_of(scope["path"], scope["query_string"], scope["headers"]))
        structlog.contextvars.bind_contextvars(request=request_id)

        async def send_with_headers(message: Any) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], list(message["headers"])
                if status >= 400 and _may_be_a_flood(status, scope):
                    await self.services.public_limits.hold_back(scope["client"][0])
                named = {name for name, _value in own}
                usual = headers.OVER_HTTPS if scope["scheme"] == "https" else headers.DEFAULTS
                own += [pair for pair in usual.items() if pair[0] not in named]
                message["headers"] = [*own, (b"x-request-id", request_id.encode())]
            await send(message)

        if (answered := await direct.answer(scope, receive, send_with_headers)) is None:
            await self.router(scope, receive, send_with_headers)
            answered = scope["route_handler"].opt.get("route") if "route_handler" in scope else None
        # The route's pattern and never the address, which may hold a link's token.
        route = answered.path if answered else "-"
        if not route.startswith("/static/"):
            seconds = time.perf_counter() - started
            metrics.observe(scope["method"], route, status, seconds)
            milliseconds = round(seconds * 1000, 1)
            log.info("request", method=scope["method"], route=route, status=status, ms=milliseconds)
