//! How a failure is told, and the code that it exits with.

use std::io::ErrorKind;
use std::process::ExitCode;

use kubeloom_api::status::Status;

use crate::error::Error;
use crate::print;

/// What a shell reports for a program that SIGPIPE ended.
const CLOSED_PIPE: u8 = 141;

/// Tells the user, and gives the code to exit with.
pub fn report(error: Error) -> ExitCode {
    match &error {
        _ if error.is_closed_pipe() => return ExitCode::from(CLOSED_PIPE),
        Error::Several(problems) => problems.iter().for_each(print::error),
        Error::Unready { problems, advice } => {
            problems.iter().for_each(print::error);
            advice.iter().for_each(print::hint);
        }
        Error::Client(error) => report_refusal(error),
        error => print::error(error),
    }
    // A shell's codes for a command that is missing, and for one that cannot be run.
    match error {
        Error::Command { cause, .. } if cause.kind() == ErrorKind::NotFound => ExitCode::from(127),
        Error::Command { .. } => ExitCode::from(126),
        _ => ExitCode::FAILURE,
    }
}

/// The server's answer keeps kubectl's opening, which scripts search for.
pub fn from_server(status: &Status) -> String {
    match status.reason_text() {
        reason if reason.is_empty() => "Error from server".into(),
        reason => format!("Error from server ({})", reason.escape_debug()),
    }
}

fn report_refusal(error: &kubeloom::Error) {
    match error.status() {
        Some(status) => print::failure(from_server(status), error.message()),
        None if error.url().is_some() => return print::error(error),
        None => print::error(error.message()),
    }
    error.hint().into_iter().for_each(print::hint);
}
