//! Seeded writes, held to a model that has no index and forgets nothing.

#![cfg(test)]

use std::sync::Arc;

use fastrand::Rng;
use kubeloom_api::value::{Value, json};
use kubeloom_store::{
    Author, Change, FieldRequirement, Key, NAME, NAMESPACE, Paging, Record, Selector, Store, Term, Watch,
};

const PODS: &str = "pods";

fn record(object: &Value) -> Record {
    Record::new(PODS.into(), object)
}

fn named(name: &str) -> Value {
    json!({"metadata": {"namespace": "a", "name": name}})
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    random.choice(choices).unwrap()
}

fn write_at_random(store: &Store, random: &mut Rng) {
    let (namespace, name) = (pick(random, &["a", "a-b", "b"]), format!("p{}", random.u8(..12)));
    let mut object = json!({"metadata": {"namespace": namespace, "name": name, "labels": {}}, "spec": {}});
    for key in ["app", "tier"] {
        if random.bool() {
            object["metadata"]["labels"][key] = pick(random, &["x", "y", "z"]).into();
        }
    }
    if random.bool() {
        object["spec"]["nodeName"] = pick(random, &["n1", "n2", "n\0"]).into();
    }
    // Some have the field at hand, and some have to be parsed for it.
    let paths = if random.bool() { vec!["spec.absent".into(), "spec.nodeName".into()] } else { Vec::new() };
    let new = record(&object).selectable_by(&paths.into(), &object);
    match (store.get(PODS, &new.key), random.u8(..6)) {
        (Some(old), 0) => store.remove(&old, Author::default()).unwrap(),
        (Some(old), 1) => drop(store.remove_as(&old, new, Author::default()).unwrap()),
        (old, _) => drop(store.put(old.as_ref(), new, Author::default()).unwrap()),
    }
}

fn select_at_random(random: &mut Rng) -> Selector {
    let labels = pick(random, &["", "", "app=x", "app in (x,y)", "tier", "app!=x", "!tier", "app=y,tier=z"]);
    let mut selector = Selector::within(pick(random, &["", "a", "b"])).labelled(labels.parse().unwrap());
    let fields =
        [(NAME, "p1"), (NAMESPACE, "a"), ("spec.nodeName", "n1"), ("spec.nodeName", ""), ("spec.nodeName", "n\0")];
    for _ in 0..random.u8(..3) {
        let (path, value) = random.choice(fields).unwrap();
        selector.fields.push(FieldRequirement {
            path: path.into(),
            values: vec![value.into()],
            equal: random.u8(..4) > 0,
        });
    }
    selector
}

fn is_selected(selector: &Selector, record: &Record) -> bool {
    let object = record.to_value();
    let text = |path: &str| path.split('.').fold(&object, |value, key| &value[key]).as_str().unwrap_or("");
    ["", record.namespace()].contains(&selector.namespace.as_str())
        && selector.labels.matches_labels(&object["metadata"]["labels"])
        && selector.fields.iter().all(|field| (field.values[0] == text(&field.path)) == field.equal)
}

fn revisions<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<u64> {
    records.into_iter().map(|record| record.revision).collect()
}

#[test]
fn pages_show_what_a_scan_showed_at_their_revision() {
    for seed in 0..200 {
        let (store, random) = (Store::default(), &mut Rng::with_seed(seed));
        (0..40).for_each(|_| write_at_random(&store, random));
        let (selector, revision, all) = (select_at_random(random), store.revision(), store.list(PODS, ""));
        let expected = revisions(all.iter().map(|object| &***object).filter(|it| is_selected(&selector, it)));
        assert_eq!(revisions(store.select(PODS, &selector).iter().map(|object| &***object)), expected, "{seed}");

        let (mut listed, mut after) = (Vec::new(), String::new());
        loop {
            (0..5).for_each(|_| write_at_random(&store, random));
            let paging = Paging { revision: Some(revision), after: &after, limit: random.usize(1..4) };
            let page = store.page(PODS, &selector, |record| selector.matches(record), paging).unwrap();
            assert!(!selector.is_everything() || page.total == expected.len(), "{seed}");
            listed.extend(revisions(page.records.iter().map(|record| &**record)));
            match page.records.last().filter(|_| page.has_more) {
                Some(last) => after = last.key.as_str().to_owned(),
                None => break,
            }
        }
        assert_eq!(listed, expected, "{seed}");
    }
}

