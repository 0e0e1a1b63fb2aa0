//! `--record`

use clap::Args;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::session::Session;

const CHANGE_CAUSE: &str = "kubernetes.io/change-cause";

#[derive(Args, Default)]
pub struct Record {
    /// Note this command line in each object, where `rollout history` shows it as the cause of the change
    #[arg(long = "record")]
    is_on: bool,
}

impl Record {
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Without `--record` it changes nothing.
    pub fn stamp(&self, session: &Session, object: &mut Value) {
        if self.is_on {
            object.field("metadata").field("annotations").set(CHANGE_CAUSE, session.globals.command_line.as_str());
        }
    }
}
