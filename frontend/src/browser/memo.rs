//! Memos that unsubscribe when their component is removed.

use leptos::prelude::*;
use leptos::reactive::graph::{Subscriber, ToAnySubscriber};

/// A memo for a component that comes and goes while what it reads stays.
///
/// Leptos keeps a dropped reader on its sources' lists, which on a wall display would grow without end. This one
/// takes itself off them, so such a component reads whatever outlives it only through these.
pub fn scoped_memo<T: PartialEq + Send + Sync + 'static>(
    read: impl Fn() -> T + Send + Sync + 'static,
) -> Memo<T> {
    let read: Box<dyn Fn() -> T + Send + Sync> = Box::new(read);
    let memo = ArcMemo::new(move |_| read());
    let kept = memo.clone();
    on_cleanup(move || {
        let subscriber = kept.to_any_subscriber();
        subscriber.clear_sources(&subscriber);
    });
    memo.into()
}
