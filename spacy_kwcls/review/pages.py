"""The reviewer's pages, and the actions that they send."""

import getpass
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote, urlencode

from fastapi import APIRouter, HTTPException, Path, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, Field

from ..clauses.signs import signs
from ..icdo.codes import HISTOLOGY, MORPHOLOGY, SITE, SUBSITE, icdo_level
from ..prediction.abstracts import unspecified_subsites
from ..reading.reader import Reader
from ..text.markup import blank_markup
from ..tumors.coder import Coder
from . import audit, worklist
from .codes import CodeBook, wording
from .forms import Answer, Coded, Form
from .guard import Access
from .marking import pieces_of
from .store import Store

TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "count": "{:,}".format,
    "percent": "{:.1%}".format,
    "words": lambda name: name.replace("_", " "),
}
TEMPLATES.globals |= {kind: wording(kind) for kind in ("reason", "laterality", "grade")}
# For this long, a report that one reviewer has open is not the next of another.
_HELD_SECONDS = 600
_ALTERNATIVES, _WORTH_SHOWING = 3, 0.005

Number = Annotated[int, Path(ge=0, lt=2**63)]
Text = Annotated[str, Query(max_length=200)]


class Tumor(BaseModel):
    subsite: str = Field(pattern=r"^C[0-8][0-9]\.[0-9]$")
    histology: str = Field(pattern=r"^[89][0-9]{3}$")
    behavior: Literal["0", "1", "2", "3"]
    laterality: Literal["0", "1", "2", "3", "4", "5", "9"]
    grade: Literal["1", "2", "3", "4", "L", "H", "9"]


class Action(BaseModel):
    version: int
    tumors: list[Tumor] = Field([], max_length=20)
    labels: dict[str, Annotated[str, Field(max_length=200)]] = {}
    despite: list[str] = []
    """The doubts about it that the reviewer has seen."""


class Desk:
    """What the pages share. Requests take turns at the store."""

    def __init__(self, store: Store, coder: Coder, access: Access) -> None:
        self._store, self._turn, self._access = store, threading.Lock(), access
        self.codes, self.reader = CodeBook(coder), Reader(signs().names, scores=True)
        self._held: dict[str, tuple[int, float]] = {}
        self.reader.read(["Its first text is slow."])

    @contextmanager
    def store(self) -> Iterator[Store]:
        with self._turn:
            try:
                yield self._store
            except worklist.ConflictError as error:
                raise HTTPException(409, str(error)) from None

    def reviewer(self, request: Request) -> str:
        if header := self._access.user_header:
            if not (name := request.headers.get(header, "").strip()):
                raise HTTPException(403, f"The proxy has not named the user in {header}.")
            return name[:80]
        name = unquote(request.cookies.get("kwcls_reviewer", "")).strip()[:80]
        with suppress(KeyError, OSError):  # A container's user may have no name.
            return name or getpass.getuser()
        return "reviewer"

    def hold(self, request: Request, number: int) -> None:
        self._held[self.reviewer(request)] = number, time.monotonic() + _HELD_SECONDS

    def held_by_others(self, request: Request) -> set[int]:
        self._held = {name: own for name, own in self._held.items() if own[1] > time.monotonic()}
        return {
            number for name, (number, _) in self._held.items() if name != self.reviewer(request)
        }

    def page(self, request: Request, name: str, status: int = 200, **values: Any) -> Response:
        with self.store() as store:
            waiting = worklist.waiting_count(store)
        shared = {
            "reviewer": self.reviewer(request),
            "named_by_proxy": bool(self._access.user_header),
        }
        html = TEMPLATES.get_template(f"{name}.html").render(
            waiting=waiting, page=name, **shared, **values
        )
        return HTMLResponse(html, status)


