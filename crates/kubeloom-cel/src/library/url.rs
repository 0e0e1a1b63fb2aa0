//! URLs, read as Go reads them: nothing is normalised, and a path alone is one too.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::arguments::argument;
use super::{Arguments, BOOL, Library, Price, STRING};
use crate::meter::Failure;
use crate::types::Type;
use crate::value::{List, MapBuilder, Outcome, URL, Url, Value, quoted};

/// What is escaped in a path that was not well escaped to begin with.
const PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'$')
    .remove(b'&')
    .remove(b'+')
    .remove(b',')
    .remove(b'/')
    .remove(b':')
    .remove(b';')
    .remove(b'=')
    .remove(b'@');

pub fn declare(library: &mut Library) {
    const OWN: [Type; 1] = [Type::opaque(URL)];
    library.function("url", [STRING], Type::opaque(URL), to_url).priced(Price::Rewrite);
    library.function("isURL", [STRING], BOOL, |call| Ok(Value::Bool(is_url(call.text(0)?))));
    library.method("getScheme", OWN, STRING, |call| part(call, |url| &url.scheme));
    library.method("getHost", OWN, STRING, |call| part(call, |url| &url.host));
    library.method("getHostname", OWN, STRING, |call| {
        part(call, |url| {
            let (name, _) = split_port(&url.host);
            name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name)
        })
    });
    library.method("getPort", OWN, STRING, |call| part(call, |url| split_port(&url.host).1));
    library.method("getEscapedPath", OWN, STRING, |call| part(call, |url| &url.path));
    library.method("getQuery", OWN, Type::map(STRING, Type::list(STRING)), query);
}

fn part<'a>(call: &Arguments<'_, 'a>, of: fn(&Url) -> &str) -> Outcome<'a> {
    Value::text(argument!(call, 0, Value::Url(url) => of(url))?, call.meter)
}

fn to_url<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let text = call.text(0)?;
    let (located, fragment) = text.split_once('#').unwrap_or((text, ""));
    let url = parse_request(text).and_then(|_| {
        let fragment = decode(fragment).map(|_| fragment.to_owned());
        parse(located, false).and_then(|url| Ok(Url { fragment: fragment?, ..url })).map_err(|why| refusal(text, &why))
    });
    url.map(|url| Value::Url(Arc::new(url)))
        .map_err(|why| Failure::Error(format!("URL parse error during conversion from string: {why}")))
}

/// Whether `text` is an absolute URL or path, as `isURL` and a schema's format `uri` both ask.
pub fn is_url(text: &str) -> bool {
    parse_request(text).is_ok()
}

/// Whether `text` is such a URL with a scheme and a host.
pub fn is_url_with_host(text: &str) -> bool {
    parse_request(text).is_ok_and(|url| !url.scheme.is_empty() && !url.host.is_empty())
}

/// Reads what a request may name: an absolute URL or path, in which `#` means nothing special.
pub(super) fn parse_request(text: &str) -> Result<Url, String> {
    parse(text, true).map_err(|why| refusal(text, &why))
}

fn refusal(text: &str, why: &str) -> String {
    format!("parse {}: {why}", quoted(text))
}

fn parse(text: &str, is_request: bool) -> Result<Url, String> {
    match text {
        _ if text.contains(|letter: char| letter.is_ascii_control()) => {
            return Err("net/url: invalid control character in URL".into());
        }
        "" if is_request => return Err("empty url".into()),
        "*" => return Ok(Url { path: text.into(), ..Url::default() }),
        _ if text.starts_with(':') => return Err("missing protocol scheme".into()),
        _ => {}
    }
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic()) && stranger(scheme, "+-.").is_none()
    };
    let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
    let (mut rest, query) = rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query.to_owned())));
    let mut url = Url { scheme: scheme.to_ascii_lowercase(), query, ..Url::default() };
    if !rest.starts_with('/') {
        return if scheme.is_empty() {
            Err("invalid URI for request".into())
        } else {
            Ok(Url { opaque: rest.into(), ..url })
        };
    }
    if let Some(after) =
        rest.strip_prefix("//").filter(|after| !scheme.is_empty() || !(is_request || after.starts_with('/')))
    {
        let authority;
        (authority, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
        let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
        url.host = parse_host(host)?;
        if user.is_some_and(|user| stranger(user, "-._:~!$&'()*+,;=%@").is_some()) {
            return Err("net/url: invalid userinfo".into());
        }
        url.user = user.map(decode).transpose()?;
    }
    decode(rest)?;
    url.path = match stranger(rest, "-_.~$&+,/:;=@!'()*[]%") {
        Some(_) => percent_encode(&percent_decode_str(rest).collect::<Vec<_>>(), PATH).to_string(),
        None => rest.into(),
    };
    Ok(url)
}

