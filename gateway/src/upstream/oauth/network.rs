//! How far inside the user's network an address is. A server names its provider, so it may name none that is
//! further inside than it is itself.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use reqwest::Url;
use serde::{Deserialize, Serialize};

/// A proxy resolves names itself, so these have to be known without their addresses.
const CLOUD_METADATA: [&str; 3] = ["metadata", "metadata.google.internal", "metadata.azure.internal"];

/// From the outside inwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Network {
    /// The internet.
    Public,
    /// A company's or a home's.
    Private,
    /// This machine.
    Loopback,
    /// Link-local, multicast and the like, where a cloud keeps its credentials and no provider is.
    Reserved,
}

impl Network {
    /// Whether a server on this network may send toolcrib to `other`.
    pub(super) fn may_name(self, other: Self) -> bool {
        other == Self::Public || (other <= self && self != Self::Reserved)
    }

    /// As far as the URL itself tells: any other name counts as public until it is resolved.
    pub(super) fn of_url(url: &Url) -> Self {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        match host.trim_matches(['[', ']']).parse() {
            Ok(address) => Self::of(address),
            Err(_) if host == "localhost" || host.ends_with(".localhost") => Self::Loopback,
            Err(_) if CLOUD_METADATA.contains(&host) => Self::Reserved,
            Err(_) => Self::Public,
        }
    }

    pub(super) fn of(address: IpAddr) -> Self {
        match address {
            IpAddr::V4(address) => Self::of_v4(address),
            IpAddr::V6(address) => Self::of_v6(address),
        }
    }

    fn of_v4(address: Ipv4Addr) -> Self {
        match address.octets() {
            [127, ..] => Self::Loopback,
            [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [100, 64..=127, ..] => Self::Private,
            [0, ..] | [169, 254, ..] | [198, 18 | 19, ..] | [224..=255, ..] => Self::Reserved,
            _ => Self::Public,
        }
    }

    fn of_v6(address: Ipv6Addr) -> Self {
        let of_v4 = |high: u16, low: u16| Self::of_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
        match address.segments() {
            [0, 0, 0, 0, 0, 0, 0, 1] => Self::Loopback,
            // IPv4 inside IPv6: compatible or mapped, NAT64, and 6to4.
            [0, 0, 0, 0, 0, 0 | 0xffff, high, low]
            | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
            | [0x2002, high, low, ..] => of_v4(high, low),
            [0xfc00..=0xfdff, ..] => Self::Private,
            [0xfe80..=0xffff, ..] | [0x2001, 0, ..] | [0x64, 0xff9b, 1, ..] => Self::Reserved,
            _ => Self::Public,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Network::{self, *};

    #[test]
    fn a_host_is_placed_however_it_is_spelled() {
        for (network, hosts) in [
            (Public, "example.com 192.0.2.1 172.32.0.1 [2001:db8::1] [64:ff9b::c000:201]"),
            (
                Private,
                "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 [fd00::1] [::ffff:10.0.0.1] [2002:a00:1::]",
            ),
            (Loopback, "LOCALHOST. app.localhost 127.1 2130706433 [::1] [::ffff:127.0.0.1]"),
            (Reserved, "169.254.0.1 0.0.0.0 224.0.0.1 [::] [fe80::1]"),
        ] {
            for host in hosts.split(' ') {
                assert_eq!(Network::of_url(&format!("http://{host}").parse().unwrap()), network, "{host}");
            }
        }
    }

    #[test]
    fn a_server_names_nothing_further_inside_than_itself() {
        let all = [Public, Private, Loopback, Reserved];
        let named = |server: Network| Vec::from_iter(all.into_iter().filter(|&other| server.may_name(other)));
        assert_eq!(all.map(named), [&all[..1], &all[..2], &all[..3], &all[..1]]);
    }
}
