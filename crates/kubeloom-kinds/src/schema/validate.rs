//! Holding a value to its schema, in upstream's words.
//!
//! Validation ratchets: what an update leaves unchanged is not judged again, so tightening a schema does not lock
//! the objects that are already stored.

use std::fmt::Display;
use std::sync::Arc;

use kubeloom_api::go;
use kubeloom_api::status::{FieldError, Problem};
use kubeloom_api::value::Value;
use kubeloom_cel::re2::Pattern;

use super::keywords::{Bounds, Size};
use super::place::Place;
use super::{Alternatives, Schema, formats};

/// Upstream's path for a fault that belongs to no one field.
pub const NO_FIELD: &str = "<nil>";

/// Every way in which the value at `place` breaks its schema.
pub fn faults(place: &Place<'_>) -> Vec<FieldError> {
    let mut faults = Vec::new();
    Check { place, faults: &mut faults }.run();
    faults
}

struct Check<'a> {
    place: &'a Place<'a>,
    faults: &'a mut Vec<FieldError>,
}

impl Check<'_> {
    fn run(&mut self) {
        let Place { schema, value, .. } = *self.place;
        if self.place.is_unchanged() || (value.is_null() && schema.nullable) {
            return;
        }
        self.ty();
        self.allowed();
        match value {
            Value::Number(number) => self.number(number.as_f64().unwrap_or_default()),
            Value::String(text) => self.text(text),
            Value::Array(items) => self.size(items.len(), schema.bounds().items, "items"),
            Value::Object(entries) => self.object(entries.len()),
            Value::Bool(_) => {}
            Value::Null => return,
        }
        self.alternatives();
        self.place.children().for_each(|child| Check { place: &child, faults: self.faults }.run());
    }

    fn ty(&mut self) {
        let found = match self.place.value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_i64() => "integer",
            Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
        };
        let is_exact = |whole: i64| whole.unsigned_abs() < 1 << f64::MANTISSA_DIGITS;
        match (if self.place.schema.int_or_string { "integer,string" } else { &self.place.schema.ty }, found) {
            ("", _) | ("number", "integer") | ("integer,string", "integer" | "string") => {}
            ("integer" | "integer,string", "number") if go::whole(self.place.value).is_some_and(is_exact) => {}
            (wanted, _) if wanted == found => {}
            (wanted, _) => self.wrong_type(wanted, found),
        }
    }

    fn allowed(&mut self) {
        let (allowed, value) = (&self.place.schema.r#enum, self.place.value);
        let whole = go::whole(value).map(Value::from);
        if !allowed.is_empty() && !allowed.contains(whole.as_ref().unwrap_or(value)) {
            let quote = |own: &Value| if own.is_string() { own.to_string() } else { format!("{:?}", own.to_string()) };
            let supported = allowed.iter().map(quote).collect::<Vec<_>>().join(", ");
            let shown = if value.is_f64() { go::text(value) } else { go::reread(value).to_string() };
            self.report(Problem::Unsupported(shown), format_args!("supported values: {supported}"));
        }
    }

    fn number(&mut self, number: f64) {
        let (limits, is_whole) = (self.place.schema.bounds(), self.place.value.is_i64());
        let show = |bound: f64| if is_whole { bound.to_string() } else { go::float(bound) };
        let shown = || if is_whole { self.place.value.to_string() } else { go::float(number) };
        let is_multiple = |factor: &f64| {
            let quotient = number / factor;
            if is_whole && factor.fract() == 0.0 {
                number % factor == 0.0
            } else {
                (quotient - quotient.round()).abs() < 1e-9
            }
        };
        let inclusive = |exclusive| if exclusive { "" } else { " or equal to" };
        let Bounds { exclusive_minimum: above, exclusive_maximum: below, .. } = *limits;
        let broken = [
            limits
                .multiple_of
                .filter(|factor| !is_multiple(factor))
                .map(|factor| format!("a multiple of {}", show(factor))),
            (limits.minimum.filter(|bound| number < *bound || (above && number == *bound)))
                .map(|bound| format!("greater than{} {}", inclusive(above), show(bound))),
            (limits.maximum.filter(|bound| number > *bound || (below && number == *bound)))
                .map(|bound| format!("less than{} {}", inclusive(below), show(bound))),
        ];
        for rule in broken.into_iter().flatten() {
            let detail = format!("{} in body should be {rule}", self.place);
            self.faults.push(FieldError::new(self.place.to_string(), Problem::Invalid(shown()), detail));
        }
    }

    fn text(&mut self, text: &str) {
        let (&Place { schema, value, .. }, length) = (self.place, text.chars().count());
        let Size { least, most } = schema.bounds().length;
        let mismatch = |source: &str| {
            let pattern = schema.compiled.get_or_init(|| Pattern::parse(source).into());
            match (**pattern).as_ref().map_err(Clone::clone).and_then(Pattern::regex) {
                Ok(regex) => (!regex.is_match(text)).then(|| source.to_owned()),
                Err(why) => Some(format!("{source}, but pattern is invalid: {why}")),
            }
        };
        if let Some(limit) = most.filter(|limit| length > *limit) {
            self.report(Problem::TooLong, format_args!("may not be more than {}", counted(limit, "byte")));
        } else if length < least {
            self.should(value, format_args!("be at least {least} chars long"));
        } else if let Some(source) = schema.pattern.as_deref().and_then(mismatch) {
            self.should(value, format_args!("match '{source}'"));
        }
        if !formats::conforms(text, &schema.format) {
            self.wrong_type(&schema.format, text);
        }
    }

    fn object(&mut self, size: usize) {
        let Place { schema, value, .. } = *self.place;
        self.size(size, schema.bounds().properties, "properties");
        let missing = schema.required.iter().filter(|name| value.get(name.as_str()).is_none());
        self.faults.extend(missing.map(|name| FieldError::new(self.place.path_of(name), Problem::Required, "")));
    }

    fn size(&mut self, size: usize, Size { least, most }: Size, what: &str) {
        if size < least {
            self.should(size, format_args!("have at least {least} {what}"));
        }
        if let Some(most) = most.filter(|most| size > *most) {
            self.report(Problem::TooMany(size), format_args!("must have at most {}", counted(most, "item")));
        }
    }

    /// Where no alternative fits, the faults of the nearest are shown too.
    fn alternatives(&mut self) {
        let place = self.place;
        let Some(Alternatives { any_of, one_of, all_of, not }) = place.schema.alternatives.as_deref() else { return };
        let tried = |schemas: &[Arc<Schema>]| schemas.iter().map(|own| faults(&place.under(own))).collect::<Vec<_>>();
        let passed = |outcomes: &[Vec<FieldError>]| outcomes.iter().filter(|faults| faults.is_empty()).count();
        let nearest = |outcomes: Vec<Vec<FieldError>>| outcomes.into_iter().min_by_key(Vec::len).unwrap_or_default();
        let mut fail = |rule: &str, causes: Vec<FieldError>| {
            let detail = format!("{:?} must {rule}", place.to_string());
            self.faults.push(FieldError::new(NO_FIELD, Problem::Invalid(r#""""#.into()), detail));
            self.faults.extend(causes);
        };
        let [any, one, all] = [any_of, one_of, all_of].map(|schemas| tried(schemas));
        if !any.is_empty() && passed(&any) == 0 {
            fail("validate at least one schema (anyOf)", nearest(any));
        }
        const ONE: &str = "validate one and only one schema (oneOf). Found";
        match passed(&one) {
            0 if !one.is_empty() => fail(&format!("{ONE} none valid"), nearest(one)),
            count @ 2.. => fail(&format!("{ONE} {count} valid alternatives"), Vec::new()),
            _ => {}
        }
        match passed(&all) {
            count if count == all.len() => {}
            0 => fail("validate all the schemas (allOf). None validated", all.concat()),
            _ => fail("validate all the schemas (allOf)", all.concat()),
        }
        if not.as_ref().is_some_and(|schema| faults(&place.under(schema)).is_empty()) {
            fail("not validate the schema (not)", Vec::new());
        }
    }

    fn wrong_type(&mut self, wanted: &str, found: &str) {
        let (place, found) = (self.place, Value::from(found));
        self.report(
            Problem::WrongType(found.to_string()),
            format_args!("{place} in body must be of type {wanted}: {found}"),
        );
    }

    fn should(&mut self, shown: impl Display, rule: impl Display) {
        let place = self.place;
        self.report(Problem::Invalid(shown.to_string()), format_args!("{place} in body should {rule}"));
    }

    fn report(&mut self, problem: Problem, detail: impl Display) {
        self.faults.push(FieldError::new(self.place.to_string(), problem, detail));
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
