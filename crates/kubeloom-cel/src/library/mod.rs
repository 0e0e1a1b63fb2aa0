//! The operators and functions that Kubernetes 1.34 allows in a new expression. Each overload is declared once, with
//! its signature for the checker, its price for both the estimate and the meter, and what it does.

mod arguments;
mod authorizer;
mod calendar;
mod conversions;
mod formats;
mod lists;
mod network;
mod operators;
mod optionals;
mod patterns;
pub mod price;
pub mod printf;
mod quantity;
mod strings;
mod url;
mod versions;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use arguments::Arguments;
pub use conversions::NAMES as CONVERSIONS;
use price::Price;
pub use url::{is_url, is_url_with_host};

use crate::meter::{Failure, Meter};
use crate::types::{Kind, Type};
use crate::value::{Outcome, Value};

/// The parameters of generic signatures.
const A: Type = Type::of(Kind::Unknown(0));
const B: Type = Type::of(Kind::Unknown(1));
const BOOL: Type = Type::BOOL;
const BYTES: Type = Type::BYTES;
const DOUBLE: Type = Type::DOUBLE;
const DURATION: Type = Type::DURATION;
const INT: Type = Type::INT;
const STRING: Type = Type::STRING;
const TIMESTAMP: Type = Type::TIMESTAMP;
const UINT: Type = Type::UINT;

type Run = for<'a> fn(&Arguments<'_, 'a>) -> Outcome<'a>;

pub struct Overload {
    name: String,
    pub is_method: bool,
    pub parameters: Vec<Type>,
    pub result: Type,
    pub price: Price,
    run: Run,
    /// It looks at the types of its operands itself, for all the overloads of its name.
    is_shared: bool,
}

impl Overload {
    fn priced(&mut self, price: Price) -> &mut Self {
        self.price = price;
        self
    }

    fn shared(&mut self) -> &mut Self {
        self.is_shared = true;
        self
    }

    fn takes(&self, values: &[Value<'_>]) -> bool {
        self.is_shared || self.parameters.iter().zip(values).all(|(ty, value)| has_type(value, ty))
    }
}

/// A list is judged by its first item.
fn has_type(value: &Value<'_>, ty: &Type) -> bool {
    match (value, &ty.kind, ty.element()) {
        (_, Kind::Dyn | Kind::Unknown(_), _) => true,
        (Value::List(list), Kind::List, Some(item)) => {
            list.get(0).and_then(Result::ok).is_none_or(|first| has_type(&first, item))
        }
        (_, kind, _) => value.kind() == *kind,
    }
}

#[derive(Default)]
struct Library(HashMap<String, Vec<Overload>>);

impl Library {
    fn function(&mut self, name: &str, parameters: impl Into<Vec<Type>>, result: Type, run: Run) -> &mut Overload {
        let (name, parameters) = (name.to_owned(), parameters.into());
        let overloads = self.0.entry(name.clone()).or_default();
        overloads.push_mut(Overload {
            name,
            is_method: false,
            parameters,
            result,
            price: Price::Flat(1),
            run,
            is_shared: false,
        })
    }

    fn method(&mut self, name: &str, parameters: impl Into<Vec<Type>>, result: Type, run: Run) -> &mut Overload {
        let overload = self.function(name, parameters, result, run);
        overload.is_method = true;
        overload
    }
}

/// For the signatures of what the interpreter does itself, since it may leave an operand out.
fn built_in<'a>(_: &Arguments<'_, 'a>) -> Outcome<'a> {
    Err(Failure::no_overload())
}

pub fn overloads(name: &str) -> &'static [Overload] {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let mut library = Library::default();
        let parts = [
            operators::declare,
            conversions::declare,
            calendar::declare,
            optionals::declare,
            lists::declare,
            strings::declare,
            printf::declare,
            patterns::declare,
            url::declare,
            network::declare,
            quantity::declare,
            versions::declare,
            formats::declare,
            authorizer::declare,
        ];
        parts.iter().for_each(|declare| declare(&mut library));
        library
    });
    LIBRARY.0.get(name).map_or(&[], Vec::as_slice)
}

/// Runs the one among `overloads` that takes these arguments, and pays for it.
pub fn call<'a>(overloads: &[&Overload], arguments: &Arguments<'_, 'a>) -> Outcome<'a> {
    let Arguments { values, meter, .. } = *arguments;
    let first = overloads.first().ok_or_else(Failure::no_overload)?;
    // Upstream prices the overload that the checker chose, and so knows no price where that left a choice.
    let price = if overloads.iter().all(|own| own.price == first.price) { first.price } else { Price::Flat(1) };
    price.charge(values, meter)?;
    let Some(overload) = overloads.iter().find(|overload| overload.takes(values)) else {
        let types = values.iter().map(Value::type_name).collect::<Vec<_>>().join(", ");
        return Err(Failure::Error(format!("no such overload: {}({types})", first.name)));
    };
    let result = (overload.run)(arguments)?;
    if price == Price::Join {
        meter.charge(price::scan(2 * result.size() as u64))?;
    }
    Ok(result)
}

/// What a conversion such as `duration` gives for a constant.
pub fn convert_constant(overloads: &[&Overload], value: &Value<'static>) -> Outcome<'static> {
    let values = std::slice::from_ref(value);
    let name = overloads.first().map_or("", |overload| &overload.name);
    call(overloads, &Arguments { name, values, meter: &Meter::default(), pattern: None, authorizer: None })
}
