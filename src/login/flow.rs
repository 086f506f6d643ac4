//! A login: discovery, registration, the user's consent, and the exchange of its code for tokens.

use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationRequest, AuthorizationSession,
    CredentialStore, InMemoryCredentialStore,
};
use tokio::time::timeout;
use toolcrib_catalog::text;

use super::callback::Callback;
use toolcrib_gateway::config::OAuth;
use toolcrib_gateway::upstream::oauth::{Login, LoginStore};

/// How long the user has to consent.
const CONSENT: Duration = Duration::from_secs(600);

/// A login that is waiting for the user.
pub struct LoginFlow {
    /// Where the user consents. Always http or https.
    pub page: Url,
    server: Url,
    session: AuthorizationSession,
    callback: Callback,
    provider: AuthorizationMetadata,
    client_secret: Option<String>,
    memory: InMemoryCredentialStore,
}

impl LoginFlow {
    pub async fn begin(server: &Url, settings: &OAuth) -> anyhow::Result<Self> {
        let failed = |error| explain(&error, server);
        let callback = Callback::bind(settings.callback_port).await?;
        let memory = InMemoryCredentialStore::new();
        let mut manager = AuthorizationManager::new(server.clone()).await.map_err(failed)?;
        manager.set_credential_store(memory.clone());
        let found = manager
            .resolve_metadata()
            .await
            .map_err(|error| anyhow!("{}; check its `url`", failed(error)))?;
        manager.set_metadata(found.metadata.clone());

        let scopes = match settings.scopes.as_slice() {
            [] => manager.select_scopes(None, &[]),
            chosen => chosen.to_vec(),
        };
        let (client_id, client_secret) = match &settings.client_id {
            Some(id) => (id.clone(), settings.client_secret.clone()),
            None => {
                let scopes = Vec::from_iter(scopes.iter().map(String::as_str));
                match manager.register_client("toolcrib", &callback.url, &scopes).await {
                    Ok(client) => (client.client_id, client.client_secret),
                    Err(_) if !found.source.is_discovered() => {
                        bail!("it does not offer OAuth; if it takes an API key, put that in its `headers`")
                    }
                    Err(error) => bail!(
                        "{}; register toolcrib with the provider, and set `oauth.client_id` and \
                         `oauth.callback_port`",
                        failed(error)
                    ),
                }
            }
        };
        let mut request =
            AuthorizationRequest::new(&callback.url).with_scopes(scopes).with_preregistered_client(client_id);
        request.client_secret = client_secret.clone();
        let session =
            AuthorizationSession::new(manager, request).await.map_err(|(_, error)| failed(error))?;
        let page = Url::parse(session.get_authorization_url())
            .ok()
            .filter(|page| matches!(page.scheme(), "http" | "https"))
            .context("its provider's login page is not an http or https URL")?;
        Ok(Self {
            page,
            server: server.clone(),
            session,
            callback,
            provider: found.metadata,
            client_secret,
            memory,
        })
    }

    /// Waits for the browser to come back, and stores the tokens.
    pub async fn finish(self) -> anyhow::Result<()> {
        let sent =
            |name| self.page.query_pairs().filter(|(key, _)| key == name).last().map(|(_, value)| value);
        let (state, resource) =
            sent("state").zip(sent("resource")).context("the login request is incomplete")?;
        let Ok(Some(answer)) = timeout(CONSENT, self.callback.answer(state.to_string())).await else {
            bail!("the browser did not come back within {} minutes; try again", CONSENT.as_secs() / 60);
        };
        let Some(code) = answer.code else {
            let why = answer.error_description.or(answer.error).unwrap_or_default();
            bail!("its provider refused: {}", text::quoted(&why));
        };
        // rmcp logs it, and a provider's error may quote it.
        toolcrib_gateway::secrets::add(std::slice::from_ref(&code));
        let failed = |error| explain(&error, &self.server);
        self.session
            .handle_callback_with_issuer(&code, &state, answer.iss.as_deref())
            .await
            .map_err(failed)?;
        let login = Login {
            resource: resource.into_owned(),
            provider: self.provider,
            client_secret: self.client_secret,
            credentials: self.memory.load().await.map_err(failed)?.context("its provider gave no token")?,
        };
        let saved = LoginStore::of(&self.server).save(&login).await;
        saved.context("cannot save the login; set TOOLCRIB_STATE_DIR to a writable folder")
    }
}

/// rmcp's words without the server's query, which may hold a key.
fn explain(error: &AuthError, server: &Url) -> anyhow::Error {
    let root = anyhow::Chain::new(error).skip(1).last().map(|cause| format!(": {cause}"));
    let mut words = format!("{error}{}", root.unwrap_or_default());
    if let Some(query) = server.query() {
        words = words.replace(&format!("?{query}"), "");
    }
    anyhow!(text::clip(&text::one_line(&words), 500))
}
