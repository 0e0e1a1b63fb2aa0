//! The type checker: it gives each expression its type and each call its overloads, or says why it cannot.

mod binders;
mod calls;
mod literals;
mod unify;

use std::collections::BTreeSet;

use unify::Unifier;

use crate::environment::Environment;
use crate::issues::Issues;
use crate::tree::{Access, Expr, Node, descend};
use crate::types::{Kind, Type};
use crate::value::{CIDR, IP, Value};

/// Checks `tree`, and gives the names that it reads.
pub fn check(tree: &mut Expr, environment: &Environment, issues: &mut Issues) -> BTreeSet<String> {
    let mut checker =
        Checker { environment, issues, unifier: Unifier::default(), locals: Vec::new(), read: BTreeSet::new() };
    checker.check(tree);
    checker.settle(tree);
    if checker.unifier.is_exhausted() {
        *checker.issues = Issues::default();
        checker.issues.report(None, "the types in this expression are too large or nest too deeply");
    } else if checker.issues.count() == 0 {
        literals::validate(tree, false, checker.issues);
    }
    checker.read
}

struct Checker<'c> {
    environment: &'c Environment,
    issues: &'c mut Issues,
    unifier: Unifier,
    /// What the macros around the present expression bind, the innermost last.
    locals: Vec<(String, Type)>,
    read: BTreeSet<String>,
}

