//! Lists, selectors and watches.

use futures_util::{StreamExt, TryStreamExt};
use kubeloom::kube::ResourceExt;
use kubeloom::{ErrorKind, Event, LabelSelector};
use serde_json::{Value, json};

use crate::harness::Fixture;
use crate::scripted::{Reply, Scripted, ok, status, text};

async fn three_maps() -> Fixture {
    let it = Fixture::new().await;
    for (name, tier) in [("a", "web"), ("b", "web"), ("c", "db")] {
        it.config_map(name, json!({"tier": tier, "test": it.namespace})).await;
    }
    it
}

#[tokio::test]
async fn every_form_of_a_list_has_every_page() {
    let it = three_maps().await;
    let maps = it.client.config_maps().everywhere().labelled("test", &it.namespace);
    let typed = maps.list().page_size(2).await.unwrap();
    assert_eq!(typed.iter().map(ResourceExt::name_any).collect::<Vec<_>>(), ["a", "b", "c"]);
    assert_eq!(maps.list().page_size(1).stream().try_collect::<Vec<_>>().await.unwrap(), typed);
    assert_eq!(maps.list().page_size(2).metadata().await.unwrap()[2], typed[2].metadata);
    assert_eq!(json!(maps.untyped().list().await.unwrap()), json!(typed));

    let table = maps.list().page_size(2).tables().with_objects().joined().await.unwrap();
    assert_eq!(table.columns.iter().map(|column| &column.name).collect::<Vec<_>>(), ["Name", "Data", "Age"]);
    assert_eq!((&table.rows[2].cells[0], &table.rows[2].object["data"]["mode"]), (&json!("c"), &json!("slow")));
    assert_eq!(it.client.config_maps().named("b").table().await.unwrap().rows[0].object.name(), "b");

    let none = maps.labelled("tier", "none");
    assert_eq!(none.list().metadata().await.unwrap(), []);
    assert_eq!(none.list().tables().joined().await.unwrap().rows, []);
}

#[tokio::test]
async fn selectors_narrow_and_a_delete_keeps_to_them() {
    let it = three_maps().await;
    let maps = it.client.config_maps();
    let not_db = maps.matching(&LabelSelector::default().exists("tier").not_in("tier", ["db"]));
    assert_eq!(not_db.with_field("metadata.name", "b").list().await.unwrap().len(), 1);
    assert_eq!(maps.labelled("tier", "web,test").list().await.unwrap_err().kind(), ErrorKind::Invalid);

    assert_eq!(not_db.delete().wait().await.unwrap().len(), 2);
    let left = maps.matching(&"tier".parse().unwrap()).list().await.unwrap();
    assert_eq!(left.iter().map(ResourceExt::name_any).collect::<Vec<_>>(), ["c"]);
}

#[tokio::test]
async fn a_watch_lists_and_then_follows() {
    let it = Fixture::new().await;
    let settings = it.client.config_maps().named("settings");
    let mut watch = settings.watch();
    assert_eq!(watch.try_next().await.unwrap(), Some(Event::Listed(vec![])));
    it.config_map("other", json!({})).await;
    let created = it.config_map("settings", json!({})).await;
    let labelled = settings.label("a", "b").await.unwrap();
    settings.delete().await.unwrap();
    assert_eq!(watch.try_next().await.unwrap(), Some(Event::Added(created.clone())));
    assert_eq!(watch.try_next().await.unwrap(), Some(Event::Modified(labelled)));
    assert!(matches!(watch.try_next().await.unwrap(), Some(Event::Deleted(_))));

    let mut tables = settings.selection().list().tables().watch_since(created.resource_version().unwrap());
    let event = tables.try_next().await.unwrap();
    assert!(matches!(&event, Some(Event::Modified(table)) if table.rows[0].cells[0] == "settings"), "{event:?}");
}

