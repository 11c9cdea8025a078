use std::time::Duration;

/// Far longer than anything should take. It only turns a hang into a failure.
const DEADLINE: Duration = Duration::from_secs(120);

pub async fn eventually(condition: impl AsyncFn() -> bool) {
    let wait = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(DEADLINE, wait).await.expect("the condition never came true");
}

/// How often to repeat something: `long` times under `scripts/test faults`.
pub fn rounds(short: u64, long: u64) -> u64 {
    if std::env::var_os("GOLIASH_TEST_LONG").is_some() { long } else { short }
}
