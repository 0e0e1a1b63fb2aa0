//! Regular expressions in Go's dialect, which CEL shares with the rest of Kubernetes.

use regex::Regex;

/// Compiles a regular expression as Go reads it: `\d`, `\s` and `\w` are ASCII, a brace that starts no count is
/// text, and a class has no nesting or set operators.
pub fn compile(source: &str) -> Result<Regex, regex::Error> {
    let (mut translated, mut class_start, mut letters) = (String::new(), None, source.chars());
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        let is_text = match (letter, class_start) {
            ('\\', _) => {
                translate_escape(&mut letters, &mut translated);
                continue;
            }
            ('[', None) => {
                class_start = Some(translated.len() + 1 + usize::from(rest.starts_with('^')));
                false
            }
            ('[', Some(_)) if rest.starts_with(':') && rest.contains(":]") => {
                translated.push('[');
                translated.extend(letters.by_ref().take_while(|letter| *letter != ']').chain([']']));
                continue;
            }
            (']', Some(start)) => {
                class_start = Some(start).filter(|start| *start == translated.len());
                class_start.is_some()
            }
            ('-', Some(_)) => translated.ends_with([']', '-']) || rest.starts_with('-'),
            ('[' | '&' | '~', Some(_)) => true,
            ('{', None) => {
                !rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',').starts_with('}')
                    || !rest.starts_with(|c: char| c.is_ascii_digit())
            }
            _ => false,
        };
        translated.extend(is_text.then_some('\\').into_iter().chain([letter]));
    }
    Regex::new(&translated)
}

fn translate_escape(letters: &mut std::str::Chars<'_>, translated: &mut String) {
    let Some(letter) = letters.next() else { return translated.push('\\') };
    let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
    match letter {
        'd' | 'D' => translated.extend(["[", negation, "0-9]"]),
        's' | 'S' => translated.extend(["[", negation, r"\t\n\f\r ]"]),
        'w' | 'W' => translated.extend(["[", negation, "0-9A-Za-z_]"]),
        '<' | '>' => translated.push(letter),
        'Q' => {
            let (quoted, rest) = letters.as_str().split_once(r"\E").unwrap_or((letters.as_str(), ""));
            translated.push_str(&regex::escape(quoted));
            *letters = rest.chars();
        }
        'p' | 'P' | 'x' if letters.as_str().starts_with('{') => {
            translated
                .extend(['\\', letter].into_iter().chain(letters.take_while(|letter| *letter != '}')).chain(['}']));
        }
        _ => translated.extend(['\\', letter]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_read_as_go_reads_them() {
        let cases = [
            (r"^\d{2}$", "12", "١٢"),
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^{a}{,2}$", "{a}{,2}", "a"),
            (r"^\Qa.{\E+\Q$", "a.{{$", "ab{$"),
            (r"^[][&&]+$", "[&]", "a"),
            (r"^[[:alpha:]]\p{Lu}\<$", "aÉ<", "aé<"),
        ];
        for (source, good, bad) in cases {
            let compiled = compile(source).unwrap();
            assert!(compiled.is_match(good) && !compiled.is_match(bad), "{source}");
        }
    }
}
