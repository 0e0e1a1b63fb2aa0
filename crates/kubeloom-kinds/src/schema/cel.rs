//! A schema as CEL sees it: the type of `self` and `oldSelf`.

use kubeloom_api::schema::Identity;
use kubeloom_cel::{Class, Format, Program, Refusal, Type, Variable};

use super::{Schema, is_resource_field};

/// The variable that makes a rule a transition rule.
pub const OLD_SELF: &str = "oldSelf";

impl Schema {
    /// Compiles one of its rules, or a rule's message expression.
    pub fn compile(&self, source: &str, optional_old: bool) -> Result<Program, Refusal> {
        Program::compile(source, &[self.as_self(), self.as_old_self(optional_old)])
    }

    pub(super) fn as_self(&self) -> Variable<'_> {
        Variable { name: "self", ty: Some(self), is_optional: false }
    }

    pub(super) fn as_old_self(&self, is_optional: bool) -> Variable<'_> {
        Variable { name: OLD_SELF, ty: Some(self), is_optional }
    }
}

impl Type for Schema {
    fn class(&self) -> Class {
        match self.ty.as_str() {
            "" => Class::Dyn,
            "boolean" => Class::Bool,
            "integer" => Class::Int,
            "number" => Class::Double,
            "string" => Class::String,
            "array" if self.identity == Identity::Atomic => Class::List,
            "array" => Class::UnorderedList,
            _ => Class::Object,
        }
    }

    fn format(&self) -> Option<Format> {
        match self.limits.format.as_str() {
            "byte" => Some(Format::Bytes),
            "date" => Some(Format::Date),
            "date-time" => Some(Format::DateTime),
            "duration" => Some(Format::Duration),
            _ => None,
        }
    }

    fn field(&self, name: &str) -> Option<&dyn Type> {
        Some(self.properties.get(name)?)
    }

    fn is_unchecked_field(&self, name: &str) -> bool {
        self.is_resource && is_resource_field(name)
    }

    fn values(&self) -> Option<&dyn Type> {
        Some(self.additional.as_deref()?)
    }

    fn items(&self) -> Option<&dyn Type> {
        Some(self.items.as_deref()?)
    }

    fn max_size(&self) -> u64 {
        self.most_elements()
    }
}
