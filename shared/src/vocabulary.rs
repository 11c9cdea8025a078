//! Enums that people type and read as single words, such as platforms and roles.

/// A word that is not in its vocabulary.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{word:?} is not one of {}", .allowed.join(", "))]
pub struct UnknownWord {
    pub word: String,
    pub allowed: Vec<&'static str>,
}

/// Compares as people type: letter case, outer spaces and `-` for `_` make no difference.
pub(crate) fn same_word(typed: &str, word: &str) -> bool {
    let fold = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    typed.trim().bytes().map(fold).eq(word.bytes().map(fold))
}

/// Declares an enum with one spelling per variant, shared by JSON, flags and queries.
macro_rules! vocabulary {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant),+
        }

        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::UnknownWord;

            fn from_str(typed: &str) -> Result<Self, Self::Err> {
                let mut all = Self::ALL.iter().copied();
                all.find(|variant| $crate::vocabulary::same_word(typed, variant.as_str()))
                    .ok_or_else(|| $crate::UnknownWord { word: typed.to_owned(), allowed: vec![$($word),+] })
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "enum": [$($word),+]})
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use crate::api::MatchKind;

    #[test]
    fn a_word_is_read_however_it_is_typed() {
        for typed in ["image_repo", " Image-Repo ", "IMAGE_REPO"] {
            assert_eq!(typed.parse(), Ok(MatchKind::ImageRepo));
        }
    }

    #[test]
    fn an_unknown_word_lists_the_known_ones() {
        let error = "image".parse::<MatchKind>().unwrap_err();
        assert_eq!(error.to_string(), r#""image" is not one of image_repo, workload_name, label, ignore"#);
    }
}
