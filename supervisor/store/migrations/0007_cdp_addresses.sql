-- The tokens of `get_cdp_url`. Each opens one session, and nothing else.
CREATE TABLE cdp_addresses (
    digest TEXT PRIMARY KEY,
    -- As in sessions.
    owner INTEGER NOT NULL,
    name TEXT,
    connection TEXT,
    -- Only for a session that ends with its connection, and takes its addresses along.
    session_id TEXT REFERENCES sessions (id) ON DELETE CASCADE,
    -- Sealed JSON: the `Client` that asked, since its flags may hold passwords.
    client TEXT NOT NULL,
    -- Seconds since 1970.
    used_at REAL NOT NULL
);
CREATE INDEX cdp_addresses_by_session ON cdp_addresses (session_id);
