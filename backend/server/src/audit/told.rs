//! An entry of the audit trail, in words.

pub struct Told {
    pub action: String,
    pub subject: String,
    pub detail: Option<String>,
}
