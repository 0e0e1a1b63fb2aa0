//! The names in an expression's source.

use std::sync::LazyLock;

use regex::Regex;

/// The property that an identifier stands for.
pub fn unescape(identifier: &str) -> String {
    const ESCAPES: [(&str, &str); 4] =
        [("__dot__", "."), ("__dash__", "-"), ("__slash__", "/"), ("__underscores__", "__")];
    let name = ESCAPES.iter().fold(identifier.to_owned(), |name, (escape, text)| name.replace(escape, text));
    let keyword = identifier.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).filter(|_| name == identifier);
    keyword.map_or(name, str::to_owned)
}

/// Whether `source` names `variable`. It stands in for [`reads`](crate::Program::reads) where that does not compile.
pub fn mentions(source: &str, variable: &str) -> bool {
    /// Raw strings, other strings, comments, and names with the dot that makes them fields.
    const TOKEN: &str = r#"(?sx)
        [bB]?[rR] (""".*?""" | '''.*?''' | ".*?" | '.*?')
        | """(\\.|.)*?""" | '''(\\.|.)*?''' | "(\\.|.)*?" | '(\\.|.)*?'
        | //[^\n]* | (\.\??)?\w+"#;
    static TOKENS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(TOKEN).ok());
    TOKENS.iter().flat_map(|tokens| tokens.find_iter(source)).any(|token| token.as_str() == variable)
}
