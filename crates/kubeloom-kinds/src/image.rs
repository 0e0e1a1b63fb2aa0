//! Image references: `[registry[:port]/]repository[:tag][@digest]`.

const DEFAULT_REGISTRY: &str = "docker.io";
const MAX_REPOSITORY_LENGTH: usize = 255;
const MAX_TAG_LENGTH: usize = 128;
/// The digests that a kubelet knows, and their lengths in hexadecimal digits.
const ALGORITHMS: [(&str, usize); 3] = [("sha256", 64), ("sha384", 96), ("sha512", 128)];

/// What pins a well-formed reference to an image.
#[derive(Debug, PartialEq)]
pub struct Reference<'a> {
    /// What follows the colon.
    pub tag: Option<&'a str>,
    /// What follows the `@`, with its algorithm.
    pub digest: Option<&'a str>,
}

/// What is wrong with a reference, in a kubelet's words.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message is its own description")]
pub enum ReferenceError {
    #[error("invalid reference format")]
    Malformed,
    #[error("invalid reference format: repository name ({0}) must be lowercase")]
    UppercaseRepository(String),
    #[error("repository name must be lowercase")]
    Uppercase,
    #[error("repository name must not be more than {MAX_REPOSITORY_LENGTH} characters")]
    TooLong,
    #[error("invalid repository name ({0}), cannot specify 64-byte hexadecimal strings")]
    ImageId(String),
    #[error("invalid checksum digest format")]
    DigestFormat,
    #[error("invalid checksum digest length")]
    DigestLength,
    #[error("unsupported digest algorithm")]
    DigestAlgorithm,
}

impl<'a> Reference<'a> {
    /// Reads a reference as a kubelet does.
    pub fn parse(text: &'a str) -> Result<Self, ReferenceError> {
        if text.len() == 64 && text.bytes().all(is_lower_hex) {
            return Err(ReferenceError::ImageId(text.into()));
        }
        let names_host = |first: &str| first == "localhost" || first.contains(['.', ':']) || has_uppercase(first);
        let (registry, rest) =
            text.split_once('/').filter(|(first, _)| names_host(first)).unwrap_or((DEFAULT_REGISTRY, text));
        let is_official = matches!(registry, DEFAULT_REGISTRY | "index.docker.io") && !rest.contains('/');
        let implied = if is_official { "library/" } else { "" };
        let before_tag = rest.split(':').next().unwrap_or_default();
        if has_uppercase(before_tag) {
            return Err(ReferenceError::UppercaseRepository(format!("{implied}{before_tag}")));
        }
        let Some((length, reference)) = Self::read(registry, rest) else {
            let is_only_case = Reference::read(&registry.to_lowercase(), &rest.to_lowercase()).is_some();
            return Err(if is_only_case { ReferenceError::Uppercase } else { ReferenceError::Malformed });
        };
        if implied.len() + length > MAX_REPOSITORY_LENGTH {
            return Err(ReferenceError::TooLong);
        }
        reference.digest.map_or(Ok(()), check_digest).map(|()| reference)
    }

    /// Whether it may name another image tomorrow, by having the tag `latest` or nothing in its place.
    pub(crate) fn floats(&self) -> bool {
        matches!((self.tag, self.digest), (Some("latest"), _) | (None, None))
    }

    /// With the length of its repository, if it fits the grammar. A `registry` that is no host is part of that.
    fn read(registry: &str, rest: &'a str) -> Option<(usize, Self)> {
        let (name, digest) = split_off(rest, '@');
        let (path, tag) = split_off(name, ':');
        let before_path = if is_host(registry) { 0 } else { is_path_part(registry).then_some(registry.len() + 1)? };
        (path.split('/').all(is_path_part) && tag.is_none_or(is_tag) && digest.is_none_or(is_digest))
            .then_some((before_path + path.len(), Self { tag, digest }))
    }
}

fn split_off(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn has_uppercase(text: &str) -> bool {
    text.chars().any(|letter| letter.to_lowercase().ne([letter]))
}

fn is_lower_hex(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'f')
}

/// Whether `text` is one or more of what `fits`.
fn consists_of(text: &str, fits: impl Fn(u8) -> bool) -> bool {
    !text.is_empty() && text.bytes().all(fits)
}

