//! What the provider's claims say about a person, and what that entitles them to without an invitation.

use goliash_core::estate::same_name;
use goliash_shared::api::{Role, SignInFault};
use serde_json::Value;

use super::Rejection;
use super::provider::Claims;
use crate::access::stored_account;
use crate::settings::OidcSettings;

const GOOGLE: &str = "https://accounts.google.com";
/// Google issues these addresses itself, so they have no `hd`.
const GOOGLE_DOMAINS: [&str; 2] = ["gmail.com", "googlemail.com"];

pub struct Identity<'a> {
    settings: &'a OidcSettings,
    claims: &'a Claims,
    pub issuer: &'a str,
    pub subject: &'a str,
    pub email: String,
}

impl<'a> Identity<'a> {
    pub fn new(settings: &'a OidcSettings, claims: &'a Claims) -> Result<Self, Rejection> {
        let text = |name: &str| claims.get(name).and_then(Value::as_str).unwrap_or_default();
        if text("sub").is_empty() {
            return Err(Rejection::new(SignInFault::Provider, "the ID token names no subject"));
        }
        let email = stored_account::email(text("email"))
            .map_err(|_| Rejection::new(SignInFault::Email, "the provider gave no email address"))?;
        if claims.get("email_verified").is_some_and(|word| !is_true(word)) {
            let reason = format!(
                "the provider says that {email} is not verified. In Keycloak, turn on Email verified for the user, or \
                 Trust Email where the user comes from. In authentik, have the email scope mapping return \
                 email_verified as true. GOLIASH_OIDC_TRUST_EMAIL does not overrule the provider"
            );
            return Err(Rejection::new(SignInFault::Email, reason));
        }
        Ok(Self { settings, claims, issuer: &settings.issuer, subject: text("sub"), email })
    }

    /// The highest role of their groups, else that of a viewer from an admitted domain.
    pub fn role(&self) -> Result<Role, Rejection> {
        let groups = match self.claims.get(&self.settings.groups_claim) {
            Some(Value::Array(groups)) => groups.as_slice(),
            one => one.map(std::slice::from_ref).unwrap_or_default(),
        };
        let is_member =
            |group: &str| groups.iter().filter_map(Value::as_str).any(|own| same_name(own, group));
        let roles = self.settings.role_map.iter().filter(|(group, _)| is_member(group));
        if let Some(role) = roles.map(|(_, role)| *role).max() {
            return Ok(role);
        }
        match self.require_domain().and_then(|()| self.require_verified()) {
            Ok(()) => {
                if let Err(rejection) = self.require_groups() {
                    tracing::warn!("single sign-on can give no role above viewer: {:?}", rejection.reason);
                }
                Ok(Role::Viewer)
            }
            Err(rejection) => self.require_groups().and(Err(rejection)),
        }
    }

    /// Whoever can type an address at the provider would otherwise get what its holder may.
    pub fn require_verified(&self) -> Result<(), Rejection> {
        let (email, domain) = (&self.email, self.domain());
        // Entra ID has a claim of its own for this.
        let word = self.claims.get("email_verified").or(self.claims.get("xms_edov"));
        if !word.map_or(self.settings.trusts_email, is_true) {
            let reason = format!(
                "the provider does not say that {email} is verified. In Entra ID, add the optional claim xms_edov. \
                 If the provider verifies every address, set GOLIASH_OIDC_TRUST_EMAIL=true"
            );
            return Err(Rejection::new(SignInFault::Email, reason));
        }
        // A personal Google account can hold a company's address, and keeps it after its holder has left.
        let is_managed = match self.claims.get("hd").and_then(Value::as_str) {
            Some(organisation) => self.settings.lists_domain(&organisation.to_lowercase()),
            None => self.issuer != GOOGLE || GOOGLE_DOMAINS.contains(&domain),
        };
        if self.settings.lists_domain(domain) && !is_managed {
            let reason = format!(
                "{email} is a Google account that no organisation in GOLIASH_OIDC_DOMAINS manages, by its hd claim"
            );
            return Err(Rejection::new(SignInFault::Domain, reason));
        }
        Ok(())
    }

