-- The entries of Updates that each rule's digests have told, where no event stands behind them, and when the rule last looked.
CREATE TABLE notification_changes (
    rule_id BIGINT PRIMARY KEY,
    looked_at BIGINT NOT NULL,
    told TEXT NOT NULL
);
