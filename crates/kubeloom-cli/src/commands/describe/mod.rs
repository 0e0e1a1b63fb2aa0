//! `kubeloom describe`. Each kind's function writes a [`Sheet`] in kubectl's words and order.

mod access;
mod autoscaler;
mod config;
mod container;
mod events;
mod generic;
mod namespace;
mod network;
mod network_policy;
mod node;
mod pod;
mod sheet;
mod storage;
mod subject;
mod volume;
mod words;
mod workload;

use clap::Args;
use futures_util::{StreamExt, stream};
use kubeloom::{Client, Object};

use crate::error::Result;
use crate::flags::{Target, Targets};
use crate::print;
use crate::session::Session;
use crate::switch::Switch;
pub use events::when;
use sheet::Sheet;
use subject::Subject;

/// How many objects are described at once.
const CONCURRENCY: usize = 16;

/// The kinds that kubectl describes without their events.
const EVENTLESS: [&str; 9] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "LimitRange",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "Role",
    "RoleBinding",
    "Secret",
];

/// Show objects in detail, with their events
///
/// In TYPE NAME, a name that no object has stands for every name that starts with it.
#[derive(Args)]
pub struct Describe {
    #[command(flatten)]
    targets: Targets,

    /// End each description with the object's events
    #[arg(long, optional_bool(), default_value_t = true, action = clap::ArgAction::Set)]
    show_events: bool,

    /// How many objects to fetch in one request; 0 is all
    #[arg(long, value_name = "N", default_value_t = 500)]
    chunk_size: u32,
}

impl Describe {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.targets = self.targets.or_all();
        self.targets.selects_manifests = true;
        let targets = self.targets.resolve(session).await?;
        let client = session.client().await?;
        let (mut objects, mut separator) = (Vec::new(), "\n\n");
        for target in &targets {
            let found = match (self.fetch(target).await, self.targets.words.as_slice()) {
                (Err(error), [kind, prefix]) if error.is_not_found() && !kind.contains('/') && targets.len() == 1 => {
                    separator = "";
                    let mut all = session.resource(kind).await?.list().page_size(self.chunk_size).await?;
                    all.retain(|object| object.name().starts_with(prefix));
                    if all.is_empty() { Err(error) } else { Ok(all) }
                }
                (found, _) => found,
            };
            objects.extend(session.attempt(found).into_iter().flatten());
        }
        if objects.is_empty() && !session.has_failed() {
            print::none_found(targets.iter().find_map(Target::namespace));
        }
        let mut texts = stream::iter(&objects).map(|object| self.describe(client, object)).buffered(CONCURRENCY);
        // Objects found by a prefix are each followed by an empty line; others have two between them.
        let (mut before, after) = ("", if separator.is_empty() { "\n" } else { "" });
        while let Some(text) = texts.next().await {
            if let Some(text) = session.attempt(text) {
                print::out(format!("{before}{text}{after}"))?;
                before = separator;
            }
        }
        Ok(())
    }

    async fn fetch(&self, target: &Target) -> kubeloom::Result<Vec<Object>> {
        match target {
            Target::One(handle) => Ok(vec![handle.require().await?]),
            Target::Many(selection) => selection.list().page_size(self.chunk_size).await,
        }
    }

    async fn describe(&self, client: &Client, object: &Object) -> Result<String> {
        let (mut sheet, subject) = (Sheet::default(), &Subject { client, object, page_size: self.chunk_size });
        let out = &mut sheet;
        let mut has_events = !EVENTLESS.contains(&object.kind());
        match (object.api_version(), object.kind()) {
            ("v1", "ConfigMap") => config::config_map(out, object),
            ("v1", "Endpoints") => network::endpoints(out, object),
            ("v1", "LimitRange") => namespace::limit_range(out, object),
            ("v1", "Namespace") => namespace::namespace(out, subject).await?,
            ("v1", "Node") => node::node(out, subject).await?,
            ("v1", "PersistentVolume") => storage::volume(out, object),
            ("v1", "PersistentVolumeClaim") => storage::claim(out, subject).await?,
            ("v1", "Pod") => pod::pod(out, object),
            ("v1", "ReplicationController") | ("apps/v1", "ReplicaSet") => workload::replicas(out, subject).await?,
            ("v1", "ResourceQuota") => namespace::quota(out, object),
            ("v1", "Secret") => config::secret(out, object),
            ("v1", "Service") => network::service(out, subject).await,
            ("v1", "ServiceAccount") => access::service_account(out, subject).await,
            ("apps/v1", "DaemonSet") => workload::daemon_set(out, subject).await?,
            ("apps/v1", "Deployment") => workload::deployment(out, subject).await,
            ("apps/v1", "StatefulSet") => workload::stateful_set(out, subject).await?,
            ("autoscaling/v2", "HorizontalPodAutoscaler") => autoscaler::autoscaler(out, object),
            ("batch/v1", "CronJob") => workload::cron_job(out, object),
            ("batch/v1", "Job") => workload::job(out, object),
            ("discovery.k8s.io/v1", "EndpointSlice") => network::endpoint_slice(out, object),
            ("networking.k8s.io/v1", "Ingress") => network::ingress(out, subject).await,
            ("networking.k8s.io/v1", "NetworkPolicy") => network_policy::policy(out, object),
            ("policy/v1", "PodDisruptionBudget") => config::disruption_budget(out, object),
            ("rbac.authorization.k8s.io/v1", "Role" | "ClusterRole") => access::role(out, object),
            ("rbac.authorization.k8s.io/v1", "RoleBinding" | "ClusterRoleBinding") => access::binding(out, object),
            ("scheduling.k8s.io/v1", "PriorityClass") => config::priority_class(out, object),
            ("storage.k8s.io/v1", "StorageClass") => storage::class(out, object),
            _ => {
                generic::object(out, object);
                has_events = true;
            }
        }
        if has_events && self.show_events {
            events::events(out, subject).await;
        }
        Ok(sheet.aligned())
    }
}

/// A pod template alone, which kubectl prints without aligning it.
pub fn pod_template(template: &serde_json::Value) -> String {
    let mut sheet = Sheet::default();
    pod::template(&mut sheet, template);
    sheet.tabbed()
}
