//! Loads manifests in waves, so that their own webhooks and policies race with nothing.
//!
//! Each webhook configuration and policy is stored as soon as it can work. The cluster settles after every wave, so
//! what a controller makes for one wave never meets the admission of the next.

use std::time::Duration;

use kubeloom::apply::{Applied, ApplyError, Report};
use kubeloom::cluster::{Cluster, Unreachable};
use kubeloom::{Client, Manifest, Manifests, Object, Scope, generate};
use tokio::time::Instant;

use super::Embedded;
use super::needs::{self, Params, Servers};
use super::pending::Pending;
use super::warnings::Warnings;
use super::webhook::{self, Webhook};
use crate::error::{Error, Result};
use crate::print;

const POLL: Duration = Duration::from_millis(25);

pub struct Loader<'a> {
    flags: &'a Embedded,
    cluster: &'a Cluster,
    client: Client,
    pending: Pending,
    /// Each with its place in the files.
    applied: Vec<(usize, Applied)>,
    warnings: Warnings,
}

impl<'a> Loader<'a> {
    pub fn new(flags: &'a Embedded, cluster: &'a Cluster, client: Client, manifests: Manifests) -> Self {
        let pending = Pending::new(manifests, flags.namespace_or_default());
        Self { flags, cluster, client, pending, applied: Vec::new(), warnings: Warnings::default() }
    }

    /// The report is in the order of the manifests.
    pub async fn run(mut self) -> Result<Report> {
        let outcome = self.load().await;
        self.warnings.print();
        outcome?;
        if self.flags.warnings_as_errors && self.warnings.has_any_from_server() {
            return Err(Error::Warned);
        }
        self.applied.sort_by_key(|(place, _)| *place);
        let mut report = Report::default();
        report.applied.extend(self.applied.into_iter().map(|(_, applied)| applied));
        Ok(report)
    }

    async fn load(&mut self) -> Result<()> {
        self.cluster.settle().await;
        let namespace = self.missing_namespace().await?;
        if self.pending.is_empty() && namespace.is_none() {
            return Ok(());
        }
        let kept = self.kept_configurations().await?;
        let mut webhooks: Vec<_> = self.pending.iter().flat_map(|it| Webhook::all_in(it.value())).collect();
        let in_force: Vec<_> = kept.iter().flat_map(|it| Webhook::all_in(it)).collect();

        // Some servers owe nothing to the files: routed ones, and those that a data folder brings back.
        self.wait_for(webhooks.iter().chain(&in_force).filter(|it| it.may_see(self.pending.iter()))).await?;
        self.store(|it| needs::is_policy(it) && !needs::takes_params(it)).await?;
        self.register().await?;
        if let Some(name) = namespace {
            self.client.namespaces().untyped().create(&generate::namespace(name)).await?;
            self.cluster.settle().await;
        }

        webhooks = self.without_endpoints(webhooks).await;
        if !webhooks.is_empty() {
            let servers = Servers::of(&webhooks, &self.pending);
            self.store(|it| servers.need(it)).await?;
            self.wait_for(&webhooks).await?;
            self.register().await?;
        }

        if let Some(params) = Params::among(&self.pending) {
            self.store(|it| params.need(it)).await?;
        }
        self.store(needs::is_policy).await?;

        self.warn_of_bypasses(&kept).await?;
        self.store(|it| !webhook::is_configuration(it)).await?;
        self.store(|_| true).await?;
        self.warn_of_lost_tokens().await
    }

