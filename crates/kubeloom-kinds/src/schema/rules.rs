//! The CEL rules of a schema (`x-kubernetes-validations`).

use std::sync::OnceLock;

use kubeloom_api::status::{FieldError, Problem};
use kubeloom_cel::{Failure, Output, Program, Refusal, Scope, mentions};
use serde::Deserialize;
use serde_json::Value;

use super::Schema;
use super::cel::OLD_SELF;
use super::place::Place;
use super::validate::NO_FIELD;

/// What all the rules for one object may cost together.
const OBJECT_BUDGET: u64 = 10_000_000;
/// How much is quoted of a rule that may be too long to run.
const MAX_QUOTED: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    rule: String,
    message: String,
    message_expression: String,
    reason: String,
    field_path: String,
    optional_old_self: bool,
    /// The rule and its message expression, compiled when an object first meets them.
    #[serde(skip)]
    programs: OnceLock<(Result<Program, Refusal>, Option<Program>)>,
}

/// What the rules say of one object.
pub struct Verdict {
    pub faults: Vec<FieldError>,
    /// The rules that are broken by values that an update leaves unchanged.
    pub tolerated: Vec<FieldError>,
    /// The rules that apply but cannot be run here, so that nobody knows whether the object is valid.
    pub unchecked: Vec<FieldError>,
    budget: u64,
}

impl Verdict {
    /// Adds to the `faults` that the schema found. Rules rely on types and sizes, so some of those keep them from running.
    pub fn of(place: &Place<'_>, faults: Vec<FieldError>) -> Self {
        use Problem::{Required, TooLong, TooMany, Unsupported, WrongType};
        let blocks = |fault: &FieldError| {
            matches!(fault.problem, Required | TooLong | TooMany(_) | Unsupported(_) | WrongType(_))
        };
        let mut verdict = Self { faults, tolerated: Vec::new(), unchecked: Vec::new(), budget: OBJECT_BUDGET };
        if place.schema.has_rules && verdict.faults.iter().any(blocks) {
            let why = "some validation rules were not checked because the object was invalid; \
                       correct the existing errors to complete validation";
            verdict.faults.push(FieldError::new(NO_FIELD, Problem::Invalid("null".into()), why));
        } else {
            verdict.visit(place);
        }
        verdict
    }

    fn visit(&mut self, place: &Place<'_>) {
        if !place.schema.has_rules || place.value.is_null() {
            return;
        }
        if !place.schema.rules.is_empty() {
            let mut scope = Scope::default();
            scope.bind(place.schema.as_self(), place.value);
            place.schema.rules.iter().for_each(|rule| self.apply(rule, place, &mut scope));
        }
        place.children().for_each(|child| self.visit(&child));
    }

    fn apply(&mut self, rule: &Rule, place: &Place<'_>, scope: &mut Scope) {
        let (program, message) = rule.programs(place.schema);
        let uses_old =
            program.as_ref().map_or_else(|_| mentions(&rule.rule, OLD_SELF), |program| program.reads(OLD_SELF));
        let old = place.old.unwrap_or(&Value::Null);
        // The budget runs out only together with a fault.
        if self.budget == 0 || (uses_old && old.is_null() && !rule.optional_old_self) {
            return;
        }
        if uses_old {
            scope.bind(place.schema.as_old_self(rule.optional_old_self), old);
        }
        let is_ratcheted = || !uses_old && place.is_unchanged();
        let failure = |why| FieldError::new(path(place, ""), Problem::Invalid(format!("{:?}", place.schema.ty)), why);
        let program = match program {
            Ok(program) => program,
            Err(_) if is_ratcheted() => return,
            Err(Refusal::Invalid(why) | Refusal::Unsupported(why)) => {
                return self.unchecked.push(failure(format!(
                    "kubeloom cannot evaluate a rule of this field, because {why}; split the rule into simpler ones, \
                     or take it out of the CustomResourceDefinition for tests: {}",
                    &rule.name()[..rule.name().floor_char_boundary(MAX_QUOTED)]
                )));
            }
        };
        let name = rule.name();
        let why = match scope.run(program, &mut self.budget) {
            Ok(output) if output.as_bool() == Some(true) => return,
            Ok(_) => match message.as_ref().map(|message| scope.run(message, &mut self.budget)) {
                Some(Err(Failure::TooCostly)) => {
                    self.budget = 0;
                    "messageExpression evaluation failed due to running out of cost budget, \
                     no further validation rules will be run"
                        .into()
                }
                computed => {
                    let list = if is_ratcheted() { &mut self.tolerated } else { &mut self.faults };
                    return list.push(rule.fault(place, computed.and_then(Result::ok)));
                }
            },
            Err(Failure::Error(why)) => format!("{why} evaluating rule: {name}"),
            Err(Failure::TooCostly) if self.budget == 0 => {
                "validation failed due to running out of cost budget, no further validation rules will be run".into()
            }
            Err(Failure::TooCostly) => {
                self.budget = 0;
                format!(
                    "'operation cancelled: actual cost limit exceeded': \
                     no further validation rules will be run due to call cost exceeds limit for rule: {name}"
                )
            }
        };
        self.faults.push(failure(why));
    }
}

impl Rule {
    fn name(&self) -> &str {
        if self.message.is_empty() { &self.rule } else { &self.message }.trim()
    }

    /// A message expression that cannot be run gives way to the plain message, as one that fails does.
    fn programs(&self, schema: &Schema) -> &(Result<Program, Refusal>, Option<Program>) {
        self.programs.get_or_init(|| {
            let compile = |source: &String| schema.compile(source, self.optional_old_self);
            let message = Some(&self.message_expression).filter(|source| !source.is_empty());
            (compile(&self.rule), message.and_then(|source| compile(source).ok()))
        })
    }

    fn fault(&self, place: &Place<'_>, computed: Option<Output>) -> FieldError {
        let message = match computed.as_ref().and_then(Output::as_str).map(str::trim) {
            Some(text) if !text.is_empty() && !text.contains('\n') => text.to_owned(),
            _ if self.message.is_empty() => format!("failed rule: {}", self.rule.trim()),
            _ => self.message.trim().to_owned(),
        };
        let below = place.schema.follow(&self.field_path).map(|(below, _)| below).unwrap_or_default();
        let (path, shown) = (path(place, &below), format!("{:?}", place.schema.ty));
        match self.reason.as_str() {
            "FieldValueDuplicate" => FieldError::new(path, Problem::Duplicate(shown), ""),
            "FieldValueForbidden" => FieldError::new(path, Problem::Forbidden, message),
            "FieldValueRequired" => FieldError::new(path, Problem::Required, message),
            _ => FieldError::new(path, Problem::Invalid(shown), message),
        }
    }
}

fn path(place: &Place<'_>, below: &str) -> String {
    match format!("{place:#}{below}").trim_start_matches('.') {
        "" => NO_FIELD.to_owned(),
        path => path.to_owned(),
    }
}
