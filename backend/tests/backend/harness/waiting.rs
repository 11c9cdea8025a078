use std::time::Duration;

/// Far longer than anything should take. It only turns a hang into a failure.
const DEADLINE: Duration = Duration::from_secs(120);

pub async fn eventually(condition: impl AsyncFn() -> bool) {
    within(DEADLINE, condition).await;
}

/// For a time limit that is itself a promise.
pub async fn within(limit: Duration, condition: impl AsyncFn() -> bool) {
    let wait = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    assert!(tokio::time::timeout(limit, wait).await.is_ok(), "the condition did not hold within {limit:?}");
}

/// How often to repeat something: `long` times under `scripts/test faults`.
pub fn rounds(short: u64, long: u64) -> u64 {
    if std::env::var_os("GOLIASH_TEST_LONG").is_some() { long } else { short }
}
