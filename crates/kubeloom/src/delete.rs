//! Deleting one object or a selection, and waiting until they are gone.

use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, TryStreamExt, stream};
use kube::core::ObjectMeta;
use kubeloom_api::time::whole_seconds;
use serde_json::{Value, json};

use crate::debug::debug_by;
use crate::handles::{Address, Verb, carrying, present};
use crate::readiness::{DEFAULT_TIMEOUT, Goal, Wait, together};
use crate::request::JSON;
use crate::{Error, ErrorKind, Kind, Named, Result, Selection};

const CONCURRENT_DELETES: usize = 16;

impl<K: Kind> Named<K> {
    /// Deletes it, and in the background what it owns: a Job's pods too, which the API by itself would leave.
    pub fn delete(&self) -> Delete<Self> {
        Delete::new(self.clone())
    }
}

impl<K: Kind> Selection<K> {
    /// Lists them and deletes each, and gives the metadata of those that it deleted.
    ///
    /// If selectors were given and all are empty, as one parsed from a blank setting is, it fails with
    /// [`Invalid`](crate::ErrorKind::Invalid) and deletes nothing. To delete all, give none.
    pub fn delete(&self) -> Delete<Self> {
        Delete::new(self.clone())
    }
}

/// A deletion that has yet to be sent.
///
/// ```no_run
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// client.jobs().named("nightly").delete().if_exists().foreground().wait().await?;
/// let deleted = client.pods().labelled("app", "web").delete().await?;
/// # Ok(()) }
/// ```
#[must_use = "a deletion is sent when it is awaited"]
pub struct Delete<Target> {
    target: Target,
    options: Options,
}

debug_by!(Delete<Target> {});

struct Options {
    propagation: &'static str,
    grace_period: Option<Duration>,
    dry_run: bool,
    if_exists: bool,
    uid: Option<String>,
    resource_version: Option<String>,
    wait: bool,
    timeout: Duration,
}

impl<Target> Delete<Target> {
    fn new(target: Target) -> Self {
        let options = Options {
            propagation: "Background",
            grace_period: None,
            dry_run: false,
            if_exists: false,
            uid: None,
            resource_version: None,
            wait: false,
            timeout: DEFAULT_TIMEOUT,
        };
        Self { target, options }
    }

    /// Keeps the object, marked as being deleted, until what it owns is gone.
    pub fn foreground(mut self) -> Self {
        self.options.propagation = "Foreground";
        self
    }

    /// Leaves what it owns in place.
    pub fn orphan(mut self) -> Self {
        self.options.propagation = "Orphan";
        self
    }

    /// Gives a pod this long to stop, rounded up to seconds. With zero it is removed without waiting for its node.
    pub fn grace_period(mut self, period: Duration) -> Self {
        self.options.grace_period = Some(period);
        self
    }

    /// Has the server check everything but delete nothing.
    pub fn dry_run(mut self) -> Self {
        self.options.dry_run = true;
        self
    }

    /// Returns only when the object is gone. A new one of the same name does not prolong the wait.
    pub fn wait(mut self) -> Self {
        self.options.wait = true;
        self
    }

    /// Bounds the [wait](Self::wait); five minutes by default.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = timeout;
        self
    }
}

impl<K> Delete<Named<K>> {
    /// Succeeds if the object does not exist, instead of failing with [`NotFound`](crate::ErrorKind::NotFound).
    pub fn if_exists(mut self) -> Self {
        self.options.if_exists = true;
        self
    }

    /// Fails with a conflict unless the object has this UID, and so spares a newer one of the same name.
    pub fn if_uid(mut self, uid: impl Into<String>) -> Self {
        self.options.uid = Some(uid.into());
        self
    }

    /// Fails with a conflict unless the object has this `resourceVersion`, and so spares one that has changed since it
    /// was read.
    pub fn if_resource_version(mut self, resource_version: impl Into<String>) -> Self {
        self.options.resource_version = Some(resource_version.into());
        self
    }
}

