"""`POST /predict`: the rows of `kwcls predict`, for reports as JSON or as HL7."""

import asyncio
import io
import json
from collections import Counter
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field, ValidationError

from ..classifier.decisions import Details
from ..corpus.reports import Columns, Report, join_text
from ..corpus.sources import reports_of
from ..errors import InputError
from ..io.documents import read_stream
from ..io.hl7.syntax import is_hl7
from ..prediction.predictor import Predictor, Result
from ..prediction.rows import RowLayout

MAX_REPORTS = 1000
_TOO_MANY = f"A request is limited to {MAX_REPORTS:,} reports."


class SentReport(BaseModel):
    id: str | int | None = Field(None, description="By default, its number in the request.")
    text: str | None


class Batch(BaseModel):
    reports: list[SentReport] = Field(max_length=MAX_REPORTS)


class Results(BaseModel):
    results: list[dict[str, Any]] = Field(description="The rows of `kwcls predict`, in order.")


_BATCH_SCHEMA = Batch.model_json_schema()
_BATCH_SCHEMA["properties"]["reports"]["items"] = _BATCH_SCHEMA.pop("$defs")["SentReport"]
_BODIES = {
    "application/json": {"schema": _BATCH_SCHEMA},
    "x-application/hl7-v2+er7": {"schema": {"type": "string", "description": "ORU^R01 messages"}},
}


class Batcher:
    """Codes together the requests that have come while it was busy: a batch costs little more."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._turn = predictor, asyncio.Lock()
        self._waiting: list[tuple[list[Report], Details, list[Result]]] = []

    async def predict(self, reports: list[Report], details: Details) -> list[Result]:
        job = reports, details, list[Result]()
        self._waiting.append(job)
        async with self._turn:
            if len(job[2]) < len(reports):
                alike = [
                    job,
                    *(own for own in self._waiting if own[1] == details and own is not job),
                ]
                self._waiting = [own for own in self._waiting if own[1] != details]
                together = [report for own in alike for report in own[0]]
                results = iter(
                    await run_in_threadpool(list, self._predictor.predict(together, details))
                )
                for own, _, outcome in alike:
                    outcome[:] = islice(results, len(own))
        return job[2]


def predict_routes(predictor: Predictor) -> APIRouter:
    router, batcher = APIRouter(), Batcher(predictor)

    @lru_cache(maxsize=16)
    def layout_of(details: Details) -> RowLayout:
        return RowLayout(predictor, details)

    @router.post(
        "/predict",
        response_model=Results,
        # The guard checks the token. This only puts it in the description.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        openapi_extra={"requestBody": {"required": True, "content": _BODIES}},
    )
    async def predict(
        request: Request,
        top: Annotated[int, Query(ge=0, le=100, description="How many candidates to list")] = 0,
        evidence: bool = False,
    ) -> Response:
        """Code reports. HL7 is known by its content. Nothing is stored."""
        body, details = await request.body(), Details(top, evidence)
        try:
            layout = layout_of(details)
        except InputError as error:
            raise HTTPException(422, error.message) from None
        is_feed = body[:100].lstrip()[:1] != b"{" and is_hl7(body[:4096])
        reports = await run_in_threadpool(_from_hl7, body) if is_feed else _from_json(body)
        rows = list(map(layout.row, await batcher.predict(reports, details))) if reports else []
        return Response(json.dumps({"results": rows}), media_type="application/json")

    return router


def _from_hl7(body: bytes) -> list[Report]:
    if body.count(b"MSH") > 5 * MAX_REPORTS:
        raise HTTPException(413, _TOO_MANY)
    tally = Counter[str]()
    reports = reports_of(read_stream(io.BytesIO(body), tally), Columns(keep_broken=True))
    if len(standing := [report for report in reports if not report.is_withdrawn]) > MAX_REPORTS:
        raise HTTPException(413, _TOO_MANY)
    return standing


def _from_json(body: bytes) -> list[Report]:
    try:
        sent = Batch.model_validate_json(body).reports
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        if first["type"] == "too_long":
            raise HTTPException(413, _TOO_MANY) from None
        raise HTTPException(422, invalid_because(first)) from None
    return [
        Report(row, str(row if own.id is None else own.id), join_text([own.text or ""]), {})
        for row, own in enumerate(sent, 1)
    ]


def invalid_because(error: Any) -> str:
    """One of Pydantic's errors, without the input that it holds."""
    return f"{'.'.join(map(str, error['loc'])) or 'The body'}: {error['msg']}"
