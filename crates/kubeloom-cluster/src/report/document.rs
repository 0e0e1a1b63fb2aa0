//! The one file.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use ring::digest::{SHA256, digest};

use super::data::Page;

const TEMPLATE: &str = include_str!("assets/page.html");
const STYLES: [&str; 4] = [
    include_str!("assets/theme.css"),
    include_str!("assets/layout.css"),
    include_str!("assets/steps.css"),
    include_str!("assets/findings.css"),
];
/// They share one scope, and each uses only those before it.
const SCRIPTS: [&str; 12] = [
    include_str!("assets/data.js"),
    include_str!("assets/dom.js"),
    include_str!("assets/list.js"),
    include_str!("assets/diff.js"),
    include_str!("assets/step.js"),
    include_str!("assets/lanes.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/objects.js"),
    include_str!("assets/refusals.js"),
    include_str!("assets/comparison.js"),
    include_str!("assets/findings.js"),
    include_str!("assets/main.js"),
];

/// Its policy lets nothing load, and nothing run but this very script, which may not turn text into markup.
pub fn of(page: &Page) -> String {
    let (style, script) = (joined(&STYLES), joined(&SCRIPTS));
    let policy = format!(
        "default-src 'none'; style-src '{}'; script-src '{}'; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'",
        hash(&style),
        hash(&script)
    );
    // With no `<`, nothing in the data can end its element or open a comment.
    let data = serde_json::to_string(page).unwrap_or_default().replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    TEMPLATE
        .replacen("POLICY", &policy, 1)
        .replacen("<!-- style -->", &format!("<style>{style}</style>"), 1)
        .replacen("<!-- script -->", &format!(r#"<script type="module">{script}</script>"#), 1)
        .replacen("<!-- data -->", &format!(r#"<script id="data" type="application/json">{data}</script>"#), 1)
}

/// A browser hashes the text with bare line feeds, whatever a checkout has made of them.
fn joined(files: &[&str]) -> String {
    files.iter().flat_map(|file| file.lines()).join("\n")
}

fn hash(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())))
}
