//! A login: discovery, registration, the user's consent, and the exchange of its code for tokens.

use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use oauth2::{AuthorizationCode, CsrfToken, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope};
use reqwest::Url;
use tokio::time::timeout;
use toolcrib_catalog::text::{self, quoted};
use toolcrib_gateway::config::OAuth;
use toolcrib_gateway::secrets;
use toolcrib_gateway::upstream::oauth::{
    Credentials, Login, LoginStore, OAuthClient, Provider, ProviderHttp,
};

use super::callback::{Callback, Redirect};
use super::provider;
use super::registration::{ClientRegistration, register};
use super::resource::{self, ResourceMetadata};
use super::scopes::ScopeSources;

/// How long the user has to consent.
const CONSENT: Duration = Duration::from_secs(600);

/// A login that is waiting for the user.
pub struct LoginFlow {
    /// Where the user consents. Always http or https.
    pub page: Url,
    grant: WantedGrant,
    http: ProviderHttp,
    store: LoginStore,
    callback: Callback,
    client: OAuthClient,
    client_secret: Option<String>,
    state: CsrfToken,
    verifier: PkceCodeVerifier,
}

/// Whom to ask, and for what.
struct WantedGrant {
    provider: Provider,
    /// The server has no metadata, so the provider's endpoints are a guess.
    is_assumed: bool,
    resource: String,
    scopes: Vec<String>,
}

impl LoginFlow {
    pub async fn begin(server: &Url, settings: &OAuth) -> anyhow::Result<Self> {
        let callback = Callback::bind(settings.callback_port).await?;
        let (http, store) = (ProviderHttp::locate(server).await, LoginStore::of(server));
        let grant = WantedGrant::discover(&http, server, &store, settings).await?;
        grant.check(&http)?;
        let ClientRegistration { client_id, client_secret } =
            grant.registration(&http, settings, &callback).await?;
        let client = grant.provider.client(&client_id, client_secret.as_deref())?;
        let client = client.set_redirect_uri(RedirectUrl::new(callback.url.clone())?);
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (page, state) = client
            .authorize_url(CsrfToken::new_random)
            .set_pkce_challenge(challenge)
            .add_extra_param("resource", &grant.resource)
            .add_scopes(grant.scopes.iter().cloned().map(Scope::new))
            .url();
        if !matches!(page.scheme(), "http" | "https") {
            bail!("its provider's login page is not an http or https URL");
        }
        Ok(Self { page, grant, http, store, callback, client, client_secret, state, verifier })
    }

    /// Waits for the browser to come back, and stores the tokens.
    pub async fn finish(self) -> anyhow::Result<()> {
        let Self { grant, http, client, client_secret, verifier, .. } = self;
        let Ok(Some(answer)) = timeout(CONSENT, self.callback.answer(self.state.into_secret())).await else {
            bail!("the browser did not come back within {} minutes; try again", CONSENT.as_secs() / 60);
        };
        let code = code(answer, &grant.provider)?;
        // A provider's error may quote what it was sent.
        secrets::add(&Vec::from_iter([&code, verifier.secret()].into_iter().chain(&client_secret).cloned()));
        let request = client
            .exchange_code(AuthorizationCode::new(code))
            .set_pkce_verifier(verifier)
            .add_extra_param("resource", grant.resource.clone());
        let tokens = request.request_async(&http).await.map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            anyhow!(
                "its provider gave no token: {}",
                text::clip(&text::one_line(&secrets::redact(&cause)), 500)
            )
        })?;
        let login = Login {
            resource: grant.resource,
            network: Some(http.network()),
            provider: grant.provider,
            client_secret,
            credentials: Credentials::new(client.client_id().to_string(), tokens, grant.scopes),
        };
        let saved = self.store.save(&login).await;
        saved.context("cannot save the login; set TOOLCRIB_STATE_DIR to a writable folder")
    }
}

impl WantedGrant {
    async fn discover(
        http: &ProviderHttp,
        server: &Url,
        store: &LoginStore,
        settings: &OAuth,
    ) -> anyhow::Result<Self> {
        let challenge = store.challenge().and(&resource::challenge(http).await?);
        let metadata = ResourceMetadata::find(http, server, &challenge).await?;
        let named = metadata.as_ref().map(ResourceMetadata::providers).unwrap_or_default();
        let found = provider::find(http, server, &named).await?;
        let (is_assumed, provider) = (found.is_none(), found.unwrap_or_else(|| provider::assumed(server)));
        let (resource, supported) = metadata.map(|it| (it.resource, it.scopes_supported)).unwrap_or_default();
        let earlier = store.load().filter(|login| login.provider.issuer == provider.issuer);
        let sources = ScopeSources {
            configured: &settings.scopes,
            granted: earlier.as_ref().map(Login::scopes).unwrap_or_default(),
            challenged: &challenge.scopes,
            supported: &supported.unwrap_or_default(),
        };
        let (resource, scopes) = (resource.unwrap_or_else(|| server.to_string()), sources.select(&provider));
        Ok(Self { provider, is_assumed, resource, scopes })
    }

    /// Fails before the user is asked, if the login cannot work. A list that a provider omits rules nothing out.
    fn check(&self, http: &ProviderHttp) -> anyhow::Result<()> {
        let lacks = |list: &Option<Vec<String>>, wanted: &str| {
            list.as_ref().is_some_and(|list| !list.iter().any(|item| item == wanted))
        };
        if lacks(&self.provider.response_types_supported, "code")
            || lacks(&self.provider.code_challenge_methods_supported, "S256")
        {
            bail!("its provider does not offer authorization codes with PKCE (S256), which MCP requires");
        }
        let tokens = Url::parse(&self.provider.token_endpoint);
        Ok(http.check(&tokens.context("its provider's token endpoint is not a URL")?)?)
    }

    async fn registration(
        &self,
        http: &ProviderHttp,
        settings: &OAuth,
        callback: &Callback,
    ) -> anyhow::Result<ClientRegistration> {
        if let Some(client_id) = settings.client_id.clone() {
            return Ok(ClientRegistration { client_id, client_secret: settings.client_secret.clone() });
        }
        register(http, &self.provider, &callback.url, &self.scopes).await.map_err(|error| {
            if self.is_assumed {
                return anyhow!("it does not offer OAuth; if it takes an API key, put that in its `headers`");
            }
            anyhow!(
                "{error}; register toolcrib with the provider, and set `oauth.client_id` and `oauth.callback_port`"
            )
        })
    }
}

/// The code in the provider's answer, if it is from the provider that was asked (RFC 9207).
fn code(answer: Redirect, provider: &Provider) -> anyhow::Result<String> {
    let Some(code) = answer.code else {
        let remedy = match answer.error.as_deref() {
            Some("invalid_scope") => "; set `oauth.scopes`, or drop those of earlier logins with --logout",
            _ => "",
        };
        let why = answer.error_description.or(answer.error).unwrap_or_default();
        bail!("its provider refused: {}{remedy}", quoted(&why));
    };
    match answer.iss {
        Some(issuer) if Some(&issuer) != provider.issuer.as_ref() => {
            bail!("issuer mismatch: the answer is from {}, which was not asked", quoted(&issuer))
        }
        None if provider.authorization_response_iss_parameter_supported == Some(true) => {
            bail!("missing required issuer: its provider promises to name itself in the answer, and did not")
        }
        _ => Ok(code),
    }
}
