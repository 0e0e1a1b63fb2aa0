//! Whether a pod may go on a node: as that is, or as it would be with some pods more or fewer.

use std::borrow::Cow;
use std::collections::BTreeSet;

use kubeloom_store::Key;

use super::cache::{Cache, Node};
use super::demand::Request;
use super::obstacle::Obstacle;
use super::query::{Query, Spread};
use super::seat::Seat;
use super::topology_counts::{Tally, TopologyCounts};
use crate::holds::Hold;
use crate::views::{NodeView, Resources, Taint, UNSCHEDULABLE_TAINT};

/// The rules of one request, ready to be tried on many nodes.
pub struct Filter<'a> {
    pub cache: &'a Cache,
    pub request: &'a Request,
    /// The only nodes that the pod's affinity allows, if it names them.
    named: Option<BTreeSet<&'a str>>,
    /// In upstream's order, since only the first that a node breaks is reported.
    rules: Vec<Rule<'a>>,
}

enum Rule<'a> {
    Hold(&'a Hold, Obstacle<'static>),
    Resources,
    /// This pod uses a `ReadWriteOncePod` claim that is wanted.
    ClaimUser(&'a Key),
    Volumes,
    Spread(&'a Spread, &'a Tally),
    /// All the terms, which select the same pods.
    Affinity(Vec<(&'a Query, &'a Tally)>),
    AntiAffinity(&'a Query, &'a Tally),
    Repelled(&'a Query, &'a Tally),
}

/// One node, from which pods can be taken and put back for the sake of argument.
pub struct Trial<'f, 'a> {
    filter: &'f Filter<'a>,
    node: Node<'a>,
    /// A pod has to fit both with the nominees that it must leave room for, and without, since they may never come.
    with_nominees: Option<Supposition<'a>>,
    without_nominees: Supposition<'a>,
}

#[derive(Clone)]
struct Supposition<'a> {
    used: Cow<'a, Resources>,
    /// For each rule, how many more of the pods that it counts there are. Empty until a pod is moved.
    shifts: Vec<i64>,
}

impl<'a> Filter<'a> {
    /// The cache has been prepared for `request`.
    pub fn new(cache: &'a Cache, request: &'a Request) -> Self {
        let (demand, topology_counts) = (&request.demand, &cache.topology_counts);
        let selected = |query: &'a Query| Some((query, &topology_counts.counter(query)?.selected));
        let affinity: Vec<_> = demand.affinity.iter().filter_map(|query| selected(query)).collect();
        let mut rules = Vec::from_iter(demand.ports.iter().map(|port| Rule::Hold(port, Obstacle::Port)));
        rules.push(Rule::Resources);
        rules.extend(demand.disks.iter().map(|disk| Rule::Hold(disk, Obstacle::Disk)));
        rules.extend(request.volumes.rivals.iter().map(Rule::ClaimUser));
        rules.push(Rule::Volumes);
        rules.extend(demand.spreads.iter().filter_map(|it| Some(Rule::Spread(it, selected(&it.query)?.1))));
        rules.extend((!affinity.is_empty()).then_some(Rule::Affinity(affinity)));
        rules.extend(demand.anti_affinity.iter().filter_map(|it| Some(Rule::AntiAffinity(it, selected(it)?.1))));
        rules.extend(
            request.repelled_by().filter_map(|it| Some(Rule::Repelled(it, &topology_counts.counter(it)?.repelling))),
        );
        Self { cache, request, named: demand.nodes.required.names(), rules }
    }

