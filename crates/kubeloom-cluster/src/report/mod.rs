//! A run as a page.

use std::sync::Arc;

use crate::control_plane::ControlPlane;

/// Records a cluster until it is dropped.
pub struct Recorder {}

/// What a [`Recorder`] saw.
pub struct Recording {}

/// Something that happened outside the API, for the timeline.
pub(crate) enum Note {
    /// The program has started or ended: "started", "exited with 1".
    Program(String),
    /// What was done to the run: "killed just after `create jobs.batch default/nightly` was stored".
    Disturbance(String),
    /// What the explorer did that is no disturbance: "step 1: kubectl delete site shop", "skipped 30s".
    Explorer(String),
}

/// An exploration, as its page tells it.
pub(crate) struct Explored<'a> {
    pub title: &'a str,
    /// Sentences: how many runs there were, and what was not reached.
    pub summary: Vec<String>,
    /// An undisturbed run.
    pub good: &'a Recording,
    pub findings: Vec<Shown<'a>>,
}

pub(crate) struct Shown<'a> {
    /// The disturbance, with its request.
    pub cause: String,
    /// "the end state differs", "the program never recovers: ...", "the check fails: ...".
    pub effect: String,
    /// One line each, with Secrets masked already.
    pub differences: Vec<String>,
    pub token: String,
    /// The end of what the program printed.
    pub output: &'a str,
    /// Only the first 20 findings have one.
    pub bad: Option<&'a Recording>,
}

impl Recorder {
    pub(crate) fn begin(_: &Arc<ControlPlane>) -> Self {
        Self {}
    }

    /// It is called from request handlers on any thread, but never under the store's lock.
    pub(crate) fn note(&self, _: Note) {}

    /// What it has seen so far, with the objects as they are now. It holds no part of the cluster alive.
    pub fn recording(&self) -> Recording {
        Recording {}
    }
}

impl Recording {
    /// The page.
    pub fn html(&self, _title: &str) -> String {
        String::new()
    }
}

impl Explored<'_> {
    pub fn html(&self) -> String {
        String::new()
    }
}
