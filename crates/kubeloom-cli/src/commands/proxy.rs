//! `kubeloom proxy`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct Proxy {}

impl Proxy {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("proxy is not supported"))
    }
}
