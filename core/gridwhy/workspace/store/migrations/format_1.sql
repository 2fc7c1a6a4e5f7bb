CREATE TABLE blobs (hash TEXT PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    hash TEXT NOT NULL REFERENCES blobs,
    note TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    created TEXT NOT NULL,
    UNIQUE (kind, name, version)
);

CREATE TABLE approvals (
    number INTEGER PRIMARY KEY,
    role TEXT NOT NULL,
    model INTEGER NOT NULL REFERENCES models,
    created TEXT NOT NULL
);

CREATE TABLE decisions (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    created TEXT NOT NULL,
    status TEXT NOT NULL,
    verdict TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    input TEXT NOT NULL REFERENCES blobs,
    model INTEGER NOT NULL REFERENCES models,
    baseline INTEGER REFERENCES models,
    engine TEXT NOT NULL,
    sentence TEXT NOT NULL,
    reasons TEXT NOT NULL,
    numbers TEXT NOT NULL
);
CREATE INDEX decisions_listed ON decisions (kind, status, created, name, verdict, id);

CREATE TABLE reviews (
    number INTEGER PRIMARY KEY,
    decision TEXT NOT NULL REFERENCES decisions (id),
    action TEXT NOT NULL,
    verdict TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    reason TEXT NOT NULL,
    created TEXT NOT NULL
);
CREATE INDEX reviews_of ON reviews (decision, number);

CREATE TABLE devices (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    channels TEXT NOT NULL,
    question TEXT NOT NULL,
    roles TEXT NOT NULL,
    confirmed INTEGER NOT NULL
);

CREATE TABLE records (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    path TEXT NOT NULL,
    device TEXT NOT NULL REFERENCES devices,
    started TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    demo INTEGER NOT NULL,
    input TEXT NOT NULL REFERENCES blobs,
    decision TEXT REFERENCES decisions (id),
    verdict TEXT NOT NULL,
    probability REAL,
    reason TEXT NOT NULL,
    label TEXT NOT NULL DEFAULT '',
    event TEXT NOT NULL DEFAULT ''
);
CREATE INDEX records_judged ON records (decision);
CREATE INDEX records_of ON records (demo, device);
CREATE TRIGGER a_review_labels_its_record AFTER INSERT ON reviews
BEGIN UPDATE records SET label = NEW.verdict WHERE decision = NEW.decision; END;
