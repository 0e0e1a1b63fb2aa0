//! Bringing objects from one version of their resource into another.
//!
//! Only a CRD's webhook makes that wait. What it gives is pruned and never kept, so a read always asks it anew.

use std::pin::Pin;
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::custom::Versions;
use kubeloom_store::Record;

use super::{Call, Registry};
use crate::catalog::{Resource, stored};

/// One review holds at most this many objects, and ends with the one that takes it past this many bytes.
const BATCH: usize = 500;
const BATCH_BYTES: usize = 2 << 20;

impl Registry {
    /// Replaces each of `records` that `resource` cannot show with a converted copy, in as few reviews as will do.
    pub(crate) async fn present<'r>(
        &self,
        resource: &Resource,
        records: impl IntoIterator<Item = &'r mut Arc<Record>>,
    ) -> Result<(), Status> {
        let mut foreign: Vec<_> = records.into_iter().filter(|record| resource.needs_conversion(record)).collect();
        let mut rest = foreign.as_mut_slice();
        while !rest.is_empty() {
            let (batch, later) = rest.split_at_mut(batch_length(rest));
            let converted = self.converted(resource, batch.iter().map(|record| &***record).collect()).await?;
            batch.iter_mut().zip(converted).for_each(|(record, converted)| **record = Arc::new(converted));
            rest = later;
        }
        Ok(())
    }

    /// Copies of `records`, all of which need conversion, in the version of `resource`.
    async fn converted(&self, resource: &Resource, records: Vec<&Record>) -> Result<Vec<Record>, Status> {
        let Some(versions) = resource.custom.as_ref().map(|custom| &*custom.versions) else { return Ok(Vec::new()) };
        let as_stored = |record: &&Record| {
            let (from, mut object) = (versions.holding(stored(record)), record.to_value());
            versions.conversion(from, &resource.api_version)?;
            versions.find(from).into_iter().for_each(|version| version.fit(&mut object));
            object.set("apiVersion", from);
            object.set("kind", resource.info.kind.as_str());
            record.managers.show_in(&mut object);
            Ok(object)
        };
        let objects = records.iter().map(as_stored).collect::<Result<_, Status>>()?;
        let converted = self.convert(versions, objects, &resource.api_version).await?;
        let copy = |(record, mut object): (&&Record, Value)| {
            versions.find(&resource.api_version).into_iter().for_each(|version| version.prune(&mut object));
            resource.record(&object).standing_for(record)
        };
        Ok(records.iter().zip(converted).map(copy).collect())
    }

    /// `objects` say which version they are in, and that is not `to`. They come back unpruned.
    async fn convert(&self, versions: &Versions, mut objects: Vec<Value>, to: &str) -> Result<Vec<Value>, Status> {
        if let Some(webhook) = &versions.webhook {
            objects = self.webhooks.convert(webhook, objects, to).await?;
        }
        objects.iter_mut().for_each(|object| object.set("apiVersion", to));
        Ok(objects)
    }
}

impl Call<'_> {
    /// The copy of `stored` in the call's version, if that cannot show it as it is.
    pub async fn converted(&self, stored: &Record) -> Result<Option<Record>, Status> {
        if !self.resource.needs_conversion(stored) {
            return Ok(None);
        }
        Ok(self.in_flight(self.registry.converted(self.resource, vec![stored])).await?.pop())
    }

    /// A stored object in the call's version.
    pub async fn load(&self, stored: &Record) -> Result<Value, Status> {
        Ok(self.resource.load(self.converted(stored).await?.as_ref().unwrap_or(stored)))
    }

    /// The stored form of an object of the call's version.
    pub(super) async fn freeze(&self, object: &Value, managers: Managers) -> Result<Record, Status> {
        let frozen = match self.resource.converted_versions() {
            Some(versions) => {
                let (own, storage) = (&self.resource.api_version, &versions.storage.api_version);
                self.resource.freeze(&self.convert_custom(versions, object.clone(), own, storage).await?)
            }
            None => self.resource.freeze(object),
        };
        Ok(frozen.managed_by(managers))
    }

    /// `object`, of the resource `from`, as one of `to`, which holds the same objects. It is not pruned.
    pub(super) async fn convert(&self, mut object: Value, from: &Resource, to: &Resource) -> Result<Value, Status> {
        // A controller's view of a custom object knows of one version only, so the other resource has to be asked.
        let versions = [from, to].into_iter().filter_map(|it| it.custom.as_ref()).find(|custom| !custom.is_in_place);
        match versions {
            _ if from.api_version == to.api_version => {}
            Some(custom) => {
                return self.convert_unpruned(&custom.versions, object, &from.api_version, &to.api_version).await;
            }
            None => {
                let [out, back] = [from, to].map(|resource| resource.strategy.traits().conversion);
                out.into_iter().for_each(|conversion| (conversion.to_stored)(&mut object));
                back.into_iter().for_each(|conversion| (conversion.from_stored)(&mut object));
            }
        }
        object.set("apiVersion", to.api_version.as_str());
        object.set("kind", to.info.kind.as_str());
        Ok(object)
    }

    /// One custom object from one `apiVersion` into another, with only the fields that that has.
    pub(super) async fn convert_custom(
        &self,
        versions: &Versions,
        object: Value,
        from: &str,
        to: &str,
    ) -> Result<Value, Status> {
        let target = versions.conversion(from, to)?;
        let mut object = self.convert_unpruned(versions, object, from, to).await?;
        if from != to {
            target.prune(&mut object);
        }
        Ok(object)
    }

    async fn convert_unpruned(
        &self,
        versions: &Versions,
        mut object: Value,
        from: &str,
        to: &str,
    ) -> Result<Value, Status> {
        object.set("apiVersion", from);
        object.set_default("kind", self.resource.info.kind.as_str());
        if from == to {
            return Ok(object);
        }
        Ok(self.in_flight(self.registry.convert(versions, vec![object], to)).await?.pop().unwrap_or_default())
    }

    /// Has `settle` wait for `conversion`, which is boxed so that other calls do not carry the space for it.
    fn in_flight<F: Future>(&self, conversion: F) -> Pin<Box<F>> {
        self.registry.admission.enlist(&self.ticket);
        Box::pin(conversion)
    }
}

fn batch_length(records: &[&mut Arc<Record>]) -> usize {
    let sizes_before = records.iter().scan(0, |bytes, record| Some(std::mem::replace(bytes, *bytes + record.size())));
    sizes_before.take(BATCH).take_while(|bytes| *bytes < BATCH_BYTES).count()
}
