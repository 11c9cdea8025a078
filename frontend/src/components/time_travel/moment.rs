//! The moment on show, which the address holds as `at`.

use goliash_shared::time::Timestamp;
use leptos::prelude::*;

use crate::browser::address::{Query, param};
use crate::browser::focus;

#[derive(Clone, Copy)]
pub struct TimeTravel {
    /// As the address spells it, so that the server reads it to the microsecond, or says why it cannot.
    pub at: Memo<String>,
    pub is_past: Memo<bool>,
    pub(super) picking: RwSignal<bool>,
    /// The field holds a time that does not show yet.
    pub(super) is_edited: RwSignal<bool>,
    query: Query,
}

impl TimeTravel {
    pub fn of_page() -> Self {
        let at = param("at");
        let is_past = Memo::new(move |_| !at.read().is_empty());
        Self {
            at,
            is_past,
            picking: RwSignal::new(false),
            is_edited: RwSignal::new(false),
            query: Query::of_page(),
        }
    }

    pub(super) fn moment(self) -> Option<Timestamp> {
        self.at.read().parse().ok()
    }

    pub(super) fn is_open(self) -> bool {
        self.picking.get() || self.is_past.get()
    }

    pub(super) fn go(self, moment: Timestamp) {
        self.query.push(&[("at", &moment.to_string())]);
    }

    /// Shows a moment or the present with the bar kept open, as a new step for Back or in place of the last.
    pub(super) fn show(self, moment: Option<Timestamp>, new_step: bool) {
        self.picking.set(true);
        let at = moment.map(|moment| moment.to_string()).unwrap_or_default();
        if at != self.at.get_untracked() {
            if new_step { self.query.push(&[("at", &at)]) } else { self.query.replace(&[("at", &at)]) }
        }
    }

    pub(super) fn leave(self) {
        self.picking.set(false);
        if self.is_past.get_untracked() {
            self.query.push(&[("at", "")]);
        }
        focus::all("#time-travel").iter().for_each(focus::set);
    }
}
