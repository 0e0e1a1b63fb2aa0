//! IP addresses and ranges. Older fields take loose spellings with a warning, and newer ones only the canonical.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use kubeloom_api::ip::{is_link_local_multicast, is_link_local_unicast};
use kubeloom_api::names::dns_subdomain;

use super::Field;
use super::formats::{broken, cidr, ip_address, parse_cidr, parse_ip};
use crate::strategy::Write;

/// The first address of the range of this prefix `length` that holds `address`.
pub fn network(address: IpAddr, length: u8) -> IpAddr {
    match address {
        IpAddr::V4(address) => {
            Ipv4Addr::from_bits(address.to_bits() & !u32::MAX.checked_shr(length.into()).unwrap_or(0)).into()
        }
        IpAddr::V6(address) => {
            Ipv6Addr::from_bits(address.to_bits() & !u128::MAX.checked_shr(length.into()).unwrap_or(0)).into()
        }
    }
}

pub fn canonical_ip(text: &str) -> Vec<String> {
    match parse_ip(text) {
        None => ip_address(text),
        Some(address) if address != address.to_canonical() => vec!["must not be an IPv4-mapped IPv6 address".into()],
        Some(address) if address.to_string() == text => Vec::new(),
        Some(IpAddr::V4(_)) => vec!["must not have leading 0s".into()],
        Some(address) => vec![format!(r#"must be in canonical form ("{address}")"#)],
    }
}

pub fn canonical_cidr(text: &str) -> Vec<String> {
    let Some((address, length)) = parse_cidr(text) else { return cidr(text) };
    let is_canonical = format!("{address}/{length}") == text;
    let mut faults = broken([
        (!is_canonical && address.is_ipv4(), "must not have leading 0s in IP or prefix length"),
        (address != address.to_canonical(), "must not have an IPv4-mapped IPv6 address"),
        (address != network(address, length), "must not have bits set beyond the prefix length"),
        (!is_canonical, &format!(r#"must be in canonical form ("{address}/{length}")"#)),
    ]);
    faults.truncate(1);
    faults
}

/// A host's name, where an address will not do.
pub fn host_name(text: &str) -> Vec<String> {
    [dns_subdomain(text), broken([(parse_ip(text).is_some(), "must be a DNS name, not an IP address")])].concat()
}

/// Checks an address at which another host can be reached.
pub fn routable(field: Field<'_>) {
    let Some(address) = parse_ip(field.text()).map(|address| address.to_canonical()) else {
        return field.format(ip_address);
    };
    if address.is_unspecified() {
        field.invalid(format_args!("may not be unspecified ({})", field.text()));
    } else if address.is_loopback() {
        field.invalid("may not be in the loopback range (127.0.0.0/8, ::1/128)");
    } else if is_link_local_unicast(&address) {
        field.invalid("may not be in the link-local range (169.254.0.0/16, fe80::/10)");
    } else if is_link_local_multicast(&address) {
        field.invalid("may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)");
    }
}

/// Warns of an address that is not spelt canonically.
pub fn warn_of_address(field: Field<'_>, write: &Write<'_>) {
    let text = field.text();
    let Some(standard) = parse_ip(text).map(|address| address.to_canonical()) else { return };
    if standard.to_string() == text {
        return;
    }
    write.warn(match standard {
        IpAddr::V4(_) => format!(
            "{}: non-standard IP address {text:?} will be considered invalid in a future Kubernetes release: use \"{standard}\"",
            field.path()
        ),
        IpAddr::V6(_) => {
            format!("{}: IPv6 address {text:?} should be in RFC 5952 canonical format (\"{standard}\")", field.path())
        }
    });
}

/// Warns of a range that is ambiguous, or not spelt canonically.
pub fn warn_of_range(field: Field<'_>, write: &Write<'_>) {
    let text = field.text();
    let Some((address, length)) = parse_cidr(text) else { return };
    let (network, bits) = (network(address, length), if address.is_ipv4() { 32 } else { 128 });
    let warn = |why: String| write.warn(format!("{}: {why}", field.path()));
    if network != address {
        warn(format!(
            r#"CIDR value {text:?} is ambiguous in this context (should be "{network}/{length}" or "{address}/{bits}"?)"#
        ));
    }
    if format!("{address}/{length}") == text {
        return;
    }
    if address.is_ipv4() {
        warn(format!(
            r#"non-standard CIDR value {text:?} will be considered invalid in a future Kubernetes release: use "{network}/{length}""#
        ));
    } else if network == address {
        warn(format!(r#"IPv6 CIDR value {text:?} should be in RFC 5952 canonical format ("{network}/{length}")"#));
    }
}
