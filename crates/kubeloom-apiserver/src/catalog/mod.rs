//! The resources that are served. One registration drives routing, discovery and OpenAPI.

mod crds;
mod resource;

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use kubeloom_api::schema::{ResourceInfo, Type, builtin_resources};
use kubeloom_api::status::{Qualified, Status};
use kubeloom_kinds::strategy_for;

pub(crate) use crds::Served;
pub use crds::{CatalogSnapshot, naming};
pub use resource::Resource;
pub(crate) use resource::{stored, type_fields};

/// An immutable set of resources, in discovery's order.
pub struct Catalog {
    resources: Vec<Arc<Resource>>,
    by_plural: HashMap<String, Vec<Arc<Resource>>>,
    by_kind: HashMap<String, Vec<Arc<Resource>>>,
    groups: Vec<Group>,
    /// Versions of custom resources that have no URL, through which controllers still reach the objects.
    unserved: Vec<Arc<Resource>>,
}

/// An API group, with its preferred version first.
pub struct Group {
    /// Empty for the core group.
    pub name: String,
    /// Those that are served.
    pub versions: Vec<String>,
}

impl Catalog {
    fn new(resources: Vec<Arc<Resource>>) -> Self {
        let [mut by_plural, mut by_kind]: [HashMap<_, Vec<_>>; 2] = Default::default();
        let mut groups = Vec::<Group>::new();
        for resource in &resources {
            let ResourceInfo { group: name, version, plural, kind, .. } = &resource.info;
            by_plural.entry(plural.clone()).or_default().push(Arc::clone(resource));
            by_kind.entry(kind.clone()).or_default().push(Arc::clone(resource));
            // A group's resources come together, so it is nearly always the last.
            match groups.iter_mut().rfind(|group| group.name == *name) {
                Some(group) if group.versions.contains(version) => {}
                Some(group) => group.versions.push(version.clone()),
                None => groups.push(Group { name: name.clone(), versions: vec![version.clone()] }),
            }
        }
        Self { resources, by_plural, by_kind, groups, unserved: Vec::new() }
    }

    /// This catalog, followed by custom resources.
    fn extended(&self, served: &[Arc<Resource>], unserved: Vec<Arc<Resource>>) -> Self {
        Self { unserved, ..Self::new([&self.resources, served].concat()) }
    }

    /// What upstream serves by default. It never changes, so all clusters in a process share it.
    pub fn builtin() -> &'static Arc<Self> {
        static BUILTIN: LazyLock<Arc<Catalog>> = LazyLock::new(|| {
            let register = |info: &ResourceInfo| {
                let api_version = info.api_version();
                let ty = Type::of_kind(&api_version, &info.kind)?;
                Some(Arc::new(Resource::new(info.clone(), ty, strategy_for(&api_version, &info.kind))))
            };
            Arc::new(Catalog::new(builtin_resources().iter().filter_map(register).collect()))
        });
        &BUILTIN
    }

    /// Every one that is served.
    pub fn resources(&self) -> &[Arc<Resource>] {
        &self.resources
    }

    /// Their groups.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub(crate) fn in_version(&self, group: &str, version: &str) -> impl Iterator<Item = &Arc<Resource>> {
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

    /// The resources that hold the same objects as `resource`, in whatever version, served or not.
    pub(crate) fn equivalents<'a>(&'a self, resource: &'a Resource) -> impl Iterator<Item = &'a Arc<Resource>> {
        let namesakes = self.by_plural.get(&resource.info.plural).into_iter().flatten();
        namesakes.chain(&self.unserved).filter(|other| other.stored_as == resource.stored_as)
    }

    /// As [`Self::stored_as`], for one that has to be there.
    pub fn require(&self, name: &str) -> Result<&Arc<Resource>, Status> {
        self.stored_as(name).ok_or_else(|| Status::not_found(Qualified { name: "resources", group: "" }, name))
    }

    /// The resource whose objects have this `apiVersion` and `kind`.
    pub fn of_kind(&self, api_version: &str, kind: &str) -> Option<&Arc<Resource>> {
        self.by_kind.get(kind)?.iter().find(|found| found.api_version == api_version)
    }
}
