//! Collections that are cheap to clone, so that a reader can keep the state while a writer moves on.

mod copy_on_write;
mod paged;

pub use copy_on_write::CopyOnWrite;
pub use paged::Paged;

/// For hot loops, where the standard hasher is most of the time.
pub(crate) type FastMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

/// Adds to a list of which there are very many. It grows by an eighth rather than double.
pub(crate) fn push_tightly<T>(list: &mut Vec<T>, items: impl ExactSizeIterator<Item = T>) {
    if list.len() + items.len() > list.capacity() {
        list.reserve_exact(list.len() / 8 + items.len());
    }
    list.extend(items);
}

/// Keeps a list sorted, and each item in it once.
pub(crate) fn insert_sorted<T: Ord>(list: &mut Vec<T>, item: T) {
    if let Err(index) = list.binary_search(&item) {
        push_tightly(list, [item].into_iter());
        list[index..].rotate_right(1);
    }
}
