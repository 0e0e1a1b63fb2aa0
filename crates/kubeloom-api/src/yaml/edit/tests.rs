use serde_json::{Value, json};

use super::{edit, values_of};
use crate::json::ValueExt;

/// Editing `before` to say what `after` says gives just `after`, with any line ends.
#[track_caller]
fn becomes(before: &str, after: &str) {
    let wanted = values_of(after).unwrap().remove(0);
    assert_eq!(edit(before, &wanted).unwrap(), after);
    if before.contains('\n') {
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(edit(&saved(before), &wanted).unwrap(), saved(after));
    }
}

#[test]
fn scalars_change_in_place() {
    becomes("# mine\nz: a  # for now\n\na: 2\n", "# mine\nz: b  # for now\n\na: 2\n");
    becomes("a: ''\nb:\nc: # none\nd: !!str 1\n", "a: x\nb: \"no\"\nc: true # none\nd: !!str x\n");
    becomes("a: one\n  two\nb: |\n  x\n\n# c\nc:\n  x\nd: 1", "a: 1\nb: \"p\\nq\"\n\n# c\nc: 3\nd: 2");
}

#[test]
fn entries_come_last_and_go_with_their_lines() {
    becomes("a:\n    z: 1 # z\n    # y\n# b\nb: 1\n", "a:\n    z: 1 # z\n    b: 2\n    # y\n# b\nb: 1\nc:\n- 1\n");
    becomes("l:\n  - name: b\n    # k: v\n# end\n", "l:\n  - name: b\n    # k: v\n  - name: a\n# end\n");
    becomes("l:\n# a\n- name: a # gone\n  k: v\n# b\n- name: b\n", "l:\n# b\n- name: b\n");
    becomes("l:\n- name: a # same\n  k: v\n- name: b\n", "l:\n- name: z # same\n  k: v\n- name: b\n");
    becomes("a: 1\na: 2\nb: 1\nb: 2\n", "b: 1\nb: 2\n");
}

#[test]
fn an_item_takes_the_comments_that_head_it() {
    becomes("l:\n  # all\n\n  # a\n  # again\n  - a\n  - b\n", "l:\n  # all\n\n  - b\n");
    becomes("l:\n- k: a\n  # j: a\n# b\n- k: b\n", "l:\n- k: a\n  # j: a\n");
    becomes("l:\n# - k: old\n#   j: old\n- k: a\n- k: b\n", "l:\n# - k: old\n#   j: old\n- k: b\n");
    becomes("l:\n# a\n- a\nz: 1\n", "l: []\nz: 1\n");
    becomes("# mine\na: 1\nb: 1\n", "# mine\nb: 1\n");
}

#[test]
fn collections_fill_and_empty() {
    let (empty, full) = ("l: [] # list\nm: {}\nz: 1\n", "l: # list\n- a\nm:\n  k: v\nz: 1\n");
    becomes(empty, full);
    becomes(full, empty);
    becomes("l: null # list\nm:\nz: 1\n", full);
    becomes("# nothing yet\n", "# nothing yet\nz: 1\n");
}

#[test]
fn brackets_stay() {
    becomes("m: {z: 1, b: 2, c: 3} # m\n", "m: {z: \"a:b\", c: 3, a: [x]} # m\n");
    becomes("m: {z: 1, b: 2}\nl: [a, b]\n", "m: {z: 1}\nl: []\n");
    becomes("l: [\n  a, # a\n  b # b\n]\n", "l: [\n  a, # a\n  b, # b\n  c\n]\n");
    becomes("l: [ # none\n]\n", "l: [ # none\na]\n");
}

