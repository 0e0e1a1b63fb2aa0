//! Classes of IP address that validation and CEL must agree on.

use std::net::IpAddr;

/// Whether it is in 169.254.0.0/16 or fe80::/10.
pub fn is_link_local_unicast(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// Whether it is in 224.0.0.0/24, or is an IPv6 multicast address whose scope is the link.
pub fn is_link_local_multicast(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    }
}
