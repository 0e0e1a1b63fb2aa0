//! One of the conditions in an object's status.

use futures_util::future::BoxFuture;
use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::stamp;
use serde_json::{Value, json};

use super::Observed;
use crate::debug::debug_by;
use crate::error::typed;
use crate::patch::built_in_type;
use crate::{Error, ErrorKind, Kind, Named, Object, Result};

const GENERATION: &str = "observedGeneration";
const TRANSITION: &str = "lastTransitionTime";

/// A [change of a condition](Observed::set_condition) that has yet to be made. Awaiting it gives the stored object.
#[must_use = "a condition is set when it is awaited"]
pub struct SetCondition<K> {
    object: Observed<K>,
    name: String,
    status: &'static str,
    reason: String,
    message: String,
}

debug_by!(SetCondition<K> { object, name, status, reason });

impl<K: Kind> Observed<K> {
    /// Sets the condition of the type `name` to `true`, `false` or, for unknown, `None`. The reason is one word in
    /// CamelCase.
    ///
    /// Its `lastTransitionTime` moves only with its status, and its `observedGeneration` is that of the object which
    /// this handle was made from. If nothing changes, nothing is written. If the server does not store it, that is
    /// [`Invalid`](ErrorKind::Invalid).
    pub fn set_condition(&self, name: &str, status: impl Into<Option<bool>>, reason: &str) -> SetCondition<K> {
        let status = match status.into() {
            Some(true) => "True",
            Some(false) => "False",
            None => "Unknown",
        };
        SetCondition { object: self.clone(), name: name.into(), status, reason: reason.into(), message: String::new() }
    }
}

impl<K: Kind> Named<K> {
    /// Sets a condition as [`Observed::set_condition`] does, but with no `observedGeneration`, since a name does not
    /// tell which generation the caller saw.
    pub fn set_condition(&self, name: &str, status: impl Into<Option<bool>>, reason: &str) -> SetCondition<K> {
        self.unobserved().set_condition(name, status, reason)
    }
}

impl<K: Kind> SetCondition<K> {
    /// Explains the condition to a person.
    pub fn message(self, message: impl ToString) -> Self {
        Self { message: message.to_string(), ..self }
    }

    async fn run(self) -> Result<K> {
        let subresource = self.subresource().await?;
        let error = match self.write(subresource).await {
            Ok(stored) => return typed(&stored),
            Err(error) => error,
        };
        // The CRD may have gained or lost the subresource since discovery was read.
        let was_lost = error.kind() == ErrorKind::Invalid && error.status().is_none();
        let was_unserved =
            error.verb() == Some("patch") && (error.is_not_found() || error.kind() == ErrorKind::Unserved);
        if (was_lost || was_unserved) && self.object.address.client.discover().await.is_ok() {
            let current = self.subresource().await?;
            if current != subresource {
                return self.write(current).await.and_then(|stored| typed(&stored));
            }
        }
        Err(error)
    }

    /// `status`, if the kind has it. Only discovery can tell: an account that may not use it is refused either way.
    async fn subresource(&self) -> Result<Option<&'static str>> {
        let resource = self.object.resource();
        let kind = match resource.kind.as_str() {
            "" => self.object.current().await?.kind().to_owned(),
            kind => kind.to_owned(),
        };
        let served = self.object.address.client.resource_of_kind(&resource.api_version(), &kind).await?;
        Ok(served.subresources.iter().any(|it| it.name == "status").then_some("status"))
    }

    async fn write(&self, subresource: Option<&str>) -> Result<Object> {
        // With no subresource, each write of the status makes a new generation, so recording that would never end.
        let generation = subresource.and(self.object.generation);
        let stored = self.object.update(subresource, |stored| self.plan(stored, generation)).await?;
        let stands = |it: &Value| self.agrees_with(it) || is_newer(it, generation, &stored);
        if !stored.at("status.conditions").items().iter().any(|it| it["type"] == self.name && stands(it)) {
            return Err(Error::new(
                ErrorKind::Invalid,
                format!("the server did not store the condition {}", self.name),
            )
            .with_hint("check that the schema has status.conditions, and that no mutating webhook changes it"));
        }
        Ok(stored)
    }

    fn plan(&self, stored: &Object, generation: Option<i64>) -> Result<Option<Value>> {
        let mut conditions = match (&stored["status"], stored.at("status.conditions")) {
            (Value::Null | Value::Object(_), Value::Null) => vec![],
            (_, Value::Array(conditions)) => conditions.clone(),
            _ => {
                let message = format!("the status of {:?} has no room for a list of conditions", stored.name());
                return Err(Error::new(ErrorKind::Invalid, message).with_hint("make status.conditions a list"));
            }
        };
        let generation = generation.filter(|_| records_generation(stored));
        match conditions.iter_mut().find(|it| it["type"] == self.name) {
            Some(known) if self.agrees_with(known) && known[GENERATION].as_i64() == generation => return Ok(None),
            Some(known) if is_newer(known, generation, stored) => return Ok(None),
            Some(known) => *known = self.applied_to(known.take(), generation),
            None => conditions.push(self.applied_to(json!({"type": self.name}), generation)),
        }
        Ok(Some(json!({"status": {"conditions": conditions}})))
    }

    fn agrees_with(&self, condition: &Value) -> bool {
        ["status", "reason", "message"].map(|field| condition[field].text())
            == [self.status, &self.reason, &self.message]
    }

    fn applied_to(&self, mut condition: Value, generation: Option<i64>) -> Value {
        if condition["status"] != self.status || condition[TRANSITION].is_null() {
            condition.set(TRANSITION, stamp(self.object.address.client.now()).as_str());
        }
        condition.set("status", self.status);
        condition.set("reason", self.reason.as_str());
        condition.set("message", self.message.as_str());
        match generation {
            Some(generation) => condition.set(GENERATION, generation),
            None => drop(condition.unset(GENERATION)),
        }
        condition
    }
}

/// Whether `condition` is about a later generation. One past the object's own came with a restored status.
fn is_newer(condition: &Value, generation: Option<i64>, object: &Object) -> bool {
    let observed = condition[GENERATION].int();
    generation.is_some_and(|ours| ours < observed) && observed <= object.at("metadata.generation").int()
}

/// The conditions of most built-in kinds have no `observedGeneration`.
fn records_generation(object: &Object) -> bool {
    let mut sample = json!({"status": {"conditions": [{GENERATION: 1}]}});
    built_in_type(object).is_none_or(|ty| decode(&mut sample, &ty).is_ok_and(|unknown| unknown.is_empty()))
}

impl<K: Kind> IntoFuture for SetCondition<K> {
    type Output = Result<K>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
