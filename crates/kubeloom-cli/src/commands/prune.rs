//! `kubeloom apply --prune`: deletes what an earlier apply made and this one leaves out.

use std::collections::{BTreeSet, HashSet};

use clap::Args;
use kubeloom::apply::LAST_APPLIED;
use kubeloom::{Client, LabelSelector, Object, Resources};
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::SelectorText;
use crate::output::Printer;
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
    /// Delete what an earlier apply made and these manifests leave out: in their namespaces, and outside any
    #[arg(long = "prune")]
    is_on: bool,

    /// With --prune and no -l, prune whatever its labels
    #[arg(long)]
    all: bool,

    /// Prune this kind, such as core/v1/ConfigMap, instead of kubectl's usual ones. May be repeated
    #[arg(long = "prune-allowlist", value_name = "GROUP/VERSION/KIND", value_parser = kind)]
    kinds: Vec<(String, String)>,
}

/// Where to look for what is left out. Without `--prune`, nowhere.
pub struct Pruning {
    selector: LabelSelector,
    kinds: Vec<Resources<Object>>,
}

impl Prune {
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Finds the kinds, so that a mistake shows before anything is applied.
    pub async fn plan(&self, session: &Session, selector: &SelectorText) -> Result<Pruning> {
        match self.all {
            true if selector.is_given() => return Err(Error::usage("--all does not work with -l")),
            false if self.is_on && selector.is_blank() => {
                return Err(Error::usage("--prune needs -l, or --all to prune whatever the labels"));
            }
            _ => {}
        }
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
        Ok(Pruning { selector: selector.labels()?.unwrap_or_default(), kinds })
    }
}

impl Pruning {
    /// Does nothing after a failure, since an object that could not be applied would look left out.
    pub async fn run(&self, session: &Session, applied: &[&Value], printer: &Printer, dry_run: DryRun) -> Result<()> {
        if self.kinds.is_empty() || session.has_failed() {
            return Ok(());
        }
        let kept: HashSet<_> = applied.iter().map(|object| uid(object)).collect();
        let is_left_out =
            |it: &Object| it.at("metadata.annotations").get(LAST_APPLIED).is_some() && !kept.contains(uid(it));
        for place in self.places(applied, session.explicit_namespace()) {
            for object in place.matching(&self.selector).list().await?.into_iter().filter(is_left_out) {
                let delete = place.named(object.name()).delete().if_uid(uid(&object)).if_exists();
                match dry_run {
                    DryRun::None => delete.await?,
                    DryRun::Server => delete.dry_run().await?,
                    DryRun::Client => {}
                }
                printer.report(&object, "pruned", dry_run)?;
            }
        }
        Ok(())
    }

    /// Each kind in each namespace of the applied objects and of `-n`, and then the kinds that have no namespace.
    fn places(&self, applied: &[&Value], given: Option<&str>) -> Vec<Resources<Object>> {
        let (namespaced, global): (Vec<_>, Vec<_>) = self.kinds.iter().partition(|kind| kind.resource().namespaced);
        let namespaces: BTreeSet<_> =
            applied.iter().filter_map(|it| it.at("metadata.namespace").as_str()).chain(given).collect();
        let local = namespaces.into_iter().flat_map(|namespace| namespaced.iter().map(move |it| it.within(namespace)));
        local.chain(global.into_iter().cloned()).collect()
    }
}

/// As in kubectl, the kind may be in lower case, and an empty version is the preferred one.
async fn find(client: &Client, api_version: &str, kind: &str) -> Result<Resources<Object>> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    if version.is_empty() || !kind.contains(char::is_uppercase) {
        let name = if version.is_empty() { format!("{kind}.{group}") } else { format!("{kind}.{version}.{group}") };
        let discovery = client.discovery_of(&name).await?;
        if let Some(found) = discovery.candidates(&name).into_iter().find(|it| it.kind.eq_ignore_ascii_case(kind)) {
            return Ok(client.dynamic_for(found.clone()));
        }
    }
    Ok(client.dynamic_kind(api_version, kind).await?)
}

fn uid(object: &Value) -> &str {
    object.at("metadata.uid").text()
}

/// The `apiVersion` and the kind.
fn kind(text: &str) -> std::result::Result<(String, String), &'static str> {
    match text.split('/').collect::<Vec<_>>()[..] {
        [group, version, kind] if group.is_empty() || group == "core" => Ok((version.into(), kind.into())),
        [group, version, kind] => Ok((format!("{group}/{version}"), kind.into())),
        _ => Err("expected GROUP/VERSION/KIND, such as core/v1/ConfigMap or apps/v1/Deployment"),
    }
}
