"""A posted form: read, checked against forgery, carried out once, or shown again if refused."""

import hmac
import inspect
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cache, partial
from typing import Any, get_type_hints

import msgspec
from litestar import Response
from litestar.datastructures import UploadFile

from tahsil.core.errors import Forbidden, NotFound, Refusal, Unavailable
from tahsil.core.i18n import _
from tahsil.db.transaction import Tx
from tahsil.ledger.journal import digest
from tahsil.serving import once, routes
from tahsil.serving.routes import Route
from tahsil.web import forms
from tahsil.web.answering import form_page, in_reading, respond, show, with_transaction
from tahsil.web.visit import Done, View, Visit

_FORM_REMEMBERED = timedelta(days=30)


async def submit(visit: Visit, route: Route, values: dict[str, Any]) -> Response[Any]:
    await _read_typed(visit, route)
    try:
        if kind := _form_type(route.function):
            values = values | {"form": forms.read(kind, visit.typed)}
        if route.kind == "preview":
            visit.forms.current.typed = visit.typed
            return await show(visit, route, values)
        result = await _act(visit, route, values)
    except Refusal as refusal:
        if route.kind == "preview":
            if isinstance(refusal, NotFound) and not refusal.field:  # an id, not something typed
                raise
            # A field that is not filled in yet is no news.
            text = "" if isinstance(refusal, forms.FormErrors) else refusal.message
            result = View("preview_waiting.html", text=text)
        else:
            return await _show_again(visit, refusal)
    if isinstance(result, View):
        return await in_reading(visit, lambda: respond(visit, result))
    return respond(visit, result)


async def _read_typed(visit: Visit, route: Route) -> None:
    typed: forms.Typed = {}
    for name, value in (await visit.request.form()).multi_items():
        if isinstance(value, UploadFile):
            value = forms.Upload(value.filename, await value.read()) if value.filename else ""
        typed.setdefault(name, []).append("" if value is None else value)
    visit.typed = forms.renumber_rows(typed)
    sent = str(typed.get("_csrf", [""])[0]).encode()
    if route.options.get("csrf", True) and not hmac.compare_digest(sent, visit.csrf_token.encode()):
        raise Forbidden(_("The form has expired. Go back, reload the page and try again."))


@cache
def _form_type(function: Callable[..., Any]) -> Any:
    return get_type_hints(function).get("form")


async def _act(visit: Visit, route: Route, values: dict[str, Any]) -> Any:
    function = partial(route.function, visit, **values)
    token = visit.typed.get("_once", [""])[0]
    key = f"form {token}" if token and visit.company_id else None
    if key:
        sizes = {
            k: [v if isinstance(v, str) else len(v.data) for v in vs]
            for k, vs in visit.typed.items()
        }
        sent = digest([visit.path, sizes])
        visit.before_first_write = lambda tx: once.claim(tx, key, sent, _FORM_REMEMBERED)

    def remember(tx: Tx, result: Any) -> Any:
        if key and isinstance(result, Done):
            once.keep_answer(tx, key, msgspec.json.encode(result).decode())
        return result

    try:
        if not inspect.iscoroutinefunction(route.function):
            return await visit.write(lambda tx: remember(tx, with_transaction(visit, tx, function)))
        result = await function()
        if key and not visit.before_first_write:
            with suppress(Unavailable):
                await visit.write(lambda tx: remember(tx, result))
        return result
    except once.Repeated as repeated:
        return msgspec.json.decode(repeated.answer, type=Done) if repeated.answer else Done()
    finally:
        visit.before_first_write = None


async def _show_again(visit: Visit, refusal: Refusal) -> Response[Any]:
    """The form's own page, with what was typed and each error beside its field."""
    address = form_page(visit) or ""
    route, values = routes.find("GET", address.partition("?")[0]) or (None, {})
    if route is None or route.kind != "page" or not visit.may(route.permission):
        raise refusal
    find_company = route.options["company"]
    if find_company and find_company(**values) != visit.company_id:
        raise refusal
    errors = refusal.errors if isinstance(refusal, forms.FormErrors) else None
    visit.forms.refuse(visit.typed, errors or {refusal.field or "": refusal.message})
    visit.look_at(address)
    response = await show(visit, route, values)
    if response.status_code == 303:
        raise refusal
    response.status_code = refusal.status
    return response
