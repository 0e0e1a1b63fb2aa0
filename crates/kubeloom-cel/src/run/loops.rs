//! Comprehensions. Each turn is charged what upstream's expansion of the macro into operators would cost.

use super::Interpreter;
use crate::library::price::NEW_LIST;
use crate::meter::Failure;
use crate::tree::{Expr, Fold, Loop};
use crate::types::Type;
use crate::value::{List, MapBuilder, Outcome, Value};

/// What a loop has gathered.
#[derive(Default)]
struct Total<'a> {
    /// A loop goes on after an error, since a later turn may outweigh it or pass the cost limit.
    error: Option<Failure>,
    /// How many turns were true, or for `all` false.
    count: usize,
    items: Vec<Outcome<'a>>,
    entries: MapBuilder<'a>,
}

impl<'r, 'a> Interpreter<'r, 'a> {
    pub(super) fn comprehension(
        &mut self,
        own: &'r Loop,
        range: &'r Expr,
        filter: Option<&'r Expr>,
        body: &'r Expr,
    ) -> Outcome<'a> {
        let (range, outer, mut total) = (self.evaluate(range)?, self.locals.len(), Total::default());
        let turns: Box<dyn Iterator<Item = [Outcome<'a>; 2]>> = match (&range, &own.second) {
            (Value::List(list), None) => Box::new(list.iter().map(|item| [item, Ok(Value::Null)])),
            (Value::List(list), Some(_)) => {
                Box::new(list.iter().zip(0..).map(|(item, index)| [Ok(Value::Int(index)), item]))
            }
            (Value::Map(map), _) => Box::new(map.iter().map(|(key, value)| [Ok(key), value])),
            (_, None) => return Err(Failure::Error(format!("got '{}', expected iterable type", go_type(&range)))),
            _ => return Err(Failure::Error(format!("unsupported comprehension range type: {}", go_type(&range)))),
        };
        let stops_early = matches!(own.fold, Fold::All | Fold::Exists);
        for [first, second] in turns {
            // The test of whether to go on.
            self.meter.charge(if stops_early { 2 + u64::from(own.fold == Fold::Exists) } else { 0 })?;
            if stops_early && total.count > 0 {
                break;
            }
            self.locals.push((&own.first, first.clone()));
            self.locals.extend(own.second.as_deref().map(|name| (name, second)));
            self.turn(own.fold, first, filter, body, &mut total)?;
            self.locals.truncate(outer);
        }
        self.meter.charge(1 + u64::from(own.fold == Fold::ExistsOne))?;
        if let Some(error) = total.error.filter(|_| !stops_early || total.count == 0) {
            return Err(error);
        }
        match own.fold {
            Fold::All => Ok(Value::Bool(total.count == 0)),
            Fold::Exists | Fold::ExistsOne => Ok(Value::Bool(total.count == 1)),
            Fold::List => List::collect(total.items, self.meter),
            Fold::Values | Fold::Entries => total.entries.finish().map(Value::Map),
        }
    }

    /// The first error of a body is kept, but the last of a condition.
    fn turn(
        &mut self,
        fold: Fold,
        key: Outcome<'a>,
        filter: Option<&'r Expr>,
        body: &'r Expr,
        total: &mut Total<'a>,
    ) -> Result<(), Failure> {
        if let Some(condition) = if fold == Fold::ExistsOne { Some(body) } else { filter } {
            match self.attempt(|own| own.test(condition))? {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(error) => {
                    total.error = Some(error);
                    return Ok(());
                }
            }
        }
        let added = self.attempt(|own| own.add(fold, key, body, total))?;
        total.error = total.error.take().or(added.err());
        Ok(())
    }

    fn add(&mut self, fold: Fold, key: Outcome<'a>, body: &'r Expr, total: &mut Total<'a>) -> Result<(), Failure> {
        let meter = self.meter;
        let mut insert = |key: Value<'a>, value| match total.entries.set(key.clone(), Some(value), meter)? {
            true => Ok(()),
            false => Err(Failure::Error(format!("insert failed: key {key} already exists"))),
        };
        match fold {
            Fold::All | Fold::Exists => {
                meter.charge(1)?;
                total.count += usize::from(self.test(body)? == (fold == Fold::Exists));
            }
            Fold::ExistsOne => {
                meter.charge(2)?;
                total.count += 1;
            }
            Fold::List => {
                meter.charge(2 + if body.constant().is_some() { 0 } else { NEW_LIST })?;
                total.items.push(Ok(self.evaluate(body)?));
            }
            Fold::Values => {
                meter.charge(3)?;
                insert(key?, self.evaluate(body)?)?;
            }
            Fold::Entries => match meter.charge(2).and_then(|()| self.evaluate(body))? {
                Value::Map(entries) => entries.iter().try_for_each(|(key, value)| insert(key, value?))?,
                other => {
                    return Err(Failure::Error(format!(
                        "no such overload: cel.@mapInsert(map, {})",
                        other.type_name()
                    )));
                }
            },
        }
        Ok(())
    }
}

/// The name that upstream's errors give a scalar's type.
fn go_type(value: &Value<'_>) -> String {
    let name = format!("{:#}", Type::of(value.kind()));
    format!("types.{}{}", name[..1].to_uppercase(), &name[1..])
}
