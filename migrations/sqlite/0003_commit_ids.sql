-- The random ids of the last commits, newest first. A process that misses its own knows that the database went back.
ALTER TABLE log_head ADD COLUMN commit_ids TEXT NOT NULL DEFAULT '';
