"""Declaring API routes. A function's own parameters are its path, query and body (`data`).

With `tx` first it is a plain function: a GET runs in a read transaction and anything else in the
writer. With `call` first it is async, and reaches the database through the `Call`.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from litestar import Response
from litestar.connection import ASGIConnection
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import ResponseSpec
from litestar.params import HeaderParameter, JSONBody, PathParameter, QueryParameter

from tahsil.db.transaction import Tx
from tahsil.ledger.journal import digest
from tahsil.people import api_keys
from tahsil.people.roles import Permission
from tahsil.people.sessions import Caller
from tahsil.serving import once, problems
from tahsil.serving.calls import BODY_BYTES_MAX, AnyRequest, Call, parse_id
from tahsil.serving.routes import F, Route, declare

T = TypeVar("T")
PREFIX = "/api/v1"
Cursor = Annotated[str | None, QueryParameter(description="`next_cursor` of the page before.")]
Limit = Annotated[int, QueryParameter(ge=1, le=500)]
_Key = Annotated[str, HeaderParameter(name="Idempotency-Key", min_length=1, max_length=255)]
_PROBLEMS = {
    status: ResponseSpec(problems.Problem, False, description, problems.MEDIA_TYPE)
    for status, description in {
        400: "The request is malformed.",
        401: "The key is missing or wrong.",
        403: "The key's role may not do this.",
        404: "Unknown, or another company's.",
        409: "It contradicts what is stored.",
        422: "A rule refuses it; `field` names the cause.",
        429: "Too many requests with this key, or too many wrong keys from this address.",
    }.items()
}


class Created(msgspec.Struct):
    id: str


class Page(msgspec.Struct, Generic[T]):
    items: list[T]
    next_cursor: str | None


def after(cursor: str | None) -> int:
    """The id after which a page begins."""
    return parse_id(cursor, "cursor") if cursor else 0


def page_of(items: Sequence[T], limit: int) -> Page[T]:
    """`items` have an `id` and are in its order. Read one more than `limit`."""
    last: Any = items[limit - 1] if len(items) > limit else None
    return Page(list(items[:limit]), str(last.id) if last else None)


def route(
    method: str,
    path: str,
    permission: Permission,
    *,
    moves_money: bool = False,
    status: int = 200,
    body_bytes_max: int = BODY_BYTES_MAX,
) -> Callable[[F], F]:
    """A route that `moves_money` needs an Idempotency-Key. Its docstring is its documentation."""
    options = {"moves_money": moves_money, "status": status, "body_bytes_max": body_bytes_max}
    return declare(method, PREFIX + path, permission, "api", _build, **options)


async def _authorise(connection: ASGIConnection[Any, Any, Any, Any], handler: Any) -> None:
    """A guard, so that it comes before the body is read."""
    call = Call(connection)  # type: ignore[arg-type]
    scheme, _space, key = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        services, key = call.services, key.strip()

        async def look_up(has_worked: bool) -> Caller | None:
            if has_worked and call.database.engine == "sqlite":
                # One row by its key: it is there sooner than a thread could be woken.
                with call.database.across_companies() as door:
                    return api_keys.caller_of(door, key)
            threads = services.staff_threads if has_worked else services.machine_threads
            return await call.read_across(lambda door: api_keys.caller_of(door, key), threads)

        call.admit(await services.public_limits.check_key(key, call.client_address, look_up))
    call.require(handler.opt["route"].permission)
    connection.scope["user"] = call.caller


def _placed(route: Route, name: str, hint: Any) -> Any:
    """Litestar wants to be told whether a parameter is in the path or in the query."""
    if get_origin(hint) is Annotated:
        return hint
    if name == "data":
        return Annotated[hint, *get_args(JSONBody)[1:]]
    return Annotated[hint, PathParameter() if name in route.parameters else QueryParameter()]


def _build(route: Route) -> HTTPRouteHandler:
    function, moves_money = route.function, route.options["moves_money"]
    hints = get_type_hints(function, include_extras=True)
    first, *own = inspect.signature(function).parameters.values()
    if moves_money and first.name != "tx":
        raise TypeError(f"{route.path} moves money, so it must do so in one transaction")

    async def handle(request: AnyRequest, idempotency_key: str = "", **values: Any) -> Any:
        call = Call(request)
        call.admit(request.scope["user"])
        if first.name != "tx":
            return await function(call, **values)
        if route.method == "GET":
            return await call.read(lambda tx: function(tx, **values))
        if not moves_money and "idempotency-key" not in request.headers:
            return await call.write(lambda tx: function(tx, **values))
        key = f"api {request.headers['idempotency-key']}"
        try:
            answer = await call.write(lambda tx: _once(tx, key, route, values))
        except once.Repeated as repeated:
            answer = repeated.answer or ""
        return Response(
            answer.encode(), status_code=route.options["status"], media_type="application/json"
        )

    added = {"request": AnyRequest} | ({"idempotency_key": _Key} if moves_money else {})
    annotations = added | {p.name: _placed(route, p.name, hints[p.name]) for p in own}
    defaults = {p.name: p.default for p in own}
    keyword, empty = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
    parameters = [
        inspect.Parameter(name, keyword, annotation=hint, default=defaults.get(name, empty))
        for name, hint in annotations.items()
    ]
    handle.__signature__ = inspect.Signature(parameters, return_annotation=hints["return"])  # type: ignore[attr-defined]
    handle.__annotations__ = annotations | {"return": hints["return"]}
    summary, _break, details = (inspect.getdoc(function) or "").partition("\n")
    feature = function.__module__.rpartition(".")[2]
    roles = f"Permission: {route.permission.value}."
    return route.handler(
        handle,
        include_in_schema=True,
        status_code=route.options["status"],
        guards=[_authorise],
        operation_id=f"{feature}_{function.__name__}",
        summary=summary or function.__name__.replace("_", " ").capitalize(),
        description=f"{details.strip()}\n\n{roles}".strip(),
        tags=[route.path.split("/")[3]],
        responses=_PROBLEMS,
    )


def _once(tx: Tx, key: str, route: Route, values: dict[str, Any]) -> str:
    once.claim(tx, key, digest([route.path, sorted(values.items())]))
    answer = msgspec.json.encode(route.function(tx, **values)).decode()
    once.keep_answer(tx, key, answer)
    return answer
