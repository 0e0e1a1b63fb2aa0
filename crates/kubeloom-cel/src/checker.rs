//! Checking an expression against its variables' types, and adapting it to the interpreter on the way.
//!
//! Types are followed as far as fields, literals and operators give them. What a function returns is not known.

use std::collections::BTreeSet;

use kube_cel::cel::IdedExpr;
use kube_cel::cel::common::ast::operators::*;
use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, SelectExpr};

use crate::functions::has_function;
use crate::names::unescape;
use crate::tree::{self, call, text};
use crate::types::{Class, Type, Variable};
use crate::{library, macros, memory, meter, re2};

/// A little more than upstream's parser allows, though a macro takes several levels here.
const MAX_DEPTH: usize = 256;
/// What the interpreter has and upstream lacks, or does not yet allow in a new expression.
const WITHHELD: &[&str] =
    &["distinct", "flatten", "isCIDRv4", "isCIDRv6", "isIPv4", "isIPv6", "range", "reverse", "slice", "sort"];
/// The interpreter has no type values, so these stand for their own names, as what `type` gives does.
const TYPE_NAMES: [&str; 9] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "uint"];

/// Why an expression does not compile.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// Upstream refuses it too.
    #[error("{0}")]
    Invalid(String),
    /// It may be valid, but cannot be run here. The reason is worded to follow "because".
    #[error("{0}")]
    Unsupported(String),
}

/// What the checker knows of an expression's value.
#[derive(Clone, Copy)]
pub enum Inferred<'a> {
    Unknown,
    Scalar(&'static str),
    Of(&'a dyn Type),
}

impl Inferred<'_> {
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Unknown => None,
            Self::Scalar(name) => Some(name),
            Self::Of(ty) => match ty.class() {
                Class::Bool => Some("bool"),
                Class::Int => Some("int"),
                Class::Double => Some("double"),
                Class::String if ty.format().is_none() => Some("string"),
                _ => None,
            },
        }
    }

    /// Whether all its values are of one type, and not optional.
    fn is_known(self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Scalar(_) => true,
            Self::Of(ty) => ty.class() != Class::Dyn,
        }
    }

    fn is_unordered(self) -> bool {
        matches!(self, Self::Of(ty) if ty.class() == Class::UnorderedList)
    }

    fn item(self) -> Self {
        let Self::Of(list) = self else { return Self::Unknown };
        list.items().map_or(Self::Unknown, Self::Of)
    }
}

#[derive(Default)]
pub struct Checker<'a> {
    /// Those that were declared, then those of the loops around the node.
    variables: Vec<(String, Inferred<'a>)>,
    /// A function that the interpreter lacks may still exist.
    has_other_functions: bool,
    /// The names of the variables that have been read.
    pub read: BTreeSet<String>,
    depth: usize,
    pub deepest: usize,
    nodes: u64,
}

fn invalid<T>(why: String) -> Result<T, Refusal> {
    Err(Refusal::Invalid(format!("ERROR: {why}")))
}

fn undeclared<T>(name: &str) -> Result<T, Refusal> {
    invalid(format!("undeclared reference to '{name}' (in container '')"))
}

