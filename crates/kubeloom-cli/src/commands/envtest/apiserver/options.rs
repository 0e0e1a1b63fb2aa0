//! From the flags that are honoured to the cluster's options.

use std::fs;
use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use kubeloom::cluster::{ApiServerOptions, ServiceRanges, User};

use super::flags::{Flags, refusal};
use crate::duration;
use crate::error::{Error, Result};

const DEFAULT_PORT: u16 = 6443;
const DEFAULT_SERVICE_RANGE: &str = "10.0.0.0/24";

/// Upstream listens on every address by default.
pub fn address(flags: &Flags) -> Result<SocketAddr> {
    let ip = flags.parsed("bind-address", str::parse::<IpAddr>)?.unwrap_or(Ipv4Addr::LOCALHOST.into());
    if !ip.is_loopback() {
        return Err(refusal("bind-address", &ip.to_string(), "it listens on loopback only"));
    }
    Ok(SocketAddr::new(ip, flags.parsed("secure-port", str::parse)?.unwrap_or(DEFAULT_PORT)))
}

pub fn read(flags: &Flags) -> Result<ApiServerOptions> {
    if let Some(mode) = flags.list("authorization-mode").find(|mode| *mode != "RBAC") {
        return Err(refusal("authorization-mode", mode, "it authorizes by RBAC alone"));
    }
    if flags.all("service-account-issuer").any(str::is_empty) {
        return Err(Error::usage("--service-account-issuer cannot be empty"));
    }
    let list = |name| flags.list(name).map(String::from).collect();
    let file = |name| flags.parsed(name, |path| text_of(path.as_ref()));
    let mut options = ApiServerOptions::default();
    options.client_ca = file("client-ca-file")?;
    options.anonymous_auth = flags.switch("anonymous-auth")?.unwrap_or(true);
    options.static_tokens = flags.parsed("token-auth-file", static_tokens)?.unwrap_or_default();
    options.service_account_signing_key = file("service-account-signing-key-file")?;
    options.service_account_keys =
        flags.all("service-account-key-file").map(|path| pem(path.as_ref())).collect::<Result<_>>()?;
    options.service_account_issuers = flags.all("service-account-issuer").map(String::from).collect();
    options.service_account_jwks_uri = flags.last("service-account-jwks-uri").map(String::from);
    options.service_account_max_token_expiration =
        flags.parsed("service-account-max-token-expiration", token_limit)?.flatten();
    options.api_audiences = list("api-audiences");
    options.service_ranges = service_ranges(flags)?;
    options.enable_admission_plugins = list("enable-admission-plugins");
    options.disable_admission_plugins = list("disable-admission-plugins");
    // Named outright, the plugin insists on the `default` account, as upstream's does.
    if flags.list("disable-admission-plugins").all(|name| name != "ServiceAccount") {
        options.enable_admission_plugins.push("ServiceAccount".into());
    }
    options.tls_certificate = match (file("tls-cert-file")?, file("tls-private-key-file")?) {
        (None, None) => flags.last("cert-dir").map(|folder| certificate_in(folder.as_ref())).transpose()?,
        (Some(chain), Some(key)) => Some((chain, key)),
        _ => return Err(Error::usage("--tls-cert-file and --tls-private-key-file go together")),
    };
    Ok(options)
}

fn text_of(path: &Path) -> io::Result<String> {
    kubeloom_api::text::read(fs::File::open(path)?)
}

fn pem(path: &Path) -> Result<String> {
    text_of(path).map_err(|cause| Error::Read { path: path.into(), cause })
}

/// As upstream, it signs a certificate for itself if the folder has none.
fn certificate_in(folder: &Path) -> Result<(String, String)> {
    let [chain, key] = ["apiserver.crt", "apiserver.key"].map(|name| folder.join(name));
    if !chain.exists() && !key.exists() {
        let sign = || {
            let names = ["localhost", "127.0.0.1", "::1"].map(String::from);
            let signed = rcgen::generate_simple_self_signed(names).map_err(io::Error::other)?;
            fs::create_dir_all(folder)?;
            let mut private = fs::File::options().write(true).create_new(true).mode(0o600).open(&key)?;
            private.write_all(signed.signing_key.serialize_pem().as_bytes())?;
            fs::write(&chain, signed.cert.pem())
        };
        sign().map_err(|cause| Error::usage(format!("cannot write a certificate to {}: {cause}", folder.display())))?;
    }
    Ok((pem(&chain)?, pem(&key)?))
}

fn service_ranges(flags: &Flags) -> Result<ServiceRanges> {
    let cidr = flags.last("service-cluster-ip-range").unwrap_or(DEFAULT_SERVICE_RANGE);
    let ranges = ServiceRanges::default().with_cluster_ips(cidr);
    let ranges = ranges.map_err(|why| Error::usage(format!("cannot use --service-cluster-ip-range={cidr}: {why}")))?;
    let with_ports = |text: &str| {
        let ports = port_range(text).ok_or("it is no range of ports, such as 30000-32767")?;
        ranges.clone().with_node_ports(ports).map_err(|why| why.to_string())
    };
    Ok(flags.parsed("service-node-port-range", with_ports)?.unwrap_or(ranges))
}

fn token_limit(text: &str) -> std::result::Result<Option<Duration>, &'static str> {
    match duration::parse(text)? {
        Duration::ZERO => Ok(None),
        limit if limit < Duration::from_hours(1) => Err("it has to be an hour or more"),
        limit => Ok(Some(limit)),
    }
}

/// `30000-32767`, `30000+2767` or `30000`.
fn port_range(text: &str) -> Option<RangeInclusive<u16>> {
    let (low, other) = text.split_once(['-', '+']).unwrap_or((text, text));
    let (low, other) = (low.parse::<u16>().ok()?, other.parse().ok()?);
    Some(low..=if text.contains('+') { low.checked_add(other)? } else { other })
}

/// Each row has a token, a name, a uid and perhaps groups.
fn static_tokens(path: &str) -> io::Result<Vec<(String, User)>> {
    let text = text_of(path.as_ref())?;
    let rows = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records();
    let read = |(number, row): (usize, csv::Result<csv::StringRecord>)| match Vec::from_iter(&row?)[..] {
        [token, name, uid, ref rest @ ..] => {
            let mut user = User::new(name, rest.iter().take(1).flat_map(|groups| groups.split(',')));
            user.uid = uid.into();
            Ok((token.to_owned(), user))
        }
        _ => Err(io::Error::other(format!("row {number} needs a token, a user and a uid, with commas between"))),
    };
    (1..).zip(rows).map(read).filter(|row| !matches!(row, Ok((token, _)) if token.is_empty())).collect()
}
