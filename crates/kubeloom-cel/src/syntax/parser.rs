//! The grammar, by recursive descent.

use std::mem::replace;

use super::lexer::{Class, Token};
use super::tokens::{END, SyntaxError, Tokens};
use super::{literals, macros};
use crate::issues::Issues;
use crate::names::is_reserved;
use crate::tree::{Access, Expr, Node, descend};
use crate::value::Value;

/// The limit both on brackets within brackets, and on operators and selections applied to one another.
const MAX_DEPTH: usize = 250;
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 3] = [&["<", "<=", ">", ">=", "==", "!=", "in"], &["+", "-"], &["*", "/", "%"]];

type Parsed<T = Expr> = Result<T, SyntaxError>;

pub fn parse(tokens: Tokens<'_>, has_bind: bool, issues: &mut Issues) -> Option<Expr> {
    let mut parser = Parser { tokens, has_bind, mistakes: Vec::new(), nesting: 0, closers: &[] };
    match parser.expression(&[END]).and_then(|tree| parser.tokens.expect(END, |_| false).map(|()| tree)) {
        Ok(tree) => {
            parser.mistakes.into_iter().for_each(|(at, message)| issues.report(at, message));
            Some(tree)
        }
        Err(SyntaxError(at, message)) => {
            issues.report(at, message);
            None
        }
    }
}

struct Parser<'s> {
    tokens: Tokens<'s>,
    has_bind: bool,
    /// What is grammatical and yet wrong, such as a number that is too large.
    mistakes: Vec<(usize, String)>,
    nesting: usize,
    /// The tokens that may end the innermost expression.
    closers: &'static [&'static str],
}