    /// The node that the pod is nominated for if that will do, or else the one with the fewest pods that will.
    pub fn choose(&self) -> Option<Node<'a>> {
        let fits = |node: &Node<'a>| self.trial(*node).fits();
        let nominated = self.request.nominated_node().and_then(|name| self.cache.node(name));
        nominated.filter(fits).or_else(|| {
            let (cache, anchors) = (self.cache, self.cache.nodes.anchors(&self.request.demand.nodes, |_| 0));
            // Where the pod selects a good part of the nodes, one of the first will do.
            if cache.nodes.count_having(&anchors) * 4 > cache.nodes.count() {
                return cache.by_load().find(fits);
            }
            let mut nodes: Vec<_> = cache.nodes.having(&anchors).filter_map(|name| cache.node(name)).collect();
            nodes.sort_unstable_by_key(|node| (node.account.load(), node.object.name()));
            nodes.into_iter().find(fits)
        })
    }

    pub fn trial(&self, node: Node<'a>) -> Trial<'_, 'a> {
        let without_nominees = Supposition { used: Cow::Borrowed(&node.account.used), shifts: Vec::new() };
        Trial { filter: self, node, with_nominees: self.with_nominees(node), without_nominees }
    }

    /// `node` with the nominees that the pod must leave room for: the others of no lower priority.
    fn with_nominees(&self, node: Node<'a>) -> Option<Supposition<'a>> {
        let priority = self.request.demand.priority();
        let mut promised = node.account.promised.range(priority..).peekable();
        promised.peek()?;
        let mut supposed = Supposition { used: Cow::Borrowed(&node.account.used), shifts: Vec::new() };
        promised.for_each(|(_, requests)| supposed.used.to_mut().add(requests));
        // Most pods have no rule that counts others, and then the number of nominees costs nothing.
        if self.rules.iter().any(|rule| !matches!(rule, Rule::Resources | Rule::Volumes)) {
            let nominees =
                self.cache.nominees_for(node.object.name()).filter(|nominee| nominee.demand.priority() >= priority);
            nominees.for_each(|nominee| supposed.count(self, nominee, 1));
        }
        let own = self.request.nomination.as_ref().and_then(|own| self.cache.nomination_of(&own.pod));
        if let Some(own) = own.filter(|own| own.node == node.object.name()) {
            supposed.shift(self, own, -1);
        }
        Some(supposed)
    }

    /// The first rule that `node` breaks; or, of resources and of volumes, all that are lacking.
    fn obstacles(&self, node: Node<'a>, supposed: &Supposition<'_>) -> Vec<Obstacle<'a>> {
        let view = &node.info.view;
        if let Some(obstacle) = self.obstacle_of_node(node, view) {
            return vec![obstacle];
        }
        let mut broken = self.rules.iter().enumerate().map(|(index, rule)| match rule {
            Rule::Resources => shortages(&self.request.demand.requests, &view.allocatable, &supposed.used),
            Rule::Volumes => self.request.volumes.obstacles(node.object),
            _ => Vec::from_iter(self.obstacle_of_pods(rule, node, supposed.shifts.get(index).copied().unwrap_or(0))),
        });
        broken.find(|obstacles| !obstacles.is_empty()).unwrap_or_default()
    }

    fn obstacle_of_node(&self, node: Node<'a>, view: &NodeView) -> Option<Obstacle<'a>> {
        let demand = &self.request.demand;
        let ignores_cordon = || demand.tolerations.iter().any(|it| it.covers(&Taint::no_schedule(UNSCHEDULABLE_TAINT)));
        if self.named.as_ref().is_some_and(|names| !names.contains(node.object.name())) {
            Some(Obstacle::NotNamed)
        } else if view.unschedulable && !ignores_cordon() {
            Some(Obstacle::Cordoned)
        } else if view.untolerated_taint(&demand.tolerations).is_some() {
            Some(Obstacle::Taint)
        } else {
            (!demand.nodes.selects(node.object)).then_some(Obstacle::NodeAffinity)
        }
    }

    /// If the node had `shift` more of the pods that `rule` counts.
    fn obstacle_of_pods(&self, rule: &Rule<'a>, node: Node<'a>, shift: i64) -> Option<Obstacle<'a>> {
        let nearby = |query: &Query, tally: &Tally| Some(tally.get(query.topology.domain_of(node.info)?) + shift);
        match rule {
            Rule::Resources | Rule::Volumes => None,
            Rule::Hold(hold, obstacle) => (node.account.holds.clashes(hold) + shift > 0).then_some(*obstacle),
            Rule::ClaimUser(pod) => (self.cache.seat_of(pod).is_some() && shift >= 0).then_some(Obstacle::ClaimInUse),
            Rule::Spread(spread, tally) => self.obstacle_of_spread(spread, tally, node, shift),
            Rule::Affinity(terms) => {
                let counts = terms.iter().map(|(query, tally)| nearby(query, tally)).collect::<Option<Vec<_>>>();
                // The first pod of a group that wants to be together has none to join.
                let is_first = terms
                    .iter()
                    .all(|(query, tally)| tally.total() + shift == 0 && self.request.selected_by.contains(*query));
                let is_met = counts.is_some_and(|counts| is_first || counts.iter().all(|count| *count > 0));
                (!is_met).then_some(Obstacle::PodAffinity)
            }
            Rule::AntiAffinity(query, tally) => (nearby(query, tally)? > 0).then_some(Obstacle::PodAntiAffinity),
            Rule::Repelled(query, tally) => (nearby(query, tally)? > 0).then_some(Obstacle::Repelled),
        }
    }

    fn obstacle_of_spread(&self, spread: &Spread, tally: &Tally, node: Node<'a>, shift: i64) -> Option<Obstacle<'a>> {
        let topology = &spread.query.topology;
        let Some(domain) = node.object.label(&topology.key) else { return Some(Obstacle::NoTopologyLabel) };
        let shift = topology.domain_of(node.info).map_or(0, |_| shift);
        let domains = self.cache.topology_counts.domains(topology);
        let fewest = if domains < spread.min_domains { 0 } else { tally.fewest(domains, domain, shift) };
        let pods = tally.get(domain) + shift + i64::from(self.request.selected_by.contains(&spread.query));
        (pods - fewest > spread.max_skew).then_some(Obstacle::Skew)
    }
}

