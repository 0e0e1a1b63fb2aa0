//! The arguments of each command: types, objects and entries of the kubeconfig.

use super::offers::Offers;
use super::{cluster, grammar};
use crate::arguments::Partial;
use crate::error::Result;
use crate::kubeconfig;
use crate::session::Session;

const SCALABLE: &[&str] = &["deployment", "replicaset", "replicationcontroller", "statefulset"];
const ROLLING: &[&str] = &["deployment", "daemonset", "statefulset"];
const EXPOSABLE: &[&str] = &["pod", "service", "replicationcontroller", "deployment", "replicaset"];
const WITH_IMAGES: &[&str] =
    &["daemonsets", "deployments", "pods", "cronjobs", "replicasets", "replicationcontrollers", "statefulsets"];
const WITH_PODS: &[&str] =
    &["daemonsets", "deployments", "pods", "jobs", "replicasets", "replicationcontrollers", "services", "statefulsets"];

pub async fn next(session: &Session, line: &Partial, start: &str) -> Result<Offers> {
    let given = line.operands.as_slice();
    let objects = |types| objects(session, types, given, start);
    let names = async |types| Ok(Offers::of(others(cluster::names(session, types, None).await?, given), start));
    let kubeconfig = || kubeconfig::read(&session.globals);
    let path: Vec<_> = line.path.iter().map(String::as_str).collect();
    match (&path[..], given) {
        (["get" | "describe" | "delete" | "edit" | "label" | "annotate" | "patch" | "wait" | "tree"], _)
        | (["apply", _], _) => objects(None).await,
        (["scale" | "autoscale"], _) => objects(Some(SCALABLE)).await,
        (["expose"], _) => objects(Some(EXPOSABLE)).await,
        (["rollout", "status"], [first, ..]) if given.len() > 1 || first.contains('/') => Ok(Offers::default()),
        (["rollout", "pause" | "resume"], _) => objects(Some(&["deployment"])).await,
        (["rollout", _], _) => objects(Some(ROLLING)).await,
        (["set", "selector"], _) => objects(Some(&["services"])).await,
        (["set", "subject"], _) => objects(Some(&["clusterrolebindings", "rolebindings"])).await,
        (["set", _], _) => objects(Some(WITH_IMAGES)).await,
        (["taint"], _) => objects(Some(&["node"])).await,
        (["explain"], []) | (["auth", "can-i"], [_]) => Ok(Offers::of(cluster::types(session).await?, start)),

        (["cordon" | "uncordon" | "drain"], _) | (["top", "node"], []) => names("nodes").await,
        (["top", "pod"], []) => names("pods").await,
        (["create", "token"], []) => names("serviceaccounts").await,
        (["certificate", _], _) => names("certificatesigningrequests").await,

        (["logs" | "exec" | "attach" | "port-forward"], []) => pod(session, WITH_PODS, start).await,
        (["debug"], []) => pod(session, &["nodes", "pods"], start).await,
        (["logs"], [target]) => Ok(Offers::of(cluster::containers(session, Some(target)).await?, start)),
        (["port-forward"], [target, ..]) => {
            let local = start.split_once(':').map(|(local, _)| local);
            Ok(Offers::of(others(cluster::ports(session, target, local).await?, given), start))
        }
        (["logs" | "exec" | "attach" | "debug" | "top", ..], _) => Ok(Offers::default()),
        (["cp"], _) => Ok(copied(session, start).await.unwrap_or_default().or_files()),

        (["config", "use-context" | "set-context" | "rename-context" | "delete-context"], [])
        | (["config", "get-contexts"], _) => Ok(Offers::of(kubeconfig()?.context_names(), start)),
        (["config", "set-cluster" | "delete-cluster"], []) => Ok(Offers::of(kubeconfig()?.cluster_names(), start)),
        (["config", "set-credentials" | "delete-user"], []) => Ok(Offers::of(kubeconfig()?.user_names(), start)),
        (["config", _], _) => Ok(Offers::default()),

        _ => {
            let declared = line.command.get_positionals().nth(given.len());
            Ok(declared.and_then(|operand| grammar::listed_values(operand, start)).unwrap_or_else(Offers::files))
        }
    }
}

/// `TYPE[,TYPE...] NAME...` or `TYPE/NAME...`, of these `types` or else of any.
async fn objects(session: &Session, types: Option<&[&str]>, given: &[String], start: &str) -> Result<Offers> {
    let types = async || match types {
        Some(types) => Ok(types.iter().map(ToString::to_string).collect()),
        None => cluster::types(session).await,
    };
    Ok(match (given.first(), start.split_once('/')) {
        (Some(kind), _) if !kind.contains('/') => {
            Offers::of(others(cluster::names(session, kind, None).await?, given.get(1..).unwrap_or_default()), start)
        }
        (_, Some((kind, _))) => Offers::of(others(qualified(session, kind).await?, given), start),
        (Some(_), None) => Offers::of(types().await?.iter().map(|kind| format!("{kind}/")), start).unfinished(),
        (None, None) => {
            let earlier = start.trim_end_matches(|letter| letter != ',');
            Offers::of(types().await?.iter().map(|kind| format!("{earlier}{kind}")), start)
        }
    })
}

/// `POD`, or `TYPE/NAME` of one of these `types`.
async fn pod(session: &Session, types: &[&str], start: &str) -> Result<Offers> {
    if let Some((kind, _)) = start.split_once('/') {
        return Ok(Offers::of(qualified(session, kind).await?, start));
    }
    let pods = Offers::of(cluster::names(session, "pods", None).await?, start);
    let types = Offers::of(types.iter().map(|kind| format!("{kind}/")), start);
    Ok(if pods.is_empty() { types.unfinished() } else { pods.and(types) })
}

/// `[NAMESPACE/]POD:`, which a path follows. A local path is left to the shell.
async fn copied(session: &Session, start: &str) -> Result<Offers> {
    if start.contains(':') || start.starts_with(['.', '/', '~']) {
        return Ok(Offers::files());
    }
    let namespace = start.split_once('/').map(|(namespace, _)| namespace);
    let prefix = namespace.map(|namespace| format!("{namespace}/")).unwrap_or_default();
    let pods = cluster::names(session, "pods", namespace).await?;
    let offers = Offers::of(pods.iter().map(|pod| format!("{prefix}{pod}:")), start);
    Ok(if offers.is_empty() { offers } else { offers.unfinished() })
}

async fn qualified(session: &Session, kind: &str) -> Result<Vec<String>> {
    Ok(cluster::names(session, kind, None).await?.iter().map(|name| format!("{kind}/{name}")).collect())
}

fn others(words: Vec<String>, given: &[String]) -> impl Iterator<Item = String> {
    words.into_iter().filter(|word| !given.contains(word))
}
