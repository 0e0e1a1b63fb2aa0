//! `kubeloom expose`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Expose {}

impl Expose {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("expose is not supported"))
    }
}
