//! The description of a kind that has none of its own: every field, under a label made from its name.

use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::sheet::Sheet;
use super::words::join;

const ACRONYMS: [&str; 5] = ["API", "GUID", "OSB", "UID", "URL"];

pub fn object(out: &mut Sheet, object: &Value) {
    out.fields(&object["metadata"], &[("Name", "name"), ("Namespace", "namespace")]);
    out.labels_and_annotations(object);
    let mut rest = object.clone();
    for shown in ["name", "namespace", "labels", "annotations", "managedFields"] {
        rest.field("metadata").unset(shown);
    }
    fields(out, &rest, "");
}

fn fields(out: &mut Sheet, map: &Value, indent: &str) {
    let inner = format!("{indent}  ");
    for (key, value) in map.entries() {
        let label = format!("{indent}{}", label(key));
        if !value.is_object() && !value.is_array() {
            out.field(&label, go::text(value));
            continue;
        }
        out.section(&label, false);
        fields(out, value, &inner);
        for item in value.items() {
            match item {
                Value::Object(_) => fields(out, item, &inner),
                _ => out.line(format_args!("{inner}{}", go::text(item))),
            }
        }
    }
}

/// `apiVersion` becomes `API Version`. A name with more than letters and dashes stays as it is.
fn label(name: &str) -> String {
    if name.contains(|letter: char| !letter.is_alphabetic() && letter != '-') {
        return name.to_owned();
    }
    let letters: Vec<_> = name.chars().collect();
    let case = |letter: char| (letter.is_uppercase(), letter.is_lowercase());
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let starts_word = letters[..at].last().is_some_and(|&before| match case(letter) {
            (true, _) => !before.is_uppercase() || letters.get(at + 1).is_some_and(|next| next.is_lowercase()),
            (_, true) => case(before) == (false, false),
            caseless => case(before) != caseless,
        });
        spaced.extend(starts_word.then_some(' ').into_iter().chain([letter]));
    }
    let title = |word: &str| match word.to_uppercase() {
        acronym if ACRONYMS.contains(&acronym.as_str()) => acronym,
        _ => word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect(),
    };
    join(spaced.split(' ').map(title), " ")
}
