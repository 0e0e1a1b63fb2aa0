//! Runs a parsed template.

use super::functions::Function;
use super::tree::{Command, Definitions, Node, Operand, Pipeline, Term};
use super::value::Value;
use super::{Fault, MAIN, printf, within_limit};

/// How deep the actions under way may nest, through all the templates that have called each other.
const MAX_DEPTH: usize = 1000;

type Result<T> = std::result::Result<T, Fault>;

pub fn run<'a>(definitions: &'a Definitions, dot: Value<'a>, is_strict: bool) -> Result<Vec<u8>> {
    let mut machine = Machine { definitions, is_strict, variables: Vec::new(), depth: 0, output: Vec::new() };
    machine.call(0, MAIN, dot)?;
    Ok(machine.output)
}

struct Machine<'a> {
    definitions: &'a Definitions,
    is_strict: bool,
    /// The innermost last. `$` has the empty name.
    variables: Vec<(&'a str, Value<'a>)>,
    depth: usize,
    output: Vec<u8>,
}

#[derive(PartialEq, Eq)]
enum Flow {
    Onward,
    Break,
    Continue,
}

impl<'a> Machine<'a> {
    fn call(&mut self, at: usize, name: &str, dot: Value<'a>) -> Result<Flow> {
        let nodes =
            self.definitions.get(name).ok_or_else(|| Fault::new(at, format!("no template is named {name:?}")))?;
        if self.depth >= MAX_DEPTH {
            return Err(Fault::new(at, format!("the calls nest deeper than {MAX_DEPTH} levels")));
        }
        let outer = std::mem::replace(&mut self.variables, vec![("", dot.clone())]);
        let flow = self.nodes(nodes, &dot)?;
        self.variables = outer;
        Ok(flow)
    }

    fn nodes(&mut self, nodes: &'a [Node], dot: &Value<'a>) -> Result<Flow> {
        self.depth += 1;
        let flow = nodes.iter().map(|node| self.node(node, dot)).find(|flow| !matches!(flow, Ok(Flow::Onward)));
        self.depth -= 1;
        flow.unwrap_or(Ok(Flow::Onward))
    }

    fn node(&mut self, node: &'a Node, dot: &Value<'a>) -> Result<Flow> {
        let known = self.variables.len();
        let flow = match node {
            Node::Text(text) => return self.write(0, text.as_bytes()),
            Node::Action(pipeline) => return self.action(pipeline, dot),
            Node::Call { at, name, argument } => {
                let argument = argument.as_ref().map_or(Ok(Value::Missing), |it| self.pipeline(it, dot))?;
                return self.call(*at, name, argument);
            }
            Node::Choice { arms, otherwise, moves_dot } => self.choose(arms, otherwise, *moves_dot, dot),
            Node::Range { over, body, otherwise } => self.range(over, body, otherwise, dot),
            Node::Break => Ok(Flow::Break),
            Node::Continue => Ok(Flow::Continue),
        };
        self.variables.truncate(known);
        flow
    }

    fn action(&mut self, pipeline: &'a Pipeline, dot: &Value<'a>) -> Result<Flow> {
        let value = self.pipeline(pipeline, dot)?;
        if !pipeline.variables.is_empty() {
            return Ok(Flow::Onward);
        }
        self.write(pipeline.at, &printf::plain(&value.printable()))
    }

    fn write(&mut self, at: usize, bytes: &[u8]) -> Result<Flow> {
        self.output.extend(bytes);
        within_limit(&self.output).map(|()| Flow::Onward).map_err(|message| Fault::new(at, message))
    }

    fn choose(
        &mut self,
        arms: &'a [(Pipeline, Vec<Node>)],
        otherwise: &'a [Node],
        moves_dot: bool,
        dot: &Value<'a>,
    ) -> Result<Flow> {
        for (condition, body) in arms {
            let value = self.pipeline(condition, dot)?;
            if value.is_true() {
                return self.nodes(body, if moves_dot { &value } else { dot });
            }
        }
        self.nodes(otherwise, dot)
    }

