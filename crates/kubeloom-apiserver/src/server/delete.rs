//! The delete and deletecollection verbs.

use http::StatusCode;
use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Problem, Reason, Status};
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::Propagation;
use serde::Deserialize;

use super::handler::Handler;
use super::input::Shape;
use super::query::OptionFaults;
use super::reply::{self, Reply};
use crate::registry::{DeleteOptions, Deleted, Preconditions};

impl Handler<'_> {
    pub async fn delete(&mut self) -> Result<Reply, Status> {
        let sent = self.sent_options()?;
        let options = self.adopt_delete_options(&sent)?;
        let info = &self.call.resource.info;
        match self.call.delete(self.name, &options).await? {
            Deleted::Gone(object) if !self.call.resource.strategy.traits().returns_deleted => {
                let mut details = json!({"name": self.name, "kind": info.plural, "uid": object.uid});
                if !info.group.is_empty() {
                    details.set("group", info.group.as_str());
                }
                let mut status = reply::success();
                status.set("details", details);
                self.renderer.reply_with_unstored(StatusCode::OK, &status)
            }
            // Upstream keeps its 202 for those who still use the option that it was made for.
            Deleted::Pending(object) if sent["orphanDependents"] == false => {
                self.reply(StatusCode::ACCEPTED, &object).await
            }
            Deleted::Gone(object) | Deleted::Pending(object) => self.reply(StatusCode::OK, &object).await,
        }
    }

    pub async fn delete_collection(&mut self) -> Result<Reply, Status> {
        let options = self.adopt_delete_options(&self.sent_options()?)?;
        let (page, meta) = self.select_page().await?;
        for object in &page.records {
            match self.call.delete_member(object.name(), &options).await {
                Err(status) if status.reason != Reason::NotFound => return Err(status),
                _ => {}
            }
        }
        self.renderer.reply_with_list(page.records, &meta).await
    }

    /// The `DeleteOptions` of the body or, with no body, of the URL.
    fn sent_options(&self) -> Result<Value, Status> {
        let query = self.request.query;
        let mut options = match self.request.body.is_empty() {
            false => self.request.parse_body("DeleteOptions")?.0,
            true => json!({
                "dryRun": query.all("dryRun").collect::<Vec<_>>(),
                "gracePeriodSeconds": query.number::<i64>("gracePeriodSeconds")?,
                "orphanDependents": query.switch("orphanDependents"),
                "preconditions": {"uid": query.get("uid"), "resourceVersion": query.get("resourceVersion").filter(|_| !self.name.is_empty())},
                "propagationPolicy": query.get("propagationPolicy"),
            }),
        };
        decode(&mut options, &Shape::builtin("v1", "DeleteOptions")?.ty).map_err(Status::bad_request)?;
        Ok(options)
    }

    /// Validates decoded `DeleteOptions`, and makes the call a dry run if they say so.
    pub fn adopt_delete_options(&mut self, sent: &Value) -> Result<DeleteOptions, Status> {
        let mut faults = OptionFaults::default();
        let propagation = match (sent["propagationPolicy"].as_str(), sent["orphanDependents"].as_bool()) {
            (None, None) => None,
            (Some("Orphan"), None) | (None, Some(true)) => Some(Propagation::Orphan),
            (Some("Background"), None) | (None, Some(false)) => Some(Propagation::Background),
            (Some("Foreground"), None) => Some(Propagation::Foreground),
            (Some(other), None) => {
                faults.unsupported("propagationPolicy", other, &["Foreground", "Background", "Orphan", "nil"]);
                None
            }
            (Some(_), Some(_)) => {
                let problem = Problem::Invalid(sent["propagationPolicy"].to_string());
                faults.add("propagationPolicy", problem, "orphanDependents and deletionPropagation cannot be both set");
                None
            }
        };
        self.call.dry_run |= faults.dry_run(sent["dryRun"].items().iter().map(ValueExt::text));
        faults.conclude("DeleteOptions")?;
        if let (None, Some(warning)) = (propagation, self.call.resource.strategy.traits().propagation_warning) {
            self.call.warn(warning);
        }
        let preconditions = Preconditions::deserialize(&sent["preconditions"]).unwrap_or_default();
        Ok(DeleteOptions { propagation, grace_period: sent["gracePeriodSeconds"].as_i64(), preconditions })
    }
}
