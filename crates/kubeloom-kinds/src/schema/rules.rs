//! The CEL rules of a schema (`x-kubernetes-validations`).

use std::sync::OnceLock;

use kubeloom_api::status::{FieldError, Problem};
use kubeloom_api::value::Value;
use kubeloom_cel::{CompileError, Failure, Output, Program, Scope};
use serde::Deserialize;

use super::cel::{Declared, OLD_SELF, SELF};
use super::place::Place;
use super::validate::NO_FIELD;

/// What all the rules for one object may cost together.
const OBJECT_BUDGET: u64 = 10_000_000;
/// A longer computed message gives way to the plain one.
const MAX_MESSAGE: usize = 5 << 10;
const TOO_COSTLY: &str = "no further validation rules will be run due to call cost exceeds limit";
const MESSAGE_OUT_OF_BUDGET: &str =
    "messageExpression evaluation failed due to running out of cost budget, no further validation rules will be run";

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
    programs: OnceLock<(Result<Program, CompileError>, Option<Program>)>,
}

/// What the rules say of one object.
#[derive(Default)]
pub struct Verdict {
    pub faults: Vec<FieldError>,
    /// The rules that are broken by values that an update leaves unchanged.
    pub tolerated: Vec<FieldError>,
    /// The rules that apply but do not compile. Only a CRD that an earlier version stored can have such.
    pub uncompiled: Vec<FieldError>,
    /// None once a limit on cost has been passed, after which no rule is run.
    budget: Option<u64>,
    ratchets: bool,
}

/// Rules rely on types and sizes, so such a fault anywhere in an object keeps them from running.
pub fn blocks_rules(fault: &FieldError) -> bool {
    use Problem::{Required, TooLong, TooMany, Unsupported, WrongType};
    matches!(fault.problem, Required | TooLong | TooMany(_) | Unsupported(_) | WrongType(_))
}

impl Verdict {
    pub(super) fn of(place: &Place<'_>, ratchets: bool) -> Self {
        let mut verdict = Self { budget: Some(OBJECT_BUDGET), ratchets, ..Self::default() };
        verdict.visit(place);
        verdict
    }

    pub(super) fn blocked() -> Self {
        let why = "some validation rules were not checked because the object was invalid; \
                   correct the existing errors to complete validation";
        Self { faults: vec![FieldError::new(NO_FIELD, Problem::Invalid("null".into()), why)], ..Self::default() }
    }

    fn visit(&mut self, place: &Place<'_>) {
        if !place.schema.has_rules || place.value.is_null() {
            return;
        }
        if !place.schema.rules.is_empty() {
            match place.schema.declared() {
                Some(declared) => place.schema.rules.iter().for_each(|rule| self.apply(rule, place, declared)),
                None => self.uncompiled.push(failure(
                    place,
                    "rule compiler initialization error: failed to convert to declType for CEL validation rules",
                )),
            }
        }
        place.children().for_each(|child| self.visit(&child));
    }

    fn apply(&mut self, rule: &Rule, place: &Place<'_>, declared: &Declared) {
        let Some(budget) = &mut self.budget else { return };
        let (program, message) = match rule.programs(declared) {
            (Ok(program), message) => (program, message),
            (Err(why), _) => return self.uncompiled.push(failure(place, format!("rule compile error: {why}"))),
        };
        let (uses_old, old) = (program.reads(OLD_SELF), place.old.filter(|old| !old.is_null()));
        if uses_old && old.is_none() && !rule.optional_old_self {
            return;
        }
        let mut scope = Scope::default();
        scope.bind_as(SELF, place.value, &declared.ty);
        if uses_old {
            let ty = if rule.optional_old_self { &declared.optional } else { &declared.ty };
            scope.bind_as(OLD_SELF, old.unwrap_or(&Value::Null), ty);
        }
        let (fault, is_last) = match scope.run(program, budget) {
            Ok(output) if output.as_bool() == Some(true) => return,
            Ok(_) => rule.breach(place, message.as_ref().map(|message| explain(message, place, declared, budget))),
            Err(why) => {
                self.budget = self.budget.filter(|_| matches!(why, Failure::Error(_)));
                return self.faults.push(failure(place, rule.describe(&why)));
            }
        };
        self.budget = self.budget.filter(|_| !is_last);
        let is_tolerated = self.ratchets && !uses_old && place.is_unchanged();
        if is_tolerated { &mut self.tolerated } else { &mut self.faults }.push(fault);
    }
}