impl<'s> Parser<'s> {
    fn expression(&mut self, closers: &'static [&'static str]) -> Parsed {
        if self.nesting == MAX_DEPTH {
            return Err(SyntaxError(None, format!("expression recursion limit exceeded: {MAX_DEPTH}")));
        }
        self.nesting += 1;
        let outer = replace(&mut self.closers, closers);
        let parsed = descend(|| self.conditional());
        (self.nesting, self.closers) = (self.nesting - 1, outer);
        parsed
    }

    fn conditional(&mut self) -> Parsed {
        let condition = self.disjunction()?;
        let Some(at) = self.tokens.take("?") else { return Ok(condition) };
        let outer = replace(&mut self.closers, &[":"]);
        let then = self.disjunction()?;
        self.closers = outer;
        self.tokens.expect(":", |next| next.starts_operand())?;
        deeper(Expr::new(Node::Conditional, vec![condition, then, self.expression(outer)?], at))
    }

    fn disjunction(&mut self) -> Parsed {
        self.terms("||", Node::Or, |parser| parser.terms("&&", Node::And, |parser| parser.binary(0)))
    }

    fn terms(&mut self, operator: &str, node: Node, term: fn(&mut Self) -> Parsed) -> Parsed {
        let (first, mut places) = (term(self)?, Vec::new());
        if !self.tokens.peek(0).is(operator) {
            return Ok(first);
        }
        let mut terms = vec![first];
        while let Some(at) = self.tokens.take(operator) {
            places.push(at);
            terms.push(term(self)?);
        }
        Ok(Expr::new(node, terms, places[places.len() / 2]))
    }

    fn binary(&mut self, level: usize) -> Parsed {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while operators.iter().any(|operator| self.tokens.peek(0).is(operator)) {
            let Token { text, at, .. } = self.tokens.advance();
            let name = if text == "in" { "@in".to_owned() } else { format!("_{text}_") };
            left = deeper(Expr::call(&name, false, vec![left, self.binary(level + 1)?], at))?;
        }
        Ok(left)
    }

    /// Whether a minus comes next that is part of a number.
    fn is_at_negative_number(&self) -> bool {
        self.tokens.peek(0).is("-") && matches!(self.tokens.peek(1).class, Class::Int | Class::Double)
    }

    fn unary(&mut self) -> Parsed {
        self.tokens.expect_operand(&[])?;
        let (first, mut count) = (self.tokens.peek(0), 0);
        if (first.is("!") || first.is("-")) && !self.is_at_negative_number() {
            while self.tokens.take(first.text).is_some() {
                count += 1;
            }
            if first.is("-") && (self.tokens.peek(0).is("!") || !self.tokens.peek(0).starts_operand()) {
                return Err(self.tokens.no_alternative("-"));
            }
        }
        let operand = self.member()?;
        Ok(if count % 2 == 1 {
            Expr::call(&format!("{}_", first.text), false, vec![operand], first.at)
        } else {
            operand
        })
    }

    fn member(&mut self) -> Parsed {
        let mut operand = self.primary()?;
        loop {
            operand = deeper(if let Some(at) = self.tokens.take(".") {
                self.selection(operand, at)?
            } else if let Some(at) = self.tokens.take("[") {
                self.tokens.expect_operand(&["?"])?;
                let (access, key) = (self.access(), self.expression(&["]"])?);
                self.close("]")?;
                Expr::new(Node::Index(access), vec![operand, key], at)
            } else {
                return Ok(operand);
            })?;
        }
    }

    fn access(&mut self) -> Access {
        self.tokens.take("?").map_or(Access::Plain, |_| Access::Optional)
    }

    fn selection(&mut self, operand: Expr, at: usize) -> Parsed {
        let (access, field) = (self.access(), self.tokens.peek(0));
        match field.class {
            Class::Identifier => {}
            Class::Quoted => self.mistakes.push((field.at, "unsupported syntax: '`'".into())),
            _ if field.is("true") || field.is("false") || field.is("null") => {
                return Err(self.tokens.unexpected("IDENTIFIER", false));
            }
            _ => return Err(self.tokens.no_alternative(".")),
        }
        self.tokens.advance();
        if access == Access::Plain && self.tokens.peek(0).is("(") {
            return self.call(field.text, Some(operand));
        }
        Ok(Expr::new(Node::Select(field.text.to_owned(), access), vec![operand], at))
    }

    fn call(&mut self, name: &str, receiver: Option<Expr>) -> Parsed {
        let (at, is_method) = (self.tokens.advance().at, receiver.is_some());
        let mut operands = Vec::from_iter(receiver);
        self.tokens.expect_operand(&[")"])?;
        let mut has_more = !self.tokens.peek(0).is(")");
        while has_more {
            operands.push(self.expression(&[",", ")"])?);
            has_more = self.tokens.take(",").is_some();
        }
        self.close(")")?;
        let expanded = macros::expand(name, is_method, operands, at, self.has_bind);
        Ok(expanded.unwrap_or_else(|(at, why)| self.mistake(at, why)))
    }

    fn close(&mut self, bracket: &str) -> Parsed<()> {
        self.tokens.expect(bracket, |next| self.closers.iter().any(|closer| next.is(closer)))
    }

    /// Notes a mistake, and gives a stand-in to go on with.
    fn mistake(&mut self, at: usize, why: impl Into<String>) -> Expr {
        self.mistakes.push((at, why.into()));
        Expr::new(Node::Constant(Value::Null), Vec::new(), at)
    }

    fn primary(&mut self) -> Parsed {
        self.tokens.expect_operand(&[])?;
        let (first, is_negative) = (self.tokens.peek(0), self.is_at_negative_number());
        if first.class == Class::Identifier || first.is(".") {
            return self.name();
        }
        self.tokens.advance();
        match first.text {
            "(" => self.expression(&[")"]).and_then(|inner| self.close(")").map(|()| inner)),
            "[" => self.aggregate("]", first.at, Node::List, |parser| Ok(vec![parser.expression(&[",", "]"])?])),
            "{" => self.aggregate("}", first.at, Node::Map, Self::entry),
            "-" | "!" if !is_negative => Err(self.tokens.no_alternative(first.text)),
            _ => Ok(match literals::value(if is_negative { self.tokens.advance() } else { first }, is_negative) {
                Ok(value) => Expr::new(Node::Constant(value), Vec::new(), first.at),
                Err(why) => self.mistake(first.at, why),
            }),
        }
    }

    fn entry(&mut self) -> Parsed<Vec<Expr>> {
        let key = self.expression(&[":"])?;
        self.tokens.expect(":", |next| next.starts_operand())?;
        Ok(vec![key, self.expression(&[",", "}"])?])
    }

    /// What follows the opening bracket of a list or a map.
    fn aggregate(
        &mut self,
        closer: &str,
        at: usize,
        node: impl FnOnce(Vec<bool>) -> Node,
        element: fn(&mut Self) -> Parsed<Vec<Expr>>,
    ) -> Parsed {
        let (mut marks, mut operands) = (Vec::new(), Vec::new());
        self.tokens.expect_operand(&[closer, ",", "?"])?;
        let mut has_more = self.tokens.take(",").is_none();
        while has_more && (self.tokens.peek(0).starts_operand() || self.tokens.peek(0).is("?")) {
            marks.push(self.access() == Access::Optional);
            operands.extend(element(self)?);
            has_more = self.tokens.take(",").is_some();
        }
        if self.tokens.take(closer).is_none() {
            let next = self.tokens.peek(1);
            return Err(self.tokens.unexpected(&format!("{{'{closer}', ','}}"), next.is(closer) || next.is(",")));
        }
        Ok(Expr::new(node(marks), operands, at))
    }

    /// A variable, a function's call or a message. A leading dot changes nothing, since there are no packages.
    fn name(&mut self) -> Parsed {
        if self.tokens.take(".").is_some() && self.tokens.peek(0).class != Class::Identifier {
            return Err(self.tokens.no_alternative("."));
        }
        let Token { text, at, .. } = self.tokens.advance();
        if is_reserved(text) {
            self.mistakes.push((at, format!("reserved identifier: {text}")));
        }
        if self.tokens.peek(0).is("(") {
            return self.call(text, None);
        }
        let is_part =
            |dot: &usize| self.tokens.peek(*dot).is(".") && self.tokens.peek(dot + 1).class == Class::Identifier;
        let length = 2 * (0..).step_by(2).take_while(is_part).count();
        if !self.tokens.peek(length).is("{") {
            return Ok(Expr::new(Node::Name(text.to_owned()), Vec::new(), at));
        }
        let name = (0..length).fold(text.to_owned(), |name, _| name + self.tokens.advance().text);
        let at = self.tokens.advance().at;
        self.aggregate("}", at, |_| Node::Message(name), Self::entry)
    }
}

fn deeper(expr: Expr) -> Parsed {
    if expr.depth == MAX_DEPTH {
        return Err(SyntaxError(None, "max recursion depth exceeded".into()));
    }
    Ok(Expr { depth: expr.depth + 1, ..expr })
}
