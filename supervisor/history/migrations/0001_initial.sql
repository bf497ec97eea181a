-- Times are seconds since 1970.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    label TEXT NOT NULL,
    owner INTEGER NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL,
    -- The last one that it used.
    profile TEXT,
    executable TEXT
);
CREATE INDEX sessions_by_label ON sessions (label);

-- Calls, and events between them. The oldest are deleted first.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    -- The id under which its client sends it again.
    call INTEGER,
    started_at REAL NOT NULL,
    -- 'ok', 'cancelled', an error code, or 'event'. NULL while a call runs.
    outcome TEXT,
    -- JSON: a `Record`, masked.
    record TEXT NOT NULL,
    UNIQUE (session_id, number)
);
CREATE INDEX failed_steps ON steps (session_id, outcome) WHERE outcome NOT IN ('ok', 'event');

CREATE TABLE pictures (
    step INTEGER PRIMARY KEY REFERENCES steps (id) ON DELETE CASCADE,
    -- Why there is none, or what to know of it.
    note TEXT NOT NULL,
    jpeg BLOB
);

-- Has a row while a supervisor has this file open. One that is still there at a start tells of a death.
CREATE TABLE writer (pid INTEGER NOT NULL, started REAL NOT NULL, boot TEXT NOT NULL);