    fn range(&mut self, over: &'a Pipeline, body: &'a [Node], otherwise: &'a [Node], dot: &Value<'a>) -> Result<Flow> {
        let entries: Box<dyn Iterator<Item = (Value<'a>, Value<'a>)>> = match self.pipeline(over, dot)? {
            Value::List(items) => Box::new(items.iter().enumerate().map(|(at, item)| (Value::int(at), item.into()))),
            Value::Map(entries) => Box::new(entries.iter().map(|(key, value)| (key.as_str().into(), value.into()))),
            Value::Integer(count, ty) if over.variables.len() < 2 => {
                Box::new((0..count).map(move |number| (Value::Missing, Value::Integer(number, ty))))
            }
            Value::Missing => Box::new(std::iter::empty()),
            other => return Err(Fault::new(over.at, format!("cannot range like this over {}", other.type_name()))),
        };
        let (known, mut entries) = (self.variables.len(), entries.peekable());
        if entries.peek().is_none() {
            // As in Go, a `break` here leaves this range, though it is allowed only within another.
            return self.nodes(otherwise, dot).map(|flow| if flow == Flow::Break { Flow::Onward } else { flow });
        }
        for (key, item) in entries {
            for (name, value) in over.variables.iter().rev().zip([item.clone(), key]) {
                *self.variable(over.at, name)? = value;
            }
            if self.nodes(body, &item)? == Flow::Break {
                break;
            }
            self.variables.truncate(known);
        }
        Ok(Flow::Onward)
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &Value<'a>) -> Result<Value<'a>> {
        let mut piped = None;
        for command in &pipeline.commands {
            let value = self.command(command, dot, piped)?;
            piped = Some(if value.is_nil() { Value::Missing } else { value });
        }
        let value = piped.unwrap_or(Value::Missing);
        for name in &pipeline.variables {
            match pipeline.declares {
                true => self.variables.push((name, value.clone())),
                false => *self.variable(pipeline.at, name)? = value.clone(),
            }
        }
        Ok(value)
    }

    fn command(&mut self, command: &'a Command, dot: &Value<'a>, piped: Option<Value<'a>>) -> Result<Value<'a>> {
        let Command { head, arguments } = command;
        match head.term {
            Term::Function(name, function) if head.fields.is_empty() => {
                let mut values = Vec::new();
                for argument in arguments {
                    let value = self.operand(argument, dot)?;
                    if function.stops_at(&value) {
                        return Ok(value);
                    }
                    values.push(value);
                }
                values.extend(piped);
                apply(head.at, name, function, &values)
            }
            Term::Constant(Value::Missing) => Err(Fault::new(head.at, "nil is not a command")),
            _ if arguments.is_empty() && piped.is_none() => self.operand(head, dot),
            _ => Err(Fault::new(head.at, "only a function takes arguments")),
        }
    }

    fn operand(&mut self, Operand { at, term, fields }: &'a Operand, dot: &Value<'a>) -> Result<Value<'a>> {
        let start = match term {
            Term::Dot => dot.clone(),
            Term::Variable(name) => self.variable(*at, name)?.clone(),
            Term::Function(name, function) => apply(*at, name, *function, &[])?,
            Term::Constant(value) => value.clone(),
            Term::Group(pipeline) => self.pipeline(pipeline, dot)?,
        };
        fields.iter().try_fold(start, |value, name| {
            let found = match value {
                Value::Map(entries) => entries.get(name).map(Value::from),
                Value::Missing => None,
                other => return Err(Fault::new(*at, format!("{} has no field {name}", other.type_name()))),
            };
            let excused = (!self.is_strict).then_some(Value::Missing);
            found.or(excused).ok_or_else(|| Fault::new(*at, format!("there is no entry for the key {name:?}")))
        })
    }

    fn variable(&mut self, at: usize, name: &str) -> Result<&mut Value<'a>> {
        let found = self.variables.iter_mut().rfind(|(known, _)| *known == name);
        found.map(|(_, value)| value).ok_or_else(|| Fault::new(at, format!("the variable ${name} is not defined")))
    }
}

fn apply<'a>(at: usize, name: &str, function: Function, arguments: &[Value<'a>]) -> Result<Value<'a>> {
    function.apply(arguments).map_err(|message| Fault::new(at, format!("{name}: {message}")))
}
