//! Parsing a rule, checking it against its schema, and adapting it to the interpreter.
//!
//! Types are followed as far as fields, literals and operators give them. What a function returns is not known.

use std::sync::LazyLock;
use std::thread;

use kube_cel::cel::IdedExpr;
use kube_cel::cel::common::ast::operators::*;
use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, SelectExpr};
use kube_cel::cel::parser::Parser;
use kubeloom_api::schema::Identity;
use regex::Regex;

use super::runtime::{METER, TYPE_NAMES, call, has_function, text, variable};
use super::{cost, library, macros, memory};
use crate::custom::schema::is_resource_field;
use crate::custom::{Schema, formats};

const MAX_LENGTH: usize = 16 << 10;
/// A little more than upstream's parser allows, though a macro takes several levels here.
const MAX_DEPTH: usize = 256;
/// How deeply upstream lets brackets nest.
const MAX_BRACKETS: u16 = 249;
/// The parser recurses once for each operator, so it gets a stack that the longest rule cannot exhaust.
const PARSER_STACK: usize = 512 << 20;
/// What the interpreter has and upstream lacks, or does not yet allow in a new rule.
const WITHHELD: &[&str] =
    &["distinct", "flatten", "isCIDRv4", "isCIDRv6", "isIPv4", "isIPv6", "range", "reverse", "slice", "sort"];

pub struct Program {
    pub(super) expression: IdedExpr,
    /// How many levels the expression has.
    pub(super) depth: usize,
    /// It is a transition rule.
    pub uses_old: bool,
    /// The CEL type of its result, if that is known.
    pub result: Option<&'static str>,
    /// What one run is estimated to cost at worst.
    pub cost: u64,
}

pub enum Refusal {
    Invalid(String),
    /// The rule may be valid, but cannot be run here.
    Unsupported(String),
}

impl Program {
    pub fn compile(source: &str, schema: &Schema, optional_old: bool) -> Result<Self, Refusal> {
        let old = if optional_old { Type::Unknown } else { Type::Of(schema) };
        let variables = vec![("self".into(), Type::Of(schema)), ("oldSelf".into(), old)];
        Self::checked(source, Checker { variables, schema: Some(schema), ..Checker::default() })
    }

    /// The type of the result, if it is known, of an expression that will not be run. Nothing is known of its
    /// `variables`, and it may call functions that the interpreter lacks.
    pub fn outline(source: &str, variables: &[&str]) -> Result<Option<&'static str>, Refusal> {
        let variables = variables.iter().map(|&name| (name.into(), Type::Unknown)).collect();
        Ok(Self::checked(source, Checker { variables, has_other_functions: true, ..Checker::default() })?.result)
    }

    fn checked(source: &str, mut checker: Checker<'_>) -> Result<Self, Refusal> {
        if source.len() > MAX_LENGTH {
            return Err(Refusal::Unsupported(format!("it is longer than {MAX_LENGTH} bytes")));
        }
        let compile = || {
            let parsed = Parser::new().max_recursion_depth(MAX_BRACKETS).enable_optional_syntax(true).parse(source);
            let mut expression = parsed.map_err(|errors| Refusal::Invalid(errors.to_string()))?;
            let cost = checker.schema.map_or(0, |schema| cost::estimate(&expression, schema));
            let result = checker.check(&mut expression)?.name();
            Ok(Self { expression, depth: checker.deepest, uses_old: checker.uses_old, result, cost })
        };
        thread::scope(|scope| {
            let parser = thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, compile);
            let outcome = parser.map_err(|error| Refusal::Unsupported(error.to_string()))?.join();
            outcome.unwrap_or_else(|_| Err(Refusal::Invalid("ERROR: Syntax error".into())))
        })
    }
}

#[derive(Clone, Copy)]
enum Type<'a> {
    Unknown,
    Scalar(&'static str),
    Of(&'a Schema),
}

impl Type<'_> {
    fn name(self) -> Option<&'static str> {
        match self {
            Self::Unknown => None,
            Self::Scalar(name) => Some(name),
            Self::Of(schema) => match (schema.ty.as_str(), schema.limits.format.as_str()) {
                ("boolean", _) => Some("bool"),
                ("integer", _) => Some("int"),
                ("number", _) => Some("double"),
                ("string", "byte" | "date" | "date-time" | "duration") => None,
                ("string", _) => Some("string"),
                _ => None,
            },
        }
    }

    /// Whether all its values are of one type, and not optional.
    fn is_known(self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Scalar(_) => true,
            Self::Of(schema) => !schema.ty.is_empty(),
        }
    }

    /// Whether it is a list whose order does not count.
    fn is_unordered(self) -> bool {
        matches!(self, Self::Of(schema) if schema.identity != Identity::Atomic)
    }

    fn item(self) -> Self {
        let Self::Of(Schema { items: Some(item), .. }) = self else { return Self::Unknown };
        Self::Of(item)
    }
}

#[derive(Default)]
struct Checker<'a> {
    variables: Vec<(String, Type<'a>)>,
    /// That of `self`.
    schema: Option<&'a Schema>,
    /// A function that the interpreter lacks may still exist.
    has_other_functions: bool,
    uses_old: bool,
    depth: usize,
    deepest: usize,
    nodes: u64,
}

fn invalid<T>(why: String) -> Result<T, Refusal> {
    Err(Refusal::Invalid(format!("ERROR: {why}")))
}

