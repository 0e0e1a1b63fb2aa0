//! A cursor for validation: it walks an object, knows where it is, and gathers faults in upstream's words.
//!
//! A cursor points at its parent on the stack, so a path is spelt out only for a fault, and a valid object costs no
//! allocation. An absent field reads as its zero value. A rule on a value passes over an absent one, unless its
//! documentation says otherwise; `required` goes before it where the field must be there.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;
use std::ops::{Deref, RangeInclusive};

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{Type, in_field_order};
use kubeloom_api::status::{FieldError, Problem};
use kubeloom_api::value::Value;

/// The format of a name, as those of [`kubeloom_api::names`]: it gives what is wrong with one.
pub type Format = fn(&str) -> Vec<String>;

/// The faults that `rules` finds in `object`, of type `ty`, which replaces `old` if there is one.
pub fn faults(object: &Value, ty: &Type, old: Option<&Value>, rules: impl FnOnce(Field<'_>)) -> Vec<FieldError> {
    let errors = RefCell::default();
    rules(Field { value: object, place: Place::Root(ty, old), errors: &errors });
    errors.into_inner()
}

/// One place in the object under validation. It reads as the [`Value`] there.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub value: &'a Value,
    place: Place<'a>,
    errors: &'a RefCell<Vec<FieldError>>,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Root(&'a Type, Option<&'a Value>),
    Named(&'a Field<'a>, &'a str),
    Index(&'a Field<'a>, usize),
    Key(&'a Field<'a>, &'a str),
}

impl Deref for Field<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.value
    }
}

/// Moving about.
impl<'a> Field<'a> {
    /// The field at a dotted path below this one, present or not.
    #[inline(always)]
    pub fn at(&'a self, path: &'a str) -> Self {
        Self { value: self.value.at(path), place: Place::Named(self, path), ..*self }
    }

    /// The field at a dotted path below this one, if it is present.
    #[inline]
    pub fn given(&'a self, path: &'a str) -> Option<Self> {
        Some(self.at(path)).filter(|field| !field.is_null())
    }

    /// A list's item, present or not.
    pub fn item(&'a self, index: usize) -> Self {
        Self { value: &self.value[index], place: Place::Index(self, index), ..*self }
    }

    /// A map's entry, present or not, whose path is `map[key]`.
    pub fn key(&'a self, key: &'a str) -> Self {
        Self { value: &self.value[key], place: Place::Key(self, key), ..*self }
    }

    /// A list's items.
    pub fn each(&'a self) -> impl Iterator<Item = Self> {
        (0..self.value.items().len()).map(|index| self.item(index))
    }

    /// A map's entries.
    pub fn each_entry(&'a self) -> impl Iterator<Item = (&'a str, Self)> {
        self.value.entries().map(|(key, value)| (key, Self { value, place: Place::Key(self, key), ..*self }))
    }

    /// Another value in this place, for the faults that upstream reports under a path that is not the value's own.
    pub fn holding(self, value: &'a Value) -> Self {
        Self { value, ..self }
    }

    /// The string, or `""`. Unlike the value's own accessor, it outlives the cursor.
    pub fn text(self) -> &'a str {
        self.value.text()
    }

    /// What was here before this write; none for a create.
    pub fn old(self) -> Option<&'a Value> {
        match self.place {
            Place::Root(_, old) => old,
            Place::Named(parent, path) => Some(parent.old()?.at(path)),
            Place::Index(parent, index) => Some(&parent.old()?[index]),
            Place::Key(parent, key) => Some(&parent.old()?[key]),
        }
    }

    /// Whether this is an update that changes the field.
    pub fn changed(self) -> bool {
        self.old().is_some_and(|old| old != self.value)
    }

    /// The field, unless it is the very list or object that is stored, and so has passed its own rules already.
    pub fn unless_stored(self) -> Option<Self> {
        Some(self).filter(|field| !field.old().is_some_and(|old| old.is_shared_with(field.value)))
    }

    /// Whether no fault has been found so far, anywhere in the object.
    pub fn is_faultless(self) -> bool {
        self.errors.borrow().is_empty()
    }

    fn ty(self) -> &'a Type {
        match self.place {
            Place::Root(ty, _) => ty,
            Place::Named(parent, path) => path.split('.').fold(parent.ty(), Type::child),
            Place::Index(parent, _) => parent.ty().item(),
            Place::Key(parent, key) => parent.ty().child(key),
        }
    }

    /// How many faults have been found so far, anywhere in the object.
    pub fn fault_count(self) -> usize {
        self.errors.borrow().len()
    }

    /// Whether such a fault has been found so far, anywhere in the object.
    pub fn has_fault(self, is_such: impl Fn(&FieldError) -> bool) -> bool {
        self.errors.borrow().iter().any(is_such)
    }

    pub fn path(self) -> String {
        match self.place {
            Place::Root(..) => String::new(),
            Place::Named(Field { place: Place::Root(..), .. }, name) => name.to_owned(),
            Place::Named(parent, name) => format!("{}.{name}", parent.path()),
            Place::Index(parent, index) => format!("{}[{index}]", parent.path()),
            Place::Key(parent, key) => format!("{}[{key}]", parent.path()),
        }
    }
}

