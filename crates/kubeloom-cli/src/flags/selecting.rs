//! The text of `-l` and `--field-selector`. A blank one, as an empty shell variable leaves it, is no selector.

use kubeloom::{FieldSelector, LabelSelector};

use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct SelectorText(String);

impl SelectorText {
    /// Whether the flag has any value at all, if only spaces.
    pub fn is_given(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_blank(&self) -> bool {
        self.0.trim().is_empty()
    }

    pub fn labels(&self) -> Result<Option<LabelSelector>> {
        let selector = (!self.is_blank()).then(|| self.0.trim().parse()).transpose();
        selector.map_err(|error| Error::usage(format!("invalid --selector: {error}")))
    }

    pub fn fields(&self) -> Result<Option<FieldSelector>> {
        match (!self.is_blank()).then(|| self.0.trim().parse::<FieldSelector>()).transpose() {
            Ok(Some(fields)) if fields.terms().is_empty() => Err(Error::usage(format!(
                "--field-selector {:?} names no field, so it would select everything",
                self.0
            ))),
            outcome => outcome.map_err(|error| Error::usage(format!("invalid --field-selector: {error}"))),
        }
    }
}

impl From<&str> for SelectorText {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}
