//! `kubeloom explain`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Explain {}

impl Explain {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("explain is not supported"))
    }
}
