"""The service: the API, and with a store the reviewer's pages."""

import socket
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ..errors import InputError
from ..prediction.predictor import Predictor
from ..tumors.coder import Coder
from ..tumors.knowledge import builtin_files
from .api import invalid_because, predict_routes
from .guard import Access, Guard
from .pages import TEMPLATES, Desk, page_routes
from .store import Store


def make_app(predictor: Predictor, store: Store | None, access: Access) -> ASGIApp:
    # FastAPI's own pages of documentation load their scripts from the network.
    app = FastAPI(
        title="spacy-kwcls", version=version("spacy-kwcls"), docs_url=None, redoc_url=None
    )
    app.include_router(predict_routes(predictor))
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    predictor.decide_texts(["Skin, biopsy: melanoma."])  # The first report is slow.

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Needs no token."""
        return {"status": "ok"}

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return JSONResponse({"detail": invalid_because(error.errors()[0])}, 422)

    if store is not None:
        coder = getattr(predictor.tumor_reader, "coder", None) or Coder(builtin_files())
        app.include_router(page_routes(Desk(store, coder, access)))
    else:

        @app.get("/", include_in_schema=False)
        async def no_store() -> HTMLResponse:
            return HTMLResponse(TEMPLATES.get_template("bare.html").render(needs_token=False))

    bare = TEMPLATES.get_template("bare.html")
    return Guard(app, access, lambda tried: bare.render(needs_token=True, tried=tried))


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        own = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"Can't listen on {host}, port {port}: {reason}. See --host and --port."
        ) from None
    # Or each answer waits 40 ms for the client to acknowledge its headers.
    own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return own


def run(app: ASGIApp, listening: socket.socket) -> None:
    """Its access log is off: an address may hold the token, or a report's id."""
    options = {"access_log": False, "server_header": False, "proxy_headers": False}
    config = uvicorn.Config(app, log_level="warning", ws="none", lifespan="off", **options)  # type: ignore[arg-type]
    uvicorn.Server(config).run([listening])