/// The first character that is no ASCII letter or digit, nor among `signs`.
fn stranger(text: &str, signs: &str) -> Option<char> {
    text.chars().find(|letter| !letter.is_ascii_alphanumeric() && !signs.contains(*letter))
}

fn split_port(host: &str) -> (&str, &str) {
    host.rsplit_once(':').filter(|(_, port)| port.bytes().all(|digit| digit.is_ascii_digit())).unwrap_or((host, ""))
}

/// Whatever stands before the last `[` is dropped, as Go drops it.
fn parse_host(host: &str) -> Result<String, String> {
    let Some(open) = host.rfind('[') else {
        check_port(host.rfind(':').map_or("", |colon| &host[colon..]))?;
        return decode_host(host, |byte| !byte.is_ascii());
    };
    let close = host.rfind(']').ok_or("missing ']' in host")?;
    let port = &host[close + 1..];
    check_port(port)?;
    let literal = host.get(open + 1..close).unwrap_or_default();
    let (address, zone) = literal.split_at(literal.find("%25").unwrap_or(literal.len()));
    let address = decode_host(address, |byte| !byte.is_ascii())?;
    let zone = decode_host(zone, |byte| byte == b' ' || is_of_host(byte.into()))?;
    let malformed = |why| Err(format!("invalid host: ParseAddr({}): {why}", quoted(&format!("{address}{zone}"))));
    match address.parse() {
        Ok(IpAddr::V6(_)) if zone == "%" => malformed("zone must be a non-empty string"),
        Ok(IpAddr::V6(_)) => Ok(format!("[{address}{zone}]{port}")),
        Ok(IpAddr::V4(_)) => Err("invalid IP-literal".into()),
        Err(_) => malformed("unable to parse IP"),
    }
}

/// `port` is empty, or has its colon.
fn check_port(port: &str) -> Result<(), String> {
    if split_port(port).0.is_empty() { Ok(()) } else { Err(format!("invalid port {} after host", quoted(port))) }
}

fn is_of_host(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-_.~!$&'()*+,;=:[]<>\"%".contains(letter)
}

/// Decodes a name, an address or a zone. Each may escape `%`, and the bytes that `may_be_escaped`.
fn decode_host(part: &str, may_be_escaped: fn(u8) -> bool) -> Result<String, String> {
    if let Some(letter) = part.chars().find(|letter| letter.is_ascii() && !is_of_host(*letter)) {
        return Err(format!("invalid character {} in host name", quoted(&letter.to_string())));
    }
    let decoded = decode(part)?;
    let mut escapes = part.match_indices('%').filter_map(|(at, _)| part.get(at..at + 3));
    match escapes.find(|escape| !percent_decode_str(escape).all(|byte| byte == b'%' || may_be_escaped(byte))) {
        Some(escape) => Err(format!("invalid URL escape {}", quoted(escape))),
        None => Ok(decoded),
    }
}

fn decode(text: &str) -> Result<String, String> {
    let mut escapes = text.match_indices('%').map(|(at, _)| &text[at..text.ceil_char_boundary(at + 3)]);
    match escapes.find(|escape| escape.bytes().filter(u8::is_ascii_hexdigit).count() < 2) {
        Some(escape) => Err(format!("invalid URL escape {}", quoted(escape))),
        None => Ok(percent_decode_str(text).decode_utf8_lossy().into_owned()),
    }
}

/// Pairs that are malformed are left out.
fn query<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let query = argument!(call, 0, Value::Url(url) => url.query.as_deref().unwrap_or_default())?;
    call.meter.build(query.len())?;
    let (mut grouped, mut map) = (BTreeMap::<_, Vec<_>>::new(), MapBuilder::default());
    for pair in query.replace('+', " ").split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if let (Ok(key), Ok(value)) = (decode(key), decode(value)) {
            grouped.entry(key).or_default().push(Ok(value.into()));
        }
    }
    for (key, values) in grouped {
        map.set(key.into(), Some(List::collect(values, call.meter)?), call.meter)?;
    }
    map.finish().map(Value::Map)
}
