//! Numbers values in the order they first come. An `IndexSet` would add 20 bytes to each, and this adds 8.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::collections::{CopyOnWrite, Paged};

#[derive(Debug, Clone)]
pub struct Interner<T> {
    values: Paged<T>,
    numbers: CopyOnWrite<HashTable<u32>>,
    hasher: RandomState,
}

impl<T: Hash> Interner<T> {
    /// No two of `values` may be equal.
    pub fn of(values: Paged<T>) -> Self {
        let (mut numbers, hasher) = (HashTable::with_capacity(values.len()), RandomState::default());
        let hash = |number: &u32| hasher.hash_one(&values[*number as usize]);
        for number in 0..values.len() as u32 {
            numbers.insert_unique(hash(&number), number, hash);
        }
        Self { values, numbers: numbers.into(), hasher }
    }

    pub fn count(&self) -> u32 {
        self.values.len() as u32
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, value: &Q) -> Option<u32>
    where
        T: Borrow<Q>,
    {
        self.numbers.find(self.hasher.hash_one(value), |number| self[*number].borrow() == value).copied()
    }

    pub fn intern<Q: Hash + Eq + ?Sized>(&mut self, value: &Q, keep: impl FnOnce(&Q) -> T) -> u32
    where
        T: Borrow<Q> + Clone,
    {
        self.get(value).unwrap_or_else(|| {
            let (number, Self { values, numbers, hasher }) = (self.count(), self);
            values.push(keep(value));
            numbers
                .insert_unique(hasher.hash_one(value), number, |own| hasher.hash_one(&values[*own as usize]));
            number
        })
    }
}

impl<T: Hash> Default for Interner<T> {
    fn default() -> Self {
        Self::of(Paged::default())
    }
}

impl<T> Index<u32> for Interner<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.values[number as usize]
    }
}

impl<T: Serialize> Serialize for Interner<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.values.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de> + Hash> Deserialize<'de> for Interner<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Paged::deserialize(deserializer).map(Self::of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_keeps_its_number_through_growth_and_a_checkpoint() {
        let number_all = |interner: &mut Interner<String>, count: u32| {
            for number in 0..count {
                assert_eq!(interner.intern(number.to_string().as_str(), str::to_owned), number);
                assert_eq!(interner[number], number.to_string());
            }
        };
        let mut interner = Interner::default();
        number_all(&mut interner, 100);
        number_all(&mut interner, 200);
        number_all(&mut postcard::from_bytes(&postcard::to_stdvec(&interner).unwrap()).unwrap(), 300);
    }
}
