//! Tells in a ValidatingAdmissionPolicy's status which of its expressions do not fit the kinds that it names.

use std::collections::BTreeMap;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Catalog, Client, Reader, Resource};
use kubeloom_kinds::expression::{Subject, type_warnings};
use kubeloom_kinds::resources::POLICIES;
use kubeloom_store::{Change, Key, Object};

use crate::controller::{Controller, Next, Wake, unless_gone};

/// Upstream looks no further once a rule has named so many kinds.
const MAX_KINDS: usize = 10;

/// As upstream, it checks each generation once, against the kinds that are served at the time.
#[derive(Clone)]
pub struct PolicyStatusController;

#[async_trait(?Send)]
impl Controller for PolicyStatusController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        if let Some(policy) = change.current().filter(|it| &*it.resource == POLICIES && is_unchecked(it)) {
            wake.object(policy);
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        if let Some(policy) = client.get(POLICIES, key).filter(|policy| is_unchecked(policy)) {
            let checking = type_checking(&policy.at("spec"), &client.catalog());
            let status = json!({"observedGeneration": policy.generation, "typeChecking": checking});
            unless_gone(client.apply_status(&policy, status).await)?;
        }
        Ok(Next::OnChange)
    }
}

fn is_unchecked(policy: &Object) -> bool {
    policy.at("status.observedGeneration").int() < policy.generation
}

fn type_checking(spec: &Value, catalog: &Catalog) -> Value {
    let kinds = Vec::from_iter(kinds(spec.at("matchConstraints.resourceRules"), catalog).map(subject));
    let params = catalog.of_kind(spec.at("paramKind.apiVersion").text(), spec.at("paramKind.kind").text());
    match type_warnings(spec, &kinds, params.map(|params| subject(params))) {
        warnings if warnings.is_empty() => json!({}),
        warnings => json!({"expressionWarnings": warnings}),
    }
}

fn subject(resource: &Resource) -> Subject<'_> {
    Subject { info: &resource.info, ty: &resource.ty, custom: resource.custom.as_deref() }
}

/// The kinds that `rules` name, by group, version and kind.
fn kinds<'a>(rules: &Value, catalog: &'a Catalog) -> impl Iterator<Item = &'a Resource> {
    let mut kinds = BTreeMap::new();
    for rule in rules.items() {
        let named = named_by(rule, catalog);
        kinds.extend(named.iter().take(MAX_KINDS).map(|it| ((&it.info.group, &it.info.version, &it.info.kind), *it)));
        if named.len() >= MAX_KINDS {
            break;
        }
    }
    kinds.into_values()
}

/// A wildcard names none. Otherwise names are taken as loosely as kubectl takes them: in any case, in the singular too,
/// and with the empty group for any.
fn named_by<'a>(rule: &Value, catalog: &'a Catalog) -> Vec<&'a Resource> {
    let entries = |list: &str| rule[list].items().iter().map(Value::text);
    if entries("apiGroups").chain(entries("apiVersions")).any(|entry| entry.contains('*')) {
        return Vec::new();
    }
    let is_named = |Resource { info, .. }: &&Resource| {
        entries("apiGroups").any(|group| group.is_empty() || group == info.group)
            && entries("apiVersions").any(|version| version == info.version)
            && entries("resources")
                .any(|it| [&info.plural, &info.singular].iter().any(|own| own.eq_ignore_ascii_case(it)))
    };
    let mut named = Vec::from_iter(catalog.resources().iter().map(|it| &**it).filter(is_named));
    named.sort_by_key(|it| (&it.info.group, &it.info.version, &it.info.plural));
    named
}
