//! `kubeloom taint`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Taint {}

impl Taint {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("taint is not supported"))
    }
}
