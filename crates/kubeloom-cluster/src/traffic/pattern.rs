//! Which requests are meant.

use kubeloom_api::schema::builtin_resources;
use serde::{Deserialize, Serialize};

use super::LoggedRequest;

const VERBS: [&str; 8] = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];

/// Matches the requests that have each part that it names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pattern {
    pub verb: Option<String>,
    pub group: Option<String>,
    pub resource: Option<String>,
    pub subresource: Option<String>,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub user: Option<String>,
}

impl Pattern {
    pub fn matches(&self, request: &LoggedRequest) -> bool {
        self.matches_but_for_name(request) && self.name.as_ref().is_none_or(|wanted| wanted == request.name())
    }

    pub fn matches_but_for_name(&self, request: &LoggedRequest) -> bool {
        let parts = [
            (&self.verb, request.verb()),
            (&self.resource, request.resource()),
            (&self.subresource, request.subresource()),
            (&self.namespace, request.namespace()),
            (&self.user, request.user()),
        ];
        parts.iter().all(|(wanted, actual)| wanted.as_ref().is_none_or(|wanted| wanted == actual))
            && self.group.as_deref().is_none_or(|wanted| serving_group(request) == Some(wanted))
    }

    /// Refuses the slips that would otherwise pass for "no such request was made".
    pub fn check(&self) -> Result<(), String> {
        if let Some(verb) = self.verb.as_deref().filter(|verb| !VERBS.contains(verb)) {
            return Err(format!("no request has the verb {verb:?}; use one of {}", VERBS.join(", ")));
        }
        let is_foreign = |c: char| c.is_uppercase() || matches!(c, '.' | '/' | '*');
        if let Some(resource) = self.resource.as_deref().filter(|resource| resource.contains(is_foreign)) {
            return Err(format!(
                "{resource:?} is not a plural such as \"jobs\"; the group and the subresource are given apart"
            ));
        }
        if let Some(plural) = self.plural_meant() {
            return Err(format!("a request names its resource by the plural; use {plural:?}"));
        }
        match self.group.as_deref().filter(|group| group.contains(['/', '*'])) {
            Some(group) => Err(format!("{group:?} is not an API group such as \"batch\", or \"\" for the core group")),
            None => Ok(()),
        }
    }

    /// The built-in resource whose singular or short name it has in place of the plural.
    fn plural_meant(&self) -> Option<&'static str> {
        let given = self.resource.as_ref()?;
        let in_group = |group: &String| self.group.as_ref().is_none_or(|wanted| wanted == group);
        let mut others = builtin_resources().iter().filter(|known| in_group(&known.group) && known.plural != *given);
        others.find(|known| known.singular == *given || known.short_names.contains(given)).map(|known| &*known.plural)
    }
}

/// A group serves its resources, and the discovery document of each of its versions.
fn serving_group(request: &LoggedRequest) -> Option<&str> {
    if !request.resource().is_empty() {
        return Some(request.group());
    }
    let path = request.uri().split('?').next()?;
    match path.trim_matches('/').split('/').collect::<Vec<_>>().as_slice() {
        ["api", _version] => Some(""),
        ["apis", group, _version] => Some(group),
        _ => None,
    }
}
