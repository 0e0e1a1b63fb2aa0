//! The API versions that managers are recorded in, which a CustomResourceDefinition can change or remove.

use super::managers::{Manager, Managers, Operation};
use super::packed::Packed;
use super::set::FieldSet;
use super::shape::Shape;
use super::writer::Writer;
use crate::schema::Type;

impl Managers {
    /// The version of each entry.
    pub fn api_versions(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.manager.api_version.as_str())
    }

    /// The version in which `writer` last applied, if it still owns anything by that.
    pub fn applied_in(&self, writer: &Writer<'_>) -> Option<&str> {
        let manager = Manager::of(writer, Operation::Apply);
        self.entries.iter().find(|entry| entry.manager.is(&manager)).map(|entry| entry.manager.api_version.as_str())
    }

    /// Keeps only the entries whose version passes.
    pub fn retain_versions(&mut self, keep: impl Fn(&str) -> bool) {
        self.entries.retain(|entry| keep(&entry.manager.api_version));
    }

    /// Gives a list or map that has become atomic to each manager of its parts. `type_of` gives a version's type.
    pub fn follow_schema<'a>(&mut self, type_of: impl Fn(&str) -> Option<&'a Type>) {
        for entry in &mut self.entries {
            let Some(shape @ Shape::Fields(_)) = type_of(&entry.manager.api_version).map(Shape::of) else { continue };
            let mut fields = entry.fields.unpack();
            fields.collapse_atoms(shape);
            if let Some(fields) = Packed::new(&fields) {
                entry.fields = fields;
            }
        }
    }
}

impl FieldSet {
    fn collapse_atoms(&mut self, shape: Shape<'_>) {
        match shape {
            Shape::Atom => *self = Self::MEMBER,
            Shape::Items(list) => {
                self.children.edit(|_, item| item.collapse_atoms(Shape::of(&list.item)));
            }
            Shape::Fields(_) => {
                self.children.edit(|step, child| {
                    if let Some(name) = step.field_name() {
                        child.collapse_atoms(shape.child(name));
                    }
                });
            }
        }
    }
}
