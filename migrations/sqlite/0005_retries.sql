-- Only sending reads these columns, so commands can still list the deliveries of a database that lacks them.

-- What a receiver tells a repeat by. `id` will not do, since a restored database gives it out again.
ALTER TABLE notification_deliveries ADD COLUMN delivery_key TEXT NOT NULL DEFAULT '';
-- Whether later messages wait for this one: blocking, passable or set_aside.
ALTER TABLE notification_deliveries ADD COLUMN queue_state TEXT NOT NULL DEFAULT 'blocking';
-- The recipients that have a mail, as JSON.
ALTER TABLE notification_deliveries ADD COLUMN reached TEXT NOT NULL DEFAULT '[]';
-- `error` with no host, address or text of the receiver's.
ALTER TABLE notification_deliveries ADD COLUMN cause TEXT NOT NULL DEFAULT '';
-- The microseconds that it had been failing for at `counted_at`.
ALTER TABLE notification_deliveries ADD COLUMN failing_for BIGINT NOT NULL DEFAULT 0;
ALTER TABLE notification_deliveries ADD COLUMN counted_at BIGINT;

UPDATE notification_deliveries SET delivery_key = channel_id || '-' || id;
UPDATE notification_deliveries SET cause = 'it failed before the upgrade, and an admin can see why' WHERE error <> '';
