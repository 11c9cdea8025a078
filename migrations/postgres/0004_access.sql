-- The person behind an API token: who made it, or made the token that did. One from the command line has no row.
CREATE TABLE token_people (
    token_id TEXT PRIMARY KEY,
    user_id TEXT NOT NULL
);

-- Removed people's accounts at the identity provider, which stay theirs under any address.
CREATE TABLE former_identities (
    user_id TEXT PRIMARY KEY,
    oidc_issuer TEXT NOT NULL,
    oidc_subject TEXT NOT NULL
);

-- Where the credentials of the server and of each agent may be sent.
CREATE TABLE credential_pins (
    holder TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The audit trail knows who made each token so far. A name can be used again, even at the same moment.
INSERT INTO token_people (token_id, user_id)
WITH RECURSIVE
    tokens AS (
        SELECT id, name, created_at, ROW_NUMBER() OVER (PARTITION BY name, created_at ORDER BY id) AS turn
        FROM api_tokens
    ),
    notes AS (
        SELECT actor, subject, recorded_at, ROW_NUMBER() OVER (PARTITION BY subject, recorded_at ORDER BY serial) AS turn
        FROM audit_notes WHERE action = 'created the API token'
    ),
    makers AS (
        SELECT id, actor FROM tokens JOIN notes ON subject = name AND recorded_at = created_at AND notes.turn = tokens.turn
    ),
    people (token_id, user_id) AS (
        SELECT id, substr(actor, 6) FROM makers WHERE actor LIKE 'user:%'
        UNION
        SELECT id, user_id FROM makers JOIN people ON actor = 'token:' || token_id
    )
SELECT token_id, user_id FROM people;

-- The tokens of people who have been removed end now, and so do links from tokens that may no longer make one.
INSERT INTO audit_notes (serial, after_position, recorded_at, actor, action, subject, detail)
SELECT (SELECT MAX(serial) FROM audit_notes) + ROW_NUMBER() OVER (ORDER BY token_id), (SELECT position FROM log_head),
    (extract(epoch FROM now()) * 1000000)::BIGINT, 'system', 'revoked the API token', name, 'since ' || email || ' was removed'
FROM api_tokens JOIN token_people ON token_id = api_tokens.id JOIN former_users ON former_users.id = user_id
WHERE revoked_at IS NULL;

UPDATE api_tokens SET revoked_at = (extract(epoch FROM now()) * 1000000)::BIGINT
WHERE revoked_at IS NULL AND id IN (SELECT token_id FROM token_people JOIN former_users ON former_users.id = user_id);

DELETE FROM user_links WHERE made_by IN (
    SELECT 'token:' || token_id FROM token_people
    WHERE token_people.user_id NOT IN (SELECT id FROM users WHERE role IN ('admin', 'owner'))
);

-- Single sign-on admitted anyone, so those who came uninvited sign in again under the new rule.
DELETE FROM sign_ins WHERE user_id IN (SELECT id FROM users WHERE role_follows_groups = 1);
