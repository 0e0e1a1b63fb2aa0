//! `--record`

use clap::Args;
use kubeloom::Patch;
use kubeloom::rollout::CHANGE_CAUSE;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::session::Session;

#[derive(Args, Default)]
pub struct Record {
    /// Note this command line in each object, where `rollout history` shows it as the cause of the change
    #[arg(id = "record", long)]
    is_on: bool,
}

impl Record {
    pub fn cause<'a>(&self, session: &'a Session) -> Option<&'a str> {
        self.is_on.then_some(&session.globals.command_line)
    }

    /// Without `--record` it changes nothing.
    pub fn stamp(&self, session: &Session, object: &mut Value) {
        if let Some(cause) = self.cause(session) {
            object.field("metadata").field("annotations").set(CHANGE_CAUSE, cause);
        }
    }

    /// For a command whose own write cannot carry the note.
    pub fn patch(&self, session: &Session) -> Option<Patch> {
        self.cause(session).map(|cause| Patch::merge(json!({"metadata": {"annotations": {CHANGE_CAUSE: cause}}})))
    }
}
