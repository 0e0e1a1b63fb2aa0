//! Scaling, for any resource that has the `scale` subresource.

use futures_util::future::BoxFuture;
use k8s_openapi::api::autoscaling::v1::Scale;
use kubeloom_api::json::ValueExt;
use serde_json::json;

use crate::readiness::{Goal, Readiness, Wait};
use crate::request::retry_on_conflict;
use crate::{Error, ErrorKind, Kind, Named, Object, Patch, Result, Write};

/// A change in the number of replicas that has yet to be sent. Awaiting it gives the object's new [`Scale`].
#[derive(Debug)]
#[must_use = "a scaling is sent when it is awaited"]
pub struct Scaling {
    target: Named<Object>,
    replicas: i32,
    current: Option<i32>,
    version: Option<String>,
    manager: Option<String>,
    dry_run: bool,
}

impl<K: Kind> Named<K> {
    /// Sets its number of replicas, through its `scale` subresource.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// client.replica_sets().named("web").scale(5).if_replicas(3).wait().await?;
    /// # Ok(()) }
    /// ```
    pub fn scale(&self, replicas: i32) -> Scaling {
        Scaling { target: self.untyped(), replicas, current: None, version: None, manager: None, dry_run: false }
    }
}

impl Scaling {
    /// Fails with a conflict unless the object now asks for this many replicas.
    pub fn if_replicas(self, current: i32) -> Self {
        Self { current: Some(current), ..self }
    }

    /// Fails with a conflict unless the object has this `resourceVersion`.
    pub fn if_resource_version(self, version: impl Into<String>) -> Self {
        Self { version: Some(version.into()), ..self }
    }

    /// Names the owner of the number of replicas; `kubeloom` by default.
    pub fn field_manager(self, name: impl Into<String>) -> Self {
        Self { manager: Some(name.into()), ..self }
    }

    /// Has the server check everything but store nothing. There is then nothing to [wait](Self::wait) for.
    pub fn dry_run(self) -> Self {
        Self { dry_run: true, ..self }
    }

    /// Scales, then waits until a built-in workload is [ready](Readiness) at the new size, or until the `scale` of a
    /// custom resource reports it. If someone else scales the object to another size, the wait fails.
    pub fn wait<'a>(self) -> Wait<'a, ()> {
        let is_built_in = matches!(self.target.resource().group.as_str(), "" | "apps");
        self.wait_for(is_built_in)
    }

    /// Like [`wait`](Self::wait), but only until the replicas exist, ready or not.
    pub fn wait_counted<'a>(self) -> Wait<'a, ()> {
        self.wait_for(false)
    }

    fn wait_for<'a>(self, readiness: bool) -> Wait<'a, ()> {
        let (wanted, dry_run) = (i64::from(self.replicas), self.dry_run);
        let address = self.target.address.with(|it| it.subresource = (!readiness).then(|| "scale".into()));
        let goal = Goal::of_rollouts(format!("does not have {wanted} replicas"), move |object| {
            let (asked, running) = (object.at("spec.replicas").int(), object.at("status.replicas").int());
            Ok(match () {
                _ if dry_run => Readiness::Ready,
                _ if asked != wanted => Readiness::Failed(format!("it has since been scaled to {asked}")),
                _ if readiness => Readiness::of(object),
                _ if running == wanted => Readiness::Ready,
                _ => Readiness::InProgress(format!("it has {running}")),
            })
        });
        Wait::new(&address, goal, |_| Ok(())).after(async { self.send().await.map(drop) })
    }

    async fn send(self) -> Result<Scale> {
        match (self.current, &self.version) {
            (None, None) => self.set().await,
            _ => self.set_if_met().await,
        }
    }

    /// Older servers, such as 1.17, refuse even this patch with a conflict when a controller writes at that moment.
    async fn set(&self) -> Result<Scale> {
        let scale = self.target.subresource::<Scale>("scale");
        let patch = || Patch::merge(json!({"spec": {"replicas": self.replicas}}));
        retry_on_conflict(|| self.configured(scale.patch(patch())).into_future()).await
    }

    async fn set_if_met(&self) -> Result<Scale> {
        let mut unmet = None;
        let edit = self.target.subresource::<Scale>("scale").edit(|scale| {
            unmet = self.unmet_precondition(scale);
            if unmet.is_none() {
                scale.spec.get_or_insert_default().replicas = Some(self.replicas);
            }
        });
        let scale = self.configured(edit).await?;
        unmet.map_or(Ok(scale), |message| Err(Error::new(ErrorKind::Conflict, message)))
    }

    fn configured<'a>(&self, write: Write<'a, Scale>) -> Write<'a, Scale> {
        let write = self.manager.iter().fold(write, Write::field_manager);
        if self.dry_run { write.dry_run() } else { write }
    }

    fn unmet_precondition(&self, scale: &Scale) -> Option<String> {
        let replicas = scale.spec.as_ref().and_then(|spec| spec.replicas).unwrap_or(0);
        let version = scale.metadata.resource_version.as_deref().unwrap_or_default();
        match (self.current, &self.version) {
            (Some(expected), _) if expected != replicas => {
                Some(format!("Expected replicas to be {expected}, was {replicas}"))
            }
            (_, Some(expected)) if expected != version => {
                Some(format!("Expected resource version to be {expected}, was {version}"))
            }
            _ => None,
        }
    }
}

impl IntoFuture for Scaling {
    type Output = Result<Scale>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}
