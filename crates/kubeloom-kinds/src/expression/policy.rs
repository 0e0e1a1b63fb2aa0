//! Compiling a ValidatingAdmissionPolicy.

use std::collections::HashMap;

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_cel::{Environment, Program, Type};

use super::variables::{VARIABLES, of_request};
use super::{BOOL, Expression};

const STRING: &[Type] = &[Type::STRING];
const STRING_OR_NULL: &[Type] = &[Type::STRING, Type::NULL];

/// All the expressions of a policy. Each list is in the order of the spec's.
pub struct PolicyExpressions {
    /// Its `matchConditions`.
    pub conditions: Vec<Expression>,
    /// Its `variables`, with their names.
    pub variables: Vec<(String, Expression)>,
    /// Its `validations`.
    pub validations: Vec<Validation>,
    /// The values of its `auditAnnotations`.
    pub annotations: Vec<Expression>,
}

/// The expressions of one of a policy's `validations`.
pub struct Validation {
    /// What has to be true.
    pub expression: Expression,
    /// Its `messageExpression`.
    pub message: Option<Expression>,
}

impl PolicyExpressions {
    /// As they are run, on objects and parameters of any type.
    pub fn of(spec: &Value) -> Self {
        Self::typed(spec, &Type::DYN, spec.get("paramKind").map(|_| Type::DYN).as_ref())
    }

    /// As they would be for one type of object. Without a type for them, there are no `params`.
    pub fn typed(spec: &Value, object: &Type, params: Option<&Type>) -> Self {
        let request = of_request(object, params);
        let conditions = Expression::conditions_in(&spec["matchConditions"], &request.clone().with_authorizer());
        let mut declared = Declared { request, variables: spec.get("variables").map(|_| HashMap::new()) };
        let variables = spec["variables"].items().iter().map(|variable| declared.define(variable)).collect();
        let validation = |validation: &Value| {
            let (source, message) = (validation["expression"].text(), validation["messageExpression"].as_str());
            Validation {
                expression: Expression::new(source, &declared.before(source).with_authorizer(), BOOL),
                message: message.map(|source| Expression::new(source, &declared.before(source), STRING)),
            }
        };
        let annotation = |annotation: &Value| {
            let source = annotation["valueExpression"].text();
            Expression::trimmed(source, &declared.before(source).with_authorizer(), STRING_OR_NULL)
        };
        Self {
            conditions,
            variables,
            validations: spec["validations"].items().iter().map(validation).collect(),
            annotations: spec["auditAnnotations"].items().iter().map(annotation).collect(),
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Expression> {
        let validations = self.validations.iter().flat_map(|it| it.message.iter().chain([&it.expression]));
        let variables = self.variables.iter().map(|(_, expression)| expression);
        self.conditions.iter().chain(variables).chain(validations).chain(&self.annotations)
    }
}

/// What has been declared so far.
struct Declared<'a> {
    request: Environment,
    /// None in a policy that has no variables.
    variables: Option<HashMap<&'a str, Type>>,
}

impl<'a> Declared<'a> {
    /// Compiles a variable, which later expressions can then read.
    fn define(&mut self, variable: &'a Value) -> (String, Expression) {
        let (name, source) = (variable["name"].text(), variable["expression"].text());
        let expression = Expression::new(source, &self.before(source).with_authorizer(), &[]);
        if let Some(variables) = self.variables.as_mut().filter(|_| !source.trim().is_empty()) {
            variables.insert(name, expression.compiled().map(Program::result_type).map_or(Type::DYN, Type::erased));
        }
        (name.into(), expression)
    }

    /// The environment for `source`. It has only the variables whose names occur there, or a policy would take time
    /// by the square of their number.
    fn before(&self, source: &str) -> Environment {
        let Some(variables) = &self.variables else { return self.request.clone() };
        let words = source.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let named = words.filter_map(|word| Some((word, variables.get(word)?.clone())));
        self.request.clone().variable(VARIABLES, Type::object("kubernetes.variables", named))
    }
}
