//! An expression's tree. The parser builds it, the checker adds types and overloads, and constants are then folded.

use crate::library::Overload;
use crate::re2::Pattern;
use crate::types::Type;
use crate::value::{Map, Value};

pub struct Expr {
    pub node: Node,
    pub operands: Vec<Expr>,
    /// The byte of the source that an issue with it points at.
    pub at: usize,
    /// How many levels upstream's parser counts in it.
    pub depth: usize,
    pub ty: Type,
}

/// What an expression does with its operands.
pub enum Node {
    Constant(Value<'static>),
    Name(String),
    /// `operand.field`
    Select(String, Access),
    /// `operand[key]`
    Index(Access),
    /// An operator or a function. A method's receiver is its first operand.
    Call(Call),
    /// Any number of terms, joined by `&&`.
    And,
    Or,
    /// `condition ? then : otherwise`
    Conditional,
    /// For each item, whether it is marked `?`.
    List(Vec<bool>),
    /// The same for each entry. Keys and values alternate.
    Map(Vec<bool>),
    /// `Name{field: value}`, for which Kubernetes declares no types.
    Message(String),
    /// Over a range, perhaps with a filter, and a body.
    Loop(Loop),
    /// `cel.bind(name, value, body)`
    Bind(String),
    /// `optional.optMap(name, body)`, or `optFlatMap`.
    OptMap {
        name: String,
        is_flat: bool,
    },
    /// `optional.or(other)`, or `orValue`, once checked.
    Fallback {
        unwraps: bool,
    },
    /// `operand in [constants]`, once folded.
    Among(Map<'static>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Plain,
    /// `.?field` or `[?key]`
    Optional,
    /// `has(operand.field)`
    Test,
}

pub struct Call {
    pub name: String,
    pub is_method: bool,
    /// Those that fit the operands' types. With `dyn` among these there may be several.
    pub overloads: Vec<&'static Overload>,
    /// Its regular expression, if that is a constant.
    pub pattern: Option<Box<Pattern>>,
}

pub struct Loop {
    pub fold: Fold,
    /// The item of a list or the key of a map; with a `second`, the index of a list.
    pub first: String,
    pub second: Option<String>,
}

/// What a loop makes of its body's values.
#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`
    List,
    /// `transformMap`
    Values,
    /// `transformMapEntry`
    Entries,
}

impl Expr {
    pub fn new(node: Node, operands: Vec<Self>, at: usize) -> Self {
        let depth = operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        Self { node, operands, at, depth, ty: Type::DYN }
    }

    pub fn call(name: &str, is_method: bool, operands: Vec<Self>, at: usize) -> Self {
        let call = Call { name: name.to_owned(), is_method, overloads: Vec::new(), pattern: None };
        Self::new(Node::Call(call), operands, at)
    }

    pub fn constant(&self) -> Option<&Value<'static>> {
        if let Node::Constant(value) = &self.node { Some(value) } else { None }
    }
}

/// Takes one step down a tree, on a new stretch of stack if this thread's is running out.
pub fn descend<T>(step: impl FnOnce() -> T) -> T {
    // Enough for what a leaf may do, such as compiling a regular expression, in an unoptimised build.
    const RESERVE: usize = 768 << 10;
    stacker::maybe_grow(RESERVE, 4 * RESERVE, step)
}
