-- From here on the log holds events that format 1 cannot read. This migration's number keeps such a server away.
DELETE FROM checkpoints WHERE fold_version < 3;
