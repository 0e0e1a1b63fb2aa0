//! IP addresses and networks.

use std::net::{IpAddr, Ipv6Addr};

use ipnet::IpNet;
use kubeloom_api::ip::{is_link_local_multicast, is_link_local_unicast};

use super::arguments::argument;
use super::{Arguments, BOOL, INT, Library, Price, STRING};
use crate::meter::Failure;
use crate::types::Type;
use crate::value::{CIDR, IP, Outcome, Value, quoted};

const ADDRESS: Type = Type::opaque(IP);
const NETWORK: Type = Type::opaque(CIDR);
const BAD_NETWORK: &str = "network address parse error during conversion from string";

pub fn declare(library: &mut Library) {
    library.function("ip", [STRING], ADDRESS, |call| address(call, 0).map(Value::Ip)).priced(Price::Scan);
    library.function("isIP", [STRING], BOOL, |call| Ok(Value::Bool(address(call, 0).is_ok()))).priced(Price::Scan);
    library
        .function("ip.isCanonical", [STRING], BOOL, |call| {
            Ok(Value::Bool(address(call, 0)?.to_string() == call.text(0)?))
        })
        .priced(Price::Canonical);
    library.method("family", [ADDRESS], INT, |call| Ok(Value::Int(if address(call, 0)?.is_ipv4() { 4 } else { 6 })));
    library.method("isUnspecified", [ADDRESS], BOOL, |call| test(call, IpAddr::is_unspecified));
    library.method("isLoopback", [ADDRESS], BOOL, |call| test(call, IpAddr::is_loopback));
    library.method("isLinkLocalMulticast", [ADDRESS], BOOL, |call| test(call, is_link_local_multicast));
    library.method("isLinkLocalUnicast", [ADDRESS], BOOL, |call| test(call, is_link_local_unicast));
    library.method("isGlobalUnicast", [ADDRESS], BOOL, |call| test(call, is_global_unicast));

    library.function("cidr", [STRING], NETWORK, |call| network(call, 0).map(Value::Cidr)).priced(Price::Scan);
    library.function("isCIDR", [STRING], BOOL, |call| Ok(Value::Bool(network(call, 0).is_ok()))).priced(Price::Scan);
    library.method("ip", [NETWORK], ADDRESS, |call| Ok(Value::Ip(network(call, 0)?.addr())));
    library.method("masked", [NETWORK], NETWORK, |call| Ok(Value::Cidr(network(call, 0)?.trunc())));
    library.method("prefixLength", [NETWORK], INT, |call| Ok(Value::Int(network(call, 0)?.prefix_len().into())));
    for (parses, ip, cidr) in [(true, STRING, STRING), (false, ADDRESS, NETWORK)] {
        library
            .method("containsIP", [NETWORK, ip], BOOL, contains_address)
            .priced(Price::Network { is_cidr: false, parses });
        library
            .method("containsCIDR", [NETWORK, cidr], BOOL, contains_network)
            .priced(Price::Network { is_cidr: true, parses });
    }
}

fn test<'a>(call: &Arguments<'_, 'a>, holds: fn(&IpAddr) -> bool) -> Outcome<'a> {
    argument!(call, 0, Value::Ip(address) => Value::Bool(holds(address)))
}

fn is_global_unicast(address: &IpAddr) -> bool {
    let is_broadcast = matches!(address, IpAddr::V4(own) if own.is_broadcast());
    !(is_broadcast
        || address.is_unspecified()
        || address.is_loopback()
        || address.is_multicast()
        || is_link_local_unicast(address))
}

fn contains_address<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    // Upstream loses the reason why an address does not parse.
    Ok(Value::Bool(network(call, 0)?.contains(&address(call, 1).map_err(|_| Failure::no_overload())?)))
}

fn contains_network<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    Ok(Value::Bool(network(call, 0)?.contains(&network(call, 1)?)))
}

fn is_mapped(address: IpAddr) -> bool {
    address.to_canonical() != address
}

fn has_zone(text: &str) -> bool {
    text.split_once('%').is_some_and(|(address, zone)| !zone.is_empty() && address.parse::<Ipv6Addr>().is_ok())
}

/// The argument at `index`, which is an address or spells one.
fn address(call: &Arguments<'_, '_>, index: usize) -> Result<IpAddr, Failure> {
    if let Value::Ip(address) = call.value(index)? {
        return Ok(*address);
    }
    let text = call.text(index)?;
    Err(Failure::Error(match text.parse() {
        Ok(address) if !is_mapped(address) => return Ok(address),
        Ok(_) => format!("IPv4-mapped IPv6 address {} is not allowed", quoted(text)),
        Err(_) if has_zone(text) => format!("IP address {} with zone value is not allowed", quoted(text)),
        Err(_) => format!("IP Address {} parse error during conversion from string: {}", quoted(text), flaw(text)),
    }))
}

fn network(call: &Arguments<'_, '_>, index: usize) -> Result<IpNet, Failure> {
    if let Value::Cidr(network) = call.value(index)? {
        return Ok(*network);
    }
    let text = call.text(index)?;
    Err(Failure::Error(match parse_network(text) {
        Ok(network) if !is_mapped(network.addr()) => return Ok(network),
        Ok(_) => format!("{BAD_NETWORK}: IPv4-mapped IPv6 address {} is not allowed", quoted(text)),
        Err(why) => format!("{BAD_NETWORK}: {BAD_NETWORK}: netip.ParsePrefix({}): {why}", quoted(text)),
    }))
}

fn parse_network(text: &str) -> Result<IpNet, String> {
    let (address, bits) = text.rsplit_once('/').ok_or("no '/'")?;
    if has_zone(address) {
        return Err("IPv6 zones cannot be present in a prefix".into());
    }
    let address = address.parse().map_err(|_| flaw(address))?;
    let length = bits.parse::<u64>().ok().filter(|length| length.to_string() == bits);
    let length = length.ok_or_else(|| format!("bad bits after slash: {}", quoted(bits)))?;
    length
        .try_into()
        .ok()
        .and_then(|length| IpNet::new(address, length).ok())
        .ok_or("prefix length out of range".into())
}

/// Why `text` is no address: for IPv4 in upstream's words.
fn flaw(text: &str) -> String {
    let in_field = |(index, field): (usize, &str)| {
        let digits = &field[..field.bytes().take_while(u8::is_ascii_digit).count()];
        let at = |offset: usize| {
            quoted(&text[text.split('.').take(index).map(|own| own.len() + 1).sum::<usize>() + offset..])
        };
        match digits.parse::<u8>() {
            _ if index == 4 => Some("IPv4 address too long".to_owned()),
            _ if digits.len() > 1 && digits.starts_with('0') => {
                Some("IPv4 field has octet with leading zero".to_owned())
            }
            Err(_) if !digits.is_empty() => Some("IPv4 field has value >255".to_owned()),
            _ if digits != field => Some(format!("unexpected character (at {})", at(digits.len()))),
            Err(_) => Some("IPv4 field must have at least one digit".to_owned()),
            Ok(_) => None,
        }
    };
    let why = match text.chars().find(|letter| ".:".contains(*letter)) {
        Some('.') => text.split('.').enumerate().find_map(in_field).unwrap_or("IPv4 address too short".into()),
        _ => "unable to parse IP".into(),
    };
    format!("ParseAddr({}): {why}", quoted(text))
}
