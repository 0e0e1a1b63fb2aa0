//! The input is a run of JSON objects, which are written as the API server would: each is created, and also replaces
//! the one before it. Those after a CRD that is accepted are its custom objects. So this reaches every format that a
//! kind or a schema checks. Pruning and defaulting twice change nothing.

#![no_main]

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::key::Key;
use kubeloom_api::readiness::Readiness;
use kubeloom_api::schema::{ResourceInfo, Type, builtin_resources};
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_kinds::custom::Custom;
use kubeloom_kinds::{Cluster, ServiceRanges, Strategy, Warnings, Write, strategy_for};
use serde_json::Deserializer;

#[derive(Default)]
struct EmptyCluster {
    ranges: ServiceRanges,
    reserved: RefCell<HashSet<String>>,
}

impl Cluster for EmptyCluster {
    fn get(&self, _: &str, _: &Key) -> Option<Value> {
        None
    }

    fn reserve(&self, address: &str) -> bool {
        self.reserved.borrow_mut().insert(address.into())
    }

    fn random(&self, range: RangeInclusive<i64>) -> i64 {
        *range.start()
    }

    fn service_ranges(&self) -> &ServiceRanges {
        &self.ranges
    }
}

struct Kind<'a> {
    info: &'a ResourceInfo,
    ty: &'a Type,
    strategy: &'a dyn Strategy,
    custom: Option<&'a Custom>,
}

impl Kind<'_> {
    /// The object as it is stored, if it is accepted as a new one.
    fn write(&self, sent: Value, old: Option<&Value>) -> Option<Value> {
        let object = self.defaulted(sent)?;
        assert_eq!(self.defaulted(object.clone()).as_ref(), Some(&object));
        if let Some(old) = old.filter(|old| old["kind"] == object["kind"] && old["apiVersion"] == object["apiVersion"])
        {
            self.store(object.clone(), Some(old), "");
            if self.info.subresources.iter().any(|subresource| subresource.name == "status") {
                self.store(object.clone(), Some(old), "status");
            }
        }
        self.store(object, None, "")
    }

    fn defaulted(&self, mut object: Value) -> Option<Value> {
        match self.custom {
            Some(custom) => {
                custom.decode(&mut object).ok()?;
                custom.drop_nulls(&mut object);
                custom.set_defaults(&mut object);
            }
            None => {
                decode(&mut object, self.ty).ok()?;
                self.strategy.set_defaults(&mut object);
                decode(&mut object, self.ty).unwrap();
            }
        }
        Some(object)
    }

    fn store(&self, mut object: Value, old: Option<&Value>, subresource: &str) -> Option<Value> {
        let (namespace, now) = (if self.info.namespaced { "default" } else { "" }, Timestamp::UNIX_EPOCH);
        object.field("metadata").set("namespace", namespace);
        let write = Write {
            info: self.info,
            ty: self.ty,
            strategy: self.strategy,
            is_custom: self.custom.is_some(),
            subresource,
            namespace,
            user: &User::admin(),
            dry_run: false,
            old,
            now,
            warnings: &Warnings::default(),
            cluster: &EmptyCluster::default(),
        };
        kubeloom_kinds::prepare(&mut object, &write).ok()?;
        kubeloom_kinds::validate(&object, &write).ok()?;
        self.strategy.columns().iter().for_each(|column| drop((column.cell)(&object, now)));
        self.strategy.index(&object);
        Readiness::of(&(&object).into());
        Some(object)
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut versions, mut old) = (Vec::<Custom>::new(), None::<Value>);
    for sent in Deserializer::from_slice(input).into_iter().map_while(Result::ok).map(Value::Object) {
        let (api_version, kind) = (sent["apiVersion"].text(), sent["kind"].text());
        let is_named = |info: &ResourceInfo| info.kind == kind && info.api_version() == api_version;
        let stored = if let Some(custom) = versions.first() {
            let kind = Kind { info: &custom.info, ty: custom.ty(), strategy: custom, custom: Some(custom) };
            kind.write(sent, old.as_ref())
        } else if let Some(info) = builtin_resources().iter().find(|info| is_named(info)) {
            let (ty, strategy) = (Type::of_kind(api_version, kind).unwrap(), strategy_for(api_version, kind));
            let stored = Kind { info, ty: &ty, strategy: &*strategy, custom: None }.write(sent, old.as_ref());
            if let Some(definition) = stored.as_ref().filter(|_| info.kind == "CustomResourceDefinition") {
                let names = serde::Deserialize::deserialize(&definition["spec"]["names"]).unwrap();
                versions = Custom::versions_of(&definition["spec"], &names, 1);
            }
            stored
        } else {
            None
        };
        old = stored.or(old);
    }
});
