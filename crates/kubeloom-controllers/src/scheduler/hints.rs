//! Queueing hints: which events may make an unschedulable pod schedulable.
//!
//! On every node, something stands in a waiting pod's way, and the pod is filed under the [`Hint`]s of the events that
//! would remove it. An event looks up its own hints, and so never meets a pod that it cannot help. If a pod then finds
//! something else in its way on that node, it is filed under the hints for that too.

use std::collections::BTreeSet;
use std::ops::{Add, RangeInclusive};
use std::sync::Arc;

use compact_str::CompactString;

use super::cache::{Cache, Node, Vacancy};
use super::demand::Request;
use super::nodes::NodeInfo;
use super::obstacle::Obstacle;
use super::query::Query;
use crate::binder::fit::Pv;
use crate::views::{PvcView, Terms};

/// Those with an amount are in its order, so that an event can name all that it satisfies as one range.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hint {
    /// A node gets this label with this value.
    Label(CompactString, CompactString),
    /// A node's label is added, changed or removed.
    LabelKey(CompactString),
    Uncordoned,
    /// A node loses a taint with this key.
    Untainted(CompactString),
    /// A node's allocatable amount of a resource reaches this.
    Allocatable(CompactString, i128),
    /// What is left of it does.
    Free(CompactString, i128),
    /// A host port or an inline disk is given up.
    Released(CompactString),
    /// Room comes free that a pod of this priority could not have got by preemption.
    Preemption(i64),
    /// The pods that the query counts, or their domains, change.
    Query(Arc<Query>),
    /// A free PersistentVolume comes with at least this many bytes.
    Volume(Arc<VolumeKind>, i64),
}

/// Some of what a PersistentVolume needs to suit a claim.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VolumeKind {
    class: CompactString,
    volume_mode: CompactString,
    access_mode: CompactString,
    label: Option<(CompactString, CompactString)>,
}

/// The hints that something which has happened satisfies.
#[derive(Default)]
pub struct Event(pub Vec<RangeInclusive<Hint>>);

/// What is known of why a request fits nowhere.
#[derive(Clone, Default, PartialEq)]
pub struct Diagnosis {
    /// As a pod's message words them.
    pub reasons: BTreeSet<String>,
    pub hints: BTreeSet<Hint>,
}

impl Hint {
    pub fn of_claim(claim: &PvcView) -> Self {
        let mut required = claim.selector.iter().flat_map(|selector| selector.required());
        let label = required.find_map(|(key, values)| match values? {
            [only] => Some((key.into(), only.into())),
            _ => None,
        });
        let access_mode = claim.terms.access_modes.first().map_or("", CompactString::as_str);
        Self::Volume(VolumeKind::of(&claim.terms, access_mode, label), claim.terms.size.units())
    }
}

impl VolumeKind {
    fn of(terms: &Terms, access_mode: &str, label: Option<(CompactString, CompactString)>) -> Arc<Self> {
        let (class, volume_mode) = (terms.class_name().into(), terms.volume_mode.clone());
        Arc::new(Self { class, volume_mode, access_mode: access_mode.into(), label })
    }
}

impl Diagnosis {
    /// Begins with the labels that `request` reads. Those are always hinted, since a pod is not even told of the nodes
    /// that it does not select.
    pub fn of(request: &Request) -> Self {
        let mut hints = BTreeSet::new();
        for requirement in request.demand.nodes.requirements() {
            let key = || requirement.key.clone();
            match requirement.choices() {
                Some(values) => hints.extend(values.iter().map(|value| Hint::Label(key(), value.clone()))),
                None => _ = hints.insert(Hint::LabelKey(key())),
            }
        }
        let topologies = request.queries().map(|query| query.topology.key.as_str());
        hints.extend(topologies.chain(request.volumes.label_keys()).map(|key| Hint::LabelKey(key.into())));
        Self { reasons: BTreeSet::new(), hints }
    }

