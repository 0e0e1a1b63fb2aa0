//! CEL expressions that are stored but never run: those of admission policies, match conditions and device selectors.

use kubeloom_cel::{Program, Refusal, Variable};

use super::Field;

impl Field<'_> {
    /// Checks an expression's syntax and that it reads only `variables`, and gives the type of its result if that is
    /// evident. What cannot be followed here passes.
    pub fn expression(self, variables: &[&str]) -> Option<&'static str> {
        let variables = Vec::from_iter(variables.iter().map(|name| Variable { name, ty: None, is_optional: false }));
        match Program::check(self.text(), &variables) {
            Ok(result) => result,
            Err(Refusal::Unsupported(_)) => None,
            Err(Refusal::Invalid(why)) => {
                self.invalid(format_args!("compilation failed: {why}"));
                None
            }
        }
    }

    /// As `expression`, for one that has to give the type `wanted`.
    pub fn expression_of(self, wanted: &str, variables: &[&str]) {
        if let Some(result) = self.expression(variables).filter(|result| *result != wanted) {
            self.invalid(format_args!("must evaluate to {wanted} but got {result}"));
        }
    }
}
