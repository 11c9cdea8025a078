//! An image's digest as it is stored. It is frozen, like the events that hold it.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Digest {
    Sha256([u8; 32]),
    Other(Box<str>),
}

impl From<&str> for Digest {
    fn from(text: &str) -> Self {
        let mut bytes = [0; 32];
        match text.strip_prefix("sha256:").map(|hash| hex::decode_to_slice(hash, &mut bytes)) {
            Some(Ok(())) => Self::Sha256(bytes),
            _ => Self::Other(text.into()),
        }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sha256(bytes) => {
                let mut text = [0; 71];
                text[..7].copy_from_slice(b"sha256:");
                hex::encode_to_slice(bytes, &mut text[7..]).map_err(|_| fmt::Error)?;
                formatter.write_str(str::from_utf8(&text).map_err(|_| fmt::Error)?)
            }
            Self::Other(text) => formatter.write_str(text),
        }
    }
}
