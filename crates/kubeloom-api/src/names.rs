//! The formats of names and labels. Each check returns upstream's messages, and none for a valid name.

use crate::json::ValueExt;

/// For the keys and values of an object's annotations together.
pub const MAX_ANNOTATION_BYTES: usize = 256 << 10;
const MAX_LABEL: usize = 63;
const MAX_SUBDOMAIN: usize = 253;

const DNS_LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and \
    must start and end with an alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const DNS_1035_LABEL: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with \
    an alphabetic character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for \
    validation is '[a-z]([-a-z0-9]*[a-z0-9])?')";
const DNS_SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' \
    or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const NAME_PART: &str = "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an \
    alphanumeric character (e.g. 'MyName',  or 'my.name',  or '123-abc', regex used for validation is \
    '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')";
const LABEL_VALUE: &str = "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or \
    '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex \
    used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')";
const CONFIG_KEY: &str = "a valid config key must consist of alphanumeric characters, '-', '_' or '.' (e.g. \
    'key.name',  or 'KEY_NAME',  or 'key-name', regex used for validation is '[-._a-zA-Z0-9]+')";

/// Whether a map of annotations is within [`MAX_ANNOTATION_BYTES`].
pub fn annotations_fit(annotations: &impl ValueExt) -> bool {
    annotations.entries().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() <= MAX_ANNOTATION_BYTES
}

/// An RFC 1123 label, such as the name of a namespace or a container.
pub fn dns_label(name: &str) -> Vec<String> {
    let message = if name.contains('.') && is_dns_subdomain(name) { "must not contain dots" } else { DNS_LABEL };
    faults(name, MAX_LABEL, is_dns_label(name), message)
}

/// An RFC 1035 label, which starts with a letter, such as the name of a Service.
pub fn dns_1035_label(name: &str) -> Vec<String> {
    faults(name, MAX_LABEL, is_dns_label(name) && name.starts_with(char::is_alphabetic), DNS_1035_LABEL)
}

/// An RFC 1123 subdomain, the name of most objects.
pub fn dns_subdomain(name: &str) -> Vec<String> {
    faults(name, MAX_SUBDOMAIN, is_dns_subdomain(name), DNS_SUBDOMAIN)
}

/// Anything that can stand as one segment of a URL's path, such as the name of a role.
pub fn path_segment(name: &str) -> Vec<String> {
    if matches!(name, "." | "..") {
        return vec![format!("may not be '{name}'")];
    }
    ['/', '%'].into_iter().filter(|&sign| name.contains(sign)).map(|sign| format!("may not contain '{sign}'")).collect()
}

/// The key of a label or an annotation: a name with an optional `subdomain/` before it.
pub fn qualified_name(key: &str) -> Vec<String> {
    let (mut messages, name) = match key.split_once('/') {
        None => (Vec::new(), key),
        Some((_, name)) if name.contains('/') => {
            return vec![format!(
                "a qualified name {NAME_PART} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')"
            )];
        }
        Some(("", name)) => (vec!["prefix part must be non-empty".to_owned()], name),
        Some((prefix, name)) => (dns_subdomain(prefix).iter().map(|why| format!("prefix part {why}")).collect(), name),
    };
    if name.is_empty() {
        messages.push("name part must be non-empty".to_owned());
    }
    messages.extend(faults(name, MAX_LABEL, is_word(name), NAME_PART).iter().map(|why| format!("name part {why}")));
    messages
}

/// The value of a label.
pub fn label_value(value: &str) -> Vec<String> {
    faults(value, MAX_LABEL, value.is_empty() || is_word(value), LABEL_VALUE)
}

/// A key of a ConfigMap or a Secret.
pub fn config_key(key: &str) -> Vec<String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    let mut messages = faults(key, MAX_SUBDOMAIN, !key.is_empty() && key.bytes().all(is_allowed), CONFIG_KEY);
    match key {
        "." | ".." => messages.push(format!("must not be '{key}'")),
        _ if key.starts_with("..") => messages.push("must not start with '..'".into()),
        _ => {}
    }
    messages
}

/// An IANA service name, by which a container's port is known.
pub fn port_name(name: &str) -> Vec<String> {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    let rules = [
        (name.len() > 15, "must be no more than 15 characters"),
        (
            name.is_empty() || !name.bytes().all(is_allowed),
            "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)",
        ),
        (!name.bytes().any(|byte| byte.is_ascii_lowercase()), "must contain at least one letter (a-z)"),
        (name.contains("--"), "must not contain consecutive hyphens"),
        (name.starts_with('-') || name.ends_with('-'), "must not begin or end with a hyphen"),
    ];
    rules.into_iter().filter(|(is_broken, _)| *is_broken).map(|(_, message)| message.to_owned()).collect()
}

fn faults(name: &str, limit: usize, well_formed: bool, format: &str) -> Vec<String> {
    let too_long = (name.len() > limit).then(|| format!("must be no more than {limit} characters"));
    too_long.into_iter().chain((!well_formed).then(|| format.to_owned())).collect()
}

fn is_dns_subdomain(name: &str) -> bool {
    name.split('.').all(is_dns_label)
}

fn is_dns_label(name: &str) -> bool {
    is_joined(name, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

fn is_word(name: &str) -> bool {
    is_joined(name, u8::is_ascii_alphanumeric, b"-_.")
}

/// Whether `name` starts and ends with a letter, and holds only letters and joiners.
fn is_joined(name: &str, is_letter: impl Fn(&u8) -> bool, joiners: &[u8]) -> bool {
    let bytes = name.as_bytes();
    bytes.first().is_some_and(&is_letter)
        && bytes.last().is_some_and(&is_letter)
        && bytes.iter().all(|byte| is_letter(byte) || joiners.contains(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_accepts_its_own_names() {
        let checks = [dns_label, dns_1035_label, dns_subdomain, path_segment, qualified_name, label_value];
        for (name, expected) in [
            ("web-1", "yyyyyy"),
            ("1web", "y-yyyy"),
            ("a.b", "--yyyy"),
            ("a..b", "---yyy"),
            ("Web_1", "---yyy"),
            ("web-", "---y--"),
            ("example.com/Web", "----y-"),
            ("system:node", "---y--"),
            ("é", "---y--"),
            ("", "---y-y"),
            ("..", "------"),
            (&"a".repeat(63), "yyyyyy"),
            (&"a".repeat(64), "--yy--"),
            (&"a".repeat(254), "---y--"),
        ] {
            let accepted = checks.map(|check| if check(name).is_empty() { "y" } else { "-" });
            assert_eq!(accepted.concat(), expected, "{name}");
        }
    }

    #[test]
    fn every_fault_is_reported() {
        assert_eq!(dns_label("a.b"), ["must not contain dots"]);
        assert_eq!(dns_label(&"A".repeat(64)), ["must be no more than 63 characters", DNS_LABEL]);
        assert_eq!(path_segment("a/%"), ["may not contain '/'", "may not contain '%'"]);
        assert_eq!(qualified_name("/a"), ["prefix part must be non-empty"]);
        assert_eq!(qualified_name("a/"), ["name part must be non-empty", &format!("name part {NAME_PART}")]);
    }
}