    /// That of `--namespace`, unless the cluster or the files have it.
    async fn missing_namespace(&self) -> Result<Option<&'a str>> {
        let is_pending =
            |name| self.pending.iter().any(|it| (it.group(), it.kind(), it.name()) == ("", "Namespace", name));
        match self.flags.namespace().filter(|name| !is_pending(name)) {
            Some(name) if !self.client.namespaces().named(name).exists().await? => Ok(Some(name)),
            _ => Ok(None),
        }
    }

    /// Applies one wave. A refusal ends the load, since later waves might then slip past a webhook or a policy.
    async fn store(&mut self, is_due: impl Fn(&Manifest) -> bool) -> Result<()> {
        let (places, wave): (Vec<_>, Vec<_>) = self.pending.take(is_due).into_iter().unzip();
        if wave.is_empty() {
            return Ok(());
        }
        let apply = self.client.apply(Manifests::from_iter(wave)).within(self.flags.namespace_or_default());
        let outcome = apply.by_any_means().quiet().await;
        let (Ok(report) | Err(ApplyError { report, .. })) = &outcome;
        self.warnings.gather(report);
        self.applied.extend(places.into_iter().zip(outcome?.applied));
        self.cluster.settle().await;
        Ok(())
    }

    /// Stores the configurations whose webhooks can all be reached.
    async fn register(&mut self) -> Result<()> {
        let mut due = Vec::new();
        for configuration in self.pending.iter().filter(|it| webhook::is_configuration(it)) {
            if self.obstacle(&Webhook::all_in(configuration.value())).await.is_none() {
                due.push(configuration.clone());
            }
        }
        self.store(|it| due.iter().any(|other| other.value() == it.value())).await
    }

    /// Returns once each webhook can be reached or never will be, or at the timeout.
    async fn wait_for(&self, webhooks: impl IntoIterator<Item = &Webhook>) -> Result<()> {
        let began = Instant::now();
        for webhook in webhooks {
            while self.is_starting(webhook).await? && began.elapsed() < self.flags.webhook_timeout {
                tokio::time::sleep(POLL).await;
                self.cluster.settle().await;
            }
        }
        Ok(())
    }

    async fn is_starting(&self, webhook: &Webhook) -> Result<bool> {
        // A simulated pod changes only with the clock, and loading leaves a manual one alone.
        let pods_can_change = self.flags.run_commands || !self.flags.has_manual_clock();
        match self.cluster.probe_webhook(&webhook.client_config).await {
            Err(Unreachable::NotListening(_)) => Ok(true),
            Err(Unreachable::NoEndpoint(_)) if pods_can_change => Ok(webhook.has_started_pod(&self.client).await?),
            _ => Ok(false),
        }
    }

    async fn without_endpoints(&self, webhooks: Vec<Webhook>) -> Vec<Webhook> {
        let mut found = Vec::new();
        for webhook in webhooks {
            if let Err(Unreachable::NoEndpoint(_)) = self.cluster.probe_webhook(&webhook.client_config).await {
                found.push(webhook);
            }
        }
        found
    }

    /// The first of `webhooks` that cannot be reached, and why.
    async fn obstacle<'w>(&self, webhooks: &'w [Webhook]) -> Option<(&'w Webhook, Unreachable)> {
        for webhook in webhooks {
            if let Err(why) = self.cluster.probe_webhook(&webhook.client_config).await {
                return Some((webhook, why));
            }
        }
        None
    }

    /// Names each configuration that is left for last, unless it is in force already or has nothing to miss.
    async fn warn_of_bypasses(&self, kept: &[Object]) -> Result<()> {
        let is_kept = |it: &Manifest| kept.iter().any(|kept| kept["kind"] == it.kind() && kept.name() == it.name());
        let mut has_warned = false;
        for configuration in self.pending.iter().filter(|it| webhook::is_configuration(it) && !is_kept(it)) {
            let webhooks = Webhook::all_in(configuration.value());
            if webhooks.iter().any(|it| it.may_see(self.pending.iter()))
                && let Some((webhook, why)) = self.obstacle(&webhooks).await
            {
                print::warning(format_args!(
                    "{configuration} is stored last, and sees none of the manifests, since its webhook {:?} cannot be \
                     called: {why}; {}",
                    webhook.name,
                    webhook.remedy(&why)
                ));
                has_warned = true;
            }
        }
        // A data folder must not keep what would be unchanged, and so unseen, at the next try.
        if has_warned && self.flags.warnings_as_errors { Err(Error::Warned) } else { Ok(()) }
    }

    /// Names each token Secret that the cluster has deleted again.
    async fn warn_of_lost_tokens(&self) -> Result<()> {
        let mut has_warned = false;
        for (_, Applied { manifest, object, .. }) in &self.applied {
            let Some(account) = needs::account_of_token(manifest) else { continue };
            let secrets = self.client.secrets().within(object.namespace().unwrap_or_default());
            if !secrets.named(object.name()).exists().await? {
                print::warning(format_args!(
                    "{manifest} was deleted, since its ServiceAccount {account:?} does not exist; add that to the files"
                ));
                has_warned = true;
            }
        }
        if has_warned && self.flags.warnings_as_errors { Err(Error::Warned) } else { Ok(()) }
    }

    /// The webhook configurations that a data folder holds. They are in force from the start.
    async fn kept_configurations(&self) -> Result<Vec<Object>> {
        let mut kept = Vec::new();
        for plural in ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"] {
            let resources = self.client.dynamic_at("admissionregistration.k8s.io/v1", plural, Scope::Cluster);
            kept.extend(resources.list().await?);
        }
        Ok(kept)
    }
}
