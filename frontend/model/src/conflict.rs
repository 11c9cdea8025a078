//! What a form says about a field that someone else changed while it was open.

pub struct FieldChange {
    label: &'static str,
    before: String,
    now: String,
    typed: String,
}

impl FieldChange {
    /// None when the saved value is as it was.
    pub fn between(label: &'static str, before: String, now: String, typed: String) -> Option<Self> {
        (before != now).then_some(Self { label, before, now, typed })
    }

    /// Whether saving what was typed would replace the other person's value.
    pub fn clashes(&self) -> bool {
        ![&self.before, &self.now].into_iter().any(|saved| saved == self.typed.trim())
    }

    pub fn sentence(&self) -> String {
        let now = match self.now.as_str() {
            "" => "empty".to_owned(),
            text => format!("“{}”", text.replace('\n', ", ")),
        };
        let warning = if self.clashes() { " Saving again replaces that with yours." } else { "" };
        format!("{}: now {now}.{warning}", self.label)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_field_that_both_changed_differently_warns() {
        let said = |now: &str, typed: &str| {
            FieldChange::between("Owner", "a".into(), now.into(), typed.into())
                .map(|change| change.sentence())
        };
        assert_eq!(said("a", "c"), None);
        assert_eq!(said("", "a").unwrap(), "Owner: now empty.");
        assert_eq!(said("b", "b ").unwrap(), "Owner: now “b”.");
        assert_eq!(said("b", "c").unwrap(), "Owner: now “b”. Saving again replaces that with yours.");
    }
}
