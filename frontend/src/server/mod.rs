//! Talking to the server: single calls, answers that stay fresh, and the live stream.

mod call;
mod estate;
mod live;
mod remote;

pub use call::{API, Call, refusal};
pub use estate::{Entry, Estate};
pub use live::{Connection, Live};
pub use remote::Remote;
