//! Talking to the server: single calls, answers that stay fresh, and the live stream.

mod call;
mod live;
mod remote;
mod session;

pub use call::{API, Answer, Call, refusal};
pub use live::{Connection, Live};
pub use remote::Remote;
pub use session::may;
