//! `kubeloom kustomize`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Kustomize {}

impl Kustomize {
    pub async fn run(self, _session: &Session) -> Result<std::process::ExitCode> {
        Err(Error::usage("kustomize is not supported"))
    }
}
