//! A schema as CEL sees it: the type of `self` and `oldSelf`, and how large its values can be.

use std::collections::BTreeSet;
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_cel::{CompileError, Environment, Program, Type, escape};

use super::{Properties, Schema, built_in_type, metadata_type};

pub const SELF: &str = "self";
/// The variable that makes a rule a transition rule.
pub const OLD_SELF: &str = "oldSelf";

/// What errors call the type of `self`. Upstream's number differs from run to run.
const TYPE_NAME: &str = "selfType0";
/// What has no limit of its own is bounded by the size of a request.
const REQUEST: u64 = 3 << 20;
/// A request's room inside a pair of brackets or quotes.
const ROOM: u64 = REQUEST - 2;
/// The longest duration or time in JSON.
const LONGEST_TIME: u64 = 32;

/// How much of a resource's `metadata` its type has.
#[derive(Clone, Copy, PartialEq)]
enum Metadata {
    Names,
    Whole,
}

/// A schema's type.
pub struct Declared {
    pub ty: Type,
    /// That of `oldSelf` in a rule with `optionalOldSelf`.
    pub optional: Type,
    /// How many of its values fit in a request.
    pub most_in_a_request: u64,
}

impl Declared {
    /// Compiles a rule, or a rule's message expression.
    pub fn compile(&self, source: &str, optional_old: bool) -> Result<Program, CompileError> {
        let old = if optional_old { &self.optional } else { &self.ty };
        let environment = Environment::default().variable(SELF, self.ty.clone()).variable(OLD_SELF, old.clone());
        Program::compile(source, &environment.sized_by(self.ty.clone()))
    }
}

impl Schema {
    /// None if its values may be anything, or are lists or maps of such. Rules cannot see those.
    pub fn declared(&self) -> Option<&Declared> {
        let declare = || {
            let (ty, fewest_bytes) = self.describe(TYPE_NAME, Metadata::Names)?;
            Some(Declared { optional: Type::optional(ty.clone()), ty, most_in_a_request: REQUEST / (fewest_bytes + 1) })
        };
        self.declared.get_or_init(|| declare().map(Box::new)).as_deref()
    }

    /// Its type as OpenAPI publishes it, in which it is called `name`.
    pub fn published_type(&self, name: &str) -> Option<Type> {
        self.describe(name, Metadata::Whole).map(|(ty, _)| ty)
    }

    /// The limit that it sets on its items or entries.
    pub fn most_children(&self) -> Option<u64> {
        if self.items.is_some() { self.bounds().items } else { self.bounds().properties }.most.map(|limit| limit as u64)
    }

    /// Its type, in which an object is called `name`, and the length of its shortest value in JSON.
    fn describe(&self, name: &str, metadata: Metadata) -> Option<(Type, u64)> {
        let max_length = self.bounds().length.most.map(|length| length as u64);
        // A character takes up to four bytes.
        let max_bytes = max_length.map(|length| length.saturating_mul(4));
        let most = |fewest_bytes: u64| self.most_children().unwrap_or(ROOM / fewest_bytes);
        Some(match (self.ty.as_str(), self.format.as_str()) {
            _ if self.int_or_string => (Type::DYN.at_most(max_bytes.unwrap_or(ROOM)), 1),
            ("boolean", _) => (Type::BOOL, 4),
            ("integer", _) => (Type::INT, 1),
            ("number", _) => (Type::DOUBLE, 1),
            ("string", "byte") => (Type::BYTES.at_most(max_length.unwrap_or(ROOM)), 2),
            ("string", "duration") => (Type::DURATION.at_most(LONGEST_TIME), 3),
            ("string", "date") => (Type::DATE.at_most(12), 12),
            ("string", "date-time") => (Type::TIMESTAMP.at_most(LONGEST_TIME), 21),
            ("string", _) => {
                let longest = || self.r#enum.iter().map(|choice| choice.text().len() as u64).max();
                (Type::STRING.at_most(max_bytes.or_else(longest).unwrap_or(ROOM)), 2)
            }
            ("array", _) => {
                let (item, bytes) = self.items.as_ref()?.describe(&format!("{name}.@idx"), metadata)?;
                (Type::list(item).identified_by(&self.identity).at_most(most(bytes + ",".len() as u64)), 2)
            }
            ("object", _) => match self.additional.as_deref().filter(|values| !values.is_anything) {
                Some(values) => {
                    let (value, bytes) = values.describe(&format!("{name}.@elem"), metadata)?;
                    (Type::map(Type::STRING, value).at_most(most(bytes + r#""ab":,"#.len() as u64)), 2)
                }
                None => self.describe_object(name, metadata),
            },
            _ => return None,
        })
    }

    /// Its fields are described when a rule first selects one, since rules read a small part of most schemas.
    fn describe_object(&self, name: &str, metadata: Metadata) -> (Type, u64) {
        let is_needed = |(key, property): &(&str, &Arc<Self>)| {
            property.default.is_none() && self.required.iter().any(|required| required == key)
        };
        let needed = self.properties.iter().filter(is_needed).filter_map(|(key, property)| {
            Some((key.len() + r#""":,"#.len()) as u64 + property.describe(name, metadata)?.1)
        });
        let has_common_fields = self.is_resource && (metadata == Metadata::Whole || !self.declares_resource_fields());
        let (properties, path) = (self.properties.clone(), name.to_owned());
        let ty = Type::lazy_object_hiding(name, move || {
            let (mut fields, hidden) = describe_fields(&properties, &path, metadata);
            if has_common_fields {
                fields.extend(common_fields(&path, metadata));
            }
            (fields, hidden)
        });
        (ty, 2 + needed.sum::<u64>())
    }

    /// Only if it declares all that rules can see of every resource do its own bounds on those fields count.
    fn declares_resource_fields(&self) -> bool {
        let has_texts = |schema: &Self, keys: [&str; 2]| {
            keys.iter().all(|key| schema.properties.get(key).is_some_and(|field| field.ty == "string"))
        };
        has_texts(self, ["apiVersion", "kind"])
            && self.properties.get("metadata").is_some_and(|metadata| has_texts(metadata, ["name", "generateName"]))
    }
}

/// The fields of the object `name` that rules can select, and the keys of the others.
fn describe_fields(properties: &Properties, name: &str, metadata: Metadata) -> (Vec<(String, Type)>, BTreeSet<String>) {
    let (mut fields, mut hidden) = (Vec::new(), BTreeSet::new());
    for (key, property) in properties.iter() {
        let field = escape(key).and_then(|identifier| {
            let (ty, _) = property.describe(&format!("{name}.{identifier}"), metadata)?;
            Some((identifier.into_owned(), ty))
        });
        match field {
            Some(field) => fields.push(field),
            None => drop(hidden.insert(key.to_owned())),
        }
    }
    (fields, hidden)
}

/// What rules see of the resource `name`, whatever its schema says.
fn common_fields(name: &str, metadata: Metadata) -> impl Iterator<Item = (String, Type)> + use<> {
    let text = |key: &str| (key.to_owned(), Type::STRING.at_most(ROOM));
    let metadata = match metadata {
        Metadata::Names => Some(Type::object(format!("{name}.metadata"), ["name", "generateName"].map(text))),
        Metadata::Whole => built_in_type(&metadata_type(), &format!("{name}.metadata")),
    };
    [text("apiVersion"), text("kind")].into_iter().chain(metadata.map(|ty| ("metadata".into(), ty)))
}
