//! `kubeloom plugin`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Plugin {}

impl Plugin {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("plugin is not supported"))
    }
}
