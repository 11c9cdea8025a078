//! Logs a repeated step's failure once rather than at every retry, and then its recovery.

use std::fmt::Display;

pub struct ErrorLatch {
    step: &'static str,
    last: Option<String>,
}

impl ErrorLatch {
    pub fn of(step: &'static str) -> Self {
        Self { step, last: None }
    }

    pub fn note<T>(&mut self, outcome: Result<T, impl Display>) -> Option<T> {
        let error = outcome.as_ref().err().map(ToString::to_string);
        match &error {
            _ if error == self.last => {}
            Some(error) => tracing::error!("{} failed: {error}", self.step),
            None => tracing::info!("{} works again", self.step),
        }
        self.last = error;
        outcome.ok()
    }
}
