//! The containers that are being read: each has one reader, which is told when its status changes.

use std::collections::{HashMap, HashSet};

use kubeloom_api::json::ValueExt;
use tokio::sync::{mpsc, watch};

use super::container::{Container, News, Shared};
use super::status::Status;
use crate::Object;

/// The way to the reader of each container of a pod.
type Readers = HashMap<String, watch::Sender<News>>;

/// Dropping it tells the readers to finish with what there is.
pub(super) struct Roster {
    shared: Shared,
    started: mpsc::UnboundedSender<Container>,
    /// By the pod's uid.
    selected: HashMap<String, Readers>,
    /// Pods that have left the selection and are still being read. They may come back, and must not begin again.
    departed: HashMap<String, Readers>,
}

impl Roster {
    pub fn new(shared: Shared, started: mpsc::UnboundedSender<Container>) -> Self {
        Self { shared, started, selected: HashMap::new(), departed: HashMap::new() }
    }

    /// The pods that were there first, whose past may be left out.
    pub fn begin(&mut self, pods: &[Object]) {
        pods.iter().for_each(|pod| self.admit(pod, true));
    }

    pub fn update(&mut self, pod: &Object) {
        self.admit(pod, false);
    }

    /// These are now all the pods.
    pub fn replace(&mut self, pods: &[Object]) {
        let present: HashSet<_> = pods.iter().map(uid).collect();
        let missing: Vec<_> = self.selected.extract_if(|uid, _| !present.contains(uid.as_str())).collect();
        self.depart(missing);
        pods.iter().for_each(|pod| self.update(pod));
    }

    pub fn remove(&mut self, pod: &Object) {
        if let Some((uid, readers)) = self.selected.remove_entry(uid(pod)) {
            for (name, reader) in &readers {
                reader.send_modify(|news| news.status = Status::of(pod, name));
            }
            self.depart([(uid, readers)]);
        }
    }

    fn admit(&mut self, pod: &Object, is_first: bool) {
        let returned = self.departed.remove(uid(pod));
        let readers = self.selected.entry(uid(pod).into()).or_insert_with(|| returned.unwrap_or_default());
        let wanted = self.shared.options.container_in(pod);
        for name in pod.container_names().filter(|name| wanted.is_none_or(|wanted| wanted == *name)) {
            let news = News { status: Status::of(pod, name), is_watched: true };
            if let Some(reader) = readers.get(name) {
                reader.send_if_modified(|known| std::mem::replace(known, news) != *known);
            } else {
                let (reader, news) = watch::channel(news);
                readers.insert(name.into(), reader);
                // The receiver is dropped only together with the roster.
                self.started.send(Container::new(self.shared.clone(), pod, name, news, is_first)).ok();
            }
        }
    }

    fn depart(&mut self, pods: impl IntoIterator<Item = (String, Readers)>) {
        for (uid, readers) in pods {
            readers.values().for_each(|reader| reader.send_modify(|news| news.is_watched = false));
            // Only when the map would grow, so that many departures do not cost their square.
            if self.departed.len() == self.departed.capacity() {
                self.departed.retain(|_, readers| readers.values().any(|reader| !reader.is_closed()));
                self.departed.reserve(self.departed.len());
            }
            self.departed.insert(uid, readers);
        }
    }
}

fn uid(pod: &Object) -> &str {
    pod.at("metadata.uid").text()
}
