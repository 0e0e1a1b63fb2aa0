//! `kubeloom certificate`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Certificate {}

impl Certificate {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("certificate is not supported"))
    }
}
