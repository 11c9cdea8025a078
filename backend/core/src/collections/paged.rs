use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

use super::CopyOnWrite;

const PAGE: usize = 1024;

/// A long list whose clones share the pages that neither has changed. Every page but the last is full.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Paged<T>(Vec<CopyOnWrite<Vec<T>>>);

impl<T> Paged<T> {
    pub fn len(&self) -> usize {
        self.0.last().map_or(0, |last| (self.0.len() - 1) * PAGE + last.len())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn last(&self) -> Option<&T> {
        self.0.last()?.last()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.0.iter().flat_map(|page| page.iter())
    }

    pub fn range(
        &self,
        range: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone {
        range.map(|index| &self[index])
    }

    /// As a slice's.
    pub fn partition_point(&self, is_before: impl Fn(&T) -> bool) -> usize {
        let page = self.0.partition_point(|page| page.last().is_some_and(&is_before));
        self.0.get(page).map_or(self.len(), |own| page * PAGE + own.partition_point(is_before))
    }
}

impl<T: Clone> Paged<T> {
    pub fn push(&mut self, item: T) {
        self.insert(self.len(), item);
    }

    /// Costs a step for each page after `index`.
    pub fn insert(&mut self, index: usize, mut item: T) {
        let mut offset = index % PAGE;
        for page in &mut self.0[index / PAGE..] {
            let overflow = if page.len() == PAGE { page.pop() } else { None };
            page.insert(std::mem::take(&mut offset), item);
            let Some(overflow) = overflow else { return };
            item = overflow;
        }
        self.0.push(vec![item].into());
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().flat_map(|page| page.iter_mut())
    }
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone> FromIterator<T> for Paged<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = Self::default();
        items.into_iter().for_each(|item| list.push(item));
        list
    }
}

impl<T> Index<usize> for Paged<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.0[index / PAGE][index % PAGE]
    }
}

impl<T: Clone> IndexMut<usize> for Paged<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.0[index / PAGE][index % PAGE]
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_acts_like_a_vector_and_leaves_its_clones_alone() {
        let (mut list, mut plain, mut clones) = (Paged::default(), Vec::new(), Vec::new());
        let mut random = SmallRng::seed_from_u64(1);
        for step in 0..4 * PAGE {
            let item = random.random_range(step.saturating_sub(2 * PAGE)..step + 10);
            let index = list.partition_point(|other| *other <= item);
            assert_eq!(index, plain.partition_point(|other| *other <= item));
            list.insert(index, item);
            plain.insert(index, item);
            clones.extend((step % 500 == 0).then(|| (list.clone(), plain.clone())));
        }
        list.iter_mut().for_each(|item| *item = 0);
        for (list, plain) in clones {
            assert!(list.iter().eq(&plain) && list.range(1..list.len()).eq(&plain[1..]));
        }
    }
}
