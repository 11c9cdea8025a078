-- What GitHub last said about a repository's releases. It names people, so it is not in the log.
CREATE TABLE release_notes (
    repository TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
