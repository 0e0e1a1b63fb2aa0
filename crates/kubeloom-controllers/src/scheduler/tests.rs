//! What an event costs, counted in tries. The cluster's tests show that no pod which it helps is missed.

use std::sync::Arc;

use kubeloom_api::patch;
use kubeloom_api::value::{Value, json};
use kubeloom_store::Record;

use super::demand::{Demand, Request};
use super::filter::Filter;
use super::hints::Diagnosis;
use super::nodes::NodeInfo;
use super::seat::Seat;
use super::*;
use crate::views::PodSpec;

const PENDING: usize = 200;

fn object(resource: &str, name: &str, mut value: Value) -> Arc<Object> {
    patch::merge(&mut value, &json!({"metadata": {"name": name}}));
    Arc::new(Record::new(resource.into(), &value).into())
}

fn cores(count: usize) -> Value {
    json!({"containers": [{"resources": {"requests": {"cpu": count.to_string()}}}]})
}

impl Scheduler {
    /// One node of 1,000 cores, changed by `more`. Gives the number of tries that follow.
    fn change_node(&mut self, more: Value) -> usize {
        let mut node = json!({"status": {"allocatable": {"cpu": "1k", "pods": "1k"}}});
        patch::merge(&mut node, &more);
        let object = object(NODES, "node", node);
        self.set_node("node", Some(NodeInfo { view: object.view().unwrap(), object }));
        self.tries()
    }

    fn run(&mut self, name: &str, spec: Value) {
        self.cache.seat(Seat::of(&object(PODS, name, json!({"spec": spec})), "node").unwrap());
    }

    fn end(&mut self, name: &str) -> usize {
        self.cache.release(&Key::new("", name));
        self.offer_vacancies();
        self.tries()
    }

    fn turn_away(&mut self, spec: impl Fn(usize) -> Value) {
        for index in 0..PENDING {
            let pod = object(PODS, &index.to_string(), json!({"spec": spec(index)}));
            let demand = Arc::new(Demand::of("", PodSpec::of(&pod).unwrap()));
            let selected_by = self.cache.prepare_for(&pod, &demand);
            let request = Arc::new(Request { demand, volumes: Arc::default(), selected_by, nomination: None });
            let (node, mut diagnosis) = (self.cache.node("node").unwrap(), Diagnosis::of(&request));
            let obstacles = Filter::new(&self.cache, &request).trial(node).obstacles();
            assert!(!obstacles.is_empty());
            diagnosis.note(&self.cache, &request, node, &obstacles);
            self.queue.insert(&pod, Arc::clone(&request), &diagnosis, &self.cache.nodes, 0);
        }
    }

    fn tries(&mut self) -> usize {
        self.cache.topology_counts.take_changed().into_iter().for_each(|query| self.queue.retry_dependents(query));
        self.queue.extent().0
    }
}

fn labelled(labels: Value) -> Value {
    json!({"metadata": {"labels": labels}})
}

fn scheduler(node: Value) -> Scheduler {
    let mut scheduler = Scheduler::default();
    scheduler.change_node(node);
    scheduler
}

#[test]
fn a_label_is_put_only_to_the_pods_that_it_completes_a_selector_for() {
    let mut scheduler = scheduler(json!({}));
    scheduler.run("other", cores(1));
    scheduler.turn_away(|index| json!({"nodeSelector": {"rack": "a", "slot": index.to_string()}}));
    assert_eq!(scheduler.change_node(labelled(json!({"rack": "a"}))), 0);
    assert_eq!(scheduler.end("other"), 0);
    assert_eq!(scheduler.change_node(labelled(json!({"rack": "a", "slot": "7"}))), 1);
    assert_eq!(scheduler.queue.first_taker(&scheduler.cache), Some(Key::new("", "7")));
}

#[test]
fn room_is_put_only_to_the_pods_that_it_is_enough_for() {
    let mut scheduler = scheduler(json!({}));
    [("small", 9), ("medium", 3), ("large", 988)].into_iter().for_each(|(name, size)| scheduler.run(name, cores(size)));
    scheduler.turn_away(|index| cores(10 + index));
    assert_eq!(scheduler.change_node(labelled(json!({"rack": "a"}))), 0);
    assert_eq!(scheduler.end("small"), 0);
    assert_eq!(scheduler.end("medium"), 3);
    assert_eq!(scheduler.change_node(json!({"status": {"allocatable": {"cpu": "1002"}}})), 5);
}

#[test]
fn only_the_taint_that_is_in_the_way_is_waited_for() {
    let taint = |key: &&str| json!({"key": key, "effect": "NoSchedule"});
    let tainted = |keys: &[&str]| json!({"spec": {"taints": Vec::from_iter(keys.iter().map(taint))}});
    let mut scheduler = scheduler(tainted(&["a"]));
    scheduler.run("other", cores(1));
    scheduler.turn_away(cores);
    assert_eq!(scheduler.change_node(tainted(&["a", "b"])), 0);
    assert_eq!(scheduler.change_node(tainted(&["a"])), 0);
    assert_eq!(scheduler.end("other"), 0);
    assert_eq!(scheduler.change_node(json!({})), PENDING);
}

#[test]
fn nothing_is_kept_of_pods_that_no_longer_wait() {
    let mut scheduler = scheduler(json!({}));
    scheduler.turn_away(|index| json!({"nodeSelector": {"slot": index.to_string()}}));
    (0..PENDING).for_each(|index| scheduler.queue.remove(&Key::new("", &index.to_string())));
    assert_eq!(scheduler.queue.extent(), (0, false));
}

#[test]
fn a_namespace_that_is_relabelled_has_only_its_own_pods_counted_again() {
    let mut scheduler = scheduler(labelled(json!({"zone": "a"})));
    let relabel = |cache: &mut Cache, name: &str, team: &str| {
        cache.set_namespace(name, Some(&object(NAMESPACES, name, labelled(json!({"team": team})))));
    };
    let run = |cache: &mut Cache, namespace: &str, name: &str| {
        let pod = json!({"metadata": {"namespace": namespace, "labels": {"app": "db"}}, "spec": {}});
        cache.seat(Seat::of(&object(PODS, name, pod), "node").unwrap());
    };
    let term = json!({
        "topologyKey": "zone",
        "labelSelector": {"matchLabels": {"app": "db"}},
        "namespaceSelector": {"matchLabels": {"team": "a"}},
    });
    let spec = json!({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}});
    let asker = object(PODS, "asker", json!({"spec": spec}));
    let (demand, cache) = (Demand::of("", PodSpec::of(&asker).unwrap()), &mut scheduler.cache);
    let selected = |cache: &Cache| cache.topology_counts.counter(&demand.affinity[0]).unwrap().selected.total();
    for namespace in ["shop", "shop-2"] {
        relabel(cache, namespace, "b");
        run(cache, namespace, "first");
    }
    cache.prepare_for(&asker, &demand);
    relabel(cache, "shop", "a");
    assert_eq!(selected(cache), 1);

    run(cache, "shop", "second");
    run(cache, "shop", "third");
    cache.release(&Key::new("shop", "first"));
    assert_eq!(selected(cache), 2);
    relabel(cache, "shop", "b");
    assert_eq!(selected(cache), 0);
    assert_eq!(cache.topology_counts.pods_in("shop-2", &HashMap::default()), [Key::new("shop-2", "first")]);
}
