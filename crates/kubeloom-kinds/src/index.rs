//! The indexes that kinds file their objects in, beside those of labels, fields and owners.

use compact_str::CompactString;
use kubeloom_api::user::SERVICE_ACCOUNT_PREFIX;

/// An index, and the value that an object has in it.
pub type Entry = (&'static str, CompactString);

/// Pods on a node, by the key of each PVC that they use.
pub const MOUNTS: &str = "mounts";
/// PVs, by the key of the PVC that they name.
pub const RESERVED_FOR: &str = "reserved-for";
/// PVs that name no PVC, by the name of their StorageClass, which may be empty.
pub const FREE_IN_CLASS: &str = "free-in-class";
/// PVs and PVCs, by each VolumeAttributesClass that they use.
pub const ATTRIBUTES_CLASS: &str = "attributes-class";
/// Services, by each address and port that no other may have.
pub const ALLOCATED: &str = "allocated";
/// RoleBindings and ClusterRoleBindings, by each [`subject`] that they name.
pub const SUBJECTS: &str = "subjects";

/// What a binding is filed under for naming a subject. `scope` is its namespace, which a service account shares unless
/// it has its own.
pub fn subject(kind: &str, namespace: &str, name: &str, scope: &str) -> CompactString {
    match kind {
        "ServiceAccount" => {
            let home = if namespace.is_empty() { scope } else { namespace };
            [scope, "/User/", SERVICE_ACCOUNT_PREFIX, home, ":", name].concat().into()
        }
        _ => [scope, kind, name].join("/").into(),
    }
}
