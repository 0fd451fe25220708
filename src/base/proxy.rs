//! Which proxy a request goes through, by curl's reading of the variables.
//!
//! ureq's own reading prefers `all_proxy`, takes any variable for any scheme, and connects directly if it does not
//! understand the value.

use std::{env, io, net::IpAddr};

use ureq::{Proxy, ProxyProtocol, http::Uri};

/// curl's port for a plain proxy that names none. ureq's would be 80.
const USUAL_PORT: u16 = 1080;

/// `None` for a direct connection. A proxy that can't be used is an error, and never a reason to go without.
pub fn for_url(url: &Uri) -> io::Result<Option<Proxy>> {
    let own = format!("{}_proxy", url.scheme_str().unwrap_or_default());
    let Some((name, value)) = variable(&own).or_else(|| variable("all_proxy")) else { return Ok(None) };
    if variable("no_proxy").is_some_and(|(_, list)| is_listed(url.host().unwrap_or_default(), &list)) {
        return Ok(None);
    }
    // The value is not repeated, since it may hold a password.
    let unusable = format!("{name} must look like http://HOST:PORT or socks5h://HOST:PORT");
    parse(&value).map(Some).map_err(|_| io::Error::new(io::ErrorKind::InvalidInput, unusable))
}

/// The name and value of the variable in small letters, or else in capitals. An empty one counts as unset.
fn variable(name: &str) -> Option<(String, String)> {
    [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| {
        let value = env::var_os(&name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then_some((name, value))
    })
}

fn parse(value: &str) -> Result<Proxy, ureq::Error> {
    let proxy = Proxy::new(value)?;
    let authority = proxy.uri().authority().ok_or(ureq::Error::InvalidProxyUrl)?;
    match authority.port() {
        Some(_) => Ok(proxy),
        // What follows the host is no port.
        None if !authority.as_str().ends_with(authority.host()) => Err(ureq::Error::InvalidProxyUrl),
        None if proxy.protocol() == ProxyProtocol::Http => Proxy::new(&format!("{authority}:{USUAL_PORT}")),
        None => Ok(proxy),
    }
}

/// Whether a `no_proxy` list has the host: by its name, a domain above it, its address or its network.
fn is_listed(host: &str, list: &str) -> bool {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    let has_host = |entry: &str| match host.parse() {
        Ok(address) => is_in_network(address, entry).unwrap_or(false),
        Err(_) => {
            let domain = entry.strip_prefix("*.").unwrap_or(entry).trim_matches('.').to_ascii_lowercase();
            host.strip_suffix(&domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        }
    };
    list == "*" || list.split([',', ' ', '\t']).any(has_host)
}

/// `None` unless `network` is an address of the same family, with or without `/BITS`.
fn is_in_network(address: IpAddr, network: &str) -> Option<bool> {
    let (first, bits) = network.split_once('/').map_or((network, None), |(first, bits)| (first, Some(bits)));
    let (difference, width) = match (address, first.trim_matches(['[', ']']).parse().ok()?) {
        (IpAddr::V4(one), IpAddr::V4(other)) => (u128::from(one.to_bits() ^ other.to_bits()), u32::BITS),
        (IpAddr::V6(one), IpAddr::V6(other)) => (one.to_bits() ^ other.to_bits(), u128::BITS),
        _ => return None,
    };
    let free_bits = width.checked_sub(bits.map_or(Ok(width), str::parse).ok()?)?;
    Some(difference.unbounded_shr(free_bits) == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_lists_domains_addresses_and_networks() {
        for (host, list, expected) in [
            ("hub.example.com", "*", true),
            ("hub.example.com", "other.org, EXAMPLE.com", true),
            ("example.com.", "other.org .example.com", true),
            ("hub.example.com", "*.example.com", true),
            ("notexample.com", "example.com", false),
            ("example.com", "hub.example.com,,.", false),
            ("10.1.2.3", "10.0.0.0/8", true),
            ("11.1.2.3", "10.0.0.0/8,1.2.3,11.1.2.3/33,::/0", false),
            ("[fd00::1]", "fd00::/16", true),
            ("[::1]", "0:0::1", true),
        ] {
            assert_eq!(is_listed(host, list), expected, "{host} in {list}");
        }
    }

    #[test]
    fn a_proxy_has_curls_port_and_a_broken_one_is_refused() {
        let proxy = parse("http://dev:p%40ss@proxy.example/").unwrap();
        assert_eq!((proxy.host(), proxy.port(), proxy.password()), ("proxy.example", 1080, Some("p@ss")));
        assert_eq!(parse("proxy.example:80").unwrap().port(), 80);
        for broken in ["ftp://proxy.example", "http://proxy.example:99999", "http://", "two words"] {
            assert!(parse(broken).is_err(), "{broken}");
        }
    }
}