impl Checker<'_> {
    fn check(&mut self, expr: &mut Expr) -> Type {
        let ty = descend(|| self.infer(expr));
        // Resolving measures it, before it can grow any further.
        self.unifier.resolve(&ty);
        expr.ty = if self.unifier.is_exhausted() { Type::ERROR } else { ty };
        expr.ty.clone()
    }

    fn check_each(&mut self, operands: &mut [Expr]) -> Vec<Type> {
        operands.iter_mut().map(|operand| self.check(operand)).collect()
    }

    fn settle(&self, expr: &mut Expr) {
        expr.ty = self.unifier.settle(&expr.ty);
        expr.operands.iter_mut().for_each(|operand| descend(|| self.settle(operand)));
    }

    fn infer(&mut self, expr: &mut Expr) -> Type {
        if let Some(ty) = self.name(expr) {
            return ty;
        }
        let at = expr.at;
        match (&mut expr.node, &mut expr.operands[..]) {
            (Node::Constant(value), _) => Type::of(value.kind()),
            (Node::Name(name) | Node::Message(name), _) => self.undeclared(name, at),
            (Node::Select(field, access), [operand]) => self.select(operand, field, *access, at),
            (Node::Index(access), operands) => {
                let types = self.check_each(operands);
                self.apply(if *access == Access::Plain { "_[_]" } else { "_[?_]" }, false, &types, at).0
            }
            (Node::Conditional, operands) => {
                let types = self.check_each(operands);
                self.apply("_?_:_", false, &types, at).0
            }
            (Node::And | Node::Or, terms) => {
                let misfits = terms.iter_mut().map(|term| self.require_bool(term)).filter(|fits| !fits).count();
                if misfits == 0 { Type::BOOL } else { Type::ERROR }
            }
            (Node::List(marks), items) => Type::list(self.common(items.iter_mut().zip(marks.iter().copied()))),
            (Node::Map(marks), entries) => {
                let key = self.common(entries.iter_mut().step_by(2).map(|key| (key, false)));
                Type::map(key, self.common(entries.iter_mut().skip(1).step_by(2).zip(marks.iter().copied())))
            }
            (Node::Loop(own), [range, filter @ .., body]) => {
                self.comprehension(own, range, filter.first_mut(), body, at)
            }
            (Node::Bind(name), [value, body]) => {
                let ty = self.check(value);
                self.with_local(name, ty, body)
            }
            (Node::OptMap { name, is_flat }, [optional, body]) => self.opt_map(optional, name, body, *is_flat, at),
            (Node::Call(_), _) => self.call(expr),
            _ => Type::ERROR,
        }
    }

    /// The type of a variable or of a type's name. Either may have dots, and then becomes one node.
    fn name(&mut self, expr: &mut Expr) -> Option<Type> {
        let name = dotted(expr, 3)?;
        let local = self.locals.iter().rfind(|(own, _)| *own == name).map(|(_, ty)| ty);
        let (node, ty) = match local.or_else(|| self.environment.type_of(&name)) {
            Some(ty) => (Node::Name(name.clone()), ty.clone()),
            None => named_type(&name)
                .map(|ty| (Node::Constant(Value::Type(ty.kind.clone())), Type::generic(Kind::Type, [ty])))?,
        };
        (expr.node, expr.operands) = (node, Vec::new());
        self.read.insert(name);
        Some(ty)
    }

    fn refuse(&mut self, at: usize, message: impl ToString) -> Type {
        self.issues.report(at, message);
        Type::ERROR
    }

    fn undeclared(&mut self, name: &str, at: usize) -> Type {
        self.refuse(at, format_args!("undeclared reference to '{name}' (in container '')"))
    }

    fn require_bool(&mut self, expr: &mut Expr) -> bool {
        let ty = self.check(expr);
        let fits = self.unifier.fits(&ty, &Type::BOOL);
        if !fits {
            self.issues.report(expr.at, mismatch(&Type::BOOL, &ty));
        }
        fits
    }

    fn select(&mut self, operand: &mut Expr, field: &str, access: Access, at: usize) -> Type {
        let outer = self.check(operand);
        let outer = self.unifier.resolve(&outer);
        let owner = outer.held().unwrap_or(&outer);
        let ty = match (&owner.kind, owner.element()) {
            (Kind::Map, Some(value)) => value.clone(),
            (Kind::Object(object), _) => match object.field(field) {
                Some(ty) => ty.clone(),
                None => self.refuse(at, format_args!("undefined field '{field}'")),
            },
            (Kind::Opaque(name), _) if ![IP, CIDR].contains(name) => {
                self.refuse(at, format_args!("unexpected failed resolution of '{name}'"))
            }
            (Kind::Dyn | Kind::Any | Kind::Error | Kind::Unknown(_), _) => {
                self.unifier.fits(&Type::DYN, owner);
                Type::DYN
            }
            _ => {
                self.refuse(at, format_args!("type '{owner:#}' does not support field selection"));
                Type::DYN
            }
        };
        match access {
            Access::Test => Type::BOOL,
            Access::Plain if outer.kind != Kind::Optional => ty,
            _ => Type::optional(ty),
        }
    }

    /// The type that the elements of a literal share. One that is marked `?` counts as what it holds.
    fn common<'e>(&mut self, elements: impl Iterator<Item = (&'e mut Expr, bool)>) -> Type {
        let mut common = None;
        for (element, is_marked) in elements {
            let mut ty = self.check(element);
            match ty.held() {
                Some(held) if is_marked => ty = held.clone(),
                None if is_marked && !ty.is_dyn() => {
                    self.issues.report(element.at, mismatch(&Type::optional(ty.clone()), &ty))
                }
                _ => {}
            }
            common = Some(match common {
                Some(earlier) => self.unifier.join(earlier, ty),
                None => ty,
            });
        }
        common.unwrap_or_else(|| self.unifier.unknown())
    }
}

fn mismatch(wanted: &Type, found: &Type) -> String {
    format!("expected type '{wanted:#}' but found '{found:#}'")
}

/// `a.b.c`, if that is all there is to `expr` and it has at most so many `parts`.
fn dotted(expr: &Expr, parts: usize) -> Option<String> {
    match (&expr.node, &expr.operands[..]) {
        (Node::Name(name), _) => Some(name.clone()),
        (Node::Select(field, Access::Plain), [operand]) if parts > 1 => Some(dotted(operand, parts - 1)? + "." + field),
        _ => None,
    }
}

fn named_type(name: &str) -> Option<Type> {
    use Kind::{Bool, Bytes, Double, Duration, Int, Null, Opaque, Optional, String, Timestamp, Uint};
    const PLAIN: [Kind; 13] = [
        Bool,
        Bytes,
        Double,
        Duration,
        Int,
        Null,
        Opaque(IP),
        Opaque(CIDR),
        Optional,
        String,
        Timestamp,
        Kind::Type,
        Uint,
    ];
    match name {
        "list" => Some(Type::list(Type::DYN)),
        "map" => Some(Type::map(Type::DYN, Type::DYN)),
        _ => PLAIN.into_iter().map(Type::of).find(|ty| ty.name() == name),
    }
}
