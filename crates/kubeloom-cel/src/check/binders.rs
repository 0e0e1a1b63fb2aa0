//! The types of the macros that bind names.
//!
//! Upstream expands each into operators before it checks them, so their mistakes are worded as those operators' are.

use super::Checker;
use crate::tree::{Expr, Fold, Loop};
use crate::types::{Kind, Type};

impl Checker<'_> {
    pub(super) fn with_local(&mut self, name: &str, ty: Type, body: &mut Expr) -> Type {
        self.locals.push((name.to_owned(), ty));
        let result = self.check(body);
        self.locals.pop();
        self.unifier.resolve(&result)
    }

    pub(super) fn comprehension(
        &mut self,
        own: &Loop,
        range: &mut Expr,
        filter: Option<&mut Expr>,
        body: &mut Expr,
        at: usize,
    ) -> Type {
        let (outer, [first, second]) = (self.locals.len(), self.loop_variables(range, own.second.is_some()));
        self.locals.push((own.first.clone(), first.clone()));
        self.locals.extend(own.second.clone().map(|name| (name, second)));
        let filter = filter.map(|filter| self.check(filter));
        let result = match own.fold {
            Fold::All | Fold::Exists => {
                self.require_bool(body);
                Type::BOOL
            }
            Fold::ExistsOne => {
                let condition = self.check(body);
                self.guard(condition, &Type::INT, at);
                Type::BOOL
            }
            Fold::List => Type::list(self.check(body)),
            Fold::Values => Type::map(first, self.check(body)),
            Fold::Entries => {
                let operands = [Type::map(self.unifier.unknown(), self.unifier.unknown()), self.check(body)];
                self.apply("cel.@mapInsert", false, &operands, at);
                operands[0].clone()
            }
        };
        if let Some(filter) = filter {
            self.guard(filter, &result, at);
        }
        self.locals.truncate(outer);
        self.unifier.resolve(&result)
    }

    fn loop_variables(&mut self, range: &mut Expr, has_two: bool) -> [Type; 2] {
        let ty = self.check(range);
        let ty = self.unifier.resolve(&ty);
        match (&ty.kind, ty.parameters()) {
            (Kind::List, [item]) => [if has_two { Type::INT } else { item.clone() }, item.clone()],
            (Kind::Map, [key, value]) => [key.clone(), value.clone()],
            (Kind::Dyn | Kind::Error | Kind::Unknown(_), _) => {
                self.unifier.fits(&Type::DYN, &ty);
                [Type::DYN, Type::DYN]
            }
            _ => {
                let why = "cannot be range of a comprehension (must be list, map, or dynamic)";
                [self.refuse(range.at, format_args!("expression of type '{ty:#}' {why}")), Type::ERROR]
            }
        }
    }

    /// Checks the condition on which a loop adds to its `total`.
    fn guard(&mut self, condition: Type, total: &Type, at: usize) {
        self.apply("_?_:_", false, &[condition, total.clone(), total.clone()], at);
    }

    pub(super) fn opt_map(
        &mut self,
        optional: &mut Expr,
        name: &str,
        body: &mut Expr,
        is_flat: bool,
        at: usize,
    ) -> Type {
        let earlier = self.issues.count();
        let receiver = [self.check(optional)];
        // The expansion holds the receiver twice.
        self.issues.repeat_after(earlier);
        let (condition, _) = self.apply("hasValue", true, &receiver, at);
        let (held, _) = self.apply("value", true, &receiver, at);
        let mapped = self.with_local(name, held, body);
        let then = if is_flat { mapped } else { Type::optional(mapped) };
        let otherwise = Type::optional(self.unifier.unknown());
        self.apply("_?_:_", false, &[condition, then, otherwise], at).0
    }
}