/// Reporting a fault. `detail` may be empty.
impl Field<'_> {
    #[cold]
    pub fn report(self, problem: Problem, detail: impl Display) {
        self.errors.borrow_mut().push(FieldError::new(self.path(), problem, detail));
    }

    /// Takes over a fault that has its path already.
    pub fn record(self, fault: FieldError) {
        self.errors.borrow_mut().push(fault);
    }

    pub fn missing(self, detail: impl Display) {
        self.report(Problem::Required, detail);
    }

    pub fn forbidden(self, detail: impl Display) {
        self.report(Problem::Forbidden, detail);
    }

    /// Quotes the field's value, and an absent one as `""`.
    pub fn invalid(self, detail: impl Display) {
        self.report(Problem::Invalid(self.quoted()), detail);
    }

    /// Quotes `shown` in place of the field's value.
    pub fn invalid_as(self, shown: impl Into<Value>, detail: impl Display) {
        self.report(Problem::Invalid(shown.into().to_string()), detail);
    }

    pub fn duplicate(self) {
        self.report(Problem::Duplicate(self.quoted()), "");
    }

    pub fn not_found(self) {
        self.report(Problem::NotFound(self.quoted()), "");
    }

    pub fn unsupported(self, supported: &[&str]) {
        let supported: Vec<_> = supported.iter().map(|value| format!("{value:?}")).collect();
        self.report(Problem::Unsupported(self.quoted()), format_args!("supported values: {}", supported.join(", ")));
    }

    /// The object as upstream quotes one of its internal structs: these fields in this order, under capitalised names.
    /// Each comes with the JSON that stands for it when it is absent.
    pub fn quoted_struct(self, fields: &[(&str, &str)]) -> String {
        let fields = fields.iter().map(|(name, zero)| {
            let value = self.entries().find(|(key, _)| key.eq_ignore_ascii_case(name));
            format!("{name:?}:{}", value.map_or_else(|| (*zero).to_owned(), |(_, value)| value.to_string()))
        });
        format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
    }

    fn quoted(self) -> String {
        if self.is_null() { r#""""#.to_owned() } else { self.as_json() }
    }

    fn as_json(self) -> String {
        serde_json::to_string(&in_field_order(self.value, self.ty())).unwrap_or_default()
    }
}

/// The common rules.
impl<'a> Field<'a> {
    /// Refuses null, `""`, `[]` and `{}`, and says whether the field is there.
    pub fn required(self) -> bool {
        if self.is_blank() {
            self.missing("");
        }
        !self.is_blank()
    }

    /// Refuses a field that is present.
    pub fn absent(self, detail: impl Display) {
        if !self.is_null() {
            self.forbidden(detail);
        }
    }

    pub fn one_of(self, supported: &[&str]) {
        if !self.is_null() && !supported.contains(&self.text()) {
            self.unsupported(supported);
        }
    }

    pub fn required_one_of(self, supported: &[&str]) {
        if self.required() {
            self.one_of(supported);
        }
    }

    /// Holds the text to a format. An absent field counts as `""`.
    pub fn format(self, format: Format) {
        format(self.text()).into_iter().for_each(|why| self.invalid(why));
    }

    pub fn format_if_set(self, format: Format) {
        if !self.is_blank() {
            self.format(format);
        }
    }

    /// For a field in which `""` is a value.
    pub fn format_if_given(self, format: Format) {
        if !self.is_null() {
            self.format(format);
        }
    }

    pub fn required_format(self, format: Format) {
        if self.required() {
            self.format(format);
        }
    }

    /// Holds `text`, such as one of this map's keys, to a format.
    pub fn format_of(self, text: &str, format: Format) {
        format(text).into_iter().for_each(|why| self.invalid_as(text, why));
    }

    pub fn non_negative(self) {
        if self.int() < 0 {
            self.invalid("must be greater than or equal to 0");
        }
    }

    pub fn between(self, range: RangeInclusive<i64>) {
        if self.as_i64().is_some_and(|number| !range.contains(&number)) {
            self.invalid(format_args!("must be between {} and {}, inclusive", range.start(), range.end()));
        }
    }

    pub fn max_bytes(self, limit: usize) {
        if self.text().len() > limit {
            self.too_long(limit);
        }
    }

    pub fn too_long(self, limit: usize) {
        self.report(Problem::TooLong, format_args!("may not be more than {limit} bytes"));
    }

    pub fn max_items(self, limit: usize) {
        if self.items().len() > limit {
            self.report(Problem::TooMany(self.items().len()), format_args!("must have at most {limit} items"));
        }
    }

    /// Refuses an update that changes the field.
    pub fn immutable(self) {
        if self.changed() {
            self.report(Problem::Invalid(self.as_json()), "field is immutable");
        }
    }

    /// Refuses the field if `identity` is among those `seen`, and adds it to them.
    pub fn unique<T: Eq + Hash>(self, identity: T, seen: &mut HashSet<T>) {
        if !seen.insert(identity) {
            self.duplicate();
        }
    }

    /// The first of `choices` that is present, with its name. Each further one is forbidden with `detail`.
    pub fn exclusive(&'a self, choices: &[&'a str], detail: &str) -> Option<(&'a str, Self)> {
        let mut present = choices.iter().filter_map(|&name| Some((name, self.given(name)?)));
        let first = present.next();
        present.for_each(|(_, further)| further.forbidden(detail));
        first
    }
}
