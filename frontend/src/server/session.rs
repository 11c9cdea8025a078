//! The person who is signed in.

use goliash_shared::api::{Me, Role};
use leptos::prelude::*;

/// Whether the person signed in has at least this role. The server decides; this only hides controls.
pub fn may(role: Role) -> bool {
    expect_context::<Me>().role >= role
}
