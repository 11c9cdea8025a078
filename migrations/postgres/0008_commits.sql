-- What Git hosts have said about commits. It names people, so it is not in the log, and it expires.
CREATE TABLE git_answers (
    question TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE INDEX git_answers_by_expiry ON git_answers (expires_at);
