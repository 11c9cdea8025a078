use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

pub const DEFAULT_TIMELINE_SLOTS: u32 = 120;
pub const MAX_TIMELINE_SLOTS: u32 = 1000;

/// The query of `GET timeline`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimelineQuery {
    /// The period starts at `from`, and ends just before `to`. It may reach beyond the retention and the present.
    pub from: Timestamp,
    pub to: Timestamp,
    /// How many equal parts the period is cut into, from 1 to 1,000.
    pub slots: Option<u32>,
    /// The moment whose neighbours are wanted, and now unless given.
    pub at: Option<Timestamp>,
    /// An id or a name.
    pub target: Option<String>,
    /// Event types with commas between them; `deployed,version_changed,removed` unless given.
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

/// `GET timeline`: when the events of the history happened.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    /// The slots that hold an event, oldest first.
    pub marks: Vec<TimelineMark>,
    /// The last event before `at` and the first after it, inside the period or not.
    pub previous: Option<Timestamp>,
    pub next: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TimelineMark {
    /// Counted from 0.
    pub slot: u32,
    pub events: u32,
    /// The moment of its last event.
    pub at: Timestamp,
}

impl Timeline {
    /// Sorts the moments of the wanted events, oldest first, into the query's slots.
    pub fn of(moments: impl IntoIterator<Item = Timestamp>, query: &TimelineQuery, now: Timestamp) -> Self {
        let (at, slots) = (query.at.unwrap_or(now), query.slots.unwrap_or(DEFAULT_TIMELINE_SLOTS));
        let since_start = |moment: Timestamp| i128::from(moment.micros()) - i128::from(query.from.micros());
        let mut timeline = Self::default();
        for moment in moments {
            if moment < at {
                timeline.previous = Some(moment);
            } else if moment > at {
                timeline.next.get_or_insert(moment);
            }
            if (query.from..query.to).contains(&moment) {
                let slot = (since_start(moment) * i128::from(slots) / since_start(query.to)) as u32;
                match timeline.marks.last_mut() {
                    Some(mark) if mark.slot == slot => (mark.events, mark.at) = (mark.events + 1, moment),
                    _ => timeline.marks.push(TimelineMark { slot, events: 1, at: moment }),
                }
            }
        }
        timeline
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_fall_into_slots_and_neighbours_may_lie_outside_the_period() {
        let second = Timestamp::from_seconds;
        let moments = [5, 10, 14, 14, 29, 30].map(second);
        let timeline = |at| {
            let (from, to) = (second(10), second(30));
            let query = TimelineQuery { from, to, slots: Some(4), at, target: None, kind: None };
            Timeline::of(moments, &query, second(99))
        };
        let marks: Vec<_> =
            timeline(None).marks.iter().map(|mark| (mark.slot, mark.events, mark.at)).collect();
        assert_eq!(marks, [(0, 3, second(14)), (3, 1, second(29))]);
        for (at, previous, next) in [(None, 30, None), (Some(10), 5, Some(14)), (Some(29), 14, Some(30))] {
            let timeline = timeline(at.map(second));
            assert_eq!((timeline.previous, timeline.next), (Some(second(previous)), next.map(second)));
        }
    }
}
