//! The variables that admission declares.

use std::sync::LazyLock;

use kubeloom_cel::{Environment, Type};

/// The object that a request brings, or null.
pub const OBJECT: &str = "object";
/// The one that it replaces or deletes, or null.
pub const OLD_OBJECT: &str = "oldObject";
/// The rest of the AdmissionRequest.
pub const REQUEST: &str = "request";
/// The request's namespace, or null.
pub const NAMESPACE_OBJECT: &str = "namespaceObject";
/// One of the parameters that a binding names, or null.
pub const PARAMS: &str = "params";
/// The object whose members are a policy's own variables.
pub const VARIABLES: &str = "variables";

/// What every expression may read.
pub fn of_request(object: &Type, params: Option<&Type>) -> Environment {
    static FIXED: LazyLock<Environment> =
        LazyLock::new(|| Environment::default().variable(REQUEST, request()).variable(NAMESPACE_OBJECT, namespace()));
    let environment = FIXED.clone().variable(OBJECT, object.clone()).variable(OLD_OBJECT, object.clone());
    params.into_iter().fold(environment, |environment, ty| environment.variable(PARAMS, ty.clone()))
}

fn request() -> Type {
    let kind = object("GroupVersionKind", &["group", "version", "kind"], []);
    let resource = object("GroupVersionResource", &["group", "version", "resource"], []);
    let user = object("UserInfo", &["username", "uid"], [("groups", strings()), ("extra", by_name(strings()))]);
    let others = [
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", resource.clone()),
        ("requestResource", resource),
        ("userInfo", user),
        ("dryRun", Type::BOOL),
        ("options", Type::DYN),
    ];
    object("AdmissionRequest", &["name", "namespace", "operation", "subResource", "requestSubResource"], others)
}

fn namespace() -> Type {
    let others = [
        ("labels", by_name(Type::STRING)),
        ("annotations", by_name(Type::STRING)),
        ("finalizers", strings()),
        ("generation", Type::INT),
        ("creationTimestamp", Type::TIMESTAMP),
        ("deletionTimestamp", Type::TIMESTAMP),
        ("deletionGracePeriodSeconds", Type::INT),
    ];
    // Upstream declares `UID`, which no value has, and not `uid`.
    let metadata =
        object("NamespaceMetadata", &["name", "generateName", "namespace", "UID", "resourceVersion"], others);
    let spec = object("NamespaceSpec", &[], [("finalizers", strings())]);
    let since = ("lastTransitionTime", Type::TIMESTAMP);
    let condition = object("NamespaceCondition", &["type", "status", "reason", "message"], [since]);
    let status = object("NamespaceStatus", &["phase"], [("conditions", Type::list(condition))]);
    object("Namespace", &[], [("metadata", metadata), ("spec", spec), ("status", status)])
}

fn object<const N: usize>(name: &str, texts: &[&'static str], others: [(&'static str, Type); N]) -> Type {
    Type::object(format!("kubernetes.{name}"), texts.iter().map(|field| (*field, Type::STRING)).chain(others))
}

fn strings() -> Type {
    Type::list(Type::STRING)
}

fn by_name(value: Type) -> Type {
    Type::map(Type::STRING, value)
}
