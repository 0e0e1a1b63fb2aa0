//! What one run of a command shares: the connection, and whether anything has failed.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt::Display;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kubeloom::apply::Refusal;
use kubeloom::{Client, ClientBuilder, Discovery, ErrorKind, Manifest, Object, ResourceInfo, Resources};
use kubeloom_api::json::ValueExt;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::error::{Error, Result};
use crate::globals::{Globals, given};
use crate::output::plural_of;
use crate::print;
use crate::report::{from_server, report};

/// The Kubernetes release whose kubectl the commands follow.
const RELEASE: &str = "v1.34";

pub struct Session {
    pub globals: Globals,
    client: OnceCell<Client>,
    code: Cell<u8>,
    warned: Arc<AtomicBool>,
}

impl Session {
    pub fn new(globals: Globals) -> Self {
        Self { globals, client: OnceCell::new(), code: Cell::new(0), warned: Arc::default() }
    }

    /// The client, made on first use, so that a command which needs no cluster needs no kubeconfig.
    pub async fn client(&self) -> Result<&Client> {
        let connect = || async {
            let (warned, seen) = (self.warned.clone(), Mutex::new(HashSet::new()));
            let builder = self.globals.builder().on_warning(move |text| {
                warned.store(true, Ordering::Relaxed);
                if seen.lock().is_ok_and(|mut seen| seen.insert(text.to_owned())) {
                    print::warning(text);
                }
            });
            self.connect(builder).await
        };
        self.client.get_or_try_init(connect).await
    }

    /// A client with settings of the command's own.
    pub async fn connect(&self, builder: ClientBuilder) -> Result<Client> {
        let client = builder.connect().await?;
        if self.globals.match_server_version {
            require_own_release(&client).await?;
        }
        Ok(client)
    }

    /// The namespace that `-n` gave, as opposed to the context's.
    pub fn explicit_namespace(&self) -> Option<&str> {
        given(&self.globals.namespace)
    }

    /// The resource that a name means. Of several it takes the server's first, as kubectl does, and names the others.
    pub async fn resource(&self, name: &str) -> Result<Resources<Object>> {
        let client = self.client().await?;
        let discovery = client.discovery_of(name).await?;
        let mut candidates = discovery.candidates(name);
        // The start of a group will do, as in `roles.rbac`.
        if let (true, Some((word, start))) = (candidates.is_empty(), name.split_once('.')) {
            candidates = discovery.candidates(word).into_iter().filter(|it| it.group.starts_with(start)).collect();
        }
        candidates.sort_by_key(|candidate| priority(&discovery, candidate));
        let chosen = candidates.first().copied().map_or_else(|| discovery.resolve(name), Ok)?;
        // Kubernetes serves the same events in two groups.
        let others = candidates.iter().skip(1).filter(|other| other.group != "events.k8s.io");
        let others: Vec<_> = others.map(|other| plural_of(other)).collect();
        if !others.is_empty() {
            print::warning(format_args!(
                "{name:?} is taken as {}; it could also be {}",
                plural_of(chosen),
                others.join(", ")
            ));
        }
        Ok(client.dynamic_for(chosen.clone()))
    }

    /// The resources in a category such as `all`, or else the one that the name means.
    pub async fn resources(&self, name: &str) -> Result<Vec<Resources<Object>>> {
        let client = self.client().await?;
        let discovery = client.discovery_of(name).await?;
        let mut members = discovery.category(name);
        members.sort_by_key(|member| priority(&discovery, member));
        match members.as_slice() {
            [] => Ok(vec![self.resource(name).await?]),
            members => Ok(members.iter().map(|&member| client.dynamic_for(member.clone())).collect()),
        }
    }

    /// The resource of a manifest's kind.
    pub async fn resources_of(&self, manifest: &Manifest) -> Result<Resources<Object>> {
        match self.client().await?.dynamic_kind(manifest.api_version(), manifest.kind()).await {
            Err(error) if error.kind() == ErrorKind::Unserved => {
                Err(manifest.removed_version().map_or(error.into(), Error::from))
            }
            outcome => Ok(outcome?),
        }
    }