fn undeclared<T>(name: &str) -> Result<T, Refusal> {
    invalid(format!("undeclared reference to '{name}' (in container '')"))
}

impl<'a> Checker<'a> {
    fn check(&mut self, node: &mut IdedExpr) -> Result<Type<'a>, Refusal> {
        if self.depth == MAX_DEPTH {
            return Err(Refusal::Unsupported(format!("it nests more than {MAX_DEPTH} deep")));
        }
        (self.depth, self.nodes) = (self.depth + 1, self.nodes + 1);
        self.deepest = self.deepest.max(self.depth);
        macros::expand(node);
        let ty = match &mut node.expr {
            Expr::Literal(LiteralValue::Boolean(_)) => Type::Scalar("bool"),
            Expr::Literal(LiteralValue::Double(_)) => Type::Scalar("double"),
            Expr::Literal(LiteralValue::Int(_)) => Type::Scalar("int"),
            Expr::Literal(LiteralValue::String(_)) => Type::Scalar("string"),
            Expr::Literal(_) => Type::Unknown,
            Expr::Ident(name) => match self.variables.iter().rfind(|(own, _)| own == name) {
                Some(&(_, ty)) => {
                    self.uses_old |= name == "oldSelf";
                    ty
                }
                None if TYPE_NAMES.contains(&name.as_str()) => {
                    *node = text(name);
                    Type::Unknown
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
                Type::Unknown
            }
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.check(&mut entry.key)?;
                        self.check(&mut entry.value)?;
                    }
                }
                Type::Unknown
            }
            Expr::Struct(built) => return undeclared(&built.type_name),
            Expr::Unspecified => return invalid("Syntax error".into()),
        };
        memory::meter(node);
        self.depth -= 1;
        Ok(ty)
    }

    fn select(operand: Type<'a>, select: &mut SelectExpr) -> Result<Type<'a>, Refusal> {
        let name = unescape(&select.field);
        let ty = match operand {
            Type::Of(schema) if schema.is_resource && is_resource_field(&name) => Type::Unknown,
            Type::Of(schema) if !schema.ty.is_empty() => match schema.child(&name) {
                Some(child) => Type::Of(child),
                None => return invalid(format!("undefined field '{}'", select.field)),
            },
            _ => Type::Unknown,
        };
        select.field = name;
        Ok(if select.test { Type::Scalar("bool") } else { ty })
    }

    fn call(&mut self, call: &mut CallExpr) -> Result<Type<'a>, Refusal> {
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
            && formats::pattern(source.inner()).is_err()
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
                Type::Unknown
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
                    let same = super::runtime::call(comparison, std::mem::take(&mut call.args));
                    call.args = vec![same, IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Boolean(true.into())) }];
                }
                Type::Scalar("bool")
            }
            (LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT | LESS | LESS_EQUALS | GREATER | GREATER_EQUALS | IN, _) => {
                Type::Scalar("bool")
            }
            (ADD | SUBSTRACT | MULTIPLY | DIVIDE | MODULO, [left, _]) => {
                left.name().map_or(Type::Unknown, Type::Scalar)
            }
            (INDEX, [list, _]) => list.item(),
            _ => Type::Unknown,
        })
    }

    /// Also makes each turn of the loop pay the meter, which ends the loop when nothing is left.
    fn comprehension(&mut self, own: &mut ComprehensionExpr) -> Result<Type<'a>, Refusal> {
        let item = self.check(&mut own.iter_range)?.item();
        let (outer, before) = (self.variables.len(), self.nodes);
        self.variables.extend([(own.iter_var.clone(), item), (own.accu_var.clone(), Type::Unknown)]);
        for part in [&mut own.accu_init, &mut own.loop_cond, &mut own.loop_step, &mut own.result] {
            self.check(part)?;
        }
        self.variables.truncate(outer);
        // About half of the nodes are constants and operands, for which upstream charges nothing.
        let toll = variable(format!("{METER}{}", (self.nodes - before) / 2));
        own.loop_cond = call(LOGICAL_AND, vec![toll, std::mem::take(&mut own.loop_cond)]);
        Ok(Type::Unknown)
    }
}

/// The property that an identifier stands for.
pub fn unescape(identifier: &str) -> String {
    const ESCAPES: [(&str, &str); 4] =
        [("__dot__", "."), ("__dash__", "-"), ("__slash__", "/"), ("__underscores__", "__")];
    let name = ESCAPES.iter().fold(identifier.to_owned(), |name, (escape, text)| name.replace(escape, text));
    let keyword = identifier.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).filter(|_| name == identifier);
    keyword.map_or(name, str::to_owned)
}

/// Whether a rule that cannot be compiled is a transition rule.
pub fn mentions_old(source: &str) -> bool {
    /// Raw strings, other strings, comments, and names with the dot that makes them fields.
    const TOKEN: &str = r#"(?sx)
        [bB]?[rR] (""".*?""" | '''.*?''' | ".*?" | '.*?')
        | """(\\.|.)*?""" | '''(\\.|.)*?''' | "(\\.|.)*?" | '(\\.|.)*?'
        | //[^\n]* | (\.\??)?\w+"#;
    static TOKENS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(TOKEN).ok());
    TOKENS.iter().flat_map(|tokens| tokens.find_iter(source)).any(|token| token.as_str() == "oldSelf")
}
