//! One look at a pod: what the kubelet has to hand, and what it gathers on the way.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_apiserver::Reader;

use super::container::Container;
use super::needs::Needs;
use crate::blocked::Awaited;
use crate::host::Host;

pub struct Step<'a> {
    pub pod: &'a Value,
    pub now: Timestamp,
    pub reader: &'a Reader,
    pub host: &'a Host,
    pub host_ip: &'a str,
    /// The address that the pod has, or gets with its sandbox.
    pub pod_ip: &'a str,
    /// What its containers wait for.
    pub awaited: Vec<Awaited>,
    pub events: Vec<Event>,
    /// The time of the next step, if one is due without any change.
    pub again: Option<Timestamp>,
}

pub struct Event {
    pub r#type: &'static str,
    pub reason: &'static str,
    pub message: String,
    /// The container concerned, such as `spec.containers{web}`; empty for the whole pod.
    pub field_path: String,
}

impl<'a> Step<'a> {
    pub fn uid(&self) -> &'a str {
        self.pod["metadata"]["uid"].text()
    }

    pub fn needs(&self) -> Needs<'a> {
        Needs { reader: self.reader, pod: self.pod }
    }

    /// The end of the calendar stands for never.
    pub fn look_again_at(&mut self, time: Timestamp) {
        if time < self.again.unwrap_or(Timestamp::MAX) {
            self.again = Some(time);
        }
    }

    /// Whether `time` has come. If not, there will be a step when it does.
    pub fn has_reached(&mut self, time: Timestamp) -> bool {
        let reached = time <= self.now && time < Timestamp::MAX;
        if !reached {
            self.look_again_at(time);
        }
        reached
    }

    pub fn tell(&mut self, container: &Container<'_>, reason: &'static str, message: String) {
        self.events.push(Event { r#type: "Normal", reason, message, field_path: field_path(container) });
    }

    pub fn warn(&mut self, container: &Container<'_>, reason: &'static str, message: String) {
        self.events.push(Event { r#type: "Warning", reason, message, field_path: field_path(container) });
    }

    pub fn tell_of_pod(&mut self, r#type: &'static str, reason: &'static str, message: &str) {
        self.events.push(Event { r#type, reason, message: message.into(), field_path: String::new() });
    }
}

fn field_path(container: &Container<'_>) -> String {
    let (list, _) = container.role.lists();
    format!("spec.{list}{{{}}}", container.name())
}
