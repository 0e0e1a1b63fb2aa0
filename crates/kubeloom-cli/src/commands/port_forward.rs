//! `kubeloom port-forward`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct PortForward {}

impl PortForward {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("port-forward is not supported"))
    }
}
