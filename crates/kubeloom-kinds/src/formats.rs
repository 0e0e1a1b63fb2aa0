//! Formats that several kinds share: labels, selectors, ports, addresses and keys.

use std::net::IpAddr;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{
    MAX_ANNOTATION_BYTES, annotations_fit, dns_1035_label, dns_subdomain, label_value, port_name, qualified_name,
};
use kubeloom_api::quantity::Quantity;

use super::check::Field;

pub const PROTOCOLS: &[&str] = &["SCTP", "TCP", "UDP"];

impl Field<'_> {
    /// A map of labels.
    pub fn labels(self) {
        for (key, value) in self.entries() {
            self.format_of(key, qualified_name);
            self.format_of(value.text(), label_value);
        }
    }

    /// A map of annotations.
    pub fn annotations(self) {
        for (key, _) in self.entries() {
            self.format_of(key, |key| qualified_name(&key.to_lowercase()));
        }
        if !annotations_fit(self.value) {
            self.too_long(MAX_ANNOTATION_BYTES);
        }
    }

    /// A selector with `matchLabels` and `matchExpressions`.
    pub fn label_selector(self) {
        self.at("matchLabels").labels();
        for requirement in self.at("matchExpressions").each() {
            let (operator, values) = (requirement.at("operator"), requirement.at("values"));
            match (operator.text(), values.is_blank()) {
                ("In" | "NotIn", true) => values.missing("must be specified when `operator` is 'In' or 'NotIn'"),
                ("Exists" | "DoesNotExist", false) => {
                    values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
                }
                ("In" | "NotIn" | "Exists" | "DoesNotExist", _) => {}
                _ => operator.invalid("not a valid selector operator"),
            }
            requirement.at("key").format(qualified_name);
            values.each().for_each(|value| value.format(label_value));
        }
    }

    /// The name of a controller, such as `acme.io/foo`, which is required.
    pub fn domain_prefixed_path(self) {
        if !self.required() {
            return;
        }
        match self.text().split_once('/') {
            None | Some(("", _) | (_, "")) => self.invalid(r#"must be a domain-prefixed path (such as "acme.io/foo")"#),
            Some((domain, path)) => {
                self.format_of(domain, dns_subdomain);
                if !path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte)) {
                    let why = r"Invalid path (regex used for validation is '[A-Za-z0-9/\-._~%!$&'()*+,;=:]+')";
                    self.invalid_as(path, why);
                }
            }
        }
    }

    /// The name of a CSI or a device driver, which is required and may have capitals.
    pub fn driver_name(self) {
        self.required();
        self.max_bytes(63);
        self.format(|name| dns_subdomain(&name.to_lowercase()));
    }

    /// A port's number. An absent field counts as 0.
    pub fn port_number(self) {
        if !(1..=65535).contains(&self.int()) {
            self.invalid_as(self.int(), "must be between 1 and 65535, inclusive");
        }
    }

    pub fn port_number_or_name(self) {
        if self.is_string() { self.format(port_name) } else { self.port_number() }
    }

    /// Checks a number of pods or a percentage of them, and gives its figure.
    pub fn count_or_percentage(self) -> i64 {
        let Some(text) = self.as_str() else {
            self.non_negative();
            return self.int();
        };
        let digits =
            text.strip_suffix('%').filter(|digits| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()));
        if digits.is_none() {
            self.invalid(
            "a valid percent string must be a numeric string followed by an ending '%' (e.g. '1%',  or '93%', regex \
             used for validation is '[0-9]+%')",
        );
        }
        digits.map_or_else(|| text.parse().unwrap_or(0), |digits| digits.parse().unwrap_or(i64::MAX))
    }

    /// As `count_or_percentage`, for a part of a whole, which cannot be more than all of it.
    pub fn count_or_share(self) -> i64 {
        let figure = self.count_or_percentage();
        if self.text().ends_with('%') && figure > 100 {
            self.invalid("must not be greater than 100%");
        }
        figure
    }

    /// A list of `what` in which `*` may only stand alone.
    pub fn lone_wildcard(self, what: &str) {
        if self.items().len() > 1 && self.items().iter().any(|item| item == "*") {
            self.invalid(format_args!("if '*' is present, must not specify other {what}"));
        }
    }

    pub fn non_negative_quantity(self) {
        if Quantity::of(self.value).is_negative() {
            self.invalid("must be greater than or equal to 0");
        }
    }
}

pub fn c_identifier(name: &str) -> Vec<String> {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    broken([(
        !is_word || name.bytes().next().is_none_or(|first| first.is_ascii_digit()),
        "a valid C identifier must start with alphabetic character or '_', followed by a string of alphanumeric \
         characters or '_' (e.g. 'my_name',  or 'MY_NAME',  or 'MyName', regex used for validation is \
         '[A-Za-z_][A-Za-z0-9_]*')",
    )])
}

pub fn ip_address(text: &str) -> Vec<String> {
    broken([(parse_ip(text).is_none(), "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)")])
}

/// Reads an address as upstream's older fields do, which allow leading zeros in IPv4.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| {
        let octet = |digits: &str| digits.parse().ok().filter(|_| !digits.starts_with('+'));
        let octets: Vec<u8> = text.split('.').map(octet).collect::<Option<_>>()?;
        <[u8; 4]>::try_from(octets).ok().map(IpAddr::from)
    })
}

pub fn cidr(text: &str) -> Vec<String> {
    broken([(parse_cidr(text).is_none(), "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)")])
}

/// Reads an address and the length of its prefix.
pub fn parse_cidr(text: &str) -> Option<(IpAddr, u8)> {
    let (address, length) = text.split_once('/').filter(|(_, length)| !length.starts_with('+'))?;
    let (address, length) = (parse_ip(address)?, length.parse().ok()?);
    (length <= if address.is_ipv4() { 32 } else { 128 }).then_some((address, length))
}

/// The format of a kind's name.
pub fn kind_name(kind: &str) -> Vec<String> {
    let faults = dns_1035_label(&kind.to_lowercase());
    Vec::from_iter(
        (!faults.is_empty()).then(|| format!("may have mixed case, but should otherwise match: {}", faults.join(","))),
    )
}

/// The messages of the rules that are broken.
pub fn broken<const N: usize>(rules: [(bool, &str); N]) -> Vec<String> {
    rules.into_iter().filter(|(is_broken, _)| *is_broken).map(|(_, message)| message.to_owned()).collect()
}
