//! `kubeloom drain`

use std::time::Duration;

use clap::Args;
use kubeloom::nodes::{self, DrainError, Hazard, PodName, Progress};
use kubeloom::{LabelSelector, Object};

use super::cordon::Cordon;
use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::SelectorText;
use crate::session::Session;
use crate::{duration, print};

/// kubectl's, which shows in the number of lines that it prints.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// Cordon nodes, evict their pods, and wait until those are gone
#[derive(Args)]
pub struct Drain {
    #[command(flatten)]
    cordon: Cordon,

    /// Leave the pods of DaemonSets running, instead of refusing
    #[arg(long)]
    ignore_daemonsets: bool,

    /// Also evict the pods that no controller will replace
    #[arg(long)]
    force: bool,

    /// Also evict the pods with emptyDir volumes, whose data is lost
    #[arg(long)]
    delete_emptydir_data: bool,

    /// Only the pods with these labels
    #[arg(long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    pod_selector: SelectorText,

    /// Delete the pods, whatever their PodDisruptionBudgets say
    #[arg(long)]
    disable_eviction: bool,

    /// How long each pod has to stop; if negative, as long as it asks for
    #[arg(long, value_name = "SECONDS", default_value_t = -1)]
    grace_period: i64,

    /// Give up on a pod that is more than this past its deletionTimestamp; 0 never does
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    skip_wait_for_delete_timeout: i64,

    /// How long each node may take; 0 is no limit
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = duration::parse)]
    timeout: Duration,

    /// How many objects one request lists; 0 is all
    #[arg(long, value_name = "N", default_value_t = 500)]
    chunk_size: u32,
}

/// Tells of each pod in kubectl's lines.
#[derive(Clone, Copy)]
struct Narrator {
    dry_run: DryRun,
    deletes: bool,
    is_verbose: bool,
    skip_after: i64,
}

impl Drain {
    pub async fn run(self, session: &Session) -> Result<()> {
        if self.pod_selector.is_given() && self.pod_selector.is_blank() {
            return Err(Error::usage(
                "--pod-selector is blank, so it would evict every pod; if that is meant, drop it",
            ));
        }
        let labels = self.pod_selector.labels()?;
        // All are cordoned first, so that no pod moves to a node that is next.
        let mut cordoned = Vec::new();
        for node in self.cordon.nodes(session, Some(self.chunk_size)).await? {
            match self.cordon.mark(session, &node, false).await {
                Ok(()) => cordoned.push(node),
                Err(error @ Error::Client(_)) => {
                    session.fail(error);
                    print::error(format_args!("the node {:?} is not cordoned, so its pods were left", node.name()));
                }
                Err(error) => return Err(error),
            }
        }
        for node in cordoned {
            let drain = self.configured(session, &node, labels.as_ref()).await?;
            let outcome = match self.cordon.dry_run.mode {
                DryRun::None => drain.await.map(|_| Vec::new()),
                DryRun::Server => drain.dry_run().await.map(|_| Vec::new()),
                DryRun::Client => drain.plan().await.map(|plan| plan.evicted),
            };
            match outcome {
                Ok(planned) => {
                    planned.iter().try_for_each(|pod| print::line(format_args!("evicting pod {pod} (dry run)")))?;
                    self.cordon.say(&node, "drained")?;
                }
                Err(error) => self.fail(session, &node, error),
            }
        }
        Ok(())
    }

