-- How far each run of a flow has come, so that one which is asked for again goes on, and sends nothing twice.
CREATE TABLE flow_runs (
    owner INTEGER NOT NULL,
    -- As in once_keys.
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    -- Seconds since 1970. NULL if its caller has chosen the key: it then lasts as a `once` key does.
    expires_at REAL,
    -- JSON: a `Run`. It holds what was extracted, and none of the values that were typed.
    run TEXT NOT NULL,
    PRIMARY KEY (owner, scope, key)
);

-- History has these now, in a file of its own that can be turned off and deleted.
UPDATE steps SET actions = NULL;
