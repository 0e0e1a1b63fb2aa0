//! The `autoscaling` group.

mod metrics;
mod scale;
mod v1;
mod v2;

pub use scale::Scale;
pub use v1::AutoscalerV1;
pub use v2::Autoscaler;
