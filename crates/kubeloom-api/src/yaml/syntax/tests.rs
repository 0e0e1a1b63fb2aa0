//! Each value, and whether a text is refused, is what kubectl's reader gives.

use serde_json::{Value, json};

use crate::yaml::{parse, parse_first};

#[track_caller]
fn assert_read(cases: &[(&str, Value)]) {
    for (text, value) in cases {
        assert_eq!(parse(text).as_ref(), Ok(value), "{text:?}");
    }
}

#[test]
fn within_brackets_only_a_blank_makes_an_indicator_of_a_dash_or_a_plain_scalars_colon() {
    assert_read(&[
        ("[sort, -]", json!(["sort", "-"])),
        ("[-, -a, --]", json!(["-", "-a", "--"])),
        ("[host:, port, a:b, c:]", json!(["host:", "port", "a:b", "c:"])),
        ("{a:, b:1, c: }", json!({"a:": null, "b:1": null, "c": null})),
        ("['a':b, c: d, ?e, ? f : g,]", json!([{"a": "b"}, {"c": "d"}, {"e": null}, {"f": "g"}])),
    ]);
}

#[test]
fn a_comment_needs_a_blank_only_after_a_plain_scalar() {
    assert_read(&[
        ("[\"tight\"]#comment", json!(["tight"])),
        ("a: 'b'#c\nd: e#f #g", json!({"a": "b", "d": "e#f"})),
        ("[a,#b\n c]", json!(["a", "c"])),
        ("a: |#b\n  #c\n#d\n", json!({"a": "#c\n"})),
    ]);
}

#[test]
fn brackets_and_quotes_need_no_indentation() {
    assert_read(&[
        ("a:\n  b: [\nc,\n\td\n]", json!({"a": {"b": ["c", "d"]}})),
        ("a:\n  b: \"c\nd\"", json!({"a": {"b": "c d"}})),
        ("a:\n|\n b\nc:\n- d\n-\n- - e\n  - f: g", json!({"a": "b\n", "c": ["d", null, ["e", {"f": "g"}]]})),
        ("? a\n: - b\n? c\nd:\te", json!({"a": ["b"], "c": null, "d": "e"})),
    ]);
}

#[test]
fn lines_are_folded_but_unicodes_separators_are_kept() {
    assert_read(&[
        ("a\n b\n\n - c", json!("a b\n- c")),
        ("'a  \n  b''\n\n c'", json!("a b'\nc")),
        ("\"a \\\n  \\ b\\x41\\u00e9\\'\\N\"", json!("a  bAé'\u{85}")),
        ("- >\n a\n b\n\n  c\n d\n\n- >-\n e\n- |+\n f\n\n- |1\n  g", json!(["a b\n\n c\nd\n", "e", "f\n\n", " g"])),
        (
            "a: |-\n  up\u{2028}  down\n  end\u{85}b: 'c\u{2029}  d'",
            json!({"a": "up\u{2028}down\nend", "b": "c\u{2029}d"}),
        ),
        ("a: \"b\u{85}c\"\rd: e\u{feff}\r", json!({"a": "b c", "d": "e\u{feff}"})),
    ]);
}

#[test]
fn properties_belong_to_the_key_on_their_line_or_else_to_what_is_below() {
    assert_read(&[
        ("a: &m\n  &k b: c\nd: [*m, *k]", json!({"a": {"b": "c"}, "d": [{"b": "c"}, "b"]})),
        ("a: &k b\n*k: c", json!({"a": "b", "b": "c"})),
        ("a: !!str\n  &x 1\nb: [!!str , &y , *x]", json!({"a": "1", "b": ["", null, "1"]})),
        ("[&a [&a b], *a]", json!([["b"], "b"])),
        (
            "%YAML 1.1\n%TAG !y! tag:yaml.org,2002:\n--- [!y!int '1', !<tag:yaml.org,2002:int> '2', ! 3]",
            json!([1, 2, "3"]),
        ),
    ]);
}

#[test]
fn a_refusal_names_the_place_and_the_cause() {
    let long_key = format!("{}: a", "k".repeat(1025));
    for (text, start) in [
        ("a:\n\tb: c", "line 2, column 1: a tab cannot indent"),
        ("a: |\n  b\n\tc", "line 3, column 1: a tab cannot indent"),
        ("é: b: c", "line 1, column 5: a mapping cannot start here"),
        ("a: b\n  c: d", "line 2, column 4: a key must be on one line"),
        ("a: b\nc:d", "line 2, column 1: expected a key"),
        ("a:\u{a0}b\nc: d", "line 1, column 3: this is a no-break space"),
        ("a: b\nc:\u{a0}d", "line 2, column 3: this is a no-break space"),
        ("a: b\n- c", "line 2, column 1: expected a key, not an item"),
        ("a:\n    b: 1\n  c: 2", "line 3, column 3: this is level with no key"),
        ("a: 'b' c", "line 1, column 8: expected the end of the line"),
        ("a: - b", "line 1, column 4: - cannot start a value"),
        ("a: [http://b?c]", "line 1, column 13: expected a comma or ]"),
        ("a: [b,\n c", "line 1, column 4: no ] closes"),
        ("a: 'b\n---\n'", "line 1, column 4: no ' closes"),
        ("a: \"\\d\"", "line 1, column 6: invalid escape"),
        ("a: \"\\ud83d\"", "line 1, column 6: invalid escape"),
        ("a: > b", "line 1, column 6: text after | or >"),
        ("a: *.txt", "line 1, column 4: an anchor's name"),
        ("a: !b!c d", "line 1, column 4: invalid tag"),
        ("a: b # \x1b", "line 1, column 8: the character U+001B"),
        ("%YAML 1.2\n---\na", "line 1, column 1: the only directives"),
        (&long_key, "line 1, column 1026: a key of more than 1024"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.starts_with(start), "{text:?}: {error}");
    }
}

#[test]
fn what_kubectl_would_drop_is_refused() {
    for (text, line) in [("  a: 1\nb: 2", 2), ("{a: 1}\nb: 2", 2), ("a: 1\n...\nb: 2", 3)] {
        assert_eq!(parse(text).unwrap_err().line, line, "{text:?}");
        assert_eq!(parse_first(text), Ok(json!({"a": 1})), "{text:?}");
    }
}
