//! From tokens to a tree. Unknown functions and variables are refused here, before the command has changed anything.

use super::scan::{Kind, Token};
use super::tree::{Command, Definitions, Node, Operand, Pipeline, Term};
use super::value::Value;
use super::{Fault, MAIN, functions};

/// How deep actions and parentheses may nest.
const MAX_DEPTH: usize = 100;
/// How many variables may be in scope, since each use searches them.
const MAX_VARIABLES: usize = 1000;

type Result<T> = std::result::Result<T, Fault>;

pub fn definitions(tokens: Vec<Token<'_>>) -> Result<Definitions> {
    let mut parser = Parser { rest: &tokens, definitions: Definitions::new(), scope: Scope::default(), depth: 0 };
    let nodes = parser.nodes()?;
    if !parser.rest.is_empty() {
        return Err(parser.fault("this closes no if, range, with, define or block"));
    }
    parser.define(0, MAIN.into(), nodes)?;
    Ok(parser.definitions)
}

struct Parser<'a> {
    rest: &'a [Token<'a>],
    definitions: Definitions,
    scope: Scope<'a>,
    depth: usize,
}

#[derive(Default)]
struct Scope<'a> {
    variables: Vec<&'a str>,
    is_in_range: bool,
}

impl<'a> Parser<'a> {
    /// Reads up to an `else`, an `end` or the end of the source.
    fn nodes(&mut self) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        while !self.rest.is_empty() && !self.sees(&["{{", "else"]) && !self.sees(&["{{", "end"]) {
            match self.next()? {
                Kind::Text(text) => nodes.push(Node::Text((*text).into())),
                _ if self.depth == 0 && self.takes(&["define"]) => {
                    let (at, name) = (self.at(), self.name()?);
                    self.expect(&["}}"])?;
                    self.nested(|it| it.definition(at, name))?;
                }
                _ => nodes.push(self.nested(Self::action)?),
            }
        }
        Ok(nodes)
    }

    fn action(&mut self) -> Result<Node> {
        let (at, known) = (self.at(), self.scope.variables.len());
        let Some(Kind::Word(keyword @ ("if" | "with" | "range" | "template" | "block" | "break" | "continue"))) =
            self.peek(0)
        else {
            return self.pipeline("}}", 1).map(Node::Action);
        };
        self.next()?;
        let node = match *keyword {
            "if" | "with" => self.choice(keyword)?,
            "range" => self.range()?,
            "template" | "block" => return self.call(at, *keyword == "block"),
            _ if !self.scope.is_in_range => return Err(Fault::new(at, format!("{keyword} is outside a range"))),
            _ => self.expect(&["}}"]).map(|()| if *keyword == "break" { Node::Break } else { Node::Continue })?,
        };
        self.scope.variables.truncate(known);
        Ok(node)
    }

    fn choice(&mut self, keyword: &str) -> Result<Node> {
        let mut arms = vec![(self.pipeline("}}", 1)?, self.nodes()?)];
        while self.takes(&["{{", "else", keyword]) {
            arms.push((self.pipeline("}}", 1)?, self.nodes()?));
        }
        Ok(Node::Choice { arms, otherwise: self.otherwise()?, moves_dot: keyword == "with" })
    }

    fn range(&mut self) -> Result<Node> {
        let over = self.pipeline("}}", 2)?;
        let was_in_range = std::mem::replace(&mut self.scope.is_in_range, true);
        let body = self.nodes()?;
        self.scope.is_in_range = was_in_range;
        Ok(Node::Range { over, body, otherwise: self.otherwise()? })
    }

    fn otherwise(&mut self) -> Result<Vec<Node>> {
        let nodes = if self.takes(&["{{", "else", "}}"]) { self.nodes()? } else { vec![] };
        self.expect(&["{{", "end", "}}"]).map(|()| nodes)
    }

    fn call(&mut self, at: usize, is_block: bool) -> Result<Node> {
        let name = self.name()?;
        let argument = if !is_block && self.takes(&["}}"]) { None } else { Some(self.pipeline("}}", 1)?) };
        if is_block {
            self.definition(at, name.clone())?;
        }
        Ok(Node::Call { at, name, argument })
    }

    fn name(&mut self) -> Result<String> {
        match (self.at(), self.next()?) {
            (_, Kind::Constant(Value::String(name))) => Ok(String::from_utf8_lossy(name).into()),
            (at, _) => Err(Fault::new(at, "expected the name of a template, in quotes")),
        }
    }

    fn definition(&mut self, at: usize, name: String) -> Result<()> {
        let outer = std::mem::take(&mut self.scope);
        let nodes = self.nodes()?;
        self.scope = outer;
        self.expect(&["{{", "end", "}}"])?;
        self.define(at, name, nodes)
    }

    /// A blank definition gives way to any other.
    fn define(&mut self, at: usize, name: String, nodes: Vec<Node>) -> Result<()> {
        let is_blank = |nodes: &[Node]| nodes.iter().all(|it| matches!(it, Node::Text(text) if text.trim().is_empty()));
        if self.definitions.get(&name).is_none_or(|earlier| is_blank(earlier)) {
            self.definitions.insert(name, nodes);
        } else if !is_blank(&nodes) {
            return Err(Fault::new(at, format!("the template {name:?} is defined twice")));
        }
        Ok(())
    }

    /// Reads a pipeline that sets at most so many variables, and its `end`.
    fn pipeline(&mut self, end: &str, most_variables: usize) -> Result<Pipeline> {
        let (at, mut variables, mut declares) = (self.at(), Vec::new(), false);
        while let (Some(Kind::Variable(name)), Some(Kind::Word(sign @ (":=" | "=" | ",")))) =
            (self.peek(0), self.peek(1))
        {
            variables.push((*name).to_owned());
            if *sign != "=" || !self.scope.variables.contains(name) {
                self.declare(name)?;
            }
            self.next().and_then(|_| self.next())?;
            declares = *sign == ":=";
            match *sign {
                "," if variables.len() < most_variables => {}
                "," => return Err(Fault::new(at, "there are too many variables")),
                _ => break,
            }
        }
        let mut commands = vec![self.command()?];
        while self.takes(&["|"]) && !self.sees(&[end]) {
            let command = self.command()?;
            if matches!(command.head.term, Term::Constant(_) | Term::Dot) && command.head.fields.is_empty() {
                return Err(Fault::new(command.head.at, "only a function can follow a |"));
            }
            commands.push(command);
        }
        self.expect(&[end]).map(|()| Pipeline { at, variables, declares, commands })
    }

    fn declare(&mut self, name: &'a str) -> Result<()> {
        if self.scope.variables.len() >= MAX_VARIABLES {
            return Err(self.fault(format!("more than {MAX_VARIABLES} variables are in scope")));
        }
        self.scope.variables.push(name);
        Ok(())
    }

    fn command(&mut self) -> Result<Command> {
        let (head, mut arguments) = (self.operand()?, Vec::new());
        while !matches!(self.peek(0), Some(Kind::Word("|" | ")" | "}}"))) {
            if self.rest.first().is_some_and(|token| !token.is_spaced) {
                return Err(self.fault("expected a space"));
            }
            arguments.push(self.operand()?);
        }
        Ok(Command { head, arguments })
    }

    fn operand(&mut self) -> Result<Operand> {
        let (at, mut fields) = (self.at(), Vec::new());
        let term = match self.next()? {
            Kind::Field(name) => {
                fields.push((*name).to_owned());
                Term::Dot
            }
            Kind::Word(".") => return Ok(Operand { at, term: Term::Dot, fields }),
            Kind::Word("(") => Term::Group(self.nested(|it| it.pipeline(")", 1))?.into()),
            Kind::Word("nil") => Term::Constant(Value::Missing),
            Kind::Word(truth @ ("true" | "false")) => Term::Constant(Value::Bool(*truth == "true")),
            Kind::Word(word) => functions::named(word)
                .map(|(name, function)| Term::Function(name, function))
                .ok_or_else(|| Fault::new(at, format!("expected a value or a function, not {word}")))?,
            Kind::Variable(name) if name.is_empty() || self.scope.variables.contains(name) => {
                Term::Variable((*name).into())
            }
            Kind::Variable(name) => return Err(Fault::new(at, format!("the variable ${name} is not defined"))),
            Kind::Constant(value) => return Ok(Operand { at, term: Term::Constant(value.clone()), fields }),
            Kind::Text(_) => return Err(Fault::new(at, "expected a value")),
        };
        while let [Token { kind: Kind::Field(name), is_spaced: false, .. }, rest @ ..] = self.rest {
            fields.push((*name).to_owned());
            self.rest = rest;
        }
        Ok(Operand { at, term, fields })
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(self.fault(format!("it nests deeper than {MAX_DEPTH} levels")));
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        outcome
    }

    fn peek(&self, ahead: usize) -> Option<&'a Kind<'a>> {
        self.rest.get(ahead).map(|token| &token.kind)
    }

    fn next(&mut self) -> Result<&'a Kind<'a>> {
        self.rest.split_off_first().map(|token| &token.kind).ok_or_else(|| self.fault("it ends too soon"))
    }

    fn sees(&self, words: &[&str]) -> bool {
        words.iter().enumerate().all(|(ahead, word)| matches!(self.peek(ahead), Some(Kind::Word(it)) if it == word))
    }

    fn takes(&mut self, words: &[&str]) -> bool {
        self.sees(words) && self.rest.split_off(..words.len()).is_some()
    }

    fn expect(&mut self, words: &[&str]) -> Result<()> {
        if self.takes(words) { Ok(()) } else { Err(self.fault(format!("expected {}", words.concat()))) }
    }

    fn at(&self) -> usize {
        self.rest.first().map_or(usize::MAX, |token| token.at)
    }

    fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.at(), message)
    }
}
