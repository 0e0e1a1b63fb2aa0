//! Text in HTML, escaped as Go does it.

pub fn escape(text: &str) -> String {
    text.chars().map(|letter| escaped(letter).unwrap_or_else(|| letter.into())).collect()
}

/// What stands for a character that cannot stand for itself.
pub fn escaped(letter: char) -> Option<String> {
    let entities = [('"', "&#34;"), ('\'', "&#39;"), ('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('\0', "\u{fffd}")];
    entities.into_iter().find(|(special, _)| *special == letter).map(|(_, entity)| entity.into())
}
