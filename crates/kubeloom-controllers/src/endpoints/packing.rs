//! Which slice holds which pod. A pod stays where it was put, so that a change to it rewrites one slice.

use std::collections::BTreeMap;

use foldhash::HashMap;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_store::Key;

use super::slices::{Content, Slices};
use super::target::{Entry, Port};

const SLICE_SIZE: usize = 100;

#[derive(Clone, Default)]
pub struct Packing {
    bins: BTreeMap<u64, Bin>,
    places: HashMap<Key, u64>,
}

#[derive(Clone, Default)]
struct Bin {
    /// None for the slice of a Service with no pods.
    ports: Option<Vec<Port>>,
    endpoints: BTreeMap<Key, Value>,
    slice: Option<Key>,
    /// The revision of the slice that shows it as it is, if one does.
    written: Option<u64>,
}

impl Packing {
    pub fn set(&mut self, pod: &Key, entry: Option<Entry>) {
        if let Some(bin) = self.places.get(pod).and_then(|place| self.bins.get_mut(place)) {
            if let Some(entry) = entry.as_ref().filter(|entry| Some(&entry.ports) == bin.ports.as_ref()) {
                if bin.endpoints.insert(pod.clone(), entry.body.clone()).as_ref() != Some(&entry.body) {
                    bin.written = None;
                }
                return;
            }
            bin.endpoints.remove(pod);
            bin.written = None;
            self.places.remove(pod);
        }
        let Some(Entry { ports, body }) = entry else { return };
        let ports = Some(ports);
        // From the newest, which is the one with room while a workload grows.
        let open = self.bins.iter().rev().find(|(_, bin)| bin.endpoints.len() < SLICE_SIZE && bin.ports == ports);
        let fresh = self.bins.keys().next_back().map_or(0, |last| last + 1);
        let place = open.map_or(fresh, |(place, _)| *place);
        let bin = self.bins.entry(place).or_insert_with(|| Bin { ports, ..Bin::default() });
        bin.endpoints.insert(pod.clone(), body);
        bin.written = None;
        self.places.insert(pod.clone(), place);
    }

    /// How many pods it holds.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Writes the slices that are out of date, and removes those that are not needed.
    pub async fn write(&mut self, slices: &Slices<'_>) -> Result<(), Status> {
        self.drop_empty_bins();
        let mut spare = slices.existing();
        let held: Vec<_> = self.bins.values().map(|bin| spare.remove(bin.slice.as_ref()?)).collect();
        for (bin, slice) in self.bins.values_mut().zip(held) {
            if slice.as_ref().is_some_and(|slice| Some(slice.revision) == bin.written) {
                continue;
            }
            let endpoints = bin.endpoints.values().cloned().collect();
            let slice = slice.or_else(|| Some(spare.pop_first()?.1));
            let slice = slices
                .write(slice.as_deref(), &Content { family: "IPv4", ports: &Value::serialized(&bin.ports), endpoints })
                .await?;
            (bin.slice, bin.written) = (Some(slice.key.clone()), Some(slice.revision));
        }
        slices.remove(spare.values()).await
    }

    /// A Service with no pods keeps one slice with no ports, which tells readers that it has been looked at.
    fn drop_empty_bins(&mut self) {
        let is_vacant = self.places.is_empty();
        self.bins.retain(|_, bin| !bin.endpoints.is_empty() || (is_vacant && bin.ports.is_none()));
        if self.bins.is_empty() {
            self.bins.insert(0, Bin::default());
        }
    }
}
