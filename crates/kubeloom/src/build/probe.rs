//! A container's probes.

use std::time::Duration;

use k8s_openapi::api::core::v1::{self as core, ExecAction, GRPCAction, HTTPGetAction, TCPSocketAction};

use super::Port;
use super::fields::{seconds, strings};

/// A check that the kubelet makes of a container. Its times are rounded up to seconds.
#[derive(Clone, Debug)]
#[must_use]
pub struct Probe(pub(super) core::Probe);

impl Probe {
    /// Passes if a GET of `path` has a code from 200 to 399.
    pub fn http(path: impl Into<String>, port: impl Into<Port>) -> Self {
        let action = HTTPGetAction { path: Some(path.into()), port: port.into().0, ..Default::default() };
        Self(core::Probe { http_get: Some(action), ..Default::default() })
    }

    /// Passes if the port takes a connection.
    pub fn tcp(port: impl Into<Port>) -> Self {
        let action = TCPSocketAction { port: port.into().0, ..Default::default() };
        Self(core::Probe { tcp_socket: Some(action), ..Default::default() })
    }

    /// Passes if gRPC's health service says that it is serving.
    pub fn grpc(port: u16) -> Self {
        Self(core::Probe { grpc: Some(GRPCAction { port: port.into(), ..Default::default() }), ..Default::default() })
    }

    /// Passes if the command, run in the container, exits with 0.
    pub fn exec(command: impl IntoIterator<Item: Into<String>>) -> Self {
        Self(core::Probe { exec: Some(ExecAction { command: strings(command) }), ..Default::default() })
    }

    /// Begins this long after the container starts.
    pub fn initial_delay(self, delay: Duration) -> Self {
        self.with(|it| it.initial_delay_seconds = seconds(delay))
    }

    /// Sets the time between checks.
    pub fn period(self, period: Duration) -> Self {
        self.with(|it| it.period_seconds = seconds(period))
    }

    /// Sets how long one check may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.with(|it| it.timeout_seconds = seconds(timeout))
    }

    /// Sets how many checks in a row must fail for the probe to.
    pub fn failure_threshold(self, failures: i32) -> Self {
        self.with(|it| it.failure_threshold = Some(failures))
    }

    /// Changes any field.
    pub fn with(mut self, change: impl FnOnce(&mut core::Probe)) -> Self {
        change(&mut self.0);
        self
    }
}
