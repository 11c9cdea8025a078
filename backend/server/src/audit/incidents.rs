//! Puts the incidents of the record into words.

use goliash_core::log::incident::{Correction, Incident};
use goliash_shared::time::{Span, Timestamp};

use super::told::Told;

pub fn tell(incident: Incident) -> Told {
    let whole_seconds = |time: Timestamp| Timestamp::from_seconds(time.seconds());
    let (action, subject, detail) = match incident {
        Incident::Rewound { from, until, position, hash } => (
            "recorded a reporting gap, because",
            "the database went back in time",
            format!(
                "what was written from about {} until {} is lost; the log had ended at event {position}, with the hash {}",
                whole_seconds(from),
                whole_seconds(until),
                hex::encode(hash)
            ),
        ),
        Incident::ClockCorrected(Correction { ahead_micros, .. }) => (
            "corrected the times of",
            "the latest events",
            format!("the clock had been {} ahead", Span::seconds(ahead_micros / 1_000_000)),
        ),
        Incident::Repaired { position, former_hash, set_aside } => (
            "repaired",
            "the log",
            format!(
                "the chain was broken at event {position}; events set aside: {set_aside}; the last hash had been {}",
                hex::encode(former_hash)
            ),
        ),
        Incident::SetAside { body } if body.is_empty() => {
            ("marked the place of", "a missing event", String::new())
        }
        Incident::SetAside { .. } => ("made", "a change that a repair set aside", String::new()),
    };
    Told {
        action: action.to_owned(),
        subject: subject.to_owned(),
        detail: Some(detail).filter(|detail| !detail.is_empty()),
    }
}
