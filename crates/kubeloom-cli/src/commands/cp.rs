//! `kubeloom cp`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Cp {}

impl Cp {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("cp is not supported"))
    }
}
