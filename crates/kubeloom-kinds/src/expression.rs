//! CEL expressions that are stored but never run: those of admission policies and match conditions.

use kubeloom_cel::{Environment, Program, Type};

use super::Field;

impl Field<'_> {
    /// Checks an expression that may read `variables`, and gives the type of its result unless that is `dyn`.
    pub fn expression(self, variables: &[&str]) -> Option<String> {
        let environment = variables.iter().fold(Environment::default(), |environment, name| match *name {
            "authorizer" => environment.with_authorizer(),
            _ => environment.variable(*name, Type::DYN),
        });
        let program = Program::compile(self.text(), &environment).inspect_err(|why| self.invalid(why)).ok()?;
        Some(program.result_type()).filter(|result| **result != Type::DYN).map(Type::to_string)
    }

    /// As `expression`, for one that has to give the type `wanted`.
    pub fn expression_of(self, wanted: &str, variables: &[&str]) {
        if let Some(result) = self.expression(variables).filter(|result| *result != wanted) {
            self.invalid(format_args!("must evaluate to {wanted} but got {result}"));
        }
    }
}
