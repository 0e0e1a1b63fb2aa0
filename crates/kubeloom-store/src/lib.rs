//! The state of an embedded cluster: immutable, shared objects under one revision counter, with their indexes and
//! their recent history.
//!
//! A writer prepares a new version with no lock held, then swaps it in if the one that it started from is still
//! there. A reader says what it is after with a [`Selector`], and pays for that and not for the rest: a list reads an
//! index, and a [`Watch`] sleeps through the changes that do not concern it.
//!
//! It must not know HTTP, `Status` or any kind. Its errors are data, which the API server puts into words.

mod author;
mod body;
mod change;
mod collection;
mod followers;
mod history;
mod index;
mod models;
mod object;
mod objects;
mod record;
mod selector;
mod store;
mod term;
mod warm;
mod watchers;

pub use author::Author;
pub use change::{Change, Event};
pub use collection::{Page, Paging};
pub use followers::FollowerId;
pub use history::Expired;
pub use kubeloom_api::key::Key;
pub use object::Object;
pub use record::{Owner, Record};
pub use selector::{FieldRequirement, Selector};
pub use store::{Raced, Store, Watch};
pub use term::{NAME, NAMESPACE, Term, UID};
