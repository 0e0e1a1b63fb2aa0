//! The input is a Go template. What it prints when strict, it also prints when lenient. Taken as a string, it survives
//! being quoted by `printf` and read as a constant.

#![no_main]

use std::sync::LazyLock;

use go_template::Template;
use serde_json::{Value, json};

#[path = "../../crates/kubeloom-cli/src/output/go_template/mod.rs"]
mod go_template;
#[allow(dead_code, reason = "the templates use only a part of this file")]
#[path = "../../crates/kubeloom-cli/src/html.rs"]
mod html;

/// In place of the CLI's, which would bring in the client.
mod error {
    pub type Result<T> = std::result::Result<T, Error>;

    #[derive(Debug, PartialEq)]
    pub struct Error(String);

    impl Error {
        pub fn usage(message: String) -> Self {
            Self(message)
        }
    }
}

/// The object of the scenario `go-template-forms`.
static OBJECT: LazyLock<Value> = LazyLock::new(|| {
    json!({
        "s": "né <a&'b\">", "i": 3, "z": 0, "f": 1.5, "huge": 1.5e21, "tiny": 0.000_012_34, "t": true, "n": null,
        "l": [1, "two", null, {"a": 2.5}], "ls": ["a", "b", "c"], "el": [], "m": {"b": 2, "a": "x", "k.y": null},
        "wrapped": "aG\nk=",
    })
});

/// As in Go, a template may count as far as it likes, which is no hang.
fn may_count_far(source: &str) -> bool {
    let mut words = source.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let has_large_number = words.any(|word| word.len() > 2 && word.starts_with(|first: char| first.is_ascii_digit()));
    let loops = source.matches("range").count();
    loops > 3 || loops > 0 && (has_large_number || source.contains('\''))
}

libfuzzer_sys::fuzz_target!(|source: &str| {
    let print = |source: &str, is_strict, object: &Value| Template::parse(source, is_strict)?.execute(object);
    for verb in ["%q", "%+q"] {
        let quoted = print(&format!("{{{{printf {verb:?} .}}}}"), true, &json!(source)).unwrap();
        let constant = format!("{{{{{}}}}}", String::from_utf8(quoted).unwrap());
        assert_eq!(print(&constant, true, &OBJECT), Ok(source.into()));
    }

    let Ok(template) = Template::parse(source, false) else { return };
    if !may_count_far(source) {
        let lenient = template.execute(&OBJECT);
        if let Ok(strict) = print(source, true, &OBJECT) {
            assert_eq!(lenient, Ok(strict));
        }
    }
});
