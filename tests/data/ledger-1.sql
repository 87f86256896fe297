CREATE TABLE hits (id TEXT PRIMARY KEY, at REAL NOT NULL, session TEXT NOT NULL, rule TEXT NOT NULL, tool TEXT, certain INTEGER, seen INTEGER, total INTEGER, unit TEXT, kind TEXT, told TEXT, needs INTEGER, cause TEXT, name TEXT, outcome TEXT, note TEXT, note_chars INTEGER);
CREATE INDEX hits_by_session ON hits (session);
INSERT INTO hits VALUES ('0123456789abcdef', 1798180000.0, 'session', 'web-head-tail', 'web_extract', 1, 14879, 60000, 'chars', '', 'MODEL', 61000, '0011223344556677', '8899aabbccddeeff', 'shown', '', 0);
PRAGMA user_version = 1
