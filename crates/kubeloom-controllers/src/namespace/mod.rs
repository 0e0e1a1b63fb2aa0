//! The two ends of a namespace's life: what pods count on in it, and its deletion.

mod contents;
mod root_ca;
mod service_account;
mod teardown;

use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::NAMESPACES;
use kubeloom_store::{Change, Key};

pub use root_ca::{ROOT_CA, RootCaPublisher};
pub use service_account::ServiceAccountController;
pub use teardown::NamespaceController;

use crate::controller::Wake;

/// Wakes the object of `resource` and `name` that each namespace has, when the namespace is new or that object changes.
fn watch_over(resource: &str, name: &str, change: &Change, wake: &mut Wake<'_>) {
    let object = change.latest();
    match change.old() {
        None if &*object.resource == NAMESPACES => wake.key(resource, Key::new(object.name(), name)),
        // One that someone else adds first is found by the look that is already due.
        Some(_) if &*object.resource == resource && object.name() == name => wake.object(object),
        _ => {}
    }
}

fn is_active(reader: &Reader, namespace: &str) -> bool {
    reader.get(NAMESPACES, &Key::new("", namespace)).is_some_and(|namespace| namespace.deleting.is_none())
}
