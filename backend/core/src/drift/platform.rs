//! A platform's version against its product's calendar.

use goliash_shared::api::Support;
use goliash_shared::platform::{Product, Release};
use goliash_shared::time::Timestamp;

use super::eol::{cycle_in, day, support};
use crate::estate::Estate;
use crate::log::platform::{CycleDetails, Installed};
use crate::log::published::Cycle;

/// Where a release stands in a calendar at one moment.
pub struct Lifecycle {
    pub product: Product,
    pub cycle: Cycle,
    pub support: Support,
    pub extended_until: Option<Timestamp>,
    /// Standard support has ended, and extended support has not.
    pub is_extended_only: bool,
}

impl Lifecycle {
    /// None when the calendar is not known, or lacks the release.
    pub fn of(estate: &Estate, product: Product, release: &Release<'_>, at: Timestamp) -> Option<Self> {
        let cycle = cycle_in(estate.upstreams.cycles.get(product.as_str())?, release.name, at)?;
        let own = details(estate, product).iter().find(|details| details.name == cycle.name);
        let extended_until = own.and_then(|own| own.extended_until).filter(|until| Some(*until) > cycle.ends);
        let standard = support(cycle.ends, cycle.has_ended, at);
        let is_extended = extended_until.is_some() && support(extended_until, false, at) != Support::Ended;
        Some(Self {
            product,
            cycle,
            support: standard,
            extended_until,
            is_extended_only: is_extended && standard == Support::Ended,
        })
    }

    pub fn sentence(&self) -> String {
        let calendar =
            if self.product == Product::Kubernetes { "upstream Kubernetes" } else { self.product.title() };
        let kind = if self.extended_until.is_some() { "Standard support" } else { "Support" };
        let end = match (self.cycle.ends.map(day), self.support) {
            (Some(day), Support::Ended) => format!("ended on {day}"),
            (Some(day), _) => format!("ends on {day}"),
            (None, Support::Ended) => "has ended".to_owned(),
            (None, _) => "has no announced end".to_owned(),
        };
        let extended = match self.extended_until.map(day) {
            Some(day) if self.support == Support::Ended && !self.is_extended_only => {
                format!(" Extended support ended on {day}.")
            }
            Some(day) => format!(" Extended support costs extra, and ends on {day}."),
            None => String::new(),
        };
        format!("{kind} for {calendar} {} {end}.{extended}", self.cycle.name)
    }
}

pub fn details(estate: &Estate, product: Product) -> &[CycleDetails] {
    estate.upstreams.cycle_details.get(product.as_str()).map_or(&[], Vec::as_slice)
}

/// A vendor's Kubernetes can end before upstream's or after it.
pub fn has_other_calendar(installed: &Installed, release: &Release<'_>) -> bool {
    installed.product == Product::Kubernetes.as_str() && release.kubernetes_product().is_none()
}

/// Debian's Docker and Nomad Enterprise, for example, are patched for at least as long as the original.
pub fn may_last_longer(product: Product, release: &Release<'_>) -> bool {
    matches!(product, Product::Docker | Product::Podman | Product::Nomad) && release.suffix.starts_with('+')
}
