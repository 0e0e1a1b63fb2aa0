//! The `events.k8s.io` group.

mod event;

pub use event::Event;