/// Runs a message expression. Upstream gives it `oldSelf` only where a rule of the same schema reads that, and never
/// as an optional.
fn explain<'a>(
    message: &Program,
    place: &Place<'a>,
    declared: &'a Declared,
    budget: &mut u64,
) -> Result<Output<'a>, Failure> {
    let mut scope = Scope::default();
    scope.bind_as(SELF, place.value, &declared.ty);
    let reads_old = |rule: &Rule| rule.programs(declared).0.as_ref().is_ok_and(|program| program.reads(OLD_SELF));
    if let Some(old) = place.old.filter(|_| message.reads(OLD_SELF) && place.schema.rules.iter().any(reads_old)) {
        scope.bind_as(OLD_SELF, old, &declared.ty);
    }
    scope.run(message, budget)
}

impl Rule {
    fn name(&self) -> &str {
        if self.message.is_empty() { &self.rule } else { &self.message }.trim()
    }

    /// A message expression that does not compile gives way to the plain message, as one that fails does.
    fn programs(&self, declared: &Declared) -> &(Result<Program, CompileError>, Option<Program>) {
        self.programs.get_or_init(|| {
            let compile = |source: &String| declared.compile(source, self.optional_old_self);
            let message = Some(&self.message_expression).filter(|source| !source.is_empty());
            (compile(&self.rule), message.and_then(|source| compile(source).ok()))
        })
    }

    /// Why it gave no verdict.
    fn describe(&self, why: &Failure) -> String {
        let name = self.name();
        match why {
            Failure::Error(text) if text.starts_with("no such overload") => format!(
                "'{why}': call arguments did not match a supported operator, function or macro signature for rule: {name}"
            ),
            Failure::Error(_) => format!("{why} evaluating rule: {name}"),
            Failure::CostLimit => format!("'{why}': {TOO_COSTLY} for rule: {name}"),
            Failure::OutOfBudget => why.to_string(),
        }
    }

    /// The fault of a value that breaks it, and whether its message cost so much that no more rules are run.
    fn breach(&self, place: &Place<'_>, computed: Option<Result<Output<'_>, Failure>>) -> (FieldError, bool) {
        let below = place.schema.follow(&self.field_path).map(|(below, _)| below).unwrap_or_default();
        let (path, shown) = (path(place, &below), format!("{:?}", place.schema.ty));
        let text = computed.iter().flatten().find_map(Output::as_str).map(str::trim);
        let (message, is_last) = match (text, &computed) {
            (Some(text), _) if (1..=MAX_MESSAGE).contains(&text.len()) && !text.contains('\n') => {
                (text.to_owned(), false)
            }
            (_, Some(Err(Failure::CostLimit))) => {
                (format!("{TOO_COSTLY} for messageExpression: {:?}", self.message_expression), true)
            }
            (_, Some(Err(Failure::OutOfBudget))) => (MESSAGE_OUT_OF_BUDGET.to_owned(), true),
            _ if self.message.is_empty() => (format!("failed rule: {}", self.name()), false),
            _ => (self.name().to_owned(), false),
        };
        let fault = match if is_last { "" } else { self.reason.as_str() } {
            "FieldValueDuplicate" => FieldError::new(path, Problem::Duplicate(shown), ""),
            "FieldValueForbidden" => FieldError::new(path, Problem::Forbidden, message),
            "FieldValueRequired" => FieldError::new(path, Problem::Required, message),
            _ => FieldError::new(path, Problem::Invalid(shown), message),
        };
        (fault, is_last)
    }
}

fn failure(place: &Place<'_>, why: impl std::fmt::Display) -> FieldError {
    FieldError::new(path(place, ""), Problem::Invalid(format!("{:?}", place.schema.ty)), why)
}

fn path(place: &Place<'_>, below: &str) -> String {
    // Upstream puts a dot before a `fieldPath` that starts with a bracket too.
    let dot = if below.starts_with('[') { "." } else { "" };
    match format!("{place:#}{dot}{below}").trim_start_matches('.') {
        "" => NO_FIELD.to_owned(),
        path => path.to_owned(),
    }
}
