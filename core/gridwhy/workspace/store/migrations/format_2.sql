DROP TRIGGER a_review_labels_its_record;
ALTER TABLE records RENAME TO records_1;
ALTER TABLE reviews RENAME TO reviews_1;
ALTER TABLE decisions RENAME TO decisions_1;
DROP INDEX records_judged;
DROP INDEX records_of;
DROP INDEX reviews_of;
DROP INDEX decisions_listed;

ALTER TABLE models ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '';

ALTER TABLE devices ADD COLUMN frequency REAL;
ALTER TABLE devices ADD COLUMN corrections TEXT NOT NULL DEFAULT '[]';

-- The sets of model versions that have made a decision, as JSON: role -> model id.
CREATE TABLE judges (id INTEGER PRIMARY KEY, versions TEXT NOT NULL UNIQUE);

CREATE TABLE decisions (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    key TEXT NOT NULL,  -- of its content; the same as the id, but for decisions of format 1
    kind TEXT NOT NULL,
    revision INTEGER NOT NULL,
    input TEXT NOT NULL,
    question TEXT NOT NULL,  -- of the input, the kind and its topic
    status TEXT NOT NULL,
    verdict TEXT NOT NULL,
    probability REAL,
    simulated INTEGER NOT NULL,
    station TEXT NOT NULL,
    happened TEXT NOT NULL,
    created TEXT NOT NULL,
    reading TEXT NOT NULL REFERENCES blobs,
    judges INTEGER NOT NULL REFERENCES judges,
    engine TEXT NOT NULL,
    given TEXT NOT NULL,
    sentence TEXT NOT NULL,
    reasons TEXT NOT NULL,
    numbers TEXT NOT NULL,
    advice TEXT NOT NULL,
    heading TEXT NOT NULL
);
CREATE INDEX decisions_carried_over ON decisions (key) WHERE key != id;
CREATE INDEX decisions_on ON decisions (input);
CREATE INDEX decisions_on_runs ON decisions (question, number) WHERE kind IN ('grid', 'oscillations');
CREATE INDEX decisions_listed ON decisions (number, status, verdict, question, judges);

-- The decision that last answered each question. The others are superseded.
CREATE TABLE latest (
    question TEXT PRIMARY KEY,
    decision INTEGER NOT NULL REFERENCES decisions,
    waiting INTEGER NOT NULL  -- it needs a review, has none, and is not the demo's
) WITHOUT ROWID;

-- Each time that an input was imported or scored, or its samples were erased.
CREATE TABLE occurrences (
    number INTEGER PRIMARY KEY,
    batch TEXT NOT NULL,
    demo INTEGER NOT NULL,
    kind TEXT NOT NULL,
    created TEXT NOT NULL,
    decision INTEGER REFERENCES decisions,
    input TEXT NOT NULL,
    search TEXT NOT NULL,
    name TEXT NOT NULL,
    path TEXT NOT NULL,
    row INTEGER,
    erasure TEXT NOT NULL
);
CREATE INDEX occurrences_of ON occurrences (input);
CREATE INDEX occurrences_by_name ON occurrences (path COLLATE NOCASE, row, number, demo, decision, erasure);
CREATE INDEX occurrences_by_kind ON occurrences (kind, number, demo, decision, erasure);
CREATE INDEX occurrences_erased ON occurrences (input) WHERE erasure != '';
CREATE INDEX occurrences_carried_over ON occurrences (name) WHERE batch = '';

CREATE TABLE reviews (
    number INTEGER PRIMARY KEY,
    input TEXT NOT NULL,
    question TEXT NOT NULL,
    decision TEXT NOT NULL REFERENCES decisions (id),  -- the one that the reviewer saw
    action TEXT NOT NULL,
    verdict TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    reason TEXT NOT NULL,
    created TEXT NOT NULL,
    search TEXT NOT NULL,
    known TEXT NOT NULL  -- how the reviewer was known
);
CREATE INDEX reviews_of ON reviews (question, number);
CREATE INDEX reviews_on ON reviews (input);

-- All that was ever said of a record's class ('label') or of its event ('event').
CREATE TABLE labels (
    number INTEGER PRIMARY KEY,
    input TEXT NOT NULL,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    source TEXT NOT NULL,
    origin TEXT NOT NULL,
    created TEXT NOT NULL
);
CREATE INDEX labels_of ON labels (input, field, number);

