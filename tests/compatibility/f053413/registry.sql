BEGIN TRANSACTION;
CREATE TABLE accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    profile_alias TEXT NOT NULL REFERENCES browser_profiles ON DELETE CASCADE,
    username TEXT NOT NULL,
    platform TEXT,
    identifier TEXT,
    metadata TEXT,
    -- JSON: where its secrets may be typed. They are sealed with this text, and open only with it.
    origins TEXT NOT NULL DEFAULT '[]',
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))
);
INSERT INTO "accounts" VALUES(1,'shop','ada','shop','ada@shop.test','Prefers tea','["http://shop.test"]','2026-12-27T13:08:16Z');
CREATE TABLE browser_instances (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    profile_alias TEXT UNIQUE REFERENCES browser_profiles,
    account_id INTEGER REFERENCES accounts ON DELETE SET NULL,
    state TEXT NOT NULL,
    keep_alive INTEGER NOT NULL,
    restarts INTEGER NOT NULL DEFAULT 0,
    failure TEXT,
    worker_pid INTEGER,
    browser_pid INTEGER,
    -- JSON: how to launch it, and how to find its present worker.
    plan TEXT NOT NULL,
    worker TEXT,
    started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))
);
INSERT INTO "browser_instances" VALUES(2,'shop',1,'sleeping',1,0,NULL,NULL,NULL,'{"spec":{"executable":"@BROWSER@","headless":true,"shared":true,"user_data_dir":"@HOME@/user-data/shop","sandbox":null,"environment":{},"browser_options":{"proxy":{"server":"http://@PROXY@","username":"proxy-user","password":"McrA8wBCT0W/6ZyM12dqZTXCQOdPvjlS+GNN3kwtHg=="}},"context_options":{"timezone_id":"Asia/Tokyo"},"policy":{},"blocked_resources":[],"remote":false,"device":null,"init_scripts":[],"cdp_endpoint":null,"bridge_token":""},"options":{"timezone_id":"Asia/Tokyo"},"owner":0,"storage_state_path":null,"copy_of":null,"party":"d90886def205f7fe"}',NULL,'2026-12-27T13:08:22Z');
INSERT INTO "browser_instances" VALUES(3,NULL,NULL,'sleeping',0,0,NULL,NULL,NULL,'{"spec":{"executable":"@SHELL@","headless":true,"shared":false,"user_data_dir":null,"sandbox":null,"environment":{},"browser_options":{"proxy":{"server":"http://@PROXY@","username":"proxy-user","password":"McrA8wBCT0W/6ZyM12dqZTXCQOdPvjlS+GNN3kwtHg=="}},"context_options":{},"policy":{},"blocked_resources":[],"remote":false,"device":null,"init_scripts":[],"cdp_endpoint":null,"bridge_token":""},"options":{},"owner":0,"storage_state_path":null,"copy_of":null,"party":"48385178ccce42cb"}',NULL,'2026-12-27T13:08:28Z');
CREATE TABLE browser_profiles (
    -- NOCASE, since an alias names a folder and some file systems fold case.
    alias TEXT PRIMARY KEY COLLATE NOCASE,
    executable_path TEXT,
    storage_state_path TEXT,
    description TEXT,
    fingerprint_path TEXT,
    proxy_server TEXT,
    proxy_username TEXT,
    -- Sealed by the vault.
    proxy_password TEXT,
    proxy_bypass TEXT,
    allowed_origins TEXT,
    blocked_origins TEXT,
    -- NULL for the home's user-data/ALIAS.
    user_data_dir TEXT,
    -- The machine on which it ran last.
    node TEXT,
    -- Where `browserfleet import` took it from, so that a second run knows it.
    imported_from TEXT,
    -- Of the storage state file as we last read or wrote it.
    storage_state_digest TEXT,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    last_used TEXT
);
INSERT INTO "browser_profiles" VALUES('spare',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'https://example.test',NULL,NULL,NULL,NULL,NULL,'2026-12-27T13:08:15Z',NULL);
INSERT INTO "browser_profiles" VALUES('shop',NULL,NULL,'Buys things',NULL,'http://@PROXY@','proxy-user','McrA8wBCT0W/6ZyM12dqZTXCQOdPvjlS+GNN3kwtHg==',NULL,NULL,NULL,NULL,'local',NULL,NULL,'2026-12-27T13:08:15Z','2026-12-27T13:08:22Z');
CREATE TABLE jar_entries (
    jar TEXT NOT NULL REFERENCES jars ON DELETE CASCADE,
    origin TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (jar, origin, key)
);
INSERT INTO "jar_entries" VALUES('shop///','','["user", "shop.test", "/", ""]','{"name": "user", "value": "ada", "domain": "shop.test", "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax"}');
INSERT INTO "jar_entries" VALUES('shop///','http://shop.test','"cart"','"tea"');
INSERT INTO "jar_entries" VALUES('/3/48385178ccce42cb/','','["user", "shop.test", "/", ""]','{"name": "user", "value": "bob", "domain": "shop.test", "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax"}');
INSERT INTO "jar_entries" VALUES('/3/48385178ccce42cb/','http://shop.test','"cart"','"coffee"');
CREATE TABLE jar_origins (
    jar TEXT NOT NULL REFERENCES jars ON DELETE CASCADE,
    origin TEXT NOT NULL,
    stale INTEGER NOT NULL,
    PRIMARY KEY (jar, origin)
);
INSERT INTO "jar_origins" VALUES('shop///','',0);
INSERT INTO "jar_origins" VALUES('shop///','http://shop.test',0);
INSERT INTO "jar_origins" VALUES('/3/48385178ccce42cb/','',1);
INSERT INTO "jar_origins" VALUES('/3/48385178ccce42cb/','http://shop.test',1);
CREATE TABLE jars (
    name TEXT PRIMARY KEY,
    profile_alias TEXT REFERENCES browser_profiles ON DELETE CASCADE,
    instance_id INTEGER REFERENCES browser_instances ON DELETE CASCADE,
    session_id TEXT REFERENCES sessions ON DELETE CASCADE
);
INSERT INTO "jars" VALUES('shop///','shop',NULL,NULL);
INSERT INTO "jars" VALUES('/3/48385178ccce42cb/',NULL,3,'48385178ccce42cb');
CREATE TABLE seats (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    instance_id INTEGER NOT NULL REFERENCES browser_instances ON DELETE CASCADE,
    -- JSON: its tabs, and what it has yet to be told.
    seat TEXT NOT NULL,
    PRIMARY KEY (session_id, instance_id)
);
INSERT INTO "seats" VALUES('d90886def205f7fe',2,'{"state":{"tabs":[{"url":"http://shop.test/orders","shown_url":"http://shop.test/orders","title":"Shop","posted":false,"has_opener":false,"number":1,"context":"","emulation":{},"target_id":"26F1CA91CE72FE428A00E3D899FC3DC8","borrowed":false},{"url":"http://shop.test/me","shown_url":"http://shop.test/me","title":"Shop","posted":false,"has_opener":false,"number":2,"context":"","emulation":{},"target_id":"008568E1B93857363AB7E7D5FCDEFDA9","borrowed":false}],"current":1,"viewport":[900,700],"contexts":[],"routes":[],"offline":false},"notices":["The supervisor was shut down, and instance 2 was restarted. Logins and tabs are restored; form input, page memory, history and earlier refs are lost."]}');
INSERT INTO "seats" VALUES('48385178ccce42cb',3,'{"state":{"tabs":[{"url":"http://shop.test/me","shown_url":"http://shop.test/me","title":"Shop","posted":false,"has_opener":false,"number":1,"context":"","emulation":{},"target_id":"5F857043329CAA79F7D4B52346AE7C5C","borrowed":false}],"current":0,"viewport":[900,700],"contexts":[],"routes":[],"offline":false},"notices":["The supervisor was shut down, and instance 3 was restarted. Logins and tabs are restored; form input, page memory, history and earlier refs are lost."]}');
CREATE TABLE secrets (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    sealed TEXT NOT NULL,
    PRIMARY KEY (account_id, name)
);
INSERT INTO "secrets" VALUES(1,'password','w+AWt45vTxU90UHkxn0aNaQtWS50WYdtJbyZW3gO');
INSERT INTO "secrets" VALUES(1,'totp','JH5SopspoyJPaY/e9CX1F8pJUTaQjGNu/4vuovT30T4zkbJGCzJNYyf675fh9EpdKA==');
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    -- NULL for a shim's private session.
    name TEXT,
    -- The token that it belongs to, or 0 for local clients.
    owner INTEGER NOT NULL,
    -- The shim that it ends with, if any.
    connection TEXT,
    active_instance_id INTEGER,
    -- Every ref that it has been shown is lower.
    ref_ceiling INTEGER NOT NULL,
    -- Why its active instance is gone, until it has been told.
    farewell TEXT
);
INSERT INTO "sessions" VALUES('353f45375f168c32','cli',0,NULL,NULL,504,NULL);
INSERT INTO "sessions" VALUES('d90886def205f7fe','buyer',0,NULL,2,504,NULL);
INSERT INTO "sessions" VALUES('48385178ccce42cb','visitor',0,NULL,3,504,NULL);
CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    digest TEXT NOT NULL UNIQUE,
    grants TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))
);
INSERT INTO "tokens" VALUES(1,'operator','8a23d08214d7a273da5d7fca3cae9a8cd3ddd1b442e5984766c62147a04d068e','{"admin":true,"profiles":[],"tools":[],"extension":false,"private_network":false,"no_scripts":false}','2026-12-27T13:08:32Z');
INSERT INTO "tokens" VALUES(2,'agent','a2b0de18e65c3180ea3856057679d3ef839cfb7c4b32f8c37a2de614255d2aef','{"admin":false,"profiles":["shop"],"tools":[],"extension":false,"private_network":false,"no_scripts":true}','2026-12-27T13:08:33Z');
CREATE TABLE vault (salt BLOB NOT NULL, fingerprint BLOB NOT NULL);
INSERT INTO "vault" VALUES(X'EB6F7F4888DF4E8098976CDA5D0ED867',X'083D9A4CBD6636F34A339D8D71C998427BC778CBBD1823F4A63ADCE91C2890E2');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('accounts',1);
INSERT INTO "sqlite_sequence" VALUES('browser_instances',3);
INSERT INTO "sqlite_sequence" VALUES('tokens',2);
COMMIT;
PRAGMA user_version = 1;