    /// Entra ID leaves the groups out of the token of someone who is in over 200, and says only that there are some.
    pub fn require_groups(&self) -> Result<(), Rejection> {
        let claim = &self.settings.groups_claim;
        let is_elsewhere = self.claims.get("_claim_names").is_some_and(|names| names.get(claim).is_some())
            || (claim == "groups" && self.claims.get("hasgroups").is_some_and(is_true));
        if is_elsewhere && !self.claims.contains_key(claim) && !self.settings.role_map.is_empty() {
            let reason = format!(
                "the provider left out the groups of {}, as Entra ID does above 200. Have it send only the groups \
                 assigned to the application, or use app roles with GOLIASH_OIDC_GROUPS_CLAIM=roles",
                self.email
            );
            return Err(Rejection::new(SignInFault::Groups, reason));
        }
        Ok(())
    }

    fn require_domain(&self) -> Result<(), Rejection> {
        if self.settings.admits_any_domain() || self.settings.lists_domain(self.domain()) {
            return Ok(());
        }
        let reason = format!(
            "{} is not invited, in no group of GOLIASH_OIDC_ROLE_MAP, and in no domain of GOLIASH_OIDC_DOMAINS",
            self.email
        );
        Err(Rejection::new(SignInFault::Domain, reason))
    }

    fn domain(&self) -> &str {
        self.email.split_once('@').map(|(_, domain)| domain).unwrap_or_default()
    }
}

/// Amazon Cognito writes it as text.
fn is_true(word: &Value) -> bool {
    word == true || word == "true"
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::settings::SignInSettings;

    fn identify<T>(
        issuer: &str,
        domains: &str,
        mut claims: Value,
        ask: impl Fn(Identity<'_>) -> Result<T, Rejection>,
    ) -> Result<T, String> {
        let values = [("OIDC_ISSUER", issuer), ("OIDC_CLIENT_ID", "goliash"), ("OIDC_DOMAINS", domains)];
        let setting = |name: &str| {
            Ok(values.iter().find(|(own, _)| *own == name).map(|(_, value)| (*value).to_owned()))
        };
        let settings = SignInSettings::read(setting).unwrap().oidc.unwrap();
        claims["sub"] = "7".into();
        Identity::new(&settings, claims.as_object().unwrap())
            .and_then(ask)
            .map_err(|rejection| rejection.reason)
    }

    #[test]
    fn a_companys_address_at_google_counts_only_in_an_account_that_the_company_manages() {
        for (domains, email, organisation, is_admitted) in [
            ("example.com", "a@example.com", Some("Example.com"), true),
            ("example.com", "a@example.com", None, false),
            ("example.com", "a@example.com", Some("example.net"), false),
            ("example.com,example.org", "a@example.org", Some("example.com"), true),
            ("gmail.com", "a@gmail.com", None, true),
            ("*", "a@example.com", None, true),
        ] {
            let claims = json!({"email": email, "email_verified": true, "hd": organisation});
            let role = identify(GOOGLE, domains, claims, |identity| identity.role());
            assert_eq!(role.is_ok(), is_admitted, "{domains} {email} {organisation:?}");
        }
    }

    #[test]
    fn a_refusal_names_the_setting_to_change() {
        for (claims, settings) in [
            (json!({"email": "a@example.com", "email_verified": false}), ["Trust Email", "scope mapping"]),
            (json!({"email": "a@example.com"}), ["GOLIASH_OIDC_TRUST_EMAIL", "xms_edov"]),
            (json!({"email": "a@example.net"}), ["GOLIASH_OIDC_ROLE_MAP", "GOLIASH_OIDC_DOMAINS"]),
        ] {
            let reason =
                identify("https://id.test", "example.com", claims, |identity| identity.role()).unwrap_err();
            assert!(settings.iter().all(|setting| reason.contains(setting)), "{reason}");
        }
    }
}
