//! What an expression may name.

use crate::types::Type;
use crate::value::{AUTHORIZER, RESOURCE_CHECK};

/// The variables that expressions may read. The functions are always those of Kubernetes 1.34.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    variables: Vec<(String, Type)>,
    pub(crate) subject: Option<Type>,
    pub(crate) has_bind: bool,
}

impl Environment {
    /// Declares a variable, in place of any of the same name.
    #[must_use]
    pub fn variable(mut self, name: impl Into<String>, ty: Type) -> Self {
        self.variables.push((name.into(), ty));
        self
    }

    /// Declares `authorizer` and `authorizer.requestResource`, which [`Scope::authorize`](crate::Scope::authorize)
    /// binds.
    #[must_use]
    pub fn with_authorizer(self) -> Self {
        self.variable("authorizer", Type::opaque(AUTHORIZER))
            .variable("authorizer.requestResource", Type::opaque(RESOURCE_CHECK))
    }

    /// Allows `cel.bind`, as device selectors do.
    #[must_use]
    pub fn with_bind(self) -> Self {
        Self { has_bind: true, ..self }
    }

    /// Has the cost estimate look up every size from this type, whatever the value was selected from. That is how
    /// upstream treats the rules of a CRD: the items of `self.split(',')` are taken to be as long as `self`.
    #[must_use]
    pub fn sized_by(self, subject: Type) -> Self {
        Self { subject: Some(subject), ..self }
    }

    pub(crate) fn type_of(&self, name: &str) -> Option<&Type> {
        self.variables.iter().rfind(|(own, _)| own == name).map(|(_, ty)| ty)
    }
}
