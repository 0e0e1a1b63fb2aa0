//! `--copy-to`, and the flags that go with it.

use std::collections::BTreeMap;

use clap::Args;
use kubeloom::streams::{Debugger, PodCopy, Profile};

use crate::error::{Error, Result};
use crate::flags::lists::quoted_pairs;
use crate::print;
use crate::switch::Switch;

#[derive(Args)]
#[command(next_help_heading = "Options for a copy")]
pub struct CopyFlags {
    /// Leave the pod as it is, and debug a copy with this name
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    copy_to: String,

    /// New images for its containers; * stands for all. May be repeated
    #[arg(long, value_name = "CONTAINER=IMAGE,...", value_parser = quoted_pairs)]
    set_image: Vec<BTreeMap<String, String>>,

    /// Delete the original, with no grace period
    #[arg(long)]
    pub replace: bool,

    /// Put it on the original's node
    #[arg(long)]
    same_node: bool,

    /// Let its containers see each other's processes [default: true, except with the profile legacy]
    #[arg(long, optional_bool())]
    share_processes: Option<bool>,

    /// Keep the labels, and so the traffic of the pod's Services
    #[arg(long)]
    keep_labels: bool,

    /// Keep the annotations
    #[arg(long, optional_bool())]
    keep_annotations: Option<bool>,

    /// Keep the liveness probes
    #[arg(long, optional_bool())]
    keep_liveness: Option<bool>,

    /// Keep the readiness probes
    #[arg(long, optional_bool())]
    keep_readiness: Option<bool>,

    /// Keep the startup probes
    #[arg(long, optional_bool())]
    keep_startup: Option<bool>,

    /// Keep the init containers [default: true]
    #[arg(long, optional_bool())]
    keep_init_containers: Option<bool>,
}

impl CopyFlags {
    /// None without `--copy-to`.
    pub fn plan(&self, debugger: &Debugger) -> Result<Option<PodCopy>> {
        if self.copy_to.is_empty() {
            return Error::first_fault([
                (self.replace, "--replace needs --copy-to"),
                (self.same_node, "--same-node needs --copy-to"),
                (!self.set_image.is_empty(), "--set-image needs --copy-to"),
            ])
            .map(|()| None);
        }
        let mut copy = PodCopy::named(&self.copy_to);
        copy.images = self.set_image.iter().flatten().map(|(name, image)| (name.clone(), image.clone())).collect();
        (copy.same_node, copy.share_processes) = (self.same_node, self.share_processes);
        copy.keep.labels = self.keep_labels;
        let mut asks_for_more_than_legacy = self.keep_labels;
        for (given, kept) in [
            (self.keep_annotations, &mut copy.keep.annotations),
            (self.keep_liveness, &mut copy.keep.liveness),
            (self.keep_readiness, &mut copy.keep.readiness),
            (self.keep_startup, &mut copy.keep.startup),
            (self.keep_init_containers, &mut copy.keep.init_containers),
        ] {
            *kept = given.unwrap_or(*kept);
            asks_for_more_than_legacy |= given == Some(false);
        }
        if asks_for_more_than_legacy && debugger.profile == Profile::Legacy {
            print::warning(
                "the profile legacy drops the labels and keeps the rest; for --keep-*, add --profile=general",
            );
        }
        Ok(Some(copy))
    }
}
