//! `--address`

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use socket2::SockRef;
use tokio::net::{TcpListener, TcpSocket};

use crate::error::{Error, Result};
use crate::print;

const BACKLOG: u32 = 1024;

/// In kubectl's order, which is that of their text.
pub struct Addresses(BTreeMap<String, Address>);

struct Address {
    ip: IpAddr,
    /// Of the two that `localhost` stands for, one is enough.
    is_required: bool,
}

impl Addresses {
    pub fn parse(texts: &[String]) -> Result<Self> {
        let mut addresses = BTreeMap::new();
        for text in texts {
            if text == "localhost" {
                for ip in [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()] {
                    addresses.entry(ip.to_string()).or_insert(Address { ip, is_required: false });
                }
            } else {
                let unfit = |_| Error::usage(format!("--address takes IP addresses or localhost, and not {text:?}"));
                let ip = text.parse::<IpAddr>().map_err(unfit)?.to_canonical();
                addresses.insert(text.clone(), Address { ip, is_required: true });
            }
        }
        Ok(Self(addresses))
    }

    /// The listeners that could be had, and whether those are enough. For 0, all take the port that the first is given.
    pub fn bind(&self, mut port: u16) -> (Vec<(TcpListener, SocketAddr)>, bool) {
        let (mut bound, mut failed) = (Vec::new(), Vec::new());
        for address in self.0.values() {
            match listen((address.ip, port).into()) {
                Ok((listener, local)) => {
                    port = local.port();
                    bound.push((listener, local));
                }
                Err(cause) => failed.push((address, cause)),
            }
        }
        let optional = self.0.values().filter(|it| !it.is_required).count();
        let is_whole = failed.iter().all(|(it, _)| !it.is_required) && (failed.is_empty() || failed.len() < optional);
        // With only ::1, a client of 127.0.0.1 would reach whatever holds the port there.
        for (address, cause) in failed.iter().filter(|(_, cause)| !is_whole || cause.kind() == io::ErrorKind::AddrInUse)
        {
            print::warning(format_args!("cannot listen on {}: {cause}", SocketAddr::from((address.ip, port))));
        }
        (bound, is_whole)
    }
}

fn listen(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    if address.is_ipv6() {
        SockRef::from(&socket).set_only_v6(true)?;
    }
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    let local = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, local))
}
