//! OAuth to remote servers: reaching a provider safely, and keeping the tokens of a login private and fresh.

mod challenge;
mod http;
mod login;
mod network;
mod provider;
mod renew;
mod store;

pub use challenge::Challenge;
pub use http::{ProviderHttp, ProviderReply, Unreachable};
pub use login::{Credentials, Login, has_own_credentials};
pub use network::Network;
pub use provider::{OAuthClient, Provider};
pub use store::LoginStore;
