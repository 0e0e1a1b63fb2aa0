//! Pruning by an ApplySet, which kubectl has as an alpha feature.

use std::collections::{BTreeSet, HashSet};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Qualified;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::{Leftover, Prune};
use crate::apply::uid;
use crate::{Client, Error, ErrorKind, Manifests, Named, Object, ResourceInfo, Result};

const ID: &str = "applyset.kubernetes.io/id";
const PART_OF: &str = "applyset.kubernetes.io/part-of";
const IS_PARENT_TYPE: &str = "applyset.kubernetes.io/is-parent-type";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
/// kubectl touches no set that another tool has signed.
const SIGNATURE: &str = "kubectl/v1.34.3";

/// Objects that are labelled as parts of a parent, which lists their kinds and namespaces. kubectl can share the set.
///
/// [`enrol`](Self::enrol) the manifests and apply them. If that succeeds, delete the [`leftovers`](Self::leftovers), and
/// then [`settle`](Self::settle). The parent so lists all that may exist, wherever this is interrupted.
#[derive(Debug)]
pub struct ApplySet {
    client: Client,
    parent: Named<Object>,
    id: String,
    extent: Extent,
    is_dry_run: bool,
}

/// Where the members are. A kind is spelt as `Deployment.apps`.
#[derive(Clone, Debug, Default)]
struct Extent {
    kinds: BTreeSet<String>,
    namespaces: BTreeSet<String>,
}

