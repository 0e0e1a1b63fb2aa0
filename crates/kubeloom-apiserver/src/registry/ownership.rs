//! Tracking who owns which fields, as a step of every write.

use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::{Managers, Writer};
use kubeloom_api::status::{FieldError, Problem, Status};
use kubeloom_api::value::Value;

use super::Call;
use super::versions::versions_in;

pub const MAX_MANAGER_LENGTH: usize = 128;

/// A decoded object on its way into the pipeline.
pub struct Draft {
    pub object: Value,
    /// Its owners, where the verb has settled them. Otherwise the caller comes to own what it changed.
    pub managers: Option<Managers>,
    /// It has lost fields that upstream prunes only when it stores them, by when they have raised the generation.
    pub is_new_generation: bool,
}

impl From<Value> for Draft {
    fn from(object: Value) -> Self {
        Self { object, managers: None, is_new_generation: false }
    }
}

impl Call<'_> {
    pub fn writer(&self) -> Writer<'_> {
        Writer {
            manager: self.manager,
            api_version: &self.resource.api_version,
            subresource: self.subresource,
            ty: &self.resource.ty,
            ignored: self.ignored_fields(),
            now: self.registry.clock.now(),
        }
    }

    /// The owners of a new object, whose `managedFields` this takes out.
    pub(super) fn track_creation(&self, object: &mut Value) -> Result<Managers, Status> {
        let sent = take_sent(object);
        if !self.can_track(&Managers::default(), &sent, &[object]) {
            return Ok(Managers::default());
        }
        let defaulted = self.resource.strategy.with_late_defaults(object);
        self.check_names(Managers::of_new(&self.writer(), defaulted.as_ref().unwrap_or(object), &sent), object)
    }

    /// The owners after the step from `old` to `new`, whose `managedFields` this takes out.
    pub(super) async fn track_update(
        &self,
        stored: &Managers,
        old: &Value,
        new: &mut Value,
    ) -> Result<Managers, Status> {
        let sent = Some(take_sent(new)).filter(|_| self.subresource.is_empty()).unwrap_or_default();
        // The server's own change, made at a client's request.
        if self.subresource == "binding" {
            return Ok(stored.clone());
        }
        if !self.can_track(stored, &sent, &[old, new]) {
            return Ok(Managers::default());
        }
        let defaulted = self.resource.strategy.with_late_defaults(new);
        let new = defaulted.as_ref().unwrap_or(new);
        let renditions = match self.renditions(versions_in(stored, &sent), old, new).await {
            Ok(renditions) => renditions,
            // Upstream lets the write through, and says nothing.
            Err(status) => {
                self.warn(format!("managedFields were cleared, since some are in another version: {status}"));
                return Ok(Managers::default());
            }
        };
        let updated = stored.updated_across(&self.writer(), old, new, &sent, &renditions);
        if self.subresource.is_empty() { self.check_names(updated, new) } else { Ok(updated) }
    }

    fn check_names(&self, managers: Managers, object: &Value) -> Result<Managers, Status> {
        let at = |position, (problem, detail)| {
            FieldError::new(format!("metadata.managedFields[{position}].manager"), problem, detail)
        };
        let names = managers.names().enumerate();
        let faults: Vec<_> = names.filter_map(|(position, name)| Some(at(position, manager_fault(name)?))).collect();
        if faults.is_empty() {
            Ok(managers)
        } else {
            Err(Status::invalid(self.resource.qualified_kind(), object["metadata"]["name"].text(), &faults))
        }
    }

    /// The fields that this call cannot own. They are those that the pipeline keeps it from changing, except where
    /// upstream is less exact.
    fn ignored_fields(&self) -> &'static [&'static str] {
        let resource = self.resource;
        match (self.subresource, resource.info.kind.as_str()) {
            ("status", _) if resource.custom.is_some() => &["spec"],
            ("", "CertificateSigningRequest") if resource.custom.is_none() => &["spec", "status"],
            ("" | "status", "ServiceCIDR") if resource.custom.is_none() => &[],
            ("status", "Pod") => &["spec", "metadata.deletionTimestamp", "metadata.ownerReferences"],
            ("status", "Deployment") => &["spec", "metadata.labels"],
            ("status", "CertificateSigningRequest") => &["spec", "status.conditions"],
            ("approval", _) => &["spec", "status.certificate"],
            (
                "status",
                "APIService"
                | "CustomResourceDefinition"
                | "FlowSchema"
                | "PriorityLevelConfiguration"
                | "ValidatingAdmissionPolicy"
                | "VolumeAttachment",
            ) => &["spec", "metadata"],
            ("status", _) => &["spec"],
            _ if resource.subresource("status").is_some() => &["status"],
            _ => &[],
        }
    }
}

/// What is wrong with a manager's name, if anything.
pub fn manager_fault(name: &str) -> Option<(Problem, String)> {
    if name.len() > MAX_MANAGER_LENGTH {
        return Some((Problem::TooLong, format!("may not be more than {MAX_MANAGER_LENGTH} bytes")));
    }
    let (position, control) = name.char_indices().find(|(_, letter)| letter.is_control())?;
    let detail = format!("invalid character U+{:04X} (at position {position})", u32::from(control));
    Some((Problem::Invalid(Value::from(name).to_string()), detail))
}

fn take_sent(object: &mut Value) -> Value {
    object.field("metadata").unset("managedFields").unwrap_or_default()
}
