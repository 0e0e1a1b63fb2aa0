//! `kubeloom drain`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Drain {}

impl Drain {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("drain is not supported"))
    }
}
