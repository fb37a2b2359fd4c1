-- Format 1 of the review store. A later format changes it by a migration, and leaves this as it is.

CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- What each model decides, as the JSON of a `Form`.
CREATE TABLE model (fingerprint TEXT PRIMARY KEY, form TEXT NOT NULL);

CREATE TABLE report (
    number INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    id TEXT NOT NULL,
    laboratory TEXT NOT NULL,
    month TEXT NOT NULL,
    -- What the model made of it: review, accepted or dropped.
    route TEXT NOT NULL,
    -- open, reviewed, closed (left to the model) or withdrawn.
    state TEXT NOT NULL,
    -- Whether it was drawn for the audit.
    audited INTEGER NOT NULL,
    -- The reasons that the reviewer is shown, with spaces between.
    reasons TEXT NOT NULL,
    -- Its place in the worklist: at random from 0 to 1, and 1 more for each skip.
    position REAL NOT NULL,
    -- Rises with every change, so that a page that is out of date can't decide.
    version INTEGER NOT NULL,
    model TEXT NOT NULL REFERENCES model,
    content INTEGER NOT NULL,
    -- The decision that stands, and whether the model had it right.
    decision INTEGER,
    agrees INTEGER,
    changed TEXT NOT NULL,
    -- The last run of `kwcls queue` that had it.
    run INTEGER NOT NULL
);
CREATE INDEX report_by_state ON report (state, position, id);
CREATE INDEX report_by_id ON report (id, state);
CREATE INDEX report_by_month ON report (laboratory, month, route) WHERE state != 'withdrawn';
CREATE INDEX report_by_audit ON report (route, decision, agrees) WHERE state = 'reviewed' AND audited;

-- The reasons of the open reports.
CREATE TABLE waiting (
    reason TEXT NOT NULL,
    position REAL NOT NULL,
    report INTEGER NOT NULL REFERENCES report,
    PRIMARY KEY (reason, position, report)
) WITHOUT ROWID;

-- Every text that a report has had, with what a model made of it. Rows are only ever added.
CREATE TABLE content (
    number INTEGER PRIMARY KEY,
    report INTEGER NOT NULL REFERENCES report,
    digest TEXT NOT NULL,
    model TEXT NOT NULL REFERENCES model,
    queued TEXT NOT NULL,
    coded TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX content_by_report ON content (report, digest);

-- Every action: decide, skip or undo. Rows are only ever added.
CREATE TABLE decision (
    number INTEGER PRIMARY KEY,
    report INTEGER NOT NULL REFERENCES report,
    content INTEGER NOT NULL REFERENCES content,
    action TEXT NOT NULL,
    answer TEXT,
    reviewer TEXT NOT NULL,
    time TEXT NOT NULL,
    model TEXT NOT NULL REFERENCES model,
    undoes INTEGER REFERENCES decision
);
CREATE INDEX decision_by_report ON decision (report);
CREATE INDEX decision_by_reviewer ON decision (reviewer);
CREATE INDEX decision_by_undone ON decision (undoes) WHERE undoes IS NOT NULL;

-- Each HL7 version of an accession, since its addendum may come in another day's feed.
CREATE TABLE message (accession TEXT NOT NULL, sent TEXT NOT NULL);
CREATE INDEX message_by_accession ON message (accession);
