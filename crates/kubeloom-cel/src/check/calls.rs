//! Choosing among a function's overloads.

use super::{Checker, dotted};
use crate::library::{self, Overload};
use crate::tree::{Expr, Node};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn call(&mut self, expr: &mut Expr) -> Type {
        let Node::Call(call) = &mut expr.node else { return Type::ERROR };
        // `sets.contains(a, b)` reads like a method of `sets`.
        if call.is_method
            && let Some(prefix) = expr.operands.first().and_then(|receiver| dotted(receiver, 1))
            && let name = format!("{prefix}.{}", call.name)
            && !library::overloads(&name).is_empty()
        {
            (call.name, call.is_method) = (name, false);
            expr.operands.remove(0);
        }
        let types = self.check_each(&mut expr.operands);
        let ty;
        (ty, call.overloads) = self.apply(&call.name, call.is_method, &types, expr.at);
        ty
    }

    /// What a function gives for operands of these types, and the overloads that could be meant.
    pub(super) fn apply(
        &mut self,
        name: &str,
        is_method: bool,
        operands: &[Type],
        at: usize,
    ) -> (Type, Vec<&'static Overload>) {
        let declared = library::overloads(name);
        if declared.is_empty() {
            return (self.undeclared(name, at), Vec::new());
        }
        let (mut result, mut fitting) = (None::<Type>, Vec::new());
        for overload in declared.iter().filter(|overload| overload.is_method == is_method) {
            let signature = self.unifier.instantiate([&overload.result].into_iter().chain(&overload.parameters));
            if self.unifier.fit(operands, &signature[1..]) {
                let own = self.unifier.resolve(&signature[0]);
                result = Some(match result {
                    Some(earlier) if earlier.is_dyn() => earlier,
                    Some(earlier) if earlier != own => Type::DYN,
                    _ => own,
                });
                fitting.push(overload);
            }
        }
        (result.unwrap_or_else(|| self.no_overload(name, is_method, operands, at)), fitting)
    }

    fn no_overload(&mut self, name: &str, is_method: bool, operands: &[Type], at: usize) -> Type {
        let mut names = operands.iter().map(|ty| format!("{:#}", self.unifier.settle(ty)));
        let receiver = is_method.then(|| names.next()).flatten().map(|name| name + ".").unwrap_or_default();
        let rest = names.collect::<Vec<_>>().join(", ");
        self.refuse(at, format_args!("found no matching overload for '{name}' applied to '{receiver}({rest})'"))
    }
}
