//! `--for=finished`

use kubeloom::Object;
use kubeloom::readiness::Readiness;
use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::{condition, is_ended_job, is_ended_pod, is_job};

use crate::error::{Error, Result};
use crate::output::name_of;
use crate::print;
use crate::session::Session;

/// Not 1, which a timeout or an error gives.
const FAILED: u8 = 2;

pub fn check_kind(object: &Object) -> Result<()> {
    match is_job(object) || (object.api_version(), object.kind()) == ("v1", "Pod") {
        true => Ok(()),
        false => Err(Error::usage(format!("{} never finishes; --for=finished is for Jobs and pods", name_of(object)))),
    }
}

pub fn has_finished(object: &Object) -> bool {
    is_ended_job(object) || is_ended_pod(object)
}

/// The word for how it finished. A failure also sets the exit code, and has its cause told.
pub fn verdict(session: &Session, object: &Object) -> &'static str {
    if object.at("status.phase") == "Succeeded" || is_job(object) && condition(object, "Complete", "True").is_some() {
        return "succeeded";
    }
    print::note(format_args!("{}: {}", name_of(object), Readiness::of(object)));
    session.exit_with(FAILED);
    "failed"
}
