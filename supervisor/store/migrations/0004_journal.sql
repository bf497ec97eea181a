-- The journal: each call that may change something, written before it begins and after it ends. It holds no arguments.
-- A row outlives its session and its instance.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    -- The id under which its client sends it again.
    call INTEGER NOT NULL UNIQUE,
    owner INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    session_name TEXT,
    instance_id INTEGER,
    tool TEXT NOT NULL,
    -- Seconds since 1970.
    started_at REAL NOT NULL,
    ended_at REAL,
    -- 'ok' or an error code. NULL until it has ended.
    outcome TEXT,
    -- JSON: what is known of its input and its writing requests.
    facts TEXT NOT NULL,
    -- JSON: what it did, with the resolved targets. Masked.
    actions TEXT,
    -- JSON: a management tool's reply, for as long as its client may send the call again.
    reply TEXT
);
CREATE INDEX steps_with_reply ON steps (ended_at) WHERE reply IS NOT NULL;

-- The `once` keys that are used up. Old replies are dropped to save room, and keys never are.
CREATE TABLE once_keys (
    id INTEGER PRIMARY KEY,
    owner INTEGER NOT NULL,
    -- A session's name, or '~' and the id of a session that ends with its connection.
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    call INTEGER NOT NULL UNIQUE,
    tool TEXT NOT NULL,
    -- Of the arguments, under a key that is not in this file.
    digest TEXT NOT NULL,
    outcome TEXT,
    -- JSON, masked.
    reply TEXT,
    UNIQUE (owner, scope, key)
);
CREATE INDEX once_keys_with_reply ON once_keys (id, length(reply)) WHERE reply IS NOT NULL;
CREATE INDEX once_keys_of_connections ON once_keys (scope) WHERE scope GLOB '~*';
