//! `kubeloom attach`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Attach {}

impl Attach {
    pub async fn run(self, _session: &Session) -> Result<std::process::ExitCode> {
        Err(Error::usage("attach is not supported"))
    }
}