def page_routes(desk: Desk) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/")
    def listing(
        request: Request,
        reason: Text = "",
        q: Text = "",
        page: Annotated[int, Query(ge=0, lt=10**9)] = 0,
    ) -> Response:
        with desk.store() as store:
            rows = worklist.listed(store, reason, q.strip(), page, worklist.PAGE + 1)
            counts, is_empty = worklist.reason_counts(store), not store.one("SELECT 1 FROM report")
        last = page + (len(rows) > worklist.PAGE)
        links = {
            n - page: "/?" + urlencode({"reason": reason, "q": q, "page": n})
            for n in range(max(page - 1, 0), last + 1)
        }
        values: dict[str, Any] = {
            "chosen": reason,
            "search": q,
            "links": links,
            "is_empty": is_empty,
        }
        return desk.page(request, "list", rows=rows[: worklist.PAGE], counts=counts, **values)

    @router.get("/next")
    def next_report(request: Request, reason: Text = "") -> Response:
        with desk.store() as store:
            number = worklist.next_report(store, reason, desk.held_by_others(request))
            desk.hold(request, number or 0)
        query = f"?reason={quote(reason)}" * bool(reason)
        return RedirectResponse(f"/reports/{number}{query}" if number else f"/{query}", 303)

    @router.get("/reports/{number}")
    def report(request: Request, number: Number, reason: Text = "") -> Response:
        with desk.store() as store:
            if row := worklist.report_of(store, number):
                form, past = Form.saved(store, row["model"]), worklist.history(store, number)
                desk.hold(request, number)
        if not row:
            return desk.page(request, "message", 404, message="There is no such report.")
        coded, text = json.loads(row["coded"]), blank_markup(row["text"])
        answer = json.loads(row["answer"]) if row["answer"] else form.proposal(coded)
        return desk.page(
            request,
            "report",
            report=row,
            coded=coded,
            form=form,
            answer=answer,
            chosen=reason,
            title=desk.codes.title,
            pieces=pieces_of(desk.reader, text, coded),
            has_markup=text != row["text"],
            doubts=list(desk.codes.doubts(answer["tumors"])),
            alternatives=list(_alternatives(form, coded, answer))[:9],
            history=[(own, json.loads(own["answer"] or "null")) for own in past],
        )

    @router.post("/reports/{number}/decide")
    def decide(request: Request, number: Number, action: Action) -> dict[str, Any]:
        tumors = [tumor.model_dump() for tumor in action.tumors]
        with desk.store() as store:
            if not (row := worklist.report_of(store, number)):
                raise HTTPException(404, "There is no such report.")
            form = Form.saved(store, row["model"])
            labels = {task: form.meant(task, action.labels.get(task, "")) for task in form.choices}
            if not (form.has_tumors or any(labels.values())):
                raise HTTPException(422, "Choose a label first.")
            answer = {"tumors": tumors * form.has_tumors, "labels": labels}
            doubts = [*desk.codes.doubts(tumors), *form.doubts(json.loads(row["coded"]), answer)]
            if set(doubts) - set(action.despite):
                return {"saved": False, "doubts": doubts}
            worklist.decide(store, number, action.version, answer, desk.reviewer(request))
        return {"saved": True}

    @router.post("/reports/{number}/skip")
    def skip(request: Request, number: Number, action: Action) -> dict[str, bool]:
        with desk.store() as store:
            worklist.skip(store, number, action.version, desk.reviewer(request))
        return {"saved": True}

    @router.post("/undo")
    def undo(request: Request) -> dict[str, int]:
        with desk.store() as store:
            return {"report": worklist.undo(store, desk.reviewer(request))}

    @router.get("/codes")
    def codes(kind: Text, q: Text) -> list[dict[str, str]]:
        return desk.codes.search(kind, q)

    @router.post("/check")
    def check(action: Action) -> dict[str, list[str]]:
        return {"doubts": list(desk.codes.doubts([tumor.model_dump() for tumor in action.tumors]))}

    @router.get("/overview")
    def overview(request: Request) -> Response:
        with desk.store() as store:
            audits, shares = audit.audits(store), audit.accepted_shares(store)
            states = dict(store.execute("SELECT state, count(*) FROM report GROUP BY state"))
        months = sorted({month for own in shares.values() for month in own})[-12:]
        values: dict[str, Any] = {
            "months": months,
            "states": states,
            "warnings": list(audit.warnings(audits, shares)),
        }
        return desk.page(request, "overview", audits=audits, shares=shares, **values)

    return router


def _alternatives(form: Form, coded: Coded, answer: Answer) -> Iterator[tuple[str, str]]:
    """The next likeliest codes of the first tumour, and labels, each with its field."""
    first: dict[str, str] = next(iter(answer["tumors"]), {})
    shown = {first.get("subsite"), f"{first.get('histology')}/{first.get('behavior')}"}
    read = coded["record"]["tumors"] if coded["record"] else []
    behavior = next((own["behavior"] for own in [*answer["tumors"], *read]), "3")
    found: dict[str, list[str]] = {SUBSITE: [], MORPHOLOGY: []}
    candidates = [
        (own["probability"], task, own["label"])
        for task, made in coded["decisions"].items()
        for own in made.get("top", ())
        if own["probability"] >= _WORTH_SHOWING
    ]
    for _, task, label in sorted(candidates, reverse=True):
        level = icdo_level(label) if task in form.coded else None
        if task in form.choices and label in form.choices[task] and label != answer["labels"][task]:
            found.setdefault(f"label:{task}", []).append(label)
        elif level == SUBSITE or (level == SITE and label != first.get("subsite", "")[:3]):
            found[SUBSITE].append(
                label if level == SUBSITE else unspecified_subsites().get(label, "")
            )
        elif level in (HISTOLOGY, MORPHOLOGY):
            found[MORPHOLOGY].append(label if level == MORPHOLOGY else f"{label}/{behavior}")
    for task, labels in form.choices.items():
        found.setdefault(f"label:{task}", [own for own in labels if own != answer["labels"][task]])
    for field, labels in found.items():
        others = [own for own in dict.fromkeys(labels) if own and own not in shown]
        yield from ((field, own) for own in others[:_ALTERNATIVES])
