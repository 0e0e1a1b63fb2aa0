//! Holding a policy's validations to the types of the objects that they will meet. What does not fit is only a warning.

use std::collections::BTreeMap;

use kubeloom_api::schema::{ResourceInfo, Type as Shape};
use kubeloom_api::value::{Value, json};
use kubeloom_cel::{CompileError, Type};

use super::{PolicyExpressions, Validation};
use crate::custom::Custom;
use crate::schema::built_in_type;

/// A kind that a policy matches, or takes its parameters from.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its names.
    pub info: &'a ResourceInfo,
    /// The type of its objects.
    pub ty: &'a Shape,
    /// What its CRD says, if it has one.
    pub custom: Option<&'a Custom>,
}

impl Subject<'_> {
    fn declared(self) -> Option<Type> {
        // Upstream's number differs from run to run.
        let name = format!("{}0", self.info.kind);
        self.custom.map_or_else(|| built_in_type(self.ty, &name), |custom| custom.published_type(&name))
    }
}

/// The `expressionWarnings` of the policy with `spec`: one for each expression that does not fit some of `kinds`.
pub fn type_warnings(spec: &Value, kinds: &[Subject<'_>], params: Option<Subject<'_>>) -> Vec<Value> {
    let params = params.and_then(Subject::declared);
    let mut faults = BTreeMap::<_, Vec<_>>::new();
    for (ResourceInfo { group, version, kind, .. }, object) in
        kinds.iter().filter_map(|it| Some((it.info, it.declared()?)))
    {
        let validations = PolicyExpressions::typed(spec, &object, params.as_ref()).validations;
        for (index, Validation { expression, message }) in validations.into_iter().enumerate() {
            for (field, expression) in [("expression", Some(expression)), ("messageExpression", message)] {
                if let Some(Err(CompileError::Invalid(why))) = expression.map(|it| it.compiled) {
                    faults.entry((index, field)).or_default().push(format!("{group}/{version}, Kind={kind}: {why}\n"));
                }
            }
        }
    }
    let warning = |((index, field), faults): ((usize, &str), Vec<String>)| json!({"fieldRef": format!("spec.validations[{index}].{field}"), "warning": faults.join("\n")});
    faults.into_iter().map(warning).collect()
}
