//! Where Services' cluster IPs and node ports come from.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;

use crate::formats::parse_cidr;

/// Where Services' cluster IPs and node ports come from: by default, `10.96.0.0/16` and 30000 to 32767.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceRanges {
    network: Ipv4Addr,
    prefix: u32,
    node_ports: RangeInclusive<u16>,
}

/// Why a range cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RangeError {
    /// It is not an address and a prefix length.
    #[error("{0:?} is not a CIDR, such as 10.0.0.0/24")]
    NotCidr(String),
    /// It is, or includes, an IPv6 range.
    #[error("Services get IPv4 addresses only: give one range, such as 10.0.0.0/24")]
    NotIpv4,
    /// It has fewer than eight addresses.
    #[error("the range is too small: its prefix may be /29 at most")]
    TooSmall,
    /// It has no ports.
    #[error("the range has no ports: give the lowest first, from 1 on")]
    NoPorts,
}

impl Default for ServiceRanges {
    fn default() -> Self {
        Self { network: Ipv4Addr::new(10, 96, 0, 0), prefix: 16, node_ports: 30_000..=32_767 }
    }
}

impl ServiceRanges {
    /// The same with cluster IPs from `cidr`, such as `10.0.0.0/24`.
    ///
    /// # Errors
    ///
    /// When it is not one IPv4 range of eight addresses or more.
    pub fn with_cluster_ips(self, cidr: &str) -> Result<Self, RangeError> {
        let parse = |cidr: &str| parse_cidr(cidr).ok_or_else(|| RangeError::NotCidr(cidr.into()));
        match cidr.split(',').map(parse).collect::<Result<Vec<_>, _>>()?[..] {
            [(IpAddr::V4(_), 30..)] => Err(RangeError::TooSmall),
            [(IpAddr::V4(address), prefix)] => {
                let prefix = u32::from(prefix);
                Ok(Self { network: address & Ipv4Addr::from_bits(!(u32::MAX >> prefix)), prefix, ..self })
            }
            _ => Err(RangeError::NotIpv4),
        }
    }

    /// The same with these node ports.
    ///
    /// # Errors
    ///
    /// When there are none.
    pub fn with_node_ports(self, node_ports: RangeInclusive<u16>) -> Result<Self, RangeError> {
        if node_ports.is_empty() || node_ports.contains(&0) {
            Err(RangeError::NoPorts)
        } else {
            Ok(Self { node_ports, ..self })
        }
    }

    /// The range of cluster IPs, as a CIDR.
    pub fn cidr(&self) -> String {
        format!("{}/{}", self.network, self.prefix)
    }

    /// The first cluster IP, which is that of the Service `kubernetes`.
    pub fn api_server_ip(&self) -> Ipv4Addr {
        self.address(1)
    }

    pub(crate) fn address(&self, host: i64) -> Ipv4Addr {
        Ipv4Addr::from_bits(self.network.to_bits() | host as u32)
    }

    /// Its place among the [`Self::hosts`], if it is in the range.
    pub(crate) fn host_of(&self, address: Ipv4Addr) -> i64 {
        (address.to_bits() ^ self.network.to_bits()).into()
    }

    /// All but the network's own address and that of its broadcasts.
    pub(crate) fn hosts(&self) -> RangeInclusive<i64> {
        1..=i64::from(u32::MAX >> self.prefix) - 1
    }

    pub(crate) fn node_ports(&self) -> RangeInclusive<i64> {
        (*self.node_ports.start()).into()..=(*self.node_ports.end()).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_one_ipv4_network() {
        let with = |cidr| ServiceRanges::default().with_cluster_ips(cidr);
        let ranges = with("10.0.0.77/24").unwrap();
        assert_eq!((ranges.cidr().as_str(), ranges.hosts()), ("10.0.0.0/24", 1..=254));
        assert_eq!(with("0.0.0.0/0").unwrap().api_server_ip(), Ipv4Addr::new(0, 0, 0, 1));
        assert!(matches!(with("10.0.0.0/32"), Err(RangeError::TooSmall)));
        assert!(matches!(with("10.0.0.0/24,fd00::/108"), Err(RangeError::NotIpv4)));
        assert!(matches!(with("10.0.0.0"), Err(RangeError::NotCidr(_))));
    }
}
