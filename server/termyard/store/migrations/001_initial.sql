-- Each row is one pydantic model as JSON. The server reads a table once, at start-up, in the order of `rowid`.
CREATE TABLE sessions (id TEXT PRIMARY KEY, document TEXT NOT NULL);
CREATE TABLE nodes (id TEXT PRIMARY KEY, document TEXT NOT NULL);
CREATE TABLE presets (id TEXT PRIMARY KEY, document TEXT NOT NULL);
CREATE TABLE devices (id TEXT PRIMARY KEY, document TEXT NOT NULL);
