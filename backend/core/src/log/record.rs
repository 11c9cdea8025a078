//! An event in its envelope, and the hash chain that ties it to those before.

use goliash_shared::time::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::event::Event;

pub type Hash = [u8; 32];

/// A place in the log. The hash vouches for every event up to it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// Counts from 1, with no gaps; 0 is the empty log.
    pub position: u64,
    pub hash: Hash,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub link: Link,
    pub recorded_at: Timestamp,
    pub event: Event,
}

/// A row of the `events` table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SealedRecord {
    pub position: i64,
    pub workspace_id: i64,
    pub recorded_at: i64,
    /// Who caused it, as an id.
    pub actor: String,
    pub body: Vec<u8>,
    pub hash: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LogError {
    #[error("event {0} is missing from the log; restore a backup, or run `goliash log repair`")]
    Missing(u64),
    #[error(
        "event {0} does not match its hash, so it was damaged or altered; restore a backup, or run `goliash log repair`"
    )]
    Altered(u64),
    #[error("event {0} was written by a newer version of Goliash; upgrade this one")]
    Newer(u64),
    #[error("event {position} cannot be applied: {reason}")]
    Unfoldable { position: u64, reason: String },
}

impl SealedRecord {
    /// The only workspace there is.
    pub const WORKSPACE: i64 = 1;

    /// Makes `event` the record after `previous`.
    pub fn seal(previous: Link, recorded_at: Timestamp, actor: &str, event: &Event) -> (Self, Link) {
        let position = previous.position + 1;
        let mut sealed = Self {
            position: position.cast_signed(),
            workspace_id: Self::WORKSPACE,
            recorded_at: recorded_at.micros(),
            actor: actor.to_owned(),
            body: postcard::to_stdvec(event).expect("stored types hold nothing that postcard cannot write"),
            hash: Vec::new(),
        };
        let hash = sealed.hash_after(previous);
        sealed.hash = hash.to_vec();
        (sealed, Link { position, hash })
    }

    /// Checks that this is the record after `previous`, and gives its own place.
    pub fn check(&self, previous: Link) -> Result<Link, LogError> {
        let position = previous.position + 1;
        if self.position != position.cast_signed() {
            return Err(LogError::Missing(position));
        }
        let hash = self.hash_after(previous);
        if self.hash != hash {
            return Err(LogError::Altered(position));
        }
        Ok(Link { position, hash })
    }

    /// Checks it, and decodes it.
    pub fn open(&self, previous: Link) -> Result<Record, LogError> {
        let link = self.check(previous)?;
        // The bytes are as written, so a body that does not decode comes from code that knows more events.
        let event = self.event().ok_or(LogError::Newer(link.position))?;
        Ok(Record { link, recorded_at: Timestamp::from_micros(self.recorded_at), event })
    }

    /// Its body decoded, whether or not its hash is right.
    pub fn event(&self) -> Option<Event> {
        let (event, rest) = postcard::take_from_bytes(&self.body).ok()?;
        rest.is_empty().then_some(event)
    }

    fn hash_after(&self, previous: Link) -> Hash {
        Sha256::new()
            .chain_update(previous.hash)
            .chain_update(self.position.to_be_bytes())
            .chain_update(self.workspace_id.to_be_bytes())
            .chain_update(self.recorded_at.to_be_bytes())
            .chain_update((self.actor.len() as u64).to_be_bytes())
            .chain_update(&self.actor)
            .chain_update(&self.body)
            .finalize()
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sealed() -> SealedRecord {
        SealedRecord::seal(Link::default(), Timestamp::from_seconds(1), "cli", &Event::RuleDeleted { id: 7 })
            .0
    }

    #[test]
    fn a_change_to_any_part_of_a_record_is_noticed() {
        assert_eq!(sealed().open(Link::default()).unwrap().event, Event::RuleDeleted { id: 7 });
        let changes: [fn(&mut SealedRecord); 5] = [
            |record| record.workspace_id += 1,
            |record| record.recorded_at += 1,
            |record| record.actor.push('x'),
            |record| record.body[1] ^= 1,
            |record| record.hash[0] ^= 1,
        ];
        for change in changes {
            let mut record = sealed();
            change(&mut record);
            assert_eq!(record.open(Link::default()), Err(LogError::Altered(1)));
        }
        assert_eq!(sealed().open(Link { position: 0, hash: [1; 32] }), Err(LogError::Altered(1)));
        assert_eq!(SealedRecord { position: 2, ..sealed() }.open(Link::default()), Err(LogError::Missing(1)));
    }

    #[test]
    fn an_unknown_variant_or_leftover_bytes_mean_a_newer_writer() {
        for body in [vec![120, 0], [sealed().body, vec![0]].concat()] {
            let mut record = SealedRecord { body, ..sealed() };
            record.hash = record.hash_after(Link::default()).to_vec();
            assert_eq!(record.open(Link::default()), Err(LogError::Newer(1)));
        }
    }
}
