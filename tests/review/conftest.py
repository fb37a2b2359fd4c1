import threading
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import httpx
import pytest
import uvicorn

from spacy_kwcls.prediction.loading import load_predictor
from spacy_kwcls.review.guard import Access
from spacy_kwcls.review.service import listen, make_app
from spacy_kwcls.review.store import open_store

TOKEN = "a-token-for-tests"


@pytest.fixture(scope="session")
def predictor_of():
    return cache(lambda model: load_predictor(Path(model)))


@pytest.fixture
def serve(predictor_of):
    """Starts the service on a free port, and gives a client that has its token."""
    with ExitStack() as stack:

        def start(store=None, model="builtin:pathology", **access):
            store = store and stack.enter_context(closing(open_store(store, create=True)))
            app = make_app(predictor_of(model), store, Access(TOKEN, **access))
            listening = stack.enter_context(listen("127.0.0.1", 0))
            server = uvicorn.Server(
                uvicorn.Config(app, log_config=None, access_log=False, lifespan="off")
            )
            thread = threading.Thread(target=server.run, args=[[listening]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listening.getsockname()[1]}"
            headers = {"authorization": f"Bearer {TOKEN}"}
            return stack.enter_context(
                httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=120)
            )

        yield start
