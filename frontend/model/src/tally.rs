//! Counting lines by state.

use goliash_shared::api::State;

use crate::text::digits;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally([usize; 4]);

impl FromIterator<State> for Tally {
    fn from_iter<I: IntoIterator<Item = State>>(states: I) -> Self {
        let mut tally = Self::default();
        states.into_iter().for_each(|state| tally.0[state as usize] += 1);
        tally
    }
}

impl Tally {
    pub fn of(self, state: State) -> usize {
        self.0[state as usize]
    }

    pub fn total(self) -> usize {
        self.0.iter().sum()
    }

    /// `1 of 3 up to date, 2 unknown`
    pub fn summary(self) -> String {
        let current = format!("{} of {} up to date", digits(self.of(State::Current)), digits(self.total()));
        self.unknown().iter().fold(current, |current, unknown| format!("{current}, {unknown}"))
    }

    /// `2 unknown`, unless none is.
    pub fn unknown(self) -> Option<String> {
        Some(self.of(State::Unknown)).filter(|lines| *lines > 0).map(|lines| digits(lines) + " unknown")
    }

    /// The logo's nine cells in proportion, best first. Worse states are rounded up, so one line in thousands shows.
    pub fn logo_cells(self) -> [State; 9] {
        let present: Vec<State> = State::ALL.iter().copied().filter(|state| self.of(*state) > 0).collect();
        let (mut cells, mut free) = ([State::Unknown; 9], 9);
        for (index, &state) in present.iter().enumerate() {
            let kept_for_the_rest = present.len() - index - 1;
            let taken = (9 * self.of(state)).div_ceil(self.total()).min(free - kept_for_the_rest);
            cells[..free].fill(state);
            free -= taken;
        }
        cells
    }
}

#[cfg(test)]
mod tests {
    use State::{Attention, Current, Unknown};

    use super::*;

    #[test]
    fn unknown_lines_are_counted_apart_from_current_ones() {
        assert_eq!(Tally::from_iter([Current, Unknown, Unknown]).summary(), "1 of 3 up to date, 2 unknown");
        assert_eq!(Tally::from_iter([Current, Attention]).summary(), "1 of 2 up to date");
    }

    #[test]
    fn one_line_in_thousands_takes_a_cell_of_the_logo() {
        let tally: Tally = [Current; 5000].into_iter().chain([Unknown, Attention]).collect();
        assert_eq!(tally.logo_cells()[6..], [Current, Unknown, Attention]);
        assert_eq!(Tally::from_iter([Unknown]).logo_cells(), [Unknown; 9]);
        assert_eq!(Tally::default().logo_cells(), [Unknown; 9]);
    }
}
