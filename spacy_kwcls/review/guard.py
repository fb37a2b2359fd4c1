"""What every request must pass: its host, its token, the origin of a write, and its size."""

import hmac
import ipaddress
import logging
import traceback
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode

from fastapi import HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger(__name__)

# In bytes: room for the largest HL7 message, and for a decision.
MAX_PREDICT_BODY, MAX_BODY = 32_000_000, 100_000
_LOOPBACK = "localhost", "127.0.0.1", "::1"
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        b"img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
]


@dataclass(frozen=True)
class Access:
    token: str
    hosts: Collection[str] = ()
    """The names that it answers to, beside those of the loopback."""
    any_address: bool = False
    """Whether it answers to any IP address too, as it must when it listens on all."""
    user_header: str | None = None
    """Where a proxy names the reviewer."""

    @property
    def session(self) -> str:
        """A browser sends its cookies to every port of a host, so they don't hold the token."""
        return hmac.new(self.token.encode(), b"session", "sha256").hexdigest()


class Guard:
    def __init__(self, app: ASGIApp, access: Access, sign_in_page: Callable[[bool], str]) -> None:
        """`sign_in_page` is told whether a wrong token has been tried."""
        self.app, self.access, self.sign_in_page = app, access, sign_in_page
        self._cookie, self._session = f"kwcls_{access.session[:8]}", access.session[8:]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        limit, size, started = (
            MAX_PREDICT_BODY if scope["path"] == "/predict" else MAX_BODY,
            0,
            False,
        )

        async def receive_within_limit() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                message["headers"], started = [*message["headers"], *_HEADERS], True
            await send(message)

        try:
            app = self._answer(Request(scope), limit) or self.app
            await app(scope, receive_within_limit, send_with_headers)
        except Exception as error:
            # Its message may quote a report.
            frames = "".join(traceback.format_tb(error.__traceback__)[-4:])
            logger.error("A request failed with %s, at\n%s", type(error).__name__, frames)
            if not started:
                await _refusal(500, "The request failed.")(scope, receive, send_with_headers)

    def _answer(self, request: Request, limit: int) -> Response | None:
        """A refusal or a sign-in, or None to let the request through."""
        headers, path, reads = (
            request.headers,
            request.scope["path"],
            request.method in ("GET", "HEAD"),
        )
        host = headers.get("host", "").lower()
        if not self._answers_to(host):
            return _refusal(
                400, "This is not a name that the service answers to. See --allow-host."
            )
        if reads and (path == "/health" or path.startswith("/static/")):
            return None
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and _same(offered.strip(), self.access.token)
        if reads and _same(request.query_params.get("token", ""), self.access.token):
            return self._signing_in(request)
        has_session = path != "/predict" and _same(
            request.cookies.get(self._cookie, ""), self._session
        )
        if not (has_token or has_session):
            if reads and "text/html" in headers.get("accept", ""):
                return HTMLResponse(self.sign_in_page("token" in request.query_params), 401)
            return _refusal(401, "Send the token, as `Authorization: Bearer TOKEN`.")
        origin = headers.get("origin", "").lower()
        if not reads and (origin or not has_token) and origin.partition("://")[2] != host:
            return _refusal(403, "A write must come from the service's own pages.")
        length = headers.get("content-length", "0")
        return _refusal(413, _too_large(limit)) if len(length) > 12 or int(length) > limit else None

    def _answers_to(self, host: str) -> bool:
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if self.access.any_address:
            with suppress(ValueError):
                return bool(ipaddress.ip_address(name))
        return name in _LOOPBACK or name in self.access.hosts

    def _signing_in(self, request: Request) -> Response:
        """The token leaves the address at once."""
        others = urlencode([pair for pair in request.query_params.items() if pair[0] != "token"])
        path = "/" + request.scope["path"].lstrip("/\\")
        response = RedirectResponse(f"{path}?{others}".rstrip("?"), 303)
        secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
        response.set_cookie(self._cookie, self._session, httponly=True, secure=secure)
        return response


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode())


def _too_large(limit: int) -> str:
    return f"The request is over the limit of {limit:,} bytes."


def _refusal(status: int, reason: str) -> Response:
    challenge = {"www-authenticate": "Bearer"} if status == 401 else {}
    return JSONResponse({"detail": reason}, status, {"connection": "close", **challenge})
