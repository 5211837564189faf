"""Errors as RFC 9457 problem documents."""

from http import HTTPStatus
from typing import Any

import msgspec
import structlog
from litestar import Response
from litestar.exceptions import HTTPException

from tahsil.core.errors import NotFound, Refusal, TooLarge
from tahsil.core.i18n import _

MEDIA_TYPE = "application/problem+json"
# Litestar calls this a server error, with which anyone could fill the log.
_HUNG_UP = "client disconnected prematurely"


class Problem(msgspec.Struct, omit_defaults=True):
    type: str
    title: str
    status: int
    detail: str
    code: str
    field: str | None = None


def as_refusal(error: Exception) -> Refusal:
    """Anything unexpected is logged, and the caller learns nothing of it."""
    if isinstance(error, Refusal):
        return error
    status = error.status_code if isinstance(error, HTTPException) else 500
    if getattr(error, "detail", None) == _HUNG_UP:
        status = 400
    if status == 404:
        return NotFound(_("There is nothing at this address."))
    if status == 413:
        return TooLarge(_("The request is larger than this address accepts."))
    if isinstance(error, HTTPException) and status < 500:
        details = error.extra if isinstance(error.extra, list) else []
        reasons = "; ".join(f"{each.get('key', '')}: {each['message']}" for each in details)
        refusal = Refusal(reasons or error.detail, field=details[0].get("key") if details else None)
    else:
        structlog.get_logger().error("request.failed", exc_info=error)
        refusal = Refusal(_("Something went wrong on our side. The log has the details."))
    refusal.status, refusal.code = status, HTTPStatus(status).name.lower()
    return refusal


def problem(error: Exception) -> Response[Any]:
    refusal = as_refusal(error)
    status = refusal.status
    document = Problem(
        "about:blank",
        HTTPStatus(status).phrase,
        status,
        refusal.message,
        refusal.code,
        refusal.field,
    )
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if status == 401:
        headers["www-authenticate"] = "Bearer"
    elif status == 429:
        headers["retry-after"] = "60"
    body = msgspec.json.encode(document)
    return Response(body, status_code=status, media_type=MEDIA_TYPE, headers=headers)
