//! The fields of a kubeconfig, in the order in which kubectl writes them.

use std::sync::LazyLock;

use super::Type::{self, Any, Bool, Bytes, String as Text};
use super::{Field, Identity, List, Map, Omit, Struct};

/// The type of a kubeconfig file: to check one, or to print it [in kubectl's order](super::in_field_order).
pub fn kubeconfig() -> &'static Type {
    &CONFIG
}

static CONFIG: LazyLock<Type> = LazyLock::new(|| {
    let context = [always("cluster", Text), always("user", Text), optional("namespace", Text), extensions()];
    record([
        optional("kind", Text),
        optional("apiVersion", Text),
        optional("preferences", record([optional("colors", Bool), extensions()])),
        always("clusters", named("cluster", cluster())),
        always("users", named("user", user())),
        always("contexts", named("context", record(context))),
        always("current-context", Text),
        extensions(),
    ])
});

fn cluster() -> Type {
    record([
        always("server", Text),
        optional("tls-server-name", Text),
        optional("insecure-skip-tls-verify", Bool),
        optional("certificate-authority", Text),
        optional("certificate-authority-data", Bytes),
        optional("proxy-url", Text),
        optional("disable-compression", Bool),
        extensions(),
    ])
}

fn user() -> Type {
    let exec = record([
        always("command", Text),
        always("args", list(Text)),
        always("env", named("value", Text)),
        optional("apiVersion", Text),
        optional("installHint", Text),
        always("provideClusterInfo", Bool),
        optional("interactiveMode", Text),
    ]);
    record([
        optional("client-certificate", Text),
        optional("client-certificate-data", Bytes),
        optional("client-key", Text),
        optional("client-key-data", Bytes),
        optional("token", Text),
        optional("tokenFile", Text),
        optional("as", Text),
        optional("as-uid", Text),
        optional("as-groups", list(Text)),
        optional("as-user-extra", map(list(Text))),
        optional("username", Text),
        optional("password", Text),
        optional("auth-provider", record([always("name", Text), always("config", map(Text))])),
        optional("exec", exec),
        extensions(),
    ])
}

fn extensions() -> Field {
    optional("extensions", named("extension", Any))
}

fn named(field: &str, ty: Type) -> Type {
    list(record([always("name", Text), always(field, ty)]))
}

fn list(item: Type) -> Type {
    Type::List(List { item, identity: Identity::Atomic }.into())
}

fn map(value: Type) -> Type {
    Type::Map(Map { value, atomic: false }.into())
}

fn record(fields: impl Into<Vec<Field>>) -> Type {
    Struct::new(fields.into()).into()
}

fn always(name: &str, ty: Type) -> Field {
    let mut field = Field::new(name, ty);
    (field.omit, field.pointer) = (Omit::Never, false);
    field
}

fn optional(name: &str, ty: Type) -> Field {
    let mut field = Field::new(name, ty);
    (field.omit, field.pointer) = (Omit::Empty, matches!(field.ty, Type::Struct(_) | Any));
    field
}
