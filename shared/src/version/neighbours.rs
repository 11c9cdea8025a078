//! Tags that a repository probably has, to test whether its list is whole.

use super::list::TagList;

const NEWEST_TAGS: usize = 3;

impl TagList {
    /// `latest`, and the versions just before the newest tags: `1.27.2` and `1.26.0` for `1.27.3`.
    /// The likeliest come first. None is newer than the list, so a list that merely lags has them all.
    pub fn likely_neighbours(&self) -> Vec<String> {
        let mut names = vec!["latest".to_owned()];
        for entry in self.entries.iter().take(NEWEST_TAGS) {
            let spell = |numbers: &[u64]| numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(".");
            let own = &entry.tag.numbers;
            for at in (0..own.len()).rev().filter(|at| own[*at] > 0) {
                let mut earlier = own.clone();
                earlier[at] -= 1;
                earlier[at + 1..].fill(0);
                let name = entry.name.replacen(&spell(own), &spell(&earlier), 1);
                if earlier.iter().any(|number| *number > 0) && !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        names
    }
}