    /// Where a manifest's object belongs. Its namespace must not contradict `-n`.
    pub async fn home_of(&self, manifest: &Manifest) -> Result<Resources<Object>> {
        let resources = self.resources_of(manifest).await?;
        let Some(own) = manifest.namespace().filter(|_| resources.resource().namespaced) else { return Ok(resources) };
        self.check_namespace(manifest, Some(own))?;
        Ok(resources.within(own))
    }

    /// The [home](Self::home_of) of a manifest's object, and the object with the namespace that it has there.
    pub async fn placed(&self, manifest: &Manifest) -> Result<(Resources<Object>, Object)> {
        let home = self.home_of(manifest).await?;
        let object = manifest.value_in(home.namespace()).into();
        Ok((home, object))
    }

    /// Refuses an object whose `own` namespace contradicts `-n`.
    pub fn check_namespace(&self, object: impl Display, own: Option<&str>) -> Result<()> {
        match own.zip(self.explicit_namespace()) {
            Some((own, given)) if own != given => Err(Error::usage(format!(
                "{object} is in the namespace {own:?}, which does not match {given:?}; drop -n or pass -n {own}"
            ))),
            _ => Ok(()),
        }
    }

    /// Reports one object's failure. The command goes on with the others, and exits with 1.
    pub fn fail(&self, error: impl Into<Error>) {
        report(error.into());
        self.exit_with(1);
    }

    /// Like [`fail`](Self::fail), with the file and line of what the server refused.
    pub fn refuse(&self, refusal: &Refusal) {
        match refusal.error.status() {
            Some(status) => print::failure(from_server(status), refusal),
            None => print::error(refusal),
        }
        self.exit_with(1);
    }

    /// The value, or nothing after [`fail`](Self::fail).
    pub fn attempt<T>(&self, outcome: std::result::Result<T, impl Into<Error>>) -> Option<T> {
        outcome.map_err(|error| self.fail(error)).ok()
    }

    /// Takes the outcome of printing one object among several that are written. As in kubectl, the others are still
    /// written after a failure, unless it is that the reader has gone.
    pub fn go_on_after(&self, printing: Result<()>) -> Result<()> {
        match printing {
            Err(error) if error.is_closed_pipe() => return Err(error),
            Err(error) => self.fail(error),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Copies an answer's body. `--request-timeout` bounds that too, where the client's own limit is on the opening.
    pub async fn within_request_timeout(&self, copy: impl Future<Output = Result<()>>) -> Result<()> {
        let limit = self.globals.request_timeout.unwrap_or(Duration::MAX);
        let late = |_| Error::usage(format!("the answer did not end within the --request-timeout of {limit:?}"));
        tokio::time::timeout(limit, copy).await.map_err(late)?
    }

    pub fn has_failed(&self) -> bool {
        self.code.get() != 0
    }

    /// Sets the exit code, unless a higher one is set.
    pub fn exit_with(&self, code: u8) {
        self.code.set(self.code.get().max(code));
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.globals.warnings_as_errors && self.warned.load(Ordering::Relaxed) {
            self.fail(Error::Warned);
        }
        self.code.get().into()
    }
}

async fn require_own_release(client: &Client) -> Result<()> {
    let version: Value = client.request(http::Method::GET, "/version").json().await?;
    match version["gitVersion"].text() {
        theirs if theirs.starts_with(&format!("{RELEASE}.")) => Ok(()),
        theirs => Err(Error::usage(format!("the server is {theirs}, and --match-server-version needs {RELEASE}"))),
    }
}

/// The place of a resource's group in the server's list.
fn priority(discovery: &Discovery, resource: &ResourceInfo) -> Option<usize> {
    discovery.resources().position(|listed| listed.group == resource.group)
}
