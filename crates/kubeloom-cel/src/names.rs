//! How expressions spell the names of fields that are not identifiers.

use std::borrow::Cow;

const ESCAPES: [(&str, &str); 4] = [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];
const RESERVED: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

/// Whether CEL keeps this word for itself.
pub fn is_reserved(word: &str) -> bool {
    RESERVED.contains(&word)
}

/// The identifier for a field, such as `max__dash__hops` for `max-hops`. Some names have none.
pub fn escape(name: &str) -> Option<Cow<'_, str>> {
    if is_reserved(name) {
        return Some(format!("__{name}__").into());
    }
    let is_spellable = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-/".contains(&byte));
    is_spellable.then(|| {
        ESCAPES.iter().fold(Cow::Borrowed(name), |name, (text, escape)| {
            if name.contains(text) { name.replace(text, escape).into() } else { name }
        })
    })
}

/// The field that an identifier stands for.
pub(crate) fn unescape(identifier: &str) -> Cow<'_, str> {
    if !identifier.contains("__") {
        return identifier.into();
    }
    if let Some(word) = identifier.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"))
        && is_reserved(word)
    {
        return word.into();
    }
    let (mut name, mut rest) = (String::new(), identifier);
    while let Some(letter) = rest.chars().next() {
        let escape = ESCAPES.iter().find(|(_, escape)| rest.starts_with(escape));
        let (text, length) = escape.map_or((&rest[..letter.len_utf8()], letter.len_utf8()), |(a, b)| (*a, b.len()));
        name.push_str(text);
        rest = &rest[length..];
    }
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_read_back() {
        for name in ["plain", "a-b.c/d", "a__b", "__dot__", "a_-b", "namespace", "__if__"] {
            assert_eq!(unescape(&escape(name).unwrap()), name);
        }
        assert_eq!([escape(""), escape("1a"), escape("a b")], [None, None, None]);
    }
}