#[test]
fn a_watch_misses_none_of_its_changes() {
    for seed in 0..200 {
        let (store, random, resource) = (Store::default(), &mut Rng::with_seed(seed), PODS.into());
        (0..20).for_each(|_| write_at_random(&store, random));
        let (selector, start) = (select_at_random(random), random.u64(..=store.revision() + 3));
        let [own, all] = [&selector, &Selector::default()].map(|selector| store.watch(&resource, selector, start));
        let read = |watch: &Watch, limit| {
            let (changes, reached) = watch.read(limit).unwrap();
            let concerns = |change: &Change<Record>| {
                change.old().into_iter().chain(change.current()).any(|record| is_selected(&selector, record))
            };
            (changes.into_iter().filter(concerns).map(|change| change.revision).collect::<Vec<_>>(), reached)
        };
        let (mut seen, mut promises) = (Vec::new(), Vec::new());
        for _ in 0..30 {
            (0..random.u8(..4)).for_each(|_| write_at_random(&store, random));
            let (changes, reached) = read(&own, random.usize(1..3));
            seen.extend(changes);
            promises.push((seen.len(), reached));
        }
        seen.extend(read(&own, usize::MAX).0);
        assert_eq!(seen, read(&all, usize::MAX).0, "{seed}");
        assert!(promises.iter().all(|(count, reached)| seen.get(*count).is_none_or(|next| next > reached)), "{seed}");
    }
}

#[test]
fn a_watch_sleeps_through_what_does_not_concern_it_and_outlasts_the_history() {
    let (store, resource) = (Store::default(), PODS.into());
    store.open(&resource, Some(0));
    let watch = store.watch(&resource, &Selector::default().field(NAME, "mine"), 0);
    for _ in 0..4 {
        let bulky = json!({"metadata": {"namespace": "a", "name": "other"}, "data": "x".repeat(1 << 20)});
        store.put(store.get(PODS, &Key::new("a", "other")).as_ref(), record(&bulky), Author::default()).unwrap();
    }
    assert!(!watch.is_behind());
    assert!(store.watch(&resource, &Selector::default(), 0).read(1).is_err());
    store.put(None, record(&named("mine")), Author::default()).unwrap();
    assert_eq!(watch.read(9).unwrap().0.len(), 1);
}

#[test]
fn the_history_keeps_no_view() {
    let store = Store::default();
    let first = store.put(None, record(&named("a")), Author::default()).unwrap();
    let view = Arc::downgrade(&first.view::<Value>().unwrap());
    assert!(view.upgrade().is_some() && first.view::<Vec<u8>>().is_err());
    store.put(Some(&first), record(&named("a")), Author::default()).unwrap();
    drop(first);
    assert!(view.upgrade().is_none());
}

#[test]
fn a_closed_resource_is_freed_once_its_watchers_have_read_it() {
    let (store, resource) = (Store::default(), PODS.into());
    let watch = store.watch(&resource, &Selector::default(), 0);
    store.remove(&store.put(None, record(&named("a")), Author::default()).unwrap(), Author::default()).unwrap();
    store.close(&resource);
    let last = Arc::downgrade(watch.read(9).unwrap().0[1].latest());
    drop(watch);
    assert!(last.upgrade().is_none());
    store.open(&resource, None);
    assert!(store.watch(&resource, &Selector::default(), 1).read(9).is_err(), "it would miss the deletion");
    assert!(store.watch(&resource, &Selector::default(), 2).read(9).is_ok());
}

#[test]
fn followers_hear_a_removal_with_a_last_version_as_one_change() {
    let (store, (sender, heard)) = (Store::default(), std::sync::mpsc::channel());
    let old = store.put(None, record(&named("a")).indexed(vec![("mounts", "data".into())]), Author::default()).unwrap();
    assert_eq!(store.find(PODS, "a", Term::Indexed("mounts", "data")).len(), 1);
    store.follow("", move |change| sender.send((change.revision, change.current().is_some())).is_ok());
    store.remove_as(&old, record(&named("a")), Author::default()).unwrap();
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), [(1, true), (3, false)]);
    assert_eq!(store.watch(&PODS.into(), &Selector::default(), 1).read(9).unwrap().0.len(), 2);
    assert!(store.find(PODS, "", Term::Indexed("mounts", "data")).is_empty());
}
