-- JSON, with sealed passwords: the launch options that it was given, and those that it has kept from its launches.
ALTER TABLE browser_profiles ADD COLUMN launch_options TEXT;
ALTER TABLE browser_profiles ADD COLUMN kept_options TEXT;

-- Times are seconds since 1970.
ALTER TABLE accounts ADD COLUMN last_leased REAL NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN rests_until REAL NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN needs_sign_in INTEGER NOT NULL DEFAULT 0;
CREATE INDEX accounts_by_profile ON accounts (profile_alias);
CREATE INDEX accounts_by_last_lease ON accounts (last_leased, id);

CREATE TABLE leases (
    account_id INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE
);

CREATE TABLE savepoints (
    owner INTEGER NOT NULL,
    name TEXT NOT NULL,
    -- Whose logins it has, and whose proxy and policy therefore hold for it.
    profile_alias TEXT REFERENCES browser_profiles ON DELETE CASCADE,
    saved_at REAL NOT NULL,
    tabs INTEGER NOT NULL,
    -- JSON: a `Content`.
    content BLOB NOT NULL,
    PRIMARY KEY (owner, name)
);
