//! The objects of a run: what each change did to them, who owns them, and how they ended.

use std::collections::HashMap;

use itertools::Itertools;
use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::{Readiness, is_being_deleted};
use kubeloom_kinds::resources::{self, CRDS, EVENTS, LEASES};
use kubeloom_store::{Change, Event, Record};

use super::Recording;
use super::data::{Object, Routine, Sort, State, Step};
use super::texts::Texts;
use super::versions::{Type, Versions, changed_fields};

/// How many workloads and custom objects are shown although the run has not changed them.
const MAX_UNTOUCHED: usize = 5000;
const WORKLOADS: [&str; 8] = [
    resources::CRON_JOBS,
    resources::DAEMON_SETS,
    resources::DEPLOYMENTS,
    resources::JOBS,
    resources::PODS,
    resources::REPLICA_SETS,
    resources::REPLICATION_CONTROLLERS,
    resources::STATEFUL_SETS,
];

pub struct Objects<'a> {
    recording: &'a Recording,
    /// By resource. They tell the kinds that were no longer served at the end.
    crds: HashMap<&'a str, &'a Record>,
    /// By uid and name, as an owner is referred to.
    places: HashMap<(&'a str, &'a str), usize>,
    all: Vec<Followed<'a>>,
}

struct Followed<'a> {
    object: Object,
    versions: Versions,
    latest: &'a Record,
}

impl<'a> Objects<'a> {
    pub fn of(recording: &'a Recording) -> Self {
        let crds = recording.versions().filter(|it| &*it.resource == CRDS).map(|crd| (crd.name(), &**crd)).collect();
        Self { recording, crds, places: HashMap::new(), all: Vec::new() }
    }

    pub fn type_of(&self, resource: &str) -> Type {
        match (self.recording.catalog.stored_as(resource), self.crds.get(resource)) {
            (Some(served), _) => Type { api_version: served.api_version.clone(), kind: served.info.kind.clone() },
            (None, Some(crd)) => Type { kind: crd.at("spec.names.kind").text().into(), ..Type::default() },
            (None, None) => Type { kind: resource.into(), ..Type::default() },
        }
    }

    /// The step for `change`, but for who made it and when.
    pub fn apply(&mut self, change: &'a Change<Record>, texts: &mut Texts) -> Step {
        let place = self.follow(change.old().unwrap_or(change.latest()), change.old().is_some(), texts);
        let Some(Followed { object, versions, latest }) = self.all.get_mut(place) else { return Step::default() };
        *latest = change.latest();
        let (sort, verb, brief, edits) = match &change.event {
            Event::Added(new) => (Sort::Added, "create", String::new(), versions.advance(new, texts).1),
            Event::Modified { old, new } => {
                let (shown, edits) = versions.advance(new, texts);
                match (old.deleting, new.deleting) {
                    (None, Some(_)) => (Sort::Modified, "delete", "only marked, so far".into(), edits),
                    _ => (Sort::Modified, "update", changed_fields(old, new, &shown), edits),
                }
            }
            Event::Deleted(last) => {
                object.state = State::Deleted;
                (Sort::Deleted, if last.deleting.is_some() { "remove" } else { "delete" }, String::new(), Vec::new())
            }
        };
        let (verb, brief, kind, name) = (texts.add(verb), texts.add(&brief), object.kind, object.name);
        Step { sort, verb, kind, name, brief, edits, object: Some(place), routine: routine(change), ..Step::default() }
    }

    /// Adds those that matter although they have not changed. It also tells how many there was no room for.
    pub fn finish(mut self, texts: &mut Texts) -> (Vec<Object>, usize) {
        let standing = || self.recording.standing.iter().map(|record| &**record);
        let untouched: HashMap<_, _> = standing().map(|record| (identity(record), record)).collect();
        let wanted = standing().filter(|it| !self.places.contains_key(&identity(it)) && self.matters(it)).collect_vec();
        for record in wanted.iter().take(MAX_UNTOUCHED) {
            self.follow(record, true, texts);
        }
        // The list grows by the owners, and then by theirs.
        let mut next = 0;
        while let Some(record) = self.all.get(next).map(|followed| followed.latest) {
            let references = record.owners.iter().sorted_by_key(|owner| !owner.controller);
            let owners = references.filter_map(|owner| {
                let identity = (owner.uid.as_str(), owner.name.as_str());
                let known = self.places.get(&identity).copied();
                known.or_else(|| Some(self.follow(untouched.get(&identity)?, true, texts)))
            });
            let owners = owners.collect();
            if let Some(followed) = self.all.get_mut(next) {
                followed.object.owners = owners;
            }
            next += 1;
        }
        let left_out = wanted.iter().filter(|record| !self.places.contains_key(&identity(record))).count();
        (self.all.into_iter().map(|followed| followed.judged(texts)).collect(), left_out)
    }

    fn matters(&self, record: &Record) -> bool {
        WORKLOADS.contains(&&*record.resource) || !record.owners.is_empty() || self.crds.contains_key(&*record.resource)
    }

    fn follow(&mut self, first: &'a Record, was_there: bool, texts: &mut Texts) -> usize {
        if let Some(place) = self.places.get(&identity(first)).filter(|_| was_there) {
            return *place;
        }
        let mut versions = Versions::of(self.type_of(&first.resource));
        if was_there {
            versions.advance(first, texts);
        }
        let (kind, name) = (texts.add(&versions.ty.kind), texts.add(&first.key.to_string()));
        let (object, place) =
            (Object { kind, name, before: versions.lines.clone(), ..Object::default() }, self.all.len());
        self.places.insert(identity(first), place);
        self.all.push(Followed { object, versions, latest: first });
        place
    }
}

impl Followed<'_> {
    fn judged(self, texts: &mut Texts) -> Object {
        if self.object.state == State::Deleted {
            return self.object;
        }
        let object = self.versions.load(self.latest);
        let (state, why) = match Readiness::of(&object) {
            _ if is_being_deleted(&object) => (State::Terminating, self.latest.finalizers.join(", ")),
            Readiness::Ready if object["status"].is_blank() => (State::Present, String::new()),
            Readiness::Ready => (State::Ready, String::new()),
            Readiness::Finished => (State::Finished, String::new()),
            Readiness::InProgress(why) => (State::Progressing, why),
            Readiness::Failed(why) => (State::Failed, why),
            _ => (State::Present, String::new()),
        };
        Object { state, why: texts.add(&why), ..self.object }
    }
}

fn identity(record: &Record) -> (&str, &str) {
    (&record.uid, record.name())
}

fn routine(change: &Change<Record>) -> Option<Routine> {
    let holder = |lease: &Record| lease.at("spec.holderIdentity");
    match (&*change.latest().resource, &change.event) {
        (EVENTS, _) => Some(Routine::Event),
        (LEASES, Event::Modified { old, new }) if holder(old) == holder(new) => Some(Routine::Renewal),
        _ => None,
    }
}
