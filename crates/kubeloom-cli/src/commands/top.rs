//! `kubeloom top`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Top {}

impl Top {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("top is not supported"))
    }
}