-- The records and runs that a later version of their file has taken the place of. `later` is always the latest.
CREATE TABLE replacements (input TEXT PRIMARY KEY, later TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX replacements_by ON replacements (later);

-- The reviews of earlier versions, where the latest has a decision of that kind and no review of it.
CREATE VIEW unrenewed AS SELECT later, kind, r.* FROM replacements
    CROSS JOIN reviews r USING (input) JOIN decisions seen ON seen.id = r.decision
    WHERE EXISTS (
        SELECT 1 FROM decisions d WHERE d.input = later AND d.kind = seen.kind
        AND NOT EXISTS (SELECT 1 FROM reviews WHERE question = d.question)
    );

-- A last review that confirmed an analysis of channels which have since been named otherwise, to another verdict. No
-- one has overruled that verdict, so the review does not stand against it, and it waits for one of its own.
CREATE VIEW lapsed AS SELECT d.id AS decision, r.number AS review FROM decisions d
    CROSS JOIN reviews r ON r.number = (SELECT max(number) FROM reviews WHERE question = d.question)
    WHERE d.kind = 'analysis' AND r.action = 'accepted' AND r.verdict != d.verdict
    AND d.reading != (SELECT reading FROM decisions WHERE id = r.decision);

-- Every stored reading of a record, so that all of them can be erased.
CREATE TABLE readings (
    input TEXT NOT NULL,
    blob TEXT NOT NULL REFERENCES blobs,
    PRIMARY KEY (input, blob)
) WITHOUT ROWID;

-- The other hashes that a record goes by: of its files' bytes, and of its samples as each reading has them.
CREATE TABLE aliases (key TEXT PRIMARY KEY, input TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE records (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    path TEXT NOT NULL,
    device TEXT NOT NULL REFERENCES devices,
    started TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    demo INTEGER NOT NULL,
    hidden INTEGER NOT NULL DEFAULT 0,
    reading TEXT NOT NULL REFERENCES blobs,
    said TEXT NOT NULL DEFAULT '',  -- which of its channels, rate and frequency a person gave
    analyser TEXT NOT NULL DEFAULT '',  -- the engine and criteria that were last tried on it,
    classifier TEXT NOT NULL DEFAULT '',  -- and the model
    analysis TEXT REFERENCES decisions (id),
    decision TEXT REFERENCES decisions (id),  -- on its class
    finding TEXT NOT NULL DEFAULT '',  -- the analysis's verdict
    verdict TEXT NOT NULL,
    probability REAL,
    reason TEXT NOT NULL,
    rank INTEGER NOT NULL DEFAULT 2,  -- as `ranks` has it
    lesson REAL,  -- how much its label would teach the classifier
    station TEXT NOT NULL DEFAULT '',
    moment REAL,
    severity INTEGER NOT NULL DEFAULT 0,
    current REAL,
    brief INTEGER NOT NULL DEFAULT 0,  -- whether its fault was of a kind that recurs
    grouped INTEGER NOT NULL DEFAULT 0,  -- whether it has been placed in an event since it last changed
    event_id TEXT NOT NULL DEFAULT '',
    search TEXT NOT NULL,
    signature TEXT NOT NULL DEFAULT '',  -- what is kept of its analysis, to match it with others
    ends TEXT NOT NULL DEFAULT ''  -- its event's other signatures, where they give the far end of its line
);
CREATE INDEX records_of ON records (demo, hidden, device);
CREATE INDEX records_by_doubt ON records (demo, hidden, rank, probability);
CREATE INDEX records_by_finding ON records (demo, hidden, finding, verdict);
CREATE INDEX records_listed ON records (
    demo, hidden, number, id, rank, probability, finding, verdict, device, started, lesson, path, search
);
CREATE INDEX records_tried ON records (demo, analyser, classifier, id, analysis, decision);
CREATE INDEX records_hidden ON records (id) WHERE hidden;
CREATE INDEX records_at ON records (moment);
CREATE INDEX records_in ON records (event_id);
CREATE INDEX records_from ON records (station, brief);
CREATE INDEX records_to_group ON records (demo) WHERE NOT grouped;

-- 0: no verdict could be given; 1: one waits for a review; 2: they are confident; 3: reviewed.
CREATE VIEW ranks AS SELECT id, CASE
    WHEN EXISTS (SELECT 1 FROM unrenewed WHERE later = records.id) THEN 1
    WHEN EXISTS (SELECT 1 FROM lapsed WHERE lapsed.decision = records.analysis) THEN 1
    WHEN id IN (SELECT input FROM reviews) THEN iif(EXISTS (
        SELECT 1 FROM decisions d WHERE d.id IN (analysis, iif(records.verdict = '', NULL, decision))
        AND status = 'review' AND question NOT IN (SELECT question FROM reviews)
    ), 1, 3)
    WHEN coalesce(analysis, decision) IS NULL THEN 0
    WHEN reason != '' THEN 1
    ELSE 2
END AS ranked FROM records;
CREATE TRIGGER a_record_is_ranked AFTER INSERT ON records BEGIN
    UPDATE records SET rank = ranked FROM ranks WHERE records.id = NEW.id AND ranks.id = NEW.id AND rank != ranked;
END;
CREATE TRIGGER a_record_is_ranked_again AFTER UPDATE OF analysis, decision, verdict, reason ON records BEGIN
    UPDATE records SET rank = ranked FROM ranks WHERE records.id = NEW.id AND ranks.id = NEW.id AND rank != ranked;
END;
CREATE TRIGGER a_review_ranks_its_record AFTER INSERT ON reviews BEGIN
    UPDATE records SET rank = ranked FROM ranks WHERE records.id = NEW.input AND ranks.id = NEW.input;
END;

-- Made from the records, the pairs and the reviews, and only for listing. A recurring fault is a row too, which its
-- events name. inbox/events.py says what the columns hold.
CREATE TABLE events (
    id TEXT PRIMARY KEY,
    demo INTEGER NOT NULL,
    run TEXT NOT NULL DEFAULT '',
    lead TEXT NOT NULL,
    size INTEGER NOT NULL,
    severity REAL NOT NULL,
    doubtful INTEGER NOT NULL,
    reviewed INTEGER NOT NULL,
    moment REAL,
    station TEXT NOT NULL,
    feeder TEXT NOT NULL,
    place TEXT NOT NULL DEFAULT '',
    verdict TEXT NOT NULL,
    corrected TEXT NOT NULL DEFAULT '',
    fault TEXT NOT NULL DEFAULT '',
    found_cause TEXT NOT NULL DEFAULT '',  -- what it was, if no fault
    cause TEXT NOT NULL DEFAULT '',
    current REAL,
    duration REAL,
    analysis TEXT,
    account TEXT,
    simulated INTEGER NOT NULL DEFAULT 0,
    changed INTEGER NOT NULL DEFAULT 0,  -- the number of its last change
    members TEXT NOT NULL DEFAULT '',  -- its records and their analyses, so that a change to any of them is one to it
    search TEXT NOT NULL DEFAULT ''
);
CREATE INDEX events_of ON events (run) WHERE run != '';
CREATE INDEX events_by_worst ON events (demo, reviewed, severity DESC, moment DESC, id, run, fault, doubtful);
CREATE INDEX events_by_time ON events (demo, moment, id, run, fault, changed, severity);
CREATE INDEX events_by_station ON events (demo, station COLLATE NOCASE, feeder, id, run, fault);
CREATE INDEX events_by_fault ON events (demo, verdict, id, run, fault);
CREATE INDEX events_by_current ON events (demo, current, id, run, fault);
CREATE INDEX events_by_duration ON events (demo, duration, id, run, fault);
CREATE INDEX events_by_place ON events (demo, place, moment, severity) WHERE place != '';
CREATE INDEX events_by_cause ON events (demo, fault, cause, moment);
CREATE INDEX events_simulated ON events (demo, moment, simulated) WHERE simulated;
CREATE INDEX events_reviewed ON events (demo, moment, fault, doubtful, corrected, reviewed) WHERE reviewed;

-- An event's cause: a record's label, else what the analysis or its review found, else a confident class.
CREATE VIEW causes AS SELECT id, coalesce(
    (SELECT value FROM records r JOIN labels l
        ON l.number = (SELECT max(number) FROM labels WHERE input = r.id AND field = 'label')
        WHERE r.event_id = e.id AND value != '' ORDER BY l.number DESC),
    nullif(found_cause, ''),
    (SELECT r.verdict FROM records r JOIN decisions d ON d.id = r.decision
        WHERE r.event_id = e.id AND r.verdict != '' AND status = 'accepted' ORDER BY r.probability DESC),
    ''
) AS named FROM events e;
CREATE TRIGGER a_label_names_a_cause AFTER INSERT ON labels BEGIN
    UPDATE events SET cause = (SELECT named FROM causes WHERE id = events.id)
    WHERE id = (SELECT event_id FROM records WHERE id = NEW.input)
    AND cause != (SELECT named FROM causes WHERE id = events.id);
END;

-- Each change to an event, and each review or hiding of an input, in the order in which they were saved.
CREATE TABLE changes (
    number INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,  -- 'event' or 'input'
    id TEXT NOT NULL,
    demo INTEGER,  -- of an event, like its moment
    moment REAL,
    gone INTEGER NOT NULL DEFAULT 0,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
CREATE INDEX changes_of ON changes (id, number) WHERE subject = 'event';
CREATE INDEX changes_gone ON changes (number) WHERE gone;
CREATE TRIGGER an_event_comes AFTER INSERT ON events BEGIN
    INSERT INTO changes (subject, id, demo, moment) VALUES ('event', NEW.id, NEW.demo, NEW.moment);
    UPDATE events SET changed = last_insert_rowid() WHERE id = NEW.id;
END;
-- A row that differs is written whole, so any change to it names one of these columns.
CREATE TRIGGER an_event_changes AFTER UPDATE OF run, lead, cause ON events BEGIN
    INSERT INTO changes (subject, id, demo, moment) VALUES ('event', NEW.id, NEW.demo, NEW.moment);
    UPDATE events SET changed = last_insert_rowid() WHERE id = NEW.id;
END;
CREATE TRIGGER an_event_goes AFTER DELETE ON events BEGIN
    INSERT INTO changes (subject, id, demo, gone) VALUES ('event', OLD.id, OLD.demo, 1);
END;
CREATE TRIGGER an_input_is_reviewed AFTER INSERT ON reviews BEGIN
    INSERT INTO changes (subject, id) VALUES ('input', NEW.input);
    UPDATE records SET grouped = 0 WHERE id = NEW.input AND event_id != '';
END;
CREATE TRIGGER an_input_is_hidden AFTER UPDATE OF hidden ON records BEGIN
    INSERT INTO changes (subject, id) VALUES ('input', NEW.id);
END;

-- Each time that a breaker cleared a fault, and what each breaker's latest times show. Both are made with the events.
CREATE TABLE operations (
    event TEXT NOT NULL,
    place TEXT NOT NULL,
    demo INTEGER NOT NULL,
    record TEXT NOT NULL,
    moment REAL NOT NULL,
    seconds REAL NOT NULL,  -- from the trip to the clearing
    PRIMARY KEY (event, place)
) WITHOUT ROWID;
CREATE INDEX operations_at ON operations (demo, place, moment, seconds);
CREATE TABLE breakers (
    demo INTEGER NOT NULL,
    place TEXT NOT NULL,
    record TEXT NOT NULL,  -- of its latest operation
    operations INTEGER NOT NULL,
    early REAL NOT NULL,
    late REAL NOT NULL,
    chance REAL,
    PRIMARY KEY (demo, place)
) WITHOUT ROWID;

-- People's word that two records are, or are not, of one event.
CREATE TABLE pairs (one TEXT, other TEXT, together INTEGER NOT NULL, created TEXT NOT NULL, PRIMARY KEY (one, other));

-- The line register. A row with no line takes the one before it out.
CREATE TABLE lines (
    number INTEGER PRIMARY KEY,
    demo INTEGER NOT NULL,
    key TEXT NOT NULL,
    line TEXT NOT NULL,
    record TEXT NOT NULL,
    created TEXT NOT NULL
);
CREATE INDEX lines_of ON lines (key);

CREATE TABLE remembered (key TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Who changed what. `known` says how the person was known.
CREATE TABLE trail (
    number INTEGER PRIMARY KEY,
    created TEXT NOT NULL,
    person TEXT NOT NULL,
    known TEXT NOT NULL,
    what TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    about TEXT NOT NULL,
    search TEXT NOT NULL
);
CREATE INDEX trail_about ON trail (about);

-- `key` is the name without its letter case. Passwords, sessions and tokens are held only as hashes.
CREATE TABLE accounts (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    role INTEGER NOT NULL,
    hash TEXT NOT NULL,
    created TEXT NOT NULL
);
CREATE TABLE sessions (hash TEXT PRIMARY KEY, account TEXT NOT NULL REFERENCES accounts, ends REAL NOT NULL);
CREATE TABLE tokens (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    role INTEGER NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    created TEXT NOT NULL,
    maker TEXT NOT NULL
);
CREATE TABLE cookie_key (key BLOB NOT NULL);

CREATE TABLE watched_folders (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    kept INTEGER NOT NULL DEFAULT 0,  -- it is watched until someone says otherwise
    given INTEGER NOT NULL DEFAULT 0,  -- it is watched because the server was started with it
    added REAL NOT NULL,
    listed INTEGER NOT NULL DEFAULT 0,  -- whether all that it held when it was added has been seen
    trouble TEXT NOT NULL DEFAULT ''
);

-- What became of each file in a watched folder. A .cfg and its .dat are one.
CREATE TABLE watched_files (
    number INTEGER PRIMARY KEY,
    folder INTEGER NOT NULL REFERENCES watched_folders,
    key BLOB NOT NULL,
    directory BLOB NOT NULL,  -- inside the folder
    names BLOB NOT NULL,  -- joined by "/"
    stamp TEXT NOT NULL,  -- of their sizes and times
    weight INTEGER NOT NULL,  -- what reading it will cost
    in_a_job INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    news INTEGER NOT NULL,  -- it came after the folder was added
    state TEXT NOT NULL,
    seen REAL NOT NULL,  -- when it last changed
    due REAL,  -- when it is to be read; NULL if it is not
    taken REAL,  -- since when it is being read
    attempts INTEGER NOT NULL DEFAULT 0,  -- readings that began and never ended
    as_it_is INTEGER NOT NULL DEFAULT 0,  -- a person wants it read, whole or not
    content TEXT NOT NULL DEFAULT '',  -- the hash of what was last read,
    stored INTEGER NOT NULL DEFAULT 0,  -- how many of its records have been dealt with,
    problems TEXT NOT NULL DEFAULT '[]',  -- and why some of those gave no verdict
    paired TEXT NOT NULL DEFAULT '{}',  -- the stamps of its .cfg and .dat, when they were last read as one record's
    reason TEXT NOT NULL DEFAULT '',
    ended REAL,
    UNIQUE (folder, key)
);
CREATE INDEX watched_files_due ON watched_files (folder, due) WHERE due IS NOT NULL;
CREATE INDEX watched_files_next ON watched_files (folder, in_a_job, turn != 0, turn = 3, news DESC, seen DESC, key)
WHERE due IS NOT NULL;
CREATE INDEX watched_files_in ON watched_files (folder, state, ended);
CREATE INDEX watched_files_by_turn ON watched_files (folder, turn);
CREATE INDEX watched_files_holding ON watched_files (content);

-- The records and runs that watched files have given.
CREATE TABLE watched_inputs (
    file INTEGER NOT NULL REFERENCES watched_files ON DELETE CASCADE,
    path TEXT NOT NULL,
    input TEXT NOT NULL,
    replaced INTEGER NOT NULL,  -- by a later content of that path: 1; 2 if it was hidden for that
    content TEXT NOT NULL,  -- the hash of the file's bytes then,
    size INTEGER NOT NULL,  -- their number, if it is a table,
    stale TEXT NOT NULL,  -- and the ending of the half of a pair that may have been an earlier record's
    PRIMARY KEY (file, path, input)
) WITHOUT ROWID;
CREATE INDEX watched_inputs_of ON watched_inputs (input);

CREATE TABLE destinations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    address TEXT NOT NULL UNIQUE,  -- with its secrets
    least INTEGER NOT NULL,  -- the lowest severity that it is told of
    generators INTEGER NOT NULL  -- whether it is told of alarms and oscillations
);

-- The records and runs that people may be told of.
CREATE TABLE news (
    input TEXT PRIMARY KEY,
    decision TEXT,  -- a run's
    audience INTEGER NOT NULL,  -- the last destination that there was when it came
    pending INTEGER NOT NULL  -- whether it, or its event, has changed since it was last weighed
) WITHOUT ROWID;
CREATE INDEX news_pending ON news (pending) WHERE pending;
CREATE TRIGGER a_placed_record_is_weighed_again AFTER UPDATE OF grouped ON records
WHEN NEW.grouped AND NOT OLD.grouped AND NEW.event_id != ''
BEGIN UPDATE news SET pending = 1 WHERE input IN (SELECT id FROM records WHERE event_id = NEW.event_id); END;

-- By record, and not by event, since events merge, split and change their ids.
CREATE TABLE told (
    input TEXT NOT NULL,
    destination INTEGER NOT NULL REFERENCES destinations ON DELETE CASCADE,
    PRIMARY KEY (input, destination)
) WITHOUT ROWID;

CREATE TABLE outbox (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    destination INTEGER NOT NULL REFERENCES destinations ON DELETE CASCADE,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    page TEXT NOT NULL,  -- that it links to
    old INTEGER NOT NULL,  -- its event is of these days: 0; has no date: 1; is older: 2
    state TEXT NOT NULL,
    created REAL NOT NULL,
    due REAL NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    unsure INTEGER NOT NULL DEFAULT 0,  -- a sending began, and how it ended is not known
    reason TEXT NOT NULL DEFAULT '',
    sent REAL
);
CREATE INDEX outbox_of ON outbox (destination, state, due);
CREATE INDEX outbox_of_old ON outbox (destination, created) WHERE old;
