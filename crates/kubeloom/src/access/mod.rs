//! Who the client is and what it may do; and granting access to others, by RBAC or by a certificate.

mod approval;
mod reconcile;
mod review;

pub use approval::Decision;
pub use reconcile::{Operation, Reconcile, Reconciled};
pub use review::{Action, Permission, Permissions, Verdict};
