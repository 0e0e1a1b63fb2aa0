//! The resources that are served. One registration drives routing, discovery and OpenAPI.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{ResourceInfo, SubresourceInfo, Type, builtin_resources};
use kubeloom_api::status::{Qualified, Status};
use serde_json::Value;

use crate::kinds::{self, Custom, Rules};
use crate::store::{Object, Term};

/// One resource in one API version.
pub struct Resource {
    pub info: ResourceInfo,
    pub api_version: String,
    pub ty: Type,
    pub rules: Arc<dyn Rules>,
    /// The same rules, if a CustomResourceDefinition gave them.
    pub custom: Option<Arc<Custom>>,
    /// The name that its objects are stored under, such as `jobs.batch`.
    pub stored_as: Arc<str>,
    /// Its `kind` and `apiVersion`, as the start of a JSON object's fields.
    pub type_fields: String,
}

impl Resource {
    pub fn new(info: ResourceInfo, ty: Type, rules: Arc<dyn Rules>) -> Self {
        let api_version = info.api_version();
        let stored_as = match rules.traits().conversion {
            Some(conversion) => conversion.stored_as.into(),
            None => Qualified { name: &info.plural, group: &info.group }.to_string().into(),
        };
        Self {
            type_fields: type_fields(&api_version, &info.kind),
            api_version,
            ty,
            rules,
            custom: None,
            stored_as,
            info,
        }
    }

    pub fn custom(info: ResourceInfo, ty: Type, rules: Arc<Custom>) -> Self {
        Self { custom: Some(Arc::clone(&rules)), ..Self::new(info, ty, rules) }
    }

    /// The kind of its lists.
    pub fn list_kind(&self) -> String {
        self.custom.as_ref().map_or_else(|| format!("{}List", self.info.kind), |custom| custom.list_kind.clone())
    }

    /// The resource as most errors name it.
    pub fn qualified(&self) -> Qualified<'_> {
        Qualified { name: &self.info.plural, group: &self.info.group }
    }

    /// The kind as validation errors name it.
    pub fn qualified_kind(&self) -> Qualified<'_> {
        Qualified { name: &self.info.kind, group: &self.info.group }
    }

    pub fn subresource(&self, name: &str) -> Option<&SubresourceInfo> {
        self.info.subresources.iter().find(|subresource| subresource.name == name)
    }

    /// Whether a stored object's bytes are already what this version shows.
    pub fn is_stored_form(&self, object: &Object) -> bool {
        self.rules.traits().conversion.is_none()
            && self.custom.as_ref().is_none_or(|custom| custom.is_stored_form(object))
    }

    /// Refuses a custom object that this version cannot show, for want of a webhook or of the version that it is in.
    pub fn check_convertible(&self, object: &Object) -> Result<(), Status> {
        self.custom.as_ref().map_or(Ok(()), |custom| custom.check_convertible(object))
    }

    /// A stored object, which is convertible, as this version shows it.
    pub fn load(&self, object: &Object) -> Value {
        let mut value = object.to_value();
        if let Some(conversion) = self.rules.traits().conversion {
            (conversion.from_stored)(&mut value);
        }
        if let Some(custom) = self.custom.as_ref().filter(|custom| !custom.is_stored_form(object)) {
            custom.read(object, &mut value);
        }
        value.set("apiVersion", self.api_version.as_str());
        value.set("kind", self.info.kind.as_str());
        value
    }

    /// The stored form of an object of this version.
    pub fn freeze(&self, value: &Value) -> Result<Object, Status> {
        let converted = match &self.custom {
            Some(custom) => custom.to_stored(value)?,
            None => self.rules.traits().conversion.map(|conversion| {
                let mut stored = value.clone();
                (conversion.to_stored)(&mut stored);
                stored
            }),
        };
        let object = Object::new(Arc::clone(&self.stored_as), converted.as_ref().unwrap_or(value), self.terms(value))?;
        Ok(object.stored_in(self.custom.as_ref().map(|custom| Arc::clone(&custom.versions.storage.api_version))))
    }

    /// What the store finds an object of this version by, beyond what it finds every object by.
    pub fn terms(&self, value: &Value) -> Vec<Term> {
        let mut terms = self.rules.index(value);
        terms.extend(crate::auth::subject_terms(&self.stored_as, value));
        terms
    }
}

