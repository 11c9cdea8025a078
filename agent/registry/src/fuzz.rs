//! What the fuzz tests of private parsers share. `PROPTEST_CASES` makes them longer.

use proptest::test_runner::{Config, RngSeed};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() }
}
