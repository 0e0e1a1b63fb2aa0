//! `kubeloom events`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Events {}

impl Events {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("events is not supported"))
    }
}
