//! An owner that is named twice in the same words counts once.

use std::collections::HashSet;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::{Attributes, Plugin};

pub struct DistinctOwners;

#[async_trait]
impl Plugin for DistinctOwners {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.is_write()
    }

    async fn mutate(&self, object: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let Some(Value::Array(owners)) = object.field("metadata").get_mut("ownerReferences") else { return Ok(()) };
        if owners.len() < 2 {
            return Ok(());
        }
        let (mut seen, mut repeated) = (HashSet::new(), Vec::new());
        owners.retain(|owner| {
            let is_new = seen.insert(owner.clone());
            repeated.extend((!is_new).then(|| owner["uid"].text().to_owned()));
            is_new
        });
        if !repeated.is_empty() {
            attributes.warnings.add(format!(
            ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may \
             reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: {}",
            repeated.join(", ")
        ));
        }
        Ok(())
    }
}
