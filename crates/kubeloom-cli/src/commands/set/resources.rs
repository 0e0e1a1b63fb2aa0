//! `set resources`

use clap::Args;
use kubeloom::Object;
use kubeloom::k8s_openapi::api::core::v1::ResourceRequirements;

use super::update::Update;
use crate::error::{Error, Result};
use crate::flags::Record;
use crate::flags::lists::{Amounts, amounts};
use crate::session::Session;

/// Change the limits and requests of a pod's or a workload's containers
#[derive(Args)]
pub struct Resources {
    #[command(flatten)]
    update: Update,

    /// The containers to change, where * stands for any text
    #[arg(short, long, value_name = "PATTERN", default_value = "*")]
    containers: String,

    /// The most that each may use, such as cpu=200m,memory=512Mi
    #[arg(long, value_name = "RESOURCE=AMOUNT,...", value_parser = amounts)]
    limits: Option<Amounts>,

    /// What is reserved for each
    #[arg(long, value_name = "RESOURCE=AMOUNT,...", value_parser = amounts)]
    requests: Option<Amounts>,

    #[command(flatten)]
    record: Record,
}

impl Resources {
    pub async fn run(self, session: &Session) -> Result<()> {
        if self.limits.iter().chain(&self.requests).all(Amounts::is_empty) {
            return Err(Error::usage("give --limits or --requests"));
        }
        let resources = ResourceRequirements { limits: self.limits, requests: self.requests, ..Default::default() };
        let change = |object: &mut Object| object.set_resources(&self.containers, &resources);
        let items = self.update.all_or_none(session).await?;
        self.update.run(session, items, &self.record, "resource requirements updated", change).await
    }
}
