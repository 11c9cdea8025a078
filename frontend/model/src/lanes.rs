//! Stretches of time on a lane.

use goliash_shared::time::Timestamp;

/// Oldest first, with those that overlap made one.
pub fn joined(mut spans: Vec<(Timestamp, Timestamp)>) -> Vec<(Timestamp, Timestamp)> {
    spans.sort_by_key(|(from, _)| *from);
    spans.dedup_by(|(from, to), (_, end)| {
        let overlaps = from <= end;
        if overlaps {
            *end = (*to).max(*end);
        }
        overlaps
    });
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_spans_become_one() {
        let spans = |pairs: &[(i64, i64)]| {
            pairs
                .iter()
                .map(|(from, to)| (Timestamp::from_seconds(*from), Timestamp::from_seconds(*to)))
                .collect::<Vec<_>>()
        };
        assert_eq!(joined(spans(&[(7, 8), (1, 5), (2, 3), (5, 6)])), spans(&[(1, 6), (7, 8)]));
    }
}
