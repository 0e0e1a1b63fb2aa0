//! `kubeloom cordon`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Cordon {}

impl Cordon {
    pub async fn run(self, _session: &Session, _is_schedulable: bool) -> Result<()> {
        Err(Error::usage("cordon is not supported"))
    }
}
