//! What the rules of one schema may be estimated to cost.

use std::cmp::Reverse;

use kubeloom_api::status::{FieldError, Problem};

use crate::Field;

const EXPRESSION_LIMIT: u64 = 10_000_000;
const SCHEMA_LIMIT: u64 = 100_000_000;
/// How many expressions are named when the total is too high.
const MAX_BLAMED: usize = 4;

/// The cost and the path of each expression so far.
#[derive(Default)]
pub struct Budget(Vec<(u64, String)>);

impl Budget {
    /// `role` is the name of the field that holds the expression.
    pub fn charge(&mut self, expression: Field<'_>, role: &str, cost: u64) {
        refuse_excess(expression, &format!("estimated {role} cost"), cost, EXPRESSION_LIMIT);
        self.0.push((cost, expression.path()));
    }

    /// Refuses the schema at `root` if its expressions together cost too much.
    pub fn close(mut self, root: Field<'_>) {
        let total = self.0.iter().map(|(cost, _)| *cost).fold(0, u64::saturating_add);
        if total <= SCHEMA_LIMIT {
            return;
        }
        self.0.sort_by_key(|(cost, _)| Reverse(*cost));
        for (_, path) in self.0.into_iter().take(MAX_BLAMED).filter(|(cost, _)| *cost >= SCHEMA_LIMIT / 100) {
            let why = "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema";
            root.record(FieldError::new(path, Problem::Forbidden, why));
        }
        let subject = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema";
        refuse_excess(root, subject, total, SCHEMA_LIMIT);
    }
}

fn refuse_excess(field: Field<'_>, subject: &str, cost: u64, limit: u64) {
    let factor = match cost as f64 / limit as f64 {
        ..=1.0 => return,
        factor @ ..1.5 => format!("{factor:.6}"),
        factor @ ..=100.0 => format!("{factor:.1}"),
        _ => "more than 100".into(),
    };
    field.forbidden(format_args!(
        "{subject} exceeds budget by factor of {factor}x (try simplifying the rule, or adding maxItems, maxProperties, \
         and maxLength where arrays, maps, and strings are declared)"
    ));
}
