//! Text as a JSON string.

/// Appends `text` as a JSON string.
#[inline]
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    if needs_escapes(text.as_bytes()) {
        // Writing to a Vec cannot fail.
        return drop(serde_json::to_writer(out, text));
    }
    out.reserve(text.len() + 2);
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

/// Whether any byte is a quote, a backslash or a control character. Most of a stored object's time would go on asking
/// that of each byte, so it is asked of eight at once: subtracting from a smaller byte sets its top bit.
#[inline]
fn needs_escapes(text: &[u8]) -> bool {
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    let test = |bytes: [u8; 8]| {
        let word = u64::from_ne_bytes(bytes);
        let below = |word: u64, bound: u8| word.wrapping_sub(EACH * u64::from(bound)) & !word;
        let equal = |byte: u8| below(word ^ (EACH * u64::from(byte)), 1);
        (below(word, b' ') | equal(b'"') | equal(b'\\')) & (EACH << 7) != 0
    };
    match (text.last_chunk(), text.first_chunk().zip(text.last_chunk())) {
        (Some(last), _) => test(*last) || text.as_chunks().0.iter().copied().any(test),
        (None, Some((&[a, b, c, d], &[e, f, g, h]))) => test([a, b, c, d, e, f, g, h]),
        (None, None) => text.iter().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_is_escaped_wherever_it_needs_it() {
        for (length, letter) in (0..20).flat_map(|length| ('\0'..='\u{ff}').map(move |letter| (length, letter))) {
            for position in 0..=length {
                let (mut text, mut written) = ("a".repeat(length), Vec::new());
                text.insert(position, letter);
                write_string(&mut written, &text);
                assert_eq!(written, serde_json::to_vec(&text).unwrap());
            }
        }
    }
}