fn page(metadata: Value, names: &[&str]) -> Reply {
    let items: Vec<_> = names.iter().map(|name| json!({"metadata": {"name": name}})).collect();
    ok(json!({"metadata": metadata, "items": items}))
}

fn event(change: &str, revision: &str) -> String {
    format!("{}\n", json!({"type": change, "object": {"metadata": {"resourceVersion": revision}}}))
}

/// In the order of a built-in kind's list. `json!` would put the items first, as a custom resource's has them.
fn page_led_by(token: &str, items: &str) -> Reply {
    text(200, format!(r#"{{"kind":"NodeList","metadata":{{"continue":"{token}"}},"items":{items}}}"#))
}

#[tokio::test]
async fn each_page_is_fetched_once_wherever_its_token_stands() {
    let server = Scripted::replying([
        page_led_by("1", r#"[{"metadata":{"name":"a","annotations":{"continue":"9"}}}]"#),
        page(json!({"continue": "2"}), &["b"]),
        page_led_by("3", "[]"),
        page_led_by("", r#"[{"metadata":{"name":"c"}}]"#),
    ]);
    let nodes = server.client().nodes().list().await.unwrap();
    assert_eq!(nodes.iter().map(ResourceExt::name_any).collect::<Vec<_>>(), ["a", "b", "c"]);
    let asked = ["", "&continue=1", "&continue=2", "&continue=3"];
    assert_eq!(server.lines(), asked.map(|token| format!("GET /api/v1/nodes?limit=500{token}")));
}

#[tokio::test]
async fn the_next_page_is_asked_for_before_one_is_decoded_and_does_not_hold_up_its_error() {
    let server = Scripted::replying([page_led_by("1", "7"), Reply::Silence]);
    assert_eq!(server.client().nodes().list().await.unwrap_err().kind(), ErrorKind::UnexpectedResponse);
    assert_eq!(server.lines().len(), 2);
}

#[tokio::test]
async fn a_page_that_was_asked_for_early_fails_the_list() {
    let server = Scripted::replying([page_led_by("1", "[]"), status(403, "Forbidden")]);
    assert_eq!(server.client().nodes().list().await.unwrap_err().kind(), ErrorKind::Forbidden);
}

#[tokio::test]
async fn a_list_that_expires_between_pages_starts_again() {
    let replies = [page(json!({"continue": "x"}), &["old"]), status(410, "Expired"), page(json!({}), &["new"])];
    let server = Scripted::replying(replies);
    let nodes = server.client().nodes().list().await.unwrap();
    assert_eq!(nodes.iter().map(ResourceExt::name_any).collect::<Vec<_>>(), ["new"]);
    assert_eq!(server.lines()[2], "GET /api/v1/nodes");
}

#[tokio::test(start_paused = true)]
async fn a_watch_resumes_where_it_was_and_lists_again_when_it_cannot() {
    let expired = json!({"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired"}});
    let server = Scripted::replying([
        page(json!({"resourceVersion": "1"}), &[]),
        text(200, event("ADDED", "2") + &event("BOOKMARK", "5") + r#"{"type": "ADDED", "obj"#),
        status(429, "TooManyRequests"),
        text(200, format!("{expired}\n")),
        status(503, "ServiceUnavailable"),
        page(json!({"resourceVersion": "9"}), &["a"]),
        text(200, event("DELETED", "10")),
        status(403, "Forbidden"),
    ]);
    let events: Vec<_> = server.client_with(kubeloom::Client::builder().retries(0)).nodes().watch().collect().await;
    assert!(
        matches!(
            &events[..],
            [Ok(Event::Listed(_)), Ok(Event::Added(_)), Ok(Event::Listed(_)), Ok(Event::Deleted(_)), Err(_)]
        ),
        "{events:?}"
    );
    let lines = server.lines();
    let revisions = lines.iter().filter_map(|line| line.split_once("resourceVersion=")?.1.split('&').next());
    assert_eq!(revisions.collect::<Vec<_>>(), ["1", "5", "5", "9", "10"]);
    assert!(!lines.concat().contains("sendInitialEvents"), "not every server has streaming lists");
}

#[tokio::test(start_paused = true)]
async fn a_watch_reports_a_lasting_outage() {
    let outage = std::iter::repeat_with(|| Reply::Reset).take(200);
    let server = Scripted::replying([page(json!({"resourceVersion": "1"}), &[])].into_iter().chain(outage));
    let error = server.client().nodes().watch().try_collect::<Vec<_>>().await.unwrap_err();
    assert_eq!((error.kind(), error.verb()), (ErrorKind::Connection, Some("watch")));
}

#[tokio::test(start_paused = true)]
async fn a_watch_goes_on_after_all_but_a_refusal() {
    let listed = || page(json!({"resourceVersion": "1"}), &[]);
    let ahead = json!({"kind": "Status", "code": 504, "details": {"causes": [{"reason": "ResourceVersionTooLarge"}]}});
    let server = Scripted::replying([
        Reply::Reset,
        listed(),
        status(401, "Unauthorized"),
        status(429, "TooManyRequests"),
        text(404, "<html>no backend</html>"),
        Reply::Silence,
        status(403, "Forbidden"),
        text(200, ""),
        listed(),
        text(200, "<html>sign in</html>\n"),
        listed(),
        text(504, ahead),
        listed(),
        status(404, "NotFound"),
    ]);
    let watch = server.client_with(kubeloom::Client::builder().retries(0)).nodes().watch();
    let heard = watch.report_after(std::time::Duration::ZERO).map(|event| match event {
        Ok(_) => "listed".to_owned(),
        Err(error) => format!("{:?}", error.kind()),
    });
    assert_eq!(
        heard.collect::<Vec<_>>().await.join(" "),
        "Connection listed Unauthorized Throttled UnexpectedResponse Timeout Forbidden listed UnexpectedResponse \
         listed listed Unserved"
    );
}

#[tokio::test]
async fn a_server_that_makes_no_tables_gives_names_and_ages() {
    let made = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(3 * 24);
    let old = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "old", "creationTimestamp": made}});
    let list =
        json!({"apiVersion": "v1", "kind": "NodeList", "metadata": {}, "items": [old, {"metadata": {"name": "odd"}}]});
    let event = json!({"type": "ADDED", "object": old});
    let server = Scripted::replying([ok(list), ok(old), text(200, format!("{event}\n"))]);
    let nodes = server.client().nodes();
    let cells = |table: kubeloom::Table| json!(table.rows.into_iter().map(|row| row.cells).collect::<Vec<_>>());

    assert_eq!(cells(nodes.list().tables().joined().await.unwrap()), json!([["old", "3d"], ["odd", "<unknown>"]]));
    assert_eq!(cells(nodes.named("old").table().await.unwrap()), json!([["old", "3d"]]));
    let Ok(Some(Event::Added(table))) = nodes.list().tables().watch_since("1").try_next().await else { panic!() };
    assert_eq!(cells(table), json!([["old", "3d"]]));
}

#[tokio::test]
async fn an_empty_selector_lists_all_and_deletes_nothing() {
    let fixture = Fixture::new().await;
    fixture.config_map("kept", json!({"ring": "7"})).await;
    let maps = fixture.client.config_maps();
    let blanks =
        [maps.matching(&" ".parse().unwrap()), maps.matching_fields(&",".parse().unwrap()), maps.with_field("", "")];
    for blank in blanks {
        assert_eq!(blank.delete().await.unwrap_err().kind(), kubeloom::ErrorKind::Invalid);
        assert!(!blank.list().await.unwrap().is_empty());
        assert_eq!(blank.labelled("ring", "7").delete().dry_run().await.unwrap().len(), 1);
    }
    maps.all().delete().await.unwrap();
    assert!(maps.named("kept").get().await.unwrap().is_none());
}