    async fn configured(
        &self,
        session: &Session,
        node: &Object,
        labels: Option<&LabelSelector>,
    ) -> Result<nodes::Drain> {
        let narrator = Narrator {
            dry_run: self.cordon.dry_run.mode,
            deletes: self.disable_eviction,
            is_verbose: session.globals.verbosity >= 2,
            skip_after: self.skip_wait_for_delete_timeout,
        };
        let drain = session.client().await?.nodes().named(node.name()).drain().without_cordon();
        let drain = drain.timeout(duration::or_unlimited(self.timeout)).retry_every(RETRY_INTERVAL);
        // If stdout has failed, the node's own line finds that out.
        let drain = drain.page_size(self.chunk_size).on_progress(move |pod, news| drop(narrator.tell(pod, news)));
        let switches: [(_, fn(_) -> _); 4] = [
            (self.ignore_daemonsets, nodes::Drain::ignore_daemon_sets),
            (self.force, nodes::Drain::evict_unmanaged),
            (self.delete_emptydir_data, nodes::Drain::delete_empty_dir_data),
            (self.disable_eviction, nodes::Drain::disable_eviction),
        ];
        let drain = switches.into_iter().filter(|(is_on, _)| *is_on).fold(drain, |drain, (_, switch)| switch(drain));
        let drain = labels.into_iter().fold(drain, nodes::Drain::matching);
        let grace_period = u64::try_from(self.grace_period).ok().map(Duration::from_secs);
        let drain = grace_period.into_iter().fold(drain, nodes::Drain::grace_period);
        // kubectl counts whole seconds, and wants more than the flag says.
        let patience = u64::try_from(self.skip_wait_for_delete_timeout).ok().filter(|seconds| *seconds > 0);
        Ok(patience.into_iter().fold(drain, |drain, seconds| drain.abandon_after(Duration::from_secs(seconds + 1))))
    }

    fn fail(&self, session: &Session, node: &Object, error: DrainError) {
        match error {
            DrainError::Refused(pods) => {
                for (pod, hazard) in pods {
                    let (trouble, flag, effect) = wording(hazard);
                    session.fail(Error::usage(format!("the pod {pod} {trouble}; with {flag} it is {effect}")));
                }
            }
            DrainError::Incomplete { remaining, .. } => {
                for (pod, reason) in remaining {
                    session.fail(Error::usage(format!("the pod {pod} remains: {reason}")));
                }
            }
            error => session.fail(kubeloom::Error::from(error)),
        }
        let state = if self.cordon.dry_run.mode == DryRun::None { "is cordoned, but not" } else { "would not be" };
        print::error(format_args!("the node {:?} {state} drained", node.name()));
    }
}

impl Narrator {
    fn tell(self, pod: &PodName, news: Progress<'_>) -> Result<()> {
        let name = &pod.name;
        let (removal, removed) = if self.deletes { ("deletion", "deleted") } else { ("eviction", "evicted") };
        match news {
            Progress::Accepted(hazard) => {
                let (trouble, _, effect) = wording(hazard);
                print::warning(format_args!("the pod {pod} {trouble}, and is {effect}"));
            }
            Progress::Begun | Progress::Delayed(_) => {
                if let Progress::Delayed(obstacle) = news {
                    print::warning(format_args!("{pod} is tried again in {RETRY_INTERVAL:?}: {obstacle}"));
                }
                // kubectl announces another attempt after each refusal, even if its time is up by then.
                if self.is_verbose && self.dry_run == DryRun::None {
                    print::line(format_args!("pod/{name} {removal} started"))?;
                }
                if !self.deletes {
                    print::line(format_args!("evicting pod {pod}{}", self.dry_run.suffix()))?;
                }
            }
            Progress::Gone => print::line(format_args!("pod/{name} {removed}"))?,
            Progress::Abandoned => print::line(format_args!(
                "pod {name:?} has DeletionTimestamp older than {} seconds, skipping",
                self.skip_after
            ))?,
            _ => {}
        }
        Ok(())
    }
}

/// What is the matter with a pod, the flag that accepts that, and what then becomes of the pod.
fn wording(hazard: Hazard) -> (&'static str, &'static str, &'static str) {
    match hazard {
        Hazard::DaemonSet => ("belongs to a DaemonSet", "--ignore-daemonsets", "left running"),
        Hazard::EmptyDir => ("has local storage", "--delete-emptydir-data", "removed with its emptyDir data"),
        _ => ("has no controller", "--force", "removed for good"),
    }
}
