//! The part of a service's version policy that decides which tags are accepted.

#[derive(Clone, Copy, Default)]
pub struct Policy<'a> {
    /// Higher first numbers are reported in `beyond_pin` only.
    pub pin_major: Option<u64>,
    pub prerelease: bool,
    /// Replaces the rule that flavour and precision must be the running tag's.
    pub filter: Option<&'a dyn Fn(&str) -> bool>,
}