#[test]
fn json_stays_json() {
    becomes(r#"{"z": 1, "l": null, "a": "a"}"#, r#"{"z": 1, "l": [{"k": "v"}], "b": "b"}"#);
    let (short, long) = ("{\n\t\"z\": 1\n}\n", "{\n\t\"z\": 1,\n\t\"l\": [\n\t\t\"a\"\n\t]\n}\n");
    becomes(short, long);
    becomes(long, short);
}

#[test]
fn an_alias_does_not_change_with_its_anchor() {
    let shared = "a: &x\n  k: 1\nb: *x # b\n";
    becomes(shared, "a: &x\n  k: 1\nb: *x # b\nc: 1\n");
    becomes(shared, "a: &x\n  k: 2\nb: # b\n  k: 1\n");
    becomes(shared, "a: &x\n  k: 1\nb: # b\n  k: 2\n");
    becomes(shared, "b: # b\n  k: 1\n");
}

#[test]
fn a_merge_stays_while_it_can() {
    let merged = "a: &x {k: 1, j: 1}\nb:\n  <<: *x\n  i: 1\n";
    becomes(merged, "a: &x {k: 1, j: 1}\nb:\n  <<: *x\n  k: 2\n");
    becomes(merged, "a: &x {k: 1, j: 1}\nb:\n  i: 1\n  j: 1\n");
    becomes(merged, "a: &x {k: 2, j: 1}\nb:\n  i: 1\n  j: 1\n  k: 1\n");
}

#[test]
fn later_documents_stay() {
    becomes("---\n# none\n---\na: 1\n...\n---\nb: 1 # b\n", "---\n# none\n---\na: 1\nc: 1\n...\n---\nb: 1 # b\n");
}

#[test]
fn an_explicit_key_ends_with_its_own_line() {
    becomes("? a\n...\n", "{}\n...\n");
    becomes("? a\n...\n", "? a\nb: 1\n...\n");
    becomes("? a\n...\n", "a: 1\n...\n");
    becomes("m:\n  ? a\n# z\nz: 1\n", "m: {}\n# z\nz: 1\n");
    becomes("? a # a\n? b\n: 1\nz: 1\n", "z: 1\n");
    becomes("? a\n: 1\n", "? a\n: 2\nb: 1\n");
}

#[test]
fn an_unended_text_gains_a_line_end_only_if_a_block_scalar_needs_it() {
    becomes("a: |\n  x\nb: 1", "a: |\n  x");
    becomes("a: |+\n  x\n\nb: 1", "a: |+\n  x\n\n");
    becomes("a: 1\n---\nb: |\n  x", "a: 2\n---\nb: |\n  x");
}

#[test]
fn what_would_not_read_back_is_refused() {
    let error = edit("a: |+\n  x\n\n", &json!({"a": "x\n\n", "b": 1})).unwrap_err();
    assert!(error.message.contains("make it in an editor"), "{error}");
}

/// Each value that differs from `value` in one place.
fn neighbours(value: &Value) -> Vec<Value> {
    let mut all = vec![json!(null), json!("é: #\u{85}"), json!([]), json!({}), json!([[1], {"k": "a\nb"}])];
    let mut change = |change: &dyn Fn(&mut Value)| {
        let mut other = value.clone();
        change(&mut other);
        all.push(other);
    };
    for (key, inner) in value.entries() {
        change(&|it| drop(it.unset(key)));
        change(&|it| it.set("new", inner.clone()));
        neighbours(inner).iter().for_each(|inner| change(&|it| it.set(key, inner.clone())));
    }
    for (index, item) in value.items().iter().enumerate() {
        change(&|it| drop(it.as_array_mut().unwrap().remove(index)));
        change(&|it| it.push(item.clone()));
        neighbours(item).iter().for_each(|item| change(&|it| it[index] = item.clone()));
    }
    all
}

#[test]
fn any_one_change_can_be_made() {
    let yaml = "# top\nbase: &base {k: &v é, l: [a, {b: c}, d: e], }\nlist: &list\n  - name: a # a\n    own: 1\n    \
                <<: *base\n  -\n    <<: [*base, {more: 1}]\n    k: >\n      folded\n  - *v\n  -\n  - - x\n    - 'z'\n\
                again: *list\nnone: &none\nlast: [\n  *none, # one\n  2\n]\n";
    let value = values_of(yaml).unwrap().remove(0);
    for text in [yaml.to_owned(), yaml.replace('\n', "\r\n"), value.to_string(), format!("{value:#}")] {
        for wanted in neighbours(&value).iter().filter(|it| it.is_object() && !it.is_blank()) {
            let edited = edit(&text, wanted).unwrap_or_else(|error| panic!("{error}: {wanted}"));
            assert_eq!(text.starts_with('{'), serde_json::from_str::<Value>(&edited).is_ok(), "{edited}");
        }
    }
}
