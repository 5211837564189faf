"""Declaring pages and the actions that their forms post to.

A plain function runs with `visit.tx`: a read transaction for a page, and the writer's for an
action. An async one has no `visit.tx`, and uses `visit.read` and `visit.write`.
"""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from typing import Any

from litestar import Response
from litestar.handlers import HTTPRouteHandler

from tahsil.companies.tables import companies
from tahsil.core.errors import NotFound, Unavailable
from tahsil.core.i18n import LANGUAGES
from tahsil.people import sessions
from tahsil.people.roles import Permission
from tahsil.serving.calls import BODY_BYTES_MAX, AnyRequest
from tahsil.serving.headers import LANGUAGE_COOKIE, content_policy
from tahsil.serving.problems import as_refusal
from tahsil.serving.rates import TooManyRequests
from tahsil.serving.routes import F, Route, declare
from tahsil.web.answering import explain, show
from tahsil.web.submitting import submit
from tahsil.web.visit import SESSION_COOKIE, Visit

# For a public route: finds the company's id from the path's parameters, or raises `NotFound`.
CompanyFinder = Callable[..., int] | None


def page(path: str, permission: Permission, *, company: CompanyFinder = None) -> Callable[[F], F]:
    """`def f(visit, **path)` gives a `View`, a `Done` to redirect, or a Litestar `Response`."""
    return declare("GET", path, permission, "page", _build, company=company)


def action(
    path: str,
    permission: Permission,
    *,
    company: CompanyFinder = None,
    csrf: bool = True,
    body_bytes_max: int = BODY_BYTES_MAX,
) -> Callable[[F], F]:
    """`def f(visit, form: Struct, **path)` gives a `Done`. A `Refusal` shows the form again."""
    options = {"company": company, "csrf": csrf, "body_bytes_max": body_bytes_max}
    return declare("POST", path, permission, "action", _build, **options)


def preview(
    path: str, permission: Permission, *, company: CompanyFinder = None
) -> Callable[[F], F]:
    """Like an action, but it only reads, and gives the fragment that `ui.preview` shows."""
    return declare("POST", path, permission, "preview", _build, company=company)


def _build(route: Route) -> HTTPRouteHandler:
    async def handle(request: AnyRequest) -> Response[Any]:
        visit = Visit(request)
        try:
            async with _within_limits(visit, route):
                await _identify(visit, route)
                answer = show if route.method == "GET" else submit
                response = await answer(visit, route, request.path_params)
        except TooManyRequests as refusal:
            return Response(
                refusal.message,
                status_code=429,
                media_type="text/plain",
                headers={"retry-after": "60"},
            )
        except Exception as error:
            response = await explain(visit, as_refusal(error))
        return _finish(visit, response)

    return route.handler(handle)


def _within_limits(visit: Visit, route: Route) -> AbstractAsyncContextManager[None]:
    if route.permission is not Permission.PUBLIC:
        return nullcontext()
    kind, arrival = route.path.split("/")[1], visit.request.body if route.method == "POST" else None
    return visit.services.public_limits.admit(kind, visit.client_address, arrival)


async def error_page(request: AnyRequest, error: Exception) -> Response[Any]:
    """For an address that has no route."""
    visit = Visit(request)
    with suppress(Unavailable):
        await _admit_session(visit)
    return _finish(visit, await explain(visit, as_refusal(error)))


async def _admit_session(visit: Visit) -> None:
    if token := visit.request.cookies.get(SESSION_COOKIE):
        find = partial(sessions.caller_of, token=token)
        visit.admit(await visit.read_across(find, visit.services.staff_threads))
        if visit.caller:
            visit.services.public_limits.note_staff(visit.client_address)


async def _identify(visit: Visit, route: Route) -> None:
    if route.permission is not Permission.PUBLIC:
        await _admit_session(visit)
    visit.require(route.permission)
    if find_company := route.options["company"]:
        company_id = find_company(**visit.request.path_params)
        visit.company_id = company_id
        try:
            await visit.read(lambda tx: tx.get(companies, company_id))
        except NotFound:
            visit.company_id = 0
            raise


def _finish(visit: Visit, response: Response[Any]) -> Response[Any]:
    if (chosen := visit.query.get("lang")) in LANGUAGES:
        visit.set_cookie(LANGUAGE_COOKIE, chosen, 365 * 24 * 3600)
    for cookie in visit.cookies:
        response.set_cookie(cookie)
    if visit.allowed_sources:
        response.headers["content-security-policy"] = content_policy(visit.allowed_sources)
    return response
