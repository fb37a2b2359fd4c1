"""What `queue`, `serve` and `export` call and print."""

import os
import secrets
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack, closing

from ..corpus.reports import Columns
from ..corpus.sources import read_changes
from ..errors import InputError
from ..extras import require_extra
from ..io.naaccr import write_naaccr
from ..io.outputs import check_output, replacing
from ..io.writers import check_suffix, write_records
from ..prediction.abstracts import NAMES, REGISTRY_COLUMNS, patients_of
from ..prediction.loading import load_predictor
from ..prediction.rows import kept_columns
from ..prediction.tally import summary
from ..review.export import entries, table_fields, table_rows
from ..review.forms import Form
from ..review.queueing import Queue
from ..review.store import naming_store_failures, open_store
from ..review.worklist import waiting_count
from .progress import progress

_EVERY_ADDRESS = "0.0.0.0", "::"


def queue(args: Namespace) -> None:
    if not 0 <= args.audit <= 1:
        raise InputError(f"--audit must be a share from 0 to 1, as 0.05 is, not {args.audit}.")
    predictor = load_predictor(args.model, args.gpu_id, args.terms, args.rules)
    columns = Columns(
        text=predictor.text_columns(args.text),
        id=args.id,
        group=args.group,
        encoding=args.encoding,
        keep_broken=True,
        extra=kept_columns(args.keep, NAMES),
        wanted=REGISTRY_COLUMNS,
    )
    tally = Counter[str]()
    with closing(open_store(args.store, create=True)) as store, naming_store_failures(args.store):
        run = Queue(store, predictor, args.audit, tally)
        run.add(progress(read_changes(args.table, columns, tally, run.earlier)))
        print(f"{summary(tally)}\n{waiting_count(store):,} reports wait in {args.store}")


def serve(args: Namespace) -> None:
    require_extra("review", "kwcls serve")
    from ..review.guard import Access
    from ..review.service import listen, make_app, run

    own_token = os.environ.get("KWCLS_TOKEN", "").strip()
    names = {name.lower() for name in (args.host, *args.allow_host)}
    access = Access(
        own_token or secrets.token_urlsafe(24), names, args.host in _EVERY_ADDRESS, args.user_header
    )
    with ExitStack() as stack:
        predictor = load_predictor(args.model, args.gpu_id, args.terms, args.rules)
        store = args.store and stack.enter_context(closing(open_store(args.store, create=True)))
        app = make_app(predictor, store, access)
        listening = stack.enter_context(listen(args.host, args.port))
        host = "127.0.0.1" if access.any_address and ":" not in args.host else args.host
        address = f"http://{f'[{host}]' if ':' in host else host}:{listening.getsockname()[1]}/"
        print(
            f"{address} (the token is KWCLS_TOKEN)"
            if own_token
            else f"{address}?token={access.token}",
            flush=True,
        )
        run(app, listening)


def export(args: Namespace) -> None:
    check_suffix(args.output, ".xml")
    check_output(args.output, [args.store])
    tally, since = Counter[str](), args.since.isoformat() if args.since else ""
    with closing(open_store(args.store)) as store, naming_store_failures(args.store):
        store.execute("BEGIN")  # One view of the store, whatever reviewers do meanwhile.
        with replacing(args.output) as draft:
            draft.touch(0o600)
            if args.output.suffix.lower() != ".xml":
                write_records(table_rows(store, since, tally), table_fields(store), draft)
            elif (model := store.setting("model")) and not Form.saved(store, model).has_tumors:
                raise InputError(f"{args.store} has no tumours for NAACCR XML. Export a table.")
            else:
                write_naaccr(patients_of(entries(store, since, tally), tally), draft, tally)
    print(f"{summary(tally)}\nWrote {args.output}".lstrip("\n"))