fn shortages<'a>(wanted: &'a Resources, allocatable: &Resources, used: &Resources) -> Vec<Obstacle<'a>> {
    let shortage = |(name, wanted)| match allocatable.get(name) {
        all if wanted > all => Some(Obstacle::TooSmall(name)),
        all => (wanted > all - used.get(name)).then_some(Obstacle::Taken(name)),
    };
    wanted.iter().filter_map(shortage).collect()
}

impl Rule<'_> {
    /// How many times it counts a pod.
    fn count(&self, seat: &Seat, topology_counts: &TopologyCounts) -> i64 {
        match self {
            Self::Resources | Self::Volumes => 0,
            Self::Hold(hold, _) => seat.demand.holds().filter(|held| held.clashes_with(hold)).count() as i64,
            Self::ClaimUser(pod) => (seat.pod.key == **pod).into(),
            Self::Spread(spread, _) => topology_counts.selects(&spread.query, &seat.pod).into(),
            Self::Affinity(terms) => {
                terms.first().is_some_and(|(query, _)| topology_counts.selects(query, &seat.pod)).into()
            }
            Self::AntiAffinity(query, _) => topology_counts.selects(query, &seat.pod).into(),
            Self::Repelled(query, _) => seat.demand.anti_affinity.iter().filter(|own| ***own == **query).count() as i64,
        }
    }
}

impl Supposition<'_> {
    fn shift(&mut self, filter: &Filter<'_>, seat: &Seat, by: i64) {
        match by {
            1 => self.used.to_mut().add(&seat.demand.requests),
            _ => self.used.to_mut().subtract(&seat.demand.requests),
        }
        self.count(filter, seat, by);
    }

    fn count(&mut self, filter: &Filter<'_>, seat: &Seat, by: i64) {
        self.shifts.resize(filter.rules.len(), 0);
        for (shift, rule) in self.shifts.iter_mut().zip(&filter.rules) {
            *shift += by * rule.count(seat, &filter.cache.topology_counts);
        }
    }
}

impl<'a> Trial<'_, 'a> {
    pub fn obstacles(&self) -> Vec<Obstacle<'a>> {
        let suppositions = self.with_nominees.iter().chain([&self.without_nominees]);
        let mut found = suppositions.map(|supposed| self.filter.obstacles(self.node, supposed));
        found.find(|obstacles| !obstacles.is_empty()).unwrap_or_default()
    }

    pub fn fits(&self) -> bool {
        self.obstacles().is_empty()
    }

    pub fn remove(&mut self, seat: &Seat) {
        self.shift(seat, -1);
    }

    pub fn put_back(&mut self, seat: &Seat) {
        self.shift(seat, 1);
    }

    fn shift(&mut self, seat: &Seat, by: i64) {
        for supposed in self.with_nominees.iter_mut().chain([&mut self.without_nominees]) {
            supposed.shift(self.filter, seat, by);
        }
    }
}
