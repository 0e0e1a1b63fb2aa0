//! Moving what the kubelet remembers to a fork.

use super::Kubelet;
use crate::controller::{Controller, Save, Saved};
use crate::host::Host;

impl Save for Kubelet {
    fn save(&self) -> Box<dyn Saved> {
        Box::new(self.on(()))
    }
}

impl Saved for Kubelet<()> {
    fn restore(&self, host: &Host) -> Box<dyn Controller> {
        Box::new(self.on(host.clone()))
    }
}

impl<H> Kubelet<H> {
    fn on<Other>(&self, host: Other) -> Kubelet<Other> {
        Kubelet {
            host,
            events: self.events.clone(),
            blocked: self.blocked.clone(),
            admission: self.admission.clone(),
            brake: self.brake.clone(),
            memories: self.memories.clone(),
            unreported: self.unreported.clone(),
            addresses_given: self.addresses_given,
            reported: self.reported,
        }
    }
}
