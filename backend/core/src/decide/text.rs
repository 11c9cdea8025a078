//! Bounds the free text that collectors send.

use goliash_shared::protocol::MAX_TEXT_BYTES;
use goliash_shared::redact;

/// Text from a collector that is only ever shown, cut to a length that a row and a page can bear.
pub fn shortened(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned()
}

/// The same for an error, which may echo a credential. The cut comes last, or it could leave half of one.
pub fn shown_error(text: &str) -> String {
    shortened(&redact::message(&text[..text.floor_char_boundary(4 * MAX_TEXT_BYTES)]))
}