impl<K: Kind> Delete<Named<K>> {
    /// Sends it and, if the object may still be there, gives the wait for its end. Many deletions can so begin before
    /// the first is waited for.
    pub async fn begin<'a>(self) -> Result<Option<Wait<'a, ()>>> {
        let Self { target, options } = self;
        match options.send(&target.address, options.uid.as_deref()).await {
            Err(error) if error.is_not_found() && options.if_exists => Ok(None),
            outcome => Ok(outcome?.filter(|_| !options.dry_run).map(|object| object.end().timeout(options.timeout))),
        }
    }
}

impl<K: Kind> IntoFuture for Delete<Named<K>> {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let waits = self.options.wait;
        Box::pin(async move {
            match self.begin().await? {
                Some(end) if waits => end.await,
                _ => Ok(()),
            }
        })
    }
}

/// Objects are deleted one by one, as kubectl does: `deletecollection` is a permission of its own, does not reach
/// across namespaces, and is missing from some resources.
impl<K: Kind> IntoFuture for Delete<Selection<K>> {
    type Output = Result<Vec<ObjectMeta>>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { target, options } = self;
        Box::pin(async move {
            let resource = &target.address.resource;
            if target.address.has_blank_selector() {
                let problem = format!("the selector is empty, so it would delete all {}", resource.plural);
                return Err(Error::new(ErrorKind::Invalid, problem).with_hint("if that is meant, use `all().delete()`"));
            }
            let listed = target.list().metadata().await?;
            let deletions = stream::iter(listed).map(|object| options.send_listed(&target.address, object));
            let outcomes: Vec<_> = deletions.buffered(CONCURRENT_DELETES).try_collect().await?;
            let (deleted, lingering): (Vec<_>, Vec<_>) = outcomes.into_iter().flatten().unzip();
            options.wait_for(lingering.into_iter().flatten().collect()).await?;
            Ok(deleted)
        })
    }
}

impl Options {
    /// Deletes one object, and gives it if it may still be there.
    async fn send(&self, address: &Address, uid: Option<&str>) -> Result<Option<Lingering>> {
        let mut body = json!({"propagationPolicy": self.propagation});
        if let Some(period) = self.grace_period {
            body["gracePeriodSeconds"] = whole_seconds(period).into();
        }
        if let Some(uid) = uid {
            body["preconditions"]["uid"] = uid.into();
        }
        if let Some(resource_version) = self.resource_version.as_deref() {
            body["preconditions"]["resourceVersion"] = resource_version.into();
        }
        if self.dry_run {
            body["dryRun"] = json!(["All"]);
        }
        let answer: Value = carrying(address, Verb::Delete, JSON, &body)?.json().await?;
        // The answer is a Status if the object went at once.
        let metadata = answer.get("metadata").filter(|metadata| metadata["name"].is_string());
        Ok(metadata.map(|it| Lingering { address: address.clone(), uid: it["uid"].as_str().map(str::to_owned) }))
    }

    /// Deletes a listed object, unless it has gone or been replaced since.
    async fn send_listed(&self, list: &Address, object: ObjectMeta) -> Result<Option<(ObjectMeta, Option<Lingering>)>> {
        let address = list.with(|it| {
            (it.labels, it.fields) = (vec![], vec![]);
            (it.namespace, it.name) = (object.namespace.clone(), Some(object.name.clone().unwrap_or_default()));
        });
        match present(self.send(&address, object.uid.as_deref()).await) {
            Err(error) if error.is_conflict() => Ok(None),
            outcome => Ok(outcome?.map(|lingering| (object, lingering))),
        }
    }

    async fn wait_for(&self, objects: Vec<Lingering>) -> Result<()> {
        if !self.wait || self.dry_run {
            return Ok(());
        }
        let ends = together(objects.into_iter().map(|object| object.end().timeout(self.timeout)));
        ends.filter_map(std::future::ready).try_collect().await
    }
}

/// An object whose deletion has begun.
struct Lingering {
    address: Address,
    uid: Option<String>,
}

impl Lingering {
    fn end<'a>(self) -> Wait<'a, ()> {
        Wait::new(&self.address, Goal::deletion(self.uid), |_| Ok(()))
    }
}
