//! What a write did.

use std::sync::Arc;

use crate::object::Object;
use crate::record::Record;

/// One write. Followers hear of [`Object`]s, and the history keeps bare [`Record`]s.
pub struct Change<T = Object> {
    /// The store's revision after it.
    pub revision: u64,
    /// What it did.
    pub event: Event<T>,
}

/// The versions of an object on either side of a write.
pub enum Event<T = Object> {
    /// The object is new.
    Added(Arc<T>),
    /// One version has replaced another.
    Modified {
        /// The version before.
        old: Arc<T>,
        /// The version after.
        new: Arc<T>,
    },
    /// The object has gone; this is how it last was.
    Deleted(Arc<T>),
}

impl Change {
    /// The change that would have added `object` as it is.
    pub fn adding(object: &Arc<Object>) -> Self {
        Self { revision: object.revision, event: Event::Added(Arc::clone(object)) }
    }

    /// The same change, for one who keeps it long: it holds no typed view alive.
    pub fn without_views(&self) -> Change<Record> {
        self.map(|object| Arc::clone(object.record()))
    }
}

impl<T> Change<T> {
    /// The version before, unless the object was added.
    pub fn old(&self) -> Option<&Arc<T>> {
        match &self.event {
            Event::Added(_) => None,
            Event::Modified { old, .. } | Event::Deleted(old) => Some(old),
        }
    }

    /// The version after, unless the object was deleted.
    pub fn current(&self) -> Option<&Arc<T>> {
        match &self.event {
            Event::Added(new) | Event::Modified { new, .. } => Some(new),
            Event::Deleted(_) => None,
        }
    }

    /// The version after, or the last one of a deleted object.
    pub fn latest(&self) -> &Arc<T> {
        let (Event::Added(object) | Event::Modified { new: object, .. } | Event::Deleted(object)) = &self.event;
        object
    }

    fn map<U>(&self, convert: impl Fn(&Arc<T>) -> Arc<U>) -> Change<U> {
        let event = match &self.event {
            Event::Added(new) => Event::Added(convert(new)),
            Event::Modified { old, new } => Event::Modified { old: convert(old), new: convert(new) },
            Event::Deleted(old) => Event::Deleted(convert(old)),
        };
        Change { revision: self.revision, event }
    }
}

impl<T> Clone for Change<T> {
    fn clone(&self) -> Self {
        self.map(Arc::clone)
    }
}
