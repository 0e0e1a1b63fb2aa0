//! The way from a variable to a value, by which the estimate finds the value's declared bound.

use std::cell::RefCell;
use std::rc::Rc;

use crate::environment::Environment;
use crate::types::{Kind, Type};

#[derive(Clone, Copy)]
pub enum Step<'e> {
    Name(&'e str),
    /// An item of a list or a value of a map.
    Element,
    Key,
    Index,
}

/// Empty for a value that was computed.
///
/// Upstream's paths are Go slices, so two that extend the same one overwrite each other's last step unless that one was
/// full. In `self.a.all(x, x.b.all(y, y == x.c))` the inner loop is thus priced by the size of `x.c`. It decides which
/// CRDs are accepted, so these paths share their steps in the same way.
#[derive(Clone, Default)]
pub struct Path<'e> {
    steps: Rc<RefCell<Vec<Step<'e>>>>,
    length: usize,
}

impl<'e> Path<'e> {
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// A path with the same steps, which shares none.
    pub fn detached(&self) -> Self {
        Self { steps: Rc::new(self.steps.borrow()[..self.length].to_vec().into()), length: self.length }
    }

    pub fn then(&self, step: Step<'e>) -> Self {
        let is_full = self.length == 0 || self.length.is_power_of_two();
        let Self { steps, length } = if is_full { self.detached() } else { self.clone() };
        match &mut *steps.borrow_mut() {
            shared if length < shared.len() => shared[length] = step,
            shared => shared.push(step),
        }
        Self { steps, length: length + 1 }
    }

    /// The bound that was declared for the value at its end.
    pub fn max_size(&self, environment: &Environment) -> Option<u64> {
        let steps = self.steps.borrow();
        let (root, rest) = match (steps[..self.length].split_first()?, &environment.subject) {
            ((_, rest), Some(subject)) => (subject, rest),
            ((Step::Name(variable), rest), None) => (environment.type_of(variable)?, rest),
            _ => return None,
        };
        rest.iter().try_fold(root, follow).map(|ty| ty.max_size)
    }
}

fn follow<'t>(ty: &'t Type, step: &Step<'_>) -> Option<&'t Type> {
    match (step, &ty.kind) {
        // A reserved word without its escape is not found here.
        (Step::Name(field), Kind::Object(object)) => object.fields().get(*field),
        (Step::Name(_), Kind::Map) => ty.element().filter(|value| value.kind == Kind::Any),
        (Step::Element, Kind::List | Kind::Map) => ty.element(),
        (Step::Key, Kind::Map) => ty.parameters().first(),
        _ => None,
    }
}
