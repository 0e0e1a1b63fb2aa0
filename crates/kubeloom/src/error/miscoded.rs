//! The refusals that the API server sends with the code 500, although nothing is failing.
//!
//! An error that it has no code for gets that one, whether a patch is at fault or etcd. Only the words tell them apart.

use crate::Status;

const OPENINGS: [&str; 19] = [
    // A server-side apply that does not fit its schema, or holds a value that cannot be parsed.
    "failed to create typed patch object",
    "failed to create typed live object",
    "failed to convert new object",
    "failed to prune fields",
    // A strategic merge patch that cannot be merged.
    "map: map[",
    "list element types are not identical",
    "unknown patch type",
    "The order in patch list",
    "cannot merge lists without merge key",
    "merging lists cannot yet be specified",
    "no elements in any of the given slices",
    "expected a ",
    // A revision that is no number, or is out of place.
    "strconv.ParseUint",
    "resourceVersion should not be set",
    // An object that is too large for etcd, or for its client.
    "etcdserver: request is too large",
    "rpc error: code = ResourceExhausted desc = trying to send message larger than max",
    // The rules of one kind.
    "Internal error occurred: failed to allocate requested HealthCheck NodePort",
    "target.name: Required value",
    "This pod has more than one PodDisruptionBudget",
];

pub(super) fn is_refusal(Status { code, message, .. }: &Status) -> bool {
    // An apply also fails to convert an object while its CRD's webhook is down.
    *code == 500 && OPENINGS.iter().any(|it| message.starts_with(it)) && !message.contains("conversion webhook for")
}
