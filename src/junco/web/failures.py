"""Every failure becomes a status and one line that names its cause."""

import logging
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException

from junco.errors import JuncoError
from junco.moderation.errors import Conflict, Forbidden, NotFound, Unavailable
from junco.output import printable

_STATUSES = {Forbidden: 403, NotFound: 404, Conflict: 409, Unavailable: 503}
_CALLERS_NAMES = {"data": "body", "of_state": "state"}  # of the handlers' parameters

log = logging.getLogger("junco")


def describe(request: Request[Any, Any, Any], error: Exception) -> tuple[int, str]:
    if isinstance(error, Unavailable):
        return 503, "the database is unavailable; try again later"  # the log has the details
    if isinstance(error, JuncoError):
        return _STATUSES.get(type(error), 400), str(error)
    if isinstance(error, RecursionError):
        return 400, "the JSON is nested too deeply"
    if isinstance(error, UnicodeError):
        return 400, "the request is not valid UTF-8"
    if not isinstance(error, HTTPException):
        log.error("a request failed", exc_info=error)
        return 500, "junco failed; see its log"
    if error.status_code == 413:
        limit = request.route_handler.resolve_request_max_body_size()
        return 413, f"the body is too large: over the limit of {limit:,} bytes"
    if isinstance(error.extra, list):
        causes = ((each.get("key", "data"), each["message"]) for each in error.extra)
        return error.status_code, "; ".join(f"{_CALLERS_NAMES.get(key, key)}: {cause}" for key, cause in causes)
    return error.status_code, error.detail


def as_json(request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    status, cause = describe(request, error)
    return Response({"error": printable(cause[:500])}, status_code=status, headers=getattr(error, "headers", None))
