//! `kubeloom autoscale`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Autoscale {}

impl Autoscale {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("autoscale is not supported"))
    }
}
