//! A record with its typed view.

use std::any::Any;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use kubeloom_api::view::Unfit;
use serde::de::DeserializeOwned;

use crate::record::Record;

/// A [`Record`], and the view of it that its readers share.
///
/// A view can be ten times the size of the bytes. The history keeps only the record, so the view is freed as soon as
/// the last follower has heard that this version was replaced.
pub struct Object {
    record: Arc<Record>,
    view: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl Object {
    /// The object as a small typed view. The first type asked for is parsed once and kept, so a kind should have one
    /// view, shared by all its readers.
    pub fn view<V: DeserializeOwned + Send + Sync + 'static>(&self) -> Result<Arc<V>, Unfit> {
        if let Some(kept) = self.view.get().and_then(|view| Arc::clone(view).downcast().ok()) {
            return Ok(kept);
        }
        let view = Arc::new(self.parse::<V>()?);
        self.view.get_or_init(|| Arc::clone(&view) as _);
        Ok(view)
    }

    /// The object as `V`, parsed anew and not kept: for what only one reader wants, or wants seldom.
    pub fn parse<V: DeserializeOwned>(&self) -> Result<V, Unfit> {
        self.record.read().map_err(|cause| Unfit::new(&self.resource, &self.key, cause))
    }

    /// The object without its view.
    pub fn record(&self) -> &Arc<Record> {
        &self.record
    }
}

impl From<Record> for Object {
    fn from(record: Record) -> Self {
        Arc::new(record).into()
    }
}

impl From<Arc<Record>> for Object {
    fn from(record: Arc<Record>) -> Self {
        Self { record, view: OnceLock::new() }
    }
}

impl Deref for Object {
    type Target = Record;

    #[inline]
    fn deref(&self) -> &Record {
        &self.record
    }
}
