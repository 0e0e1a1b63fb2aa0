//! The handles, which narrow from a resource to the objects that a verb acts on:
//!
//! ```text
//! Resources ─ named ───────────────────────> Named ─ status, subresource ─> Subresource
//!     └────── everywhere, labelled, all ───> Selection
//! ```
//!
//! A handle is an [`Address`] and a type. Making one sends nothing. Other modules add verbs in `impl` blocks of their
//! own.

mod address;
mod builtin;
mod edit;
mod entry;
mod identified;
mod lines;
mod list;
mod named;
mod outage;
mod page;
mod resources;
mod selection;
mod subresource;
mod table;
mod unstored;
mod watch;
mod watcher;
mod write;

pub(crate) use address::{Address, Verb};
pub(crate) use identified::{Identified, Identity};
pub use list::{List, Snapshot};
pub use named::Named;
pub(crate) use named::present;
pub(crate) use outage::Outage;
pub use resources::Resources;
pub use selection::Selection;
pub use subresource::Subresource;
pub use table::{Column, Row, Table};
pub(crate) use watch::QUIET_OUTAGE;
pub use watch::{Event, Watch};
pub(crate) use watcher::{SOUND_CONNECTION, Step, Watcher};
pub(crate) use write::carrying;
pub use write::{FieldValidation, ServerSide, Write};

/// What every handle has. `Clone` and `Debug` are written out because deriving them would demand the same of `K`.
macro_rules! handle {
    ($name:ident) => {
        impl<K> $name<K> {
            pub(crate) fn at(address: $crate::handles::Address) -> Self {
                Self { address, kind: std::marker::PhantomData }
            }

            /// The resource that requests go to.
            pub fn resource(&self) -> &$crate::ResourceInfo {
                &self.address.resource
            }

            /// The namespace that requests go to, if they go to one.
            pub fn namespace(&self) -> Option<&str> {
                self.address.namespace.as_deref()
            }

            /// The same objects as JSON, with the fields that a Rust type would not know.
            pub fn untyped(&self) -> $name<$crate::Object> {
                $name::at(self.address.clone())
            }
        }

        impl<K> Clone for $name<K> {
            fn clone(&self) -> Self {
                Self::at(self.address.clone())
            }
        }

        impl<K> std::fmt::Debug for $name<K> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.address).finish()
            }
        }
    };
}
use handle;