impl<'a> Checker<'a> {
    pub fn new(variables: &[Variable<'a>], has_other_functions: bool) -> Self {
        let inferred = |own: &Variable<'a>| own.ty.filter(|_| !own.is_optional).map_or(Inferred::Unknown, Inferred::Of);
        let variables = variables.iter().map(|own| (own.name.into(), inferred(own))).collect();
        Self { variables, has_other_functions, ..Self::default() }
    }

    pub fn check(&mut self, node: &mut IdedExpr) -> Result<Inferred<'a>, Refusal> {
        if self.depth == MAX_DEPTH {
            return Err(Refusal::Unsupported(format!("it nests more than {MAX_DEPTH} deep")));
        }
        (self.depth, self.nodes) = (self.depth + 1, self.nodes + 1);
        self.deepest = self.deepest.max(self.depth);
        macros::expand(node);
        let ty = match &mut node.expr {
            Expr::Literal(LiteralValue::Boolean(_)) => Inferred::Scalar("bool"),
            Expr::Literal(LiteralValue::Double(_)) => Inferred::Scalar("double"),
            Expr::Literal(LiteralValue::Int(_)) => Inferred::Scalar("int"),
            Expr::Literal(LiteralValue::String(_)) => Inferred::Scalar("string"),
            Expr::Literal(_) => Inferred::Unknown,
            Expr::Ident(name) => match self.variables.iter().rfind(|(own, _)| own == name) {
                Some(&(_, ty)) => {
                    self.read.insert(name.clone());
                    ty
                }
                None if TYPE_NAMES.contains(&name.as_str()) => {
                    *node = text(name);
                    Inferred::Unknown
                }
                None => return undeclared(name),
            },
            Expr::Select(select) => {
                let operand = self.check(&mut select.operand)?;
                let ty = Self::select(operand, select)?;
                if !select.test || !operand.is_known() {
                    // Indexing borrows where selecting copies. Both of these reach through an optional.
                    let function = if select.test { library::HAS } else { INDEX };
                    *node = call(function, vec![std::mem::take(&mut *select.operand), text(&select.field)]);
                }
                ty
            }
            Expr::Call(call) => self.call(call)?,
            Expr::Comprehension(comprehension) => self.comprehension(comprehension)?,
            Expr::List(list) => {
                list.elements.iter_mut().try_for_each(|element| self.check(element).map(drop))?;
                Inferred::Unknown
            }
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.check(&mut entry.key)?;
                        self.check(&mut entry.value)?;
                    }
                }
                Inferred::Unknown
            }
            Expr::Struct(built) => return undeclared(&built.type_name),
            Expr::Unspecified => return invalid("Syntax error".into()),
        };
        memory::meter(node);
        self.depth -= 1;
        Ok(ty)
    }

    fn select(operand: Inferred<'a>, select: &mut SelectExpr) -> Result<Inferred<'a>, Refusal> {
        let name = unescape(&select.field);
        let ty = match operand {
            Inferred::Of(parent) if parent.is_unchecked_field(&name) => Inferred::Unknown,
            Inferred::Of(parent) if operand.is_known() => match parent.child(&name) {
                Some(child) => Inferred::Of(child),
                None => return invalid(format!("undefined field '{}'", select.field)),
            },
            _ => Inferred::Unknown,
        };
        select.field = name;
        Ok(if select.test { Inferred::Scalar("bool") } else { ty })
    }

    fn call(&mut self, call: &mut CallExpr) -> Result<Inferred<'a>, Refusal> {
        let name = call.func_name.clone();
        let is_qualified = |target: &IdedExpr| matches!(&target.expr, Expr::Ident(prefix) if has_function(&format!("{prefix}.{name}")));
        if WITHHELD.contains(&name.as_str()) {
            return undeclared(&name);
        } else if !call.target.as_deref().is_some_and(is_qualified) {
            if name.starts_with(char::is_alphabetic) && !has_function(&name) {
                let unsupported = Refusal::Unsupported(format!("it uses {name}"));
                return if self.has_other_functions { Err(unsupported) } else { undeclared(&name) };
            }
            call.target.iter_mut().try_for_each(|target| self.check(target).map(drop))?;
        }
        if let ("matches", Some(_), [pattern, ..]) = (name.as_str(), &call.target, &*call.args)
            && let Expr::Literal(LiteralValue::String(source)) = &pattern.expr
            && re2::compile(source.inner()).is_err()
        {
            return invalid("invalid matches argument".into());
        }
        let types = call.args.iter_mut().map(|argument| self.check(argument)).collect::<Result<Vec<_>, _>>()?;
        Ok(match (name.as_str(), types.as_slice()) {
            (OPT_SELECT, _) => {
                // The interpreter's own optional selection fails on an absent field.
                call.func_name = OPT_INDEX.into();
                if let [_, key] = call.args.as_mut_slice()
                    && let Expr::Literal(LiteralValue::String(field)) = &key.expr
                {
                    *key = text(&unescape(field.inner()));
                }
                Inferred::Unknown
            }
            (EQUALS | NOT_EQUALS, &[left, right]) => {
                if let Some((left, right)) = left.name().zip(right.name()).filter(|(left, right)| left != right) {
                    return invalid(format!("found no matching overload for '{name}' applied to '({left}, {right})'"));
                }
                let comparison =
                    match (left.is_unordered() && right.is_unordered(), left.is_known() && right.is_known()) {
                        (true, _) => Some("sets.equivalent"),
                        (false, false) => Some(library::EQUAL),
                        (false, true) => None,
                    };
                if let Some(comparison) = comparison {
                    let same = tree::call(comparison, std::mem::take(&mut call.args));
                    call.args = vec![same, IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Boolean(true.into())) }];
                }
                Inferred::Scalar("bool")
            }
            (LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT | LESS | LESS_EQUALS | GREATER | GREATER_EQUALS | IN, _) => {
                Inferred::Scalar("bool")
            }
            (ADD | SUBSTRACT | MULTIPLY | DIVIDE | MODULO, [left, _]) => {
                left.name().map_or(Inferred::Unknown, Inferred::Scalar)
            }
            (INDEX, [list, _]) => list.item(),
            _ => Inferred::Unknown,
        })
    }

    /// Also makes each turn of the loop pay the meter, which ends the loop when nothing is left.
    fn comprehension(&mut self, own: &mut ComprehensionExpr) -> Result<Inferred<'a>, Refusal> {
        let item = self.check(&mut own.iter_range)?.item();
        let (outer, before) = (self.variables.len(), self.nodes);
        self.variables.extend([(own.iter_var.clone(), item), (own.accu_var.clone(), Inferred::Unknown)]);
        for part in [&mut own.accu_init, &mut own.loop_cond, &mut own.loop_step, &mut own.result] {
            self.check(part)?;
        }
        self.variables.truncate(outer);
        // About half of the nodes are constants and operands, for which upstream charges nothing.
        let toll = meter::pay_cost((self.nodes - before) / 2);
        own.loop_cond = call(LOGICAL_AND, vec![toll, std::mem::take(&mut own.loop_cond)]);
        Ok(Inferred::Unknown)
    }
}
