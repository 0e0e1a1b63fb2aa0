//! Answers a shell that asks how a command line could go on.
//!
//! The protocol is kubectl's, so its scripts work too: `__complete WORD... START` prints an offer on each line, perhaps
//! with a tab and a description, and then `:N`, whose bits tell the shell what else to do.

mod cluster;
mod grammar;
mod offers;
mod operands;
mod plugin;

use std::ffi::OsString;
use std::time::Duration;

use offers::Offers;

use crate::arguments::Partial;
use crate::error::{Error, Result};
use crate::print;
use crate::session::Session;

/// How long a key press may wait for the cluster, unless the line has a `--request-timeout`.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Request {
    /// The program's name, the finished words, and the start of the next.
    words: Vec<OsString>,
    wants_descriptions: bool,
}

impl Request {
    pub fn made_by(words: &[OsString]) -> Option<Self> {
        let [program, verb, rest @ ..] = words else { return None };
        let wants_descriptions = verb == "__complete";
        (wants_descriptions || verb == "__completeNoDesc")
            .then(|| Self { words: [program].into_iter().chain(rest).cloned().collect(), wants_descriptions })
    }

    pub async fn answer(self) -> Result<()> {
        let Some((start, finished @ [_, typed @ ..])) = self.words.split_last() else {
            return Err(Error::usage("give the word to complete, even if it is empty"));
        };
        let (line, start) = (Partial::read(finished), start.to_string_lossy());
        let within_time = async {
            let session = Session::new(line.globals()?);
            let patience = session.globals.request_timeout.unwrap_or(PATIENCE);
            tokio::time::timeout(patience, offers(&session, &line, typed, &start)).await.ok()?.ok()
        };
        // A failure is for the command itself to report.
        print::out(within_time.await.unwrap_or_default().to_text(self.wants_descriptions))
    }
}

async fn offers(session: &Session, line: &Partial, typed: &[OsString], start: &str) -> Result<Offers> {
    if let Some(offers) = plugin::arguments(line, typed, start).await {
        return Ok(offers);
    }
    let is_flag = start.starts_with('-') && !line.is_past_flags;
    match (&line.awaiting, start.split_once('=')) {
        (Some(flag), _) => grammar::values(session, line, flag, start).await,
        (None, Some((flag, start))) if is_flag => match line.flag(flag) {
            Some(flag) => grammar::values(session, line, flag, start).await,
            None => Ok(Offers::default()),
        },
        _ if is_flag => Ok(grammar::flags(line, start)),
        _ => match grammar::commands(line, start) {
            Some(commands) => Ok(commands.and(plugin::names(line, typed, start))),
            None => Ok(grammar::required_flags(line, start).and(operands::next(session, line, start).await?)),
        },
    }
}
