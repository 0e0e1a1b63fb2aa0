//! `--prune` of `apply` and `diff`: what an earlier apply made and this one leaves out.

use clap::Args;
use futures_util::stream::{self, BoxStream, StreamExt};
use kubeloom::{Client, ResourceInfo, apply};
use serde_json::Value;

use crate::error::Result;
use crate::flags::SelectorText;
use crate::session::Session;

/// What kubectl prunes unless it is told otherwise, in its order.
const USUAL_KINDS: [(&str, &[&str]); 4] = [
    (
        "v1",
        &[
            "ConfigMap",
            "Endpoints",
            "Namespace",
            "PersistentVolumeClaim",
            "PersistentVolume",
            "Pod",
            "ReplicationController",
            "Secret",
            "Service",
        ],
    ),
    ("batch/v1", &["Job", "CronJob"]),
    ("networking.k8s.io/v1", &["Ingress"]),
    ("apps/v1", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
];

#[derive(Args)]
pub struct Prune {
    /// Take away what an earlier apply made and these manifests leave out: in their namespaces, and outside any
    #[arg(long = "prune")]
    is_on: bool,

    /// Prune this kind, such as core/v1/ConfigMap, instead of kubectl's usual ones. May be repeated
    #[arg(long = "prune-allowlist", value_name = "GROUP/VERSION/KIND", value_parser = kind)]
    kinds: Vec<(String, String)>,
}

type Leftovers<'a> = BoxStream<'a, kubeloom::Result<apply::Leftover>>;

/// Where to look for what is left out.
pub enum Pruning {
    Off,
    Labelled(apply::Prune),
    Set(Box<apply::ApplySet>),
}

impl Prune {
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    pub fn has_kinds(&self) -> bool {
        !self.kinds.is_empty()
    }

    /// Finds the kinds, so that a mistake shows before anything is applied.
    pub async fn plan(&self, session: &Session, selector: &SelectorText) -> Result<Pruning> {
        let usual = USUAL_KINDS.iter().flat_map(|(api_version, kinds)| kinds.iter().map(|kind| (*api_version, *kind)));
        let chosen = self.kinds.iter().map(|(api_version, kind)| (api_version.as_str(), kind.as_str()));
        let names: Vec<_> = match (self.is_on, self.kinds.is_empty()) {
            (false, _) => Vec::new(),
            (true, true) => usual.collect(),
            (true, false) => chosen.collect(),
        };
        let mut kinds = Vec::new();
        for (api_version, kind) in names {
            kinds.push(find(session.client().await?, api_version, kind).await?);
        }
        let prune = apply::Prune::from(selector.labels()?.unwrap_or_default()).kinds(kinds);
        Ok(if self.is_on { Pruning::Labelled(prune) } else { Pruning::Off })
    }
}

impl Pruning {
    /// Looks in this namespace too, beside those of the objects.
    pub fn within(self, namespace: Option<&str>) -> Self {
        match (self, namespace) {
            (Self::Labelled(prune), Some(namespace)) => Self::Labelled(prune.within(namespace)),
            (other, _) => other,
        }
    }

    /// None after a failure, since an object that could not be applied would look left out.
    pub async fn leftovers<'a>(&'a self, session: &Session, applied: &[&'a Value]) -> Result<Leftovers<'a>> {
        Ok(match if session.has_failed() { &Self::Off } else { self } {
            Self::Labelled(prune) => prune.leftovers_as_kubectl(session.client().await?, applied),
            Self::Set(set) => stream::iter(set.leftovers(applied).await?).map(Ok).boxed(),
            Self::Off => stream::empty().boxed(),
        })
    }
}

/// As in kubectl, the kind may be in lower case, and an empty version is the preferred one.
async fn find(client: &Client, api_version: &str, kind: &str) -> Result<ResourceInfo> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    if version.is_empty() || !kind.contains(char::is_uppercase) {
        let name = if version.is_empty() { format!("{kind}.{group}") } else { format!("{kind}.{version}.{group}") };
        let discovery = client.discovery_of(&name).await?;
        if let Some(found) = discovery.candidates(&name).into_iter().find(|it| it.kind.eq_ignore_ascii_case(kind)) {
            return Ok(found.clone());
        }
    }
    Ok(client.dynamic_kind(api_version, kind).await?.resource().clone())
}

/// The `apiVersion` and the kind.
fn kind(text: &str) -> std::result::Result<(String, String), &'static str> {
    match text.split('/').collect::<Vec<_>>()[..] {
        [group, version, kind] if group.is_empty() || group == "core" => Ok((version.into(), kind.into())),
        [group, version, kind] => Ok((format!("{group}/{version}"), kind.into())),
        _ => Err("expected GROUP/VERSION/KIND, such as core/v1/ConfigMap or apps/v1/Deployment"),
    }
}
