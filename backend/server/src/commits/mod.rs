//! The commits between two versions, and where a commit runs. A read asks the Git hosts, through a cache.

mod between;
pub(crate) mod lookups;
mod search;

pub use between::between;
pub use search::whereabouts;

/// A reason as a sentence. One that starts with a name, such as a host's, keeps its case.
fn sentence(reason: &str) -> String {
    match reason.split_once(' ') {
        Some(("the", rest)) => format!("The {rest}."),
        Some(("different", rest)) => format!("Different {rest}."),
        _ => format!("{reason}."),
    }
}