/// `kind` and `apiVersion` as the start of a JSON object's fields.
pub fn type_fields(api_version: &str, kind: &str) -> String {
    format!(r#""kind":{},"apiVersion":{},"#, Value::from(kind), Value::from(api_version))
}

/// An immutable set of resources, in discovery's order.
pub struct Catalog {
    resources: Vec<Arc<Resource>>,
    by_plural: HashMap<String, Vec<Arc<Resource>>>,
    groups: Vec<Group>,
    /// Versions of custom resources that have no URL, through which controllers still reach the objects.
    unserved: Vec<Arc<Resource>>,
}

/// An API group, with its preferred version first.
pub struct Group {
    pub name: String,
    pub versions: Vec<String>,
}

impl Catalog {
    pub fn new(resources: Vec<Arc<Resource>>) -> Self {
        let mut by_plural: HashMap<_, Vec<_>> = HashMap::new();
        let mut groups = Vec::<Group>::new();
        for resource in &resources {
            let ResourceInfo { group: name, version, plural, .. } = &resource.info;
            by_plural.entry(plural.clone()).or_default().push(Arc::clone(resource));
            match groups.iter_mut().find(|group| group.name == *name) {
                Some(group) if group.versions.contains(version) => {}
                Some(group) => group.versions.push(version.clone()),
                None => groups.push(Group { name: name.clone(), versions: vec![version.clone()] }),
            }
        }
        Self { resources, by_plural, groups, unserved: Vec::new() }
    }

    /// This catalog, followed by custom resources.
    pub fn extended(&self, served: &[Arc<Resource>], unserved: Vec<Arc<Resource>>) -> Self {
        Self { unserved, ..Self::new([&self.resources, served].concat()) }
    }

    /// What upstream serves by default. It never changes, so all clusters in a process share it.
    pub fn builtin() -> Arc<Self> {
        static BUILTIN: LazyLock<Arc<Catalog>> = LazyLock::new(|| {
            let register = |info: &ResourceInfo| {
                let api_version = info.api_version();
                let ty = Type::of_kind(&api_version, &info.kind)?;
                Some(Arc::new(Resource::new(info.clone(), ty, kinds::rules_for(&api_version, &info.kind))))
            };
            Arc::new(Catalog::new(builtin_resources().iter().filter_map(register).collect()))
        });
        Arc::clone(&BUILTIN)
    }

    pub fn resources(&self) -> &[Arc<Resource>] {
        &self.resources
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub fn in_version(&self, group: &str, version: &str) -> impl Iterator<Item = &Arc<Resource>> {
        self.resources.iter().filter(move |found| found.info.group == group && found.info.version == version)
    }

    /// The resource at a URL.
    pub fn route(&self, group: &str, version: &str, plural: &str) -> Option<&Arc<Resource>> {
        self.by_plural.get(plural)?.iter().find(|found| found.info.group == group && found.info.version == version)
    }

    /// The preferred version of the resource that is stored under `name`.
    pub fn stored_as(&self, name: &str) -> Option<&Arc<Resource>> {
        let (plural, group) = name.split_once('.').unwrap_or((name, ""));
        let served = self.by_plural.get(plural).into_iter().flatten().find(|found| found.info.group == group);
        served.or_else(|| self.unserved.iter().find(|found| *found.stored_as == *name))
    }

    /// The resource whose objects have this `apiVersion` and `kind`.
    pub fn of_kind(&self, api_version: &str, kind: &str) -> Option<&Arc<Resource>> {
        self.resources.iter().find(|found| found.info.kind == kind && found.api_version == api_version)
    }
}
