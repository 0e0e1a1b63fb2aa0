//! `$(NAME)` in a container's command, arguments and variables.

use std::collections::BTreeMap;

use super::StartError;

/// Variables that each repeat the last would otherwise double without end. No system starts a process with more.
const MAX_LENGTH: usize = 2 << 20;

/// Replaces each reference to a known variable. Any other stays as it is, and `$$` stands for one `$`.
pub fn expand(text: &str, variables: &BTreeMap<String, String>) -> Result<String, StartError> {
    expand_with(text, |name| variables.get(name))
}

/// As [`expand`], asking `variable` for each name.
pub fn expand_with<'t, 'v>(
    text: &'t str,
    mut variable: impl FnMut(&'t str) -> Option<&'v String>,
) -> Result<String, StartError> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        if let Some((name, after)) = after.strip_prefix('(').and_then(|inside| inside.split_once(')')) {
            match variable(name) {
                Some(value) => expanded.push_str(value),
                None => expanded.extend(["$(", name, ")"]),
            }
            rest = after;
        } else {
            expanded.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
        }
        check_length(expanded.len())?;
    }
    Ok(expanded + rest)
}

/// Refuses a command line or an environment of this many bytes, if that is too many.
pub fn check_length(length: usize) -> Result<(), StartError> {
    match length {
        ..=MAX_LENGTH => Ok(()),
        _ => Err(StartError::Failed(format!("the arguments or the environment are over {MAX_LENGTH} bytes long"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_references_to_known_variables_are_replaced() {
        let variables = BTreeMap::from([("A".into(), "1".into()), ("B".into(), "$(A)".into())]);
        for (text, expanded) in [
            ("$(A)-$(A)", "1-1"),
            ("$(B)", "$(A)"),
            ("$(C) $A ${A} $()", "$(C) $A ${A} $()"),
            ("$$(A) $$$(A) $$$$", "$(A) $1 $$"),
            ("$((6 * 7))", "$((6 * 7))"),
            ("$(A$(A))", "$(A$(A))"),
            ("$(A é$", "$(A é$"),
        ] {
            assert_eq!(expand(text, &variables).unwrap(), expanded, "{text}");
        }
    }

    #[test]
    fn growth_is_bounded() {
        let variables = BTreeMap::from([("A".into(), "x".repeat(MAX_LENGTH))]);
        assert!(expand("$(A)$(A)", &variables).is_err());
    }
}
