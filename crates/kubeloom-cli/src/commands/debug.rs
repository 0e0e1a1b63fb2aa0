//! `kubeloom debug`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Debug {}

impl Debug {
    pub async fn run(self, _session: &Session) -> Result<std::process::ExitCode> {
        Err(Error::usage("debug is not supported"))
    }
}
