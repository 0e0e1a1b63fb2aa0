//! Makes a role or binding grant what its manifest does, going by what rules mean and not by how they are written.

mod permissions;
mod plan;

use futures_util::future::BoxFuture;
use k8s_openapi::api::core::v1::Namespace;
use kube::core::ObjectMeta;
use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;

use plan::Extras;
pub use plan::{Operation, Reconciled};

use crate::request::retry_while;
use crate::{Client, Error, ErrorKind, Manifest, Object, Resources, Result, Write};

impl Client {
    /// Creates a Role, ClusterRole or binding, with its namespace if need be, or adds the permissions, subjects, labels
    /// and annotations that the stored one lacks, as `kubectl auth reconcile` does. A binding whose `roleRef` differs is
    /// deleted and created anew, since that field cannot change.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// for manifest in kubeloom::Manifests::read("rbac")?.iter() {
    ///     let reconciled = client.reconcile_rbac(manifest).remove_extra_subjects().await?;
    ///     println!("{manifest}: {:?}", reconciled.operation);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn reconcile_rbac(&self, manifest: &Manifest) -> Reconcile {
        Reconcile { client: self.clone(), manifest: manifest.clone(), extras: Extras::default(), manager: None }
    }
}

/// A reconciliation that has yet to begin.
#[derive(Debug)]
#[must_use = "a reconciliation begins when it is awaited"]
pub struct Reconcile {
    client: Client,
    manifest: Manifest,
    extras: Extras,
    manager: Option<String>,
}

impl Reconcile {
    /// Also takes from a role the permissions and aggregation selectors that the manifest lacks.
    pub fn remove_extra_permissions(mut self) -> Self {
        self.extras.removes_permissions = true;
        self
    }

    /// Also takes from a binding the subjects that the manifest lacks.
    pub fn remove_extra_subjects(mut self) -> Self {
        self.extras.removes_subjects = true;
        self
    }

    /// Names the owner of the fields written; `kubeloom` by default.
    pub fn field_manager(self, name: impl Into<String>) -> Self {
        Self { manager: Some(name.into()), ..self }
    }

    /// Tells what it would do, and only reads.
    pub async fn plan(&self) -> Result<Reconciled> {
        let stored = self.home()?.named(self.manifest.name()).get().await?;
        self.extras.plan(stored.as_ref(), self.wanted()?)
    }

    async fn run(self) -> Result<Reconciled> {
        let is_race = |error: &Error| error.is_conflict() || error.is_already_exists();
        retry_while(|outcome: &Result<_>| outcome.as_ref().is_err_and(is_race), || self.attempt()).await
    }

    async fn attempt(&self) -> Result<Reconciled> {
        let home = self.home()?;
        let handle = home.named(self.manifest.name());
        let stored = handle.get().await?;
        let plan = self.extras.plan(stored.as_ref(), self.wanted()?)?;
        let object = match (plan.operation, &stored) {
            (Operation::None, _) => return Ok(plan),
            _ if plan.is_protected => return Ok(plan),
            (Operation::Update, _) => self.signed(handle.replace(&plan.object)).await?,
            _ if !plan.object.at("metadata.resourceVersion").is_blank() => {
                let problem = format!("{} has a resourceVersion, so it cannot be created", self.manifest);
                return Err(Error::new(ErrorKind::Invalid, problem).with_hint("remove it from the manifest"));
            }
            (_, Some(old)) => self.recreate(&home, old, &plan.object).await?,
            (_, None) => {
                self.ensure_namespace(&home).await?;
                self.signed(home.create(&plan.object)).await?
            }
        };
        Ok(Reconciled { object, ..plan })
    }

    fn home(&self) -> Result<Resources<Object>> {
        let (client, manifest) = (&self.client, &self.manifest);
        let namespace = manifest.namespace_or(client.namespace());
        match (manifest.api_version(), manifest.kind()) {
            ("rbac.authorization.k8s.io/v1", "Role") => Ok(client.roles().within(namespace).untyped()),
            ("rbac.authorization.k8s.io/v1", "RoleBinding") => Ok(client.role_bindings().within(namespace).untyped()),
            ("rbac.authorization.k8s.io/v1", "ClusterRole") => Ok(client.cluster_roles().untyped()),
            ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding") => Ok(client.cluster_role_bindings().untyped()),
            _ => Err(manifest.removed_version().map_or_else(
                || Error::new(ErrorKind::Invalid, format!("{manifest} is no role or binding of RBAC's v1")),
                Error::from,
            )),
        }
    }

    /// The manifest with its empty values as the server writes them, so that the two can be compared.
    fn wanted(&self) -> Result<Object> {
        self.manifest.check().into_iter().next().map_or(Ok(()), Err)?;
        let mut wanted = self.manifest.value().clone();
        if let Some(ty) = self.manifest.builtin_type() {
            decode(&mut wanted, &ty).map_err(|error| Error::new(ErrorKind::Invalid, error))?;
        }
        // Decoding makes null of it, which a plan would show.
        if self.manifest.value()["rules"].as_array().is_some_and(Vec::is_empty) {
            wanted.copy_field("rules", self.manifest.value());
        }
        Ok(wanted.into())
    }

    /// An account that may write roles need not be one that may read or create namespaces.
    async fn ensure_namespace(&self, home: &Resources<Object>) -> Result<()> {
        let (namespaces, Some(name)) = (self.client.namespaces(), home.namespace()) else { return Ok(()) };
        if matches!(namespaces.named(name).exists().await, Ok(true)) {
            return Ok(());
        }
        let metadata = ObjectMeta { name: Some(name.into()), ..ObjectMeta::default() };
        match self.signed(namespaces.create(&Namespace { metadata, ..Namespace::default() })).await {
            Err(error) if !error.is_already_exists() && !error.is_forbidden() => Err(error),
            _ => Ok(()),
        }
    }

    /// The old binding's subjects must not lose their access to a new one that the server refuses.
    async fn recreate(&self, home: &Resources<Object>, old: &Object, new: &Object) -> Result<Object> {
        match home.create(new).dry_run().await {
            // The name is the last thing that the server checks.
            Err(error) if !error.is_already_exists() => return Err(error),
            _ => home.named(old.name()).delete().if_exists().if_uid(old.at("metadata.uid").text()).await?,
        }
        let refusal = match self.signed(home.create(new)).await {
            Err(error) if !error.is_already_exists() => error,
            outcome => return outcome,
        };
        let mut old = old.clone();
        old.field("metadata").unset("resourceVersion");
        Err(match self.signed(home.create(&old)).await {
            Ok(_) => refusal.with_hint("the old binding was deleted, and has been created again"),
            Err(error) => refusal.with_hint(format!("the old binding was deleted, and not created again: {error}")),
        })
    }

    fn signed<'a, K>(&self, write: Write<'a, K>) -> Write<'a, K> {
        self.manager.iter().fold(write, Write::field_manager)
    }
}

impl IntoFuture for Reconcile {
    type Output = Result<Reconciled>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
