//! Why a program cannot be explored.

use std::io;

use super::outcome::{Excerpt, Listed};

/// Why a program cannot be explored. A bug that is found in it is no error, but a [`Finding`](super::Finding).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The cluster cannot be copied.
    #[error(transparent)]
    Cluster(#[from] crate::error::Error),
    /// A command cannot be started.
    #[error("cannot run {program}: {source}")]
    Start {
        /// Its path.
        program: String,
        /// What the system said.
        source: io::Error,
    },
    /// The program, a step or the check goes wrong with no disturbance.
    #[error("there is no good run to compare with, since even with no disturbance {why}{}", Excerpt(.output))]
    FailsUndisturbed {
        /// How.
        why: String,
        /// The end of what it printed.
        output: String,
    },
    /// Two undisturbed runs end in other states, with these differences.
    #[error(
        "the program does not repeat itself: two undisturbed runs end differently{}\nMake it repeat, or have those \
         objects ignored.",
        Listed(.0)
    )]
    Unrepeatable(Vec<String>),
    /// One undisturbed run has exited, and another has only gone quiet.
    #[error(
        "the program does not repeat itself: one undisturbed run exits, and another goes quiet; if it is only slow, raise --quiet-for"
    )]
    SometimesExits,
    /// The time was up, or the exploration was stopped, before the undisturbed runs had ended.
    #[error(
        "the time was up before the undisturbed runs had ended; raise --timeout, unless the program never stops writing"
    )]
    Unfinished,
    /// The program has gone quiet without a write or an exit, and so may not have begun.
    #[error(
        "the program has neither written nor exited; give it work with -f or --then, or if it sleeps first, raise --quiet-for"
    )]
    Idle,
    /// The write that a replayed token names did not come.
    #[error("the program did not make the write that {0} names; explore it anew, if it has changed")]
    NotReplayed(String),
}
