//! A parsed template.

use std::collections::HashMap;

use super::functions::Function;
use super::value::Value;

pub type Definitions = HashMap<String, Vec<Node>>;

pub enum Node {
    Text(String),
    Action(Pipeline),
    /// An `if` or a `with`. Each `else if` is a further arm, so that a long chain is not deep.
    Choice {
        arms: Vec<(Pipeline, Vec<Node>)>,
        otherwise: Vec<Node>,
        moves_dot: bool,
    },
    Range {
        over: Pipeline,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Call {
        at: usize,
        name: String,
        argument: Option<Pipeline>,
    },
    Break,
    Continue,
}

pub struct Pipeline {
    pub at: usize,
    /// Those before `:=` or `=`.
    pub variables: Vec<String>,
    pub declares: bool,
    pub commands: Vec<Command>,
}

pub struct Command {
    pub head: Operand,
    pub arguments: Vec<Operand>,
}

/// A term, and the fields that follow it.
pub struct Operand {
    pub at: usize,
    pub term: Term,
    pub fields: Vec<String>,
}

pub enum Term {
    Dot,
    Variable(String),
    Function(&'static str, Function),
    Constant(Value<'static>),
    Group(Box<Pipeline>),
}
