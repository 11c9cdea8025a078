mod agent;
mod mock;
mod server;
mod tls;

use std::time::Duration;

pub use agent::{Agent, Outcome};
pub use mock::{Call, Mock, Reply};
pub use server::{Server, TOKEN, target};
pub use tls::{CertificateAuthority, self_signed};

/// Stands for a password or token wherever a test plants one. Every run checks that it went nowhere.
pub const SECRET: &str = "hunter2-s3cr3t";

const TIMEOUT: Duration = Duration::from_secs(90);

pub async fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let poll = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(TIMEOUT, poll).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"));
}

pub fn digest(digit: char) -> String {
    format!("sha256:{}", digit.to_string().repeat(64))
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in {text:?}");
    }
}
