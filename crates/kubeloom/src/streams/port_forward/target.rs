//! From a handle and a port to a pod, a port of that pod, and a tunnel that leads there.

use kubeloom_api::readiness::{condition, is_being_deleted};

use super::ports::{number_in, target_of};
use super::spdy::{PROTOCOL, Tunnel};
use crate::handles::Verb;
use crate::request::Pulse;
use crate::{Error, ErrorKind, Named, Object, Result};

#[derive(Clone, Debug)]
pub enum Target {
    Pod(Named<Object>, u16),
    Service(Named<Object>, u16),
    Workload(Named<Object>, u16),
}

impl Target {
    pub async fn tunnel(&self) -> Result<Tunnel> {
        let (pod, port) = self.resolve().await?;
        let address = pod.address.with(|it| it.subresource = Some("portforward".into()));
        let request = address.request(Verb::Get)?.query("ports", &port.to_string()).for_websocket(PROTOCOL);
        let pulse = Pulse::new(address.client.settings().keep_alive);
        Ok(Tunnel { socket: request.websocket().await?, port, pulse, request })
    }

    async fn resolve(&self) -> Result<(Named<Object>, u16)> {
        match *self {
            Self::Pod(_, 0) | Self::Service(_, 0) | Self::Workload(_, 0) => {
                Err(Error::new(ErrorKind::Invalid, "the port to forward to may not be 0"))
            }
            Self::Pod(ref pod, port) => Ok((pod.clone(), port)),
            Self::Workload(ref workload, port) => ready_pod(workload, &workload.require().await?, |_| Some(port)).await,
            Self::Service(ref handle, port) => {
                let service = handle.require().await?;
                let target = target_of(&service, port)?;
                ready_pod(handle, &service, |pod| number_in(pod, target)).await
            }
        }
    }
}

/// Any ready pod of `owner` in which `port_in` finds the port.
async fn ready_pod(
    handle: &Named<Object>,
    owner: &Object,
    port_in: impl Fn(&Object) -> Option<u16>,
) -> Result<(Named<Object>, u16)> {
    let pods = handle.address.client.pods().within(handle.namespace().unwrap_or_default()).untyped();
    let selected = pods.matching(&owner.pod_selector()?).list().await?;
    let is_ready = |pod: &&Object| condition(pod, "Ready", "True").is_some() && !is_being_deleted(pod);
    let ready: Vec<_> = selected.iter().filter(is_ready).collect();
    let serving: Vec<_> = ready.iter().filter_map(|pod| Some((pod.name(), port_in(pod)?))).collect();
    let subject = format!("{} {:?}", owner.kind(), owner.name());
    match fastrand::choice(serving) {
        Some((name, port)) => Ok((pods.named(name), port)),
        None if ready.is_empty() => Err(Error::new(ErrorKind::Unavailable, format!("{subject} has no ready pod"))),
        None => Err(Error::new(ErrorKind::Invalid, format!("no ready pod of {subject} has its targetPort"))),
    }
}