/// A name or an IPv6 address in brackets, with or without a port.
fn is_host(text: &str) -> bool {
    let is_port = |port| consists_of(port, |byte| byte.is_ascii_digit());
    let host = text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(host, _)| host);
    let is_label = |label: &str| {
        consists_of(label, |byte| byte.is_ascii_alphanumeric() || byte == b'-') && label.trim_matches('-') == label
    };
    match host.strip_prefix('[').and_then(|inside| inside.strip_suffix(']')) {
        Some(address) => consists_of(address, |byte| byte.is_ascii_hexdigit() || byte == b':'),
        None => host.split('.').all(is_label),
    }
}

fn is_path_part(part: &str) -> bool {
    let is_letter = |sign: char| sign.is_ascii_lowercase() || sign.is_ascii_digit();
    let is_joiner = |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    part.starts_with(is_letter) && part.ends_with(is_letter) && part.split(is_letter).all(is_joiner)
}

fn is_tag(tag: &str) -> bool {
    consists_of(tag, |byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
        && !tag.starts_with(['.', '-'])
        && tag.len() <= MAX_TAG_LENGTH
}

fn is_digest(digest: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphabetic()) && word.bytes().all(|it| it.is_ascii_alphanumeric())
    };
    digest.split_once(':').is_some_and(|(algorithm, sum)| {
        algorithm.split(['-', '_', '+', '.']).all(is_word)
            && sum.len() >= 32
            && sum.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

fn check_digest(digest: &str) -> Result<(), ReferenceError> {
    let (algorithm, sum) = digest.split_once(':').unwrap_or_default();
    match ALGORITHMS.iter().find(|(name, _)| *name == algorithm) {
        None if has_uppercase(algorithm) => Err(ReferenceError::DigestFormat),
        None => Err(ReferenceError::DigestAlgorithm),
        Some((_, length)) if sum.len() != *length => Err(ReferenceError::DigestLength),
        Some(_) if !sum.bytes().all(is_lower_hex) => Err(ReferenceError::DigestFormat),
        Some(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_well_formed_reference_is_taken_apart() {
        let digest = format!("sha256:{}", "0a".repeat(32));
        for name in ["nginx", "localhost/a", "Host/a", "a.io:5000/b/c__d--e.f", "[::1]:5000/a", "my_host.io/a"] {
            assert_eq!(Reference::parse(name).unwrap(), Reference { tag: None, digest: None });
            let pinned = format!("{name}:_V1.0-rc@{digest}");
            assert_eq!(Reference::parse(&pinned).unwrap(), Reference { tag: Some("_V1.0-rc"), digest: Some(&digest) });
        }
    }

    #[test]
    fn each_fault_has_the_kubelets_words() {
        let (hex, malformed) = ("0a".repeat(32), "invalid reference format");
        for (text, error) in [
            ("nginx:", malformed),
            ("app:${TAG}", malformed),
            ("${REGISTRY}/app", malformed),
            ("https://a.io/app", malformed),
            ("a.io:port/app", malformed),
            ("a//b", malformed),
            ("a___b", malformed),
            ("app:1.0+build", malformed),
            ("app:-1", malformed),
            ("app:1:2", malformed),
            ("app@sha256:0a", malformed),
            (&format!("app:{}", "1".repeat(129)), malformed),
            ("Nginx:1", "invalid reference format: repository name (library/Nginx) must be lowercase"),
            ("a.io/Team/app", "invalid reference format: repository name (Team/app) must be lowercase"),
            ("My_Team/app", "repository name must be lowercase"),
            (&"a".repeat(248), "repository name must not be more than 255 characters"),
            (&hex, &format!("invalid repository name ({hex}), cannot specify 64-byte hexadecimal strings")),
            (&format!("app@sha256:{hex}0"), "invalid checksum digest length"),
            (&format!("app@sha256:{}", hex.to_uppercase()), "invalid checksum digest format"),
            (&format!("app@md5:{hex}"), "unsupported digest algorithm"),
        ] {
            assert_eq!(Reference::parse(text).unwrap_err().to_string(), error, "{text}");
        }
    }
}
