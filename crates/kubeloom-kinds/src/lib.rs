//! What differs from kind to kind: defaults, validation and table columns, one kind to a file.
//!
//! Each kind is a [`Strategy`], which the API server's one write path calls. A strategy works on plain JSON values, and
//! learns what it must of other objects through [`Cluster`].
//!
//! It must not know the registry, the store or HTTP. A rule that needs more than [`Cluster`] gives is an admission plugin.

mod addresses;
mod admission_registration;
mod api_service;
mod apps;
mod autoscaling;
mod batch;
mod builtin;
mod certificate_request;
mod check;
mod client_config;
pub mod conditions;
mod core;
pub mod crd;
pub mod custom;
mod devices;
mod discovery;
mod events;
pub mod expression;
mod flow_control;
mod formats;
mod gated;
pub mod image;
pub mod index;
mod inert;
mod lease;
mod metadata;
mod networking;
pub mod pdb;
mod plain;
mod pod;
mod policy;
mod priority_class;
mod ranges;
mod rbac;
pub mod resources;
mod runtime_class;
mod schema;
mod signature;
mod signing_request;
mod storage;
mod strategy;
mod table;
mod workload;
mod write;

pub use autoscaling::Scale;
pub use builtin::strategy_for;
pub use certificate_request::{AltNames, Attribute, CertificateRequest, certificate_expiry};
use check::Field;
pub use inert::warn_if_inert;
pub use networking::INGRESS_CLASS_ANNOTATION;
pub use pod::resources::{is_extended, is_huge_pages, qos_class};
pub use pod::{CONTAINER_LISTS, MIRROR_ANNOTATION, claim_of, claims_of};
pub use ranges::{RangeError, ServiceRanges};
pub use signing_request::asks_for_masters;
pub use storage::{StorageClass, attributes_classes_of, reservation_of, storage_class_of};
pub use strategy::{
    Cluster, Conversion, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation, Strategy, Traits, Warnings, Write,
};
pub use table::Column;
pub use write::{prepare, validate};
