//! Roles and bindings as authorization reads them, and how a user's are found.

use std::iter;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::rbac::or_empty;
use kubeloom_api::user::User;
use kubeloom_kinds::index::{self, SUBJECTS};
use kubeloom_kinds::resources::{CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES};
use kubeloom_store::{Key, Object, Store, Term};
use serde::Deserialize;

use super::Rule;

/// The view of a Role or ClusterRole.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Role {
    #[serde(deserialize_with = "or_empty")]
    pub rules: Vec<Rule>,
}

/// The view of a RoleBinding or ClusterRoleBinding.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Binding {
    pub role_ref: RoleRef,
    pub subjects: Vec<Subject>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct RoleRef {
    pub kind: CompactString,
    pub name: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Subject {
    kind: CompactString,
    name: CompactString,
    namespace: CompactString,
}

impl RoleRef {
    /// The resource and key of the role, for a binding in `namespace`.
    pub fn locate(&self, namespace: &str) -> (&'static str, Key) {
        match self.kind.as_str() {
            "Role" => (ROLES, Key::new(namespace, &self.name)),
            _ => (CLUSTER_ROLES, Key::new("", &self.name)),
        }
    }

    pub fn resolve(&self, store: &Store, namespace: &str) -> Option<Arc<Role>> {
        let (resource, key) = self.locate(namespace);
        store.get(resource, &key)?.view().ok()
    }
}

impl Subject {
    /// What a binding in `scope` is indexed under for naming this subject.
    fn term(&self, scope: &str) -> CompactString {
        index::subject(&self.kind, &self.namespace, &self.name, scope)
    }

    fn home<'a>(&'a self, scope: &'a str) -> &'a str {
        if self.namespace.is_empty() { scope } else { &self.namespace }
    }
}

fn terms_of<'a>(user: &'a User, scope: &'a str) -> impl Iterator<Item = CompactString> {
    let groups = user.groups.iter().map(|group| index::subject("Group", "", group, scope));
    iter::once(index::subject("User", "", &user.name, scope)).chain(groups)
}

/// The bindings that name `user`: the cluster's, then those of `namespace`, each in name order.
pub fn bindings_of<'a>(store: &'a Store, user: &'a User, namespace: &'a str) -> impl Iterator<Item = Arc<Object>> {
    scopes(namespace).flat_map(|scope| {
        let mut found: Vec<_> = bindings_in(store, user, scope).collect();
        found.sort_by(|a, b| a.key.cmp(&b.key));
        found.dedup_by(|a, b| a.key == b.key);
        found
    })
}

/// The same in no order, and some perhaps twice. Each subject is looked up only when its turn comes.
pub fn any_bindings_of<'a>(store: &'a Store, user: &'a User, namespace: &'a str) -> impl Iterator<Item = Arc<Object>> {
    scopes(namespace).flat_map(|scope| bindings_in(store, user, scope))
}

/// The empty one is the cluster.
fn scopes(namespace: &str) -> impl Iterator<Item = &str> {
    iter::once("").chain(Some(namespace).filter(|namespace| !namespace.is_empty()))
}

fn bindings_in<'a>(store: &'a Store, user: &'a User, scope: &'a str) -> impl Iterator<Item = Arc<Object>> {
    let resource = if scope.is_empty() { CLUSTER_ROLE_BINDINGS } else { ROLE_BINDINGS };
    terms_of(user, scope).flat_map(move |term| store.find(resource, "", Term::Indexed(SUBJECTS, &term)))
}

/// How `binding` reaches `user`, as an access review words it.
pub fn describe(binding: &Object, user: &User) -> Option<String> {
    let (view, scope) = (binding.view::<Binding>().ok()?, binding.namespace());
    let own: Vec<_> = terms_of(user, scope).collect();
    let subject = match view.subjects.iter().find(|subject| own.contains(&subject.term(scope))) {
        Some(account) if account.kind == "ServiceAccount" => {
            format!("ServiceAccount \"{}/{}\"", account.name, account.home(scope))
        }
        Some(subject) => format!("{} {:?}", subject.kind, subject.name),
        None => format!("User {:?}", user.name),
    };
    let source = match scope {
        "" => format!("ClusterRoleBinding {:?}", binding.name()),
        _ => format!("RoleBinding {:?}", format!("{}/{scope}", binding.name())),
    };
    Some(format!("{source} of {} {:?} to {subject}", view.role_ref.kind, view.role_ref.name))
}
