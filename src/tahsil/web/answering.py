"""Running a page's function, and turning what it gives or refuses into a response."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

from litestar import Response

from tahsil.core.errors import Refusal, Unavailable
from tahsil.core.i18n import _
from tahsil.db.transaction import Tx
from tahsil.serving.calls import NotSignedIn
from tahsil.serving.downloads import download_table
from tahsil.serving.routes import Route
from tahsil.web.listing import Listing
from tahsil.web.rendering import render
from tahsil.web.visit import Done, View, Visit, is_local

T = TypeVar("T")


async def show(visit: Visit, route: Route, values: dict[str, Any]) -> Response[Any]:
    function = partial(route.function, visit, **values)
    if inspect.iscoroutinefunction(route.function):
        result = await function()
        response = await in_reading(visit, lambda: respond(visit, result))
    else:
        response = await in_reading(visit, lambda: respond(visit, function()))
    while visit.later:
        with suppress(Unavailable):
            await visit.write(visit.later.pop(0))
    return response


def respond(visit: Visit, result: View | Done | Response[Any]) -> Response[Any]:
    if isinstance(result, Done):
        if result.text:
            visit.say(result)
        target = quote(result.url or form_page(visit) or "/", safe="%/:=&?~#+!$,;'@()*[]")
        return Response(b"", status_code=303, headers={"location": target}, media_type="text/html")
    if not isinstance(result, View):
        return result
    name, _dot, extension = visit.query.get("export", "").partition(".")
    for value in result.values.values() if extension in ("csv", "xlsx") else ():
        if isinstance(value, Listing) and value.name == name and value.exports:
            return download_table(value.as_table(visit), extension)
    return Response(str(render(visit, result)), media_type="text/html")


async def explain(visit: Visit, refusal: Refusal) -> Response[Any]:
    if isinstance(refusal, NotSignedIn):
        wanted = visit.address if visit.request.method == "GET" else "/"
        return respond(
            visit, Done(url="/sign-in" + f"?next={quote(wanted, safe='')}" * (wanted != "/"))
        )
    titles = {403: _("Not allowed"), 404: _("Not found")}
    title = titles.get(refusal.status, _("That did not work"))
    view = View("error.html", title=title, message=refusal.message)
    visit.forms.errors = {}
    if refusal.status >= 500 or not visit.caller:
        visit.company_id = 0  # drawn without the database, and naming no company
    html = await in_reading(visit, lambda: str(render(visit, view)))
    return Response(html, status_code=refusal.status, media_type="text/html")


async def in_reading(visit: Visit, work: Callable[[], T]) -> T:
    if not visit.company_id:
        return await visit.in_thread(work)
    return await visit.read(lambda tx: with_transaction(visit, tx, work))


def with_transaction(visit: Visit, tx: Tx, work: Callable[[], T]) -> T:
    visit.tx = tx
    try:
        return work()
    finally:
        visit.tx = None  # type: ignore[assignment]


def form_page(visit: Visit) -> str | None:
    address = visit.typed.get("_page", [""])[0]
    return address if isinstance(address, str) and is_local(address) else None