    /// Notes that `obstacles` keep `request` off `node`, and says whether it might preempt its way there.
    pub fn note(&mut self, cache: &Cache, request: &Request, node: Node<'_>, obstacles: &[Obstacle<'_>]) -> bool {
        self.reasons.extend(obstacles.iter().map(ToString::to_string));
        // All have to go, so it is enough to wait for one.
        let Some(obstacle) = obstacles.iter().min_by_key(|it| it.yields_to_preemption()) else { return false };
        let (demand, hints) = (&request.demand, &mut self.hints);
        let queries = || request.queries().cloned().map(Hint::Query);
        match *obstacle {
            Obstacle::Cordoned => _ = hints.insert(Hint::Uncordoned),
            Obstacle::Taint => {
                let taint = node.info.view.untolerated_taint(&demand.tolerations);
                hints.extend(taint.map(|taint| Hint::Untainted(taint.key.clone())));
            }
            Obstacle::TooSmall(name) => _ = hints.insert(Hint::Allocatable(name.into(), demand.requests.get(name))),
            Obstacle::Taken(name) => _ = hints.insert(Hint::Free(name.into(), demand.requests.get(name))),
            Obstacle::Port | Obstacle::Disk => hints.extend(demand.holds().map(|it| Hint::Released(it.what.clone()))),
            Obstacle::NoVolume => hints.extend(request.volumes.hints()),
            Obstacle::Skew | Obstacle::PodAffinity | Obstacle::PodAntiAffinity | Obstacle::Repelled => {
                hints.extend(queries());
            }
            // These go with a label, or with a change to a claim, its volume or its user, which wakes the pod itself.
            Obstacle::NotNamed
            | Obstacle::NodeAffinity
            | Obstacle::NoTopologyLabel
            | Obstacle::VolumeAffinity
            | Obstacle::VolumeZone
            | Obstacle::ClaimInUse => {}
        }
        if !demand.preempts || !obstacle.yields_to_preemption() {
            return false;
        }
        hints.insert(Hint::Preemption(demand.priority()));
        let has_victims = cache.seats_below(demand.priority(), node).next().is_some();
        if has_victims {
            // What would be in the way once those had gone is not known.
            hints.extend(queries().chain(request.volumes.hints()));
        }
        has_victims
    }
}

impl Event {
    /// A node that was `old` has changed.
    pub fn of_node(old: &NodeInfo, node: Node<'_>) -> Self {
        let (mut event, before, after) = (Self::default(), &old.view, &node.info.view);
        for (key, value) in node.object.labels.iter().filter(|(key, value)| old.object.label(key) != Some(value)) {
            event.add(Hint::Label(key.clone(), value.clone()));
            event.add(Hint::LabelKey(key.clone()));
        }
        for (key, _) in old.object.labels.iter().filter(|(key, _)| node.object.label(key).is_none()) {
            event.add(Hint::LabelKey(key.clone()));
        }
        if before.unschedulable && !after.unschedulable {
            event.add(Hint::Uncordoned);
        }
        for taint in before.taints.iter().filter(|taint| !after.taints.contains(taint)) {
            event.add(Hint::Untainted(taint.key.clone()));
        }
        for (name, amount) in after.allocatable.iter() {
            let earlier = before.allocatable.get(name);
            if amount > earlier {
                event.add_above(earlier, amount, |amount| Hint::Allocatable(name.into(), amount));
                event.add_above(0, node.free(name), |amount| Hint::Free(name.into(), amount));
                event.add_preemptors(node, i64::MAX);
            }
        }
        event
    }

    /// Pods or nominees have left `node`.
    pub fn of_vacancy(vacancy: &Vacancy, node: Node<'_>) -> Self {
        let mut event = Self::default();
        for (name, freed) in vacancy.requests.iter() {
            // Whoever wants less than was free for every pod before is kept off this node by something else.
            let promised: i128 = node.account.promised.values().map(|requests| requests.get(name)).sum();
            let free = node.free(name);
            event.add_above(free - freed - promised, free, |amount| Hint::Free(name.into(), amount));
        }
        vacancy.holds.iter().for_each(|what| event.add(Hint::Released(what.clone())));
        event.add_preemptors(node, vacancy.highest_priority);
        event
    }

    /// `volume` is free.
    pub fn of_volume(volume: &Pv) -> Self {
        let (mut event, size) = (Self::default(), volume.view.terms.size.units());
        for access_mode in &volume.view.terms.access_modes {
            for label in volume.labels.iter().cloned().map(Some).chain([None]) {
                let kind = VolumeKind::of(&volume.view.terms, access_mode, label);
                event.add_above(i64::MIN, size, |size| Hint::Volume(Arc::clone(&kind), size));
            }
        }
        event
    }

    pub fn satisfies(&self, hints: &BTreeSet<Hint>) -> bool {
        self.0.iter().any(|range| hints.range(range.start()..=range.end()).next().is_some())
    }

    fn add(&mut self, hint: Hint) {
        self.0.push(hint.clone()..=hint);
    }

    /// Adds the hints for the amounts above `low`, up to and with `high`.
    fn add_above<N: Ord + Add<Output = N> + From<i8>>(&mut self, low: N, high: N, hint: impl Fn(N) -> Hint) {
        if low < high {
            self.0.push(hint(low + N::from(1))..=hint(high));
        }
    }

    /// Those that have victims on `node`, up to the priority `highest`.
    fn add_preemptors(&mut self, node: Node<'_>, highest: i64) {
        self.add_above(node.account.lowest_priority().unwrap_or(i64::MAX), highest, Hint::Preemption);
    }
}