impl ApplySet {
    /// Reads the parent: a Secret or a ConfigMap, which need not exist yet, or a custom resource whose CRD allows it.
    ///
    /// # Errors
    ///
    /// When the object exists, and is not the parent of a set of kubectl's.
    pub async fn open(client: &Client, parent: Named<Object>) -> Result<Self> {
        let ResourceInfo { kind, group, plural, .. } = parent.resource();
        let identity = [parent.name(), parent.namespace().unwrap_or_default(), kind, group].join(".");
        let id = format!("applyset-{}-v1", BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, identity.as_bytes())));
        let object = if group.is_empty() && matches!(kind.as_str(), "Secret" | "ConfigMap") {
            parent.get().await?
        } else {
            let crds = client.dynamic_kind("apiextensions.k8s.io/v1", "CustomResourceDefinition").await?;
            let crd = crds.named(format!("{plural}.{group}")).get().await?;
            if crd.is_none_or(|crd| crd.at("metadata.labels")[IS_PARENT_TYPE] != "true") {
                return Err(Error::new(ErrorKind::Invalid, format!("a {kind} cannot be the parent of an ApplySet"))
                    .with_hint(format!("use a Secret, a ConfigMap, or a kind whose CRD has {IS_PARENT_TYPE}=true")));
            }
            Some(parent.require().await?)
        };
        let extent = object.map(|object| Extent::recorded_in(&object, &id)).transpose()?.unwrap_or_default();
        Ok(Self { client: client.clone(), parent, id, extent, is_dry_run: false })
    }

    /// Leaves the parent as it is.
    #[must_use]
    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, ..self }
    }

    /// Adds the manifests' kinds and namespaces to the parent's, and labels them as members.
    ///
    /// # Errors
    ///
    /// When one has that label already, or the parent cannot be written.
    pub async fn enrol(&mut self, manifests: Manifests) -> Result<Manifests> {
        for manifest in &manifests {
            if !manifest.value().at("metadata.labels")[PART_OF].is_null() {
                let problem = format!("{manifest} has the label {PART_OF}, which is the ApplySet's to set");
                return Err(Error::new(ErrorKind::Invalid, problem).with_hint("remove it from the manifest"));
            }
            self.extent.add(manifest.value());
            self.extent.namespaces.insert(manifest.namespace_or(self.client.namespace()).to_owned());
        }
        self.record(&self.extent).await?;
        Ok(manifests.with_label(PART_OF, &self.id))
    }

    /// The members other than these. It deletes nothing.
    pub async fn leftovers(&self, applied: &[&Value]) -> Result<Vec<Leftover>> {
        let mut namespaces: BTreeSet<_> = self.extent.namespaces.iter().map(String::as_str).collect();
        namespaces.extend(self.parent.namespace());
        let (members, mut found) = (Prune::labelled(PART_OF, &self.id), Vec::new());
        for kind in &self.extent.kinds {
            let kind = self.client.dynamic_for(self.resource_of(kind).await?);
            if !kind.resource().namespaced {
                found.extend(members.list(kind.all()).await?);
                continue;
            }
            for namespace in &namespaces {
                found.extend(members.list(kind.within(*namespace).all()).await?);
            }
        }
        let kept: HashSet<_> = applied.iter().map(|object| uid(object)).collect();
        found.retain(|leftover| !kept.contains(uid(&leftover.object)));
        Ok(found)
    }

    /// Has the parent list only the kinds and namespaces of these objects.
    pub async fn settle(&self, applied: &[&Value]) -> Result<()> {
        let mut extent = Extent::default();
        applied.iter().for_each(|object| extent.add(object));
        self.record(&extent).await
    }

    async fn record(&self, Extent { kinds, namespaces }: &Extent) -> Result<()> {
        let (resource, own) = (self.parent.resource(), self.parent.namespace());
        let kinds: Vec<_> = kinds.iter().map(String::as_str).collect();
        let others: Vec<_> = namespaces.iter().map(String::as_str).filter(|it| Some(*it) != own).collect();
        let annotations = json!({TOOLING: SIGNATURE, KINDS: kinds.join(","), NAMESPACES: others.join(",")});
        let metadata = json!({"name": self.parent.name(), "labels": {ID: self.id}, "annotations": annotations});
        let parent = json!({"apiVersion": resource.api_version(), "kind": resource.kind, "metadata": metadata});
        if !self.is_dry_run {
            self.parent.apply(&parent).field_manager("kubectl-applyset").force_conflicts().await?;
        }
        Ok(())
    }

    async fn resource_of(&self, qualified: &str) -> Result<ResourceInfo> {
        let (kind, group) = qualified.split_once('.').unwrap_or((qualified, ""));
        let discovery = self.client.discovery_of(qualified).await?;
        let found = discovery.candidates(qualified).into_iter().find(|it| it.kind == kind && it.group == group);
        found.cloned().ok_or_else(|| {
            Error::new(ErrorKind::Unserved, format!("the ApplySet holds the kind {qualified:?}, which is not served"))
                .with_hint(format!("if it is gone for good, take it out of the parent's {KINDS}"))
        })
    }
}

impl Extent {
    fn recorded_in(parent: &Object, id: &str) -> Result<Self> {
        let annotations = parent.at("metadata.annotations");
        let fault = if annotations[TOOLING].text().split('/').next() != Some("kubectl") {
            format!("its annotation {TOOLING} does not name kubectl")
        } else if parent.at("metadata.labels")[ID] != id {
            format!("its label {ID} is not {id}")
        } else if annotations[KINDS].is_null() {
            format!("it has no annotation {KINDS}")
        } else {
            let list = |key: &str| annotations[key].text().split_terminator(',').map(str::to_owned).collect();
            return Ok(Self { kinds: list(KINDS), namespaces: list(NAMESPACES) });
        };
        let problem = format!("{} {:?} is not this ApplySet's parent: {fault}", parent.kind(), parent.name());
        Err(Error::new(ErrorKind::Conflict, problem).with_hint("mend that, or give the set another name"))
    }

    fn add(&mut self, object: &Value) {
        let group = object["apiVersion"].text().rsplit_once('/').unwrap_or_default().0;
        self.kinds.insert(Qualified { name: object["kind"].text(), group }.to_string());
        self.namespaces.extend(object.at("metadata.namespace").as_str().map(str::to_owned));
    }
}
