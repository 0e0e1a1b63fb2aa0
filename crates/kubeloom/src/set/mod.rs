//! The changes that `kubectl set` makes, as methods of [`Object`]. Nothing here is sent to a cluster: make them within
//! an [edit](crate::Named::edit). [`Object::set_image`] belongs with them.
//!
//! ```
//! use kubeloom::set::Env;
//!
//! let mut job = kubeloom::generate::job("nightly", "etl:1", &[]);
//! job.set_env("*", &Env::default().set("DAY", "monday").remove("DEBUG"))?;
//! job.set_service_account("etl")?;
//! assert_eq!(job.containers_matching("night*")?[0]["env"][0]["value"], "monday");
//! # Ok::<(), kubeloom::Error>(())
//! ```

mod env;
mod resolve;
mod template;

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;

pub use env::Env;
pub use resolve::Resolver;

use crate::generate::Subject;
use crate::{Error, ErrorKind, LabelSelector, Object, Result};

impl Object {
    /// Replaces a Service's selector, which can only require labels to equal values. An empty one removes it.
    pub fn set_selector(&mut self, selector: &LabelSelector) -> Result<()> {
        if (self.api_version(), self.kind()) != ("v1", "Service") {
            return Err(unsupported(self, "is no Service, so its selector cannot be set"));
        }
        let written = selector.to_object().ok().filter(|it| it.is_object() && it["matchExpressions"].is_null());
        let refusal = || Error::new(ErrorKind::Invalid, format!("a Service selects by KEY=VALUE, not by {selector}"));
        match written.ok_or_else(refusal)?.unset("matchLabels") {
            Some(labels) => self.field("spec").set("selector", labels),
            None => drop(self.field("spec").unset("selector")),
        }
        Ok(())
    }

    /// Adds the subjects that a RoleBinding or a ClusterRoleBinding lacks.
    pub fn add_subjects(&mut self, subjects: &[Subject]) -> Result<()> {
        if !self.api_version().starts_with("rbac.authorization.k8s.io/") || !self.kind().ends_with("RoleBinding") {
            return Err(unsupported(self, "is no RoleBinding or ClusterRoleBinding, so it has no subjects"));
        }
        let mut present: HashSet<_> = self["subjects"].items().iter().cloned().collect();
        for subject in subjects.iter().copied().map(Subject::to_json).filter(|subject| present.insert(subject.clone()))
        {
            self.field("subjects").push(subject);
        }
        Ok(())
    }
}

fn unsupported(object: &Object, fault: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("{} {:?} {fault}", object.kind(), object.name()))
}
