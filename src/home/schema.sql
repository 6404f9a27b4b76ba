-- docs/formats.md describes these tables.

CREATE TABLE records (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    json BLOB NOT NULL,
    PRIMARY KEY (kind, id)
) STRICT;

CREATE TABLE settings (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT;

CREATE TABLE games (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person TEXT NOT NULL,
    identity INTEGER NOT NULL,
    played TEXT UNIQUE,
    account TEXT NOT NULL,
    color TEXT NOT NULL,
    rating INTEGER,
    opponent TEXT NOT NULL,
    opponent_rating INTEGER,
    result TEXT,
    speed TEXT,
    time_control TEXT,
    opening TEXT,
    date TEXT NOT NULL,
    moment INTEGER NOT NULL,
    plies INTEGER NOT NULL,
    given_plies INTEGER NOT NULL,
    is_whole INTEGER NOT NULL,
    words TEXT NOT NULL,
    is_searched INTEGER NOT NULL DEFAULT FALSE,
    UNIQUE (person, identity)
) STRICT;
CREATE INDEX games_in_order ON games (person, moment, id);

-- Apart from the rows, so that a search reads none of it.
CREATE TABLE pgns (
    game INTEGER PRIMARY KEY REFERENCES games ON DELETE CASCADE,
    pgn TEXT NOT NULL
) STRICT;

CREATE TABLE cards (
    id TEXT NOT NULL,
    review TEXT,
    game INTEGER REFERENCES games ON DELETE CASCADE,
    difficulty INTEGER,
    motifs TEXT NOT NULL,
    json TEXT NOT NULL
) STRICT;
CREATE INDEX cards_by_id ON cards (id);
CREATE INDEX cards_by_game ON cards (game);

CREATE TABLE practice (
    id TEXT PRIMARY KEY,
    tries INTEGER NOT NULL,
    streak INTEGER NOT NULL,
    due INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    stability REAL NOT NULL,
    difficulty REAL NOT NULL
) STRICT;
