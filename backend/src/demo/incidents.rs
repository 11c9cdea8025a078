//! What goes wrong in the demo's last hours. Each service is one whose last place is a release behind.

use goliash_shared::time::Span;

use super::schedule::{Slot, Trouble};

/// How long before the end, the service, and what happens to its last place.
type Incident = (Span, &'static str, fn(&mut Slot));

pub const INCIDENTS: [Incident; 8] = [
    (Span::minutes(260), "invoice-pdf", |slot| slot.release += 2),
    (Span::minutes(235), "invoice-pdf", |slot| slot.release -= 2),
    (Span::minutes(200), "payments-api", |slot| slot.trouble = Some(Trouble::Crashing)),
    (Span::minutes(185), "payments-api", |slot| slot.trouble = None),
    (Span::minutes(95), "indexer", |slot| slot.trouble = Some(Trouble::Stuck)),
    (Span::minutes(50), "payments-api", |slot| slot.edits = 1),
    (Span::minutes(35), "payments-api", |slot| slot.edits = 2),
    (Span::minutes(20), "payments-api", |slot| slot.trouble = Some(Trouble::Crashing)),
];
