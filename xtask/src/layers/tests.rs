use std::fs;

use super::*;

fn graph_of(files: &[(&str, &str)]) -> Result<Graph> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files {
        let file = folder.path().join("src").join(name);
        fs::create_dir_all(file.parent().unwrap())?;
        fs::write(file, text)?;
    }
    names::graph(folder.path(), Path::new("src/lib.rs"))
}

fn report(files: &[(&str, &str)]) -> Vec<String> {
    let graph = graph_of(files).unwrap();
    cycles(&graph).iter().map(|cycle| describe(&graph, cycle)).collect()
}

/// Whether `a::inner`, which holds `code`, closes a cycle with `b`.
fn closes_a_cycle(code: &str) -> bool {
    let root = "mod a; mod b; pub use b::{Error, deep::Thing as Renamed}; pub use {http, serde::Serialize};";
    !report(&[("lib.rs", root), ("a/mod.rs", "mod inner;"), ("a/inner.rs", code), ("b.rs", "use crate::a::A;")])
        .is_empty()
}

#[test]
fn every_spelling_of_a_path_counts() {
    for code in [
        "use crate::b::B;",
        "use crate::{a::A, b::{self, B}};",
        "use super::super::b;",
        "use super::{A, super::b};",
        "use crate::Error;",
        "fn f() -> Vec<crate::Renamed> {}",
        "fn f() { <u8 as crate::b::B>::g() }",
        "fn f() { json!({ \"key\": crate::b::g() }); }",
        "macro_rules! m { ($name:ident) => { $crate::b::$name } }",
        "mod deeper { use super::super::super::b; }",
        "#[serde(with = \"crate::b\")] struct S;",
        "#[cfg(not(test))] use crate::b;",
    ] {
        assert!(closes_a_cycle(code), "{code}");
    }
}

#[test]
fn tests_docs_and_namesakes_do_not_count() {
    for code in [
        "#[cfg(test)] mod tests { use crate::b; }",
        "#[cfg(all(test, unix))] mod has_no_file;",
        "impl S { #[cfg(test)] fn f() { crate::b::g() } }",
        "/// [`B`](crate::b::B)\npub(crate) struct S;",
        "use super::b;",
        "mod deeper { use super::super::b; }",
        "use other::b;",
        "use crate::{Serialize, http};",
    ] {
        assert!(!closes_a_cycle(code), "{code}");
    }
}

#[test]
fn a_cycle_is_told_once_with_a_place_for_each_edge() {
    let files = [
        ("lib.rs", "mod c; mod b; mod a; mod d { use crate::a; }"),
        ("a.rs", "use crate::b;"),
        ("b.rs", "\nuse crate::c;"),
        ("c.rs", "use crate::{\n c,\n a,\n};"),
    ];
    let told = "a > b > c > a\n  a uses b at src/a.rs:1\n  b uses c at src/b.rs:2\n  c uses a at src/c.rs:3";
    assert_eq!(report(&files), [told]);
}

#[test]
fn a_cycle_cannot_hide_in_the_root() {
    let told = report(&[("lib.rs", "mod a { use crate::Shared; } struct Shared(a::A);")]);
    assert!(told[0].starts_with("a > the crate root > a"), "{told:?}");
    for root in ["mod a {} pub use a::*;", "mod a { use super::*; }"] {
        assert!(graph_of(&[("lib.rs", root)]).unwrap_err().to_string().contains("a glob"), "{root}");
    }
}
