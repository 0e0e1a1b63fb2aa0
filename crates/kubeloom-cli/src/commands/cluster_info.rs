//! `kubeloom cluster-info`

use clap::Args;

use crate::error::{Error, Result};
use crate::session::Session;

/// Not supported
#[derive(Args)]
pub struct ClusterInfo {}

impl ClusterInfo {
    pub async fn run(self, _session: &Session) -> Result<()> {
        Err(Error::usage("cluster-info is not supported"))
    }
}
