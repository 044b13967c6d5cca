CREATE TABLE sign_outs (id TEXT PRIMARY KEY, document TEXT NOT NULL);
CREATE TABLE server (id TEXT PRIMARY KEY);
INSERT INTO server VALUES (lower(hex(randomblob(6))));
