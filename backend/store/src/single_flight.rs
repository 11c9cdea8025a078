//! Lets callers who come together share one question to the database, without giving any of them an old answer.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use tokio::sync::Mutex;

pub struct SingleFlight<T> {
    begun: AtomicU64,
    /// The last one's number and outcome.
    last: Mutex<Option<(u64, T)>>,
}

/// A [`SingleFlight`] for each subject that someone is asking about.
pub struct SingleFlights<T>(parking_lot::Mutex<HashMap<String, Weak<SingleFlight<T>>>>);

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self { begun: AtomicU64::new(0), last: Mutex::new(None) }
    }
}

impl<T> Default for SingleFlights<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: Clone> SingleFlight<T> {
    /// The outcome of `question`, or of another caller's that began after this call did.
    pub async fn share(&self, question: impl Future<Output = T>) -> T {
        let begun_before = self.begun.load(Ordering::SeqCst);
        let mut last = self.last.lock().await;
        match &*last {
            Some((number, outcome)) if *number > begun_before => outcome.clone(),
            _ => last.insert((self.begun.fetch_add(1, Ordering::SeqCst) + 1, question.await)).1.clone(),
        }
    }
}

impl<T> SingleFlights<T> {
    pub fn at(&self, subject: String) -> Arc<SingleFlight<T>> {
        let mut questions = self.0.lock();
        questions.retain(|_, question| question.strong_count() > 0);
        let question = questions.get(&subject).and_then(Weak::upgrade).unwrap_or_default();
        questions.insert(subject, Arc::downgrade(&question));
        question
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;

    #[tokio::test]
    async fn callers_share_only_a_question_about_their_subject_that_began_after_they_came() {
        let (questions, count) = (SingleFlights::default(), AtomicU64::new(0));
        let ask = async |subject: &'static str| {
            let question = async {
                let number = count.fetch_add(1, Ordering::SeqCst);
                tokio::task::yield_now().await;
                (subject, number)
            };
            questions.at(subject.to_owned()).share(question).await
        };
        let answers = join_all(["a", "a", "b", "a"].map(ask)).await;
        assert_eq!(answers, [("a", 0), ("a", 2), ("b", 1), ("a", 2)]);
        assert_eq!(ask("a").await, ("a", 3));
        assert_eq!(questions.0.lock().len(), 1, "subjects that nobody asks about are forgotten");
    }
}
