//! Sending a conversation, for as many attempts as it takes and no more than it may cost.

use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use reqwest::blocking::Client;
use reqwest::redirect::Policy;
use serde_json::{Value, json};
use toolcrib_audit::tax::ChatModel;
use toolcrib_catalog::export::Dialect;
use toolcrib_catalog::tokens;
use toolcrib_gateway::secrets::Place;

use super::conversation::{Conversation, LlmReply};
use super::endpoint::{Api, LlmEndpoint};
use super::failure::{AttemptFailure, LlmError};
use super::spending::{Account, Billed, SpendingCap};
use super::{anthropic, openai};

const MAX_REPLY_BYTES: u64 = 8 << 20;
/// A model on a laptop's CPU can take minutes.
const TIMEOUT: Duration = Duration::from_secs(600);
/// Their waits add up to more than the minute over which providers count.
const RETRIES_WHEN_BUSY: u32 = 8;
const RETRIES_AFTER_FAULT: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// This many failed requests in a row say that the fault is not in the requests.
const FAILURES_TO_STOP: usize = 10;

/// Threads share one, and with it the waits that the endpoint asks for and the cap.
pub struct LlmClient {
    pub endpoint: LlmEndpoint,
    pub model: String,
    /// The most that one reply may have.
    pub reply_tokens: usize,
    http: Client,
    account: Account,
    uses_newer_limit_key: AtomicBool,
    pace: Mutex<Pace>,
    stopped: Condvar,
}

struct Pace {
    not_before: Instant,
    replies: usize,
    failures_in_a_row: usize,
    stop: Option<LlmError>,
}

impl LlmClient {
    /// Sends nothing yet.
    pub fn new(
        endpoint: LlmEndpoint,
        model: &str,
        reply_tokens: usize,
        cap: SpendingCap,
    ) -> anyhow::Result<Self> {
        let http = Client::builder()
            .user_agent(concat!("toolcrib/", env!("CARGO_PKG_VERSION")))
            .default_headers(endpoint.headers()?)
            .redirect(Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .timeout(TIMEOUT);
        // A proxy would take off the machine what the user meant to keep on it.
        let http = if endpoint.is_on_this_machine() { http.no_proxy() } else { http }.build()?;
        let pace = Pace { not_before: Instant::now(), replies: 0, failures_in_a_row: 0, stop: None };
        Ok(Self {
            endpoint,
            model: model.trim().to_owned(),
            reply_tokens,
            http,
            account: Account::new(cap),
            uses_newer_limit_key: AtomicBool::new(false),
            pace: Mutex::new(pace),
            stopped: Condvar::new(),
        })
    }

    /// The form that a conversation's tools need.
    pub fn dialect(&self) -> Dialect {
        match self.endpoint.api {
            Api::OpenAi => Dialect::OpenAi,
            Api::Anthropic => Dialect::Anthropic,
        }
    }

    pub fn cap(&self) -> SpendingCap {
        self.account.cap
    }

    pub fn spent(&self) -> Billed {
        self.account.spent()
    }

    /// An estimate of what the provider will count.
    pub fn input_tokens(&self, conversation: &Conversation) -> usize {
        let model = ChatModel::named(&self.model).ok();
        let overhead =
            model.as_ref().filter(|_| !conversation.tools.is_empty()).map_or(0, ChatModel::overhead);
        let tokens = tokens::count(&self.body(conversation).to_string()) as f64;
        overhead + (tokens * model.map_or(1.0, |model| model.scale())) as usize
    }

    /// The model's next turn, with no secret in it.
    pub fn send(&self, conversation: &Conversation) -> Result<LlmReply, LlmError> {
        let result = self.send_with_retries(conversation).and_then(|reply| {
            let is_all_reasoning =
                reply.is_cut_short && reply.text.trim().is_empty() && reply.calls.is_empty();
            let why = "the reply was cut short before it began; raise --reply-tokens";
            if is_all_reasoning { Err(LlmError::Failed(why.to_owned())) } else { Ok(reply) }
        });
        let mut pace = self.pace();
        match &result {
            Ok(_) => (pace.replies, pace.failures_in_a_row) = (pace.replies + 1, 0),
            Err(LlmError::TooLong(_)) => {}
            Err(LlmError::Failed(_)) if pace.failures_in_a_row + 1 < FAILURES_TO_STOP => {
                pace.failures_in_a_row += 1;
            }
            Err(LlmError::Failed(last)) => {
                let why = format!("{FAILURES_TO_STOP} requests in a row failed, and to the last {last}");
                pace.stop.get_or_insert(LlmError::Stopped(why));
            }
            Err(stop @ LlmError::Stopped(_)) => drop(pace.stop.get_or_insert_with(|| stop.clone())),
        }
        self.stopped.notify_all();
        result
    }

    fn send_with_retries(&self, conversation: &Conversation) -> Result<LlmReply, LlmError> {
        let input = self.input_tokens(conversation);
        // The margin is for a tokenizer that needs more tokens than the estimate.
        let most = Billed::request(input + input / 2, self.reply_tokens);
        let (mut busy, mut faults, mut replies) = (0, 0, 0);
        loop {
            let hold = self.account.hold(most);
            let replies_now = self.wait_for_turn()?;
            let hold = hold.ok_or_else(|| {
                let remedy = if self.cap().allows(most) {
                    ""
                } else {
                    " by itself; raise it, or lower --reply-tokens"
                };
                LlmError::Stopped(format!(
                    "the next request could pass the cap of {}{remedy}",
                    self.cap().describe()
                ))
            })?;
            // While others get through, the endpoint is only pacing this run.
            if std::mem::replace(&mut replies, replies_now) != replies_now {
                busy = 0;
            }
            let attempt = self.attempt(conversation, input);
            drop(hold);
            match attempt {
                Ok(reply) => return Ok(reply),
                Err(AttemptFailure::Busy(said, asked)) => {
                    let wait = asked.unwrap_or_else(|| backoff(busy));
                    if busy == RETRIES_WHEN_BUSY || wait > LONGEST_WAIT {
                        let when =
                            asked.map_or("later".to_owned(), |wait| format!("in {} s", wait.as_secs()));
                        return Err(LlmError::Stopped(format!("{said}; try again {when}")));
                    }
                    tracing::info!("waiting {:.1} s, because {said}", wait.as_secs_f64());
                    let mut pace = self.pace();
                    pace.not_before = pace.not_before.max(Instant::now() + wait);
                    busy += 1;
                }
                Err(AttemptFailure::Passing(_)) if faults < RETRIES_AFTER_FAULT => {
                    std::thread::sleep(backoff(faults));
                    faults += 1;
                }
                Err(AttemptFailure::Passing(error) | AttemptFailure::Final(error)) => return Err(error),
            }
        }
    }

    /// Waits out a rate limit that any thread has met. Gives the number of replies so far.
    fn wait_for_turn(&self) -> Result<usize, LlmError> {
        let mut pace = self.pace();
        loop {
            match (&pace.stop, pace.not_before.checked_duration_since(Instant::now())) {
                (Some(stop), _) => return Err(stop.clone()),
                (None, None) => return Ok(pace.replies),
                (None, Some(wait)) => {
                    pace = self.stopped.wait_timeout(pace, wait).unwrap_or_else(PoisonError::into_inner).0;
                }
            }
        }
    }

    fn attempt(&self, conversation: &Conversation, input: usize) -> Result<LlmReply, AttemptFailure> {
        let estimate = |output| Billed { estimated_requests: 1, ..Billed::request(input, output) };
        let request = self.body(conversation);
        let exchange = || {
            let response = self.http.post(self.endpoint.url.clone()).json(&request).send();
            let mut response = response.map_err(reqwest::Error::without_url)?;
            let mut bytes = Vec::new();
            response.by_ref().take(MAX_REPLY_BYTES).read_to_end(&mut bytes)?;
            anyhow::Ok((response, String::from_utf8_lossy(&bytes).into_owned()))
        };
        let (response, text) = exchange().map_err(|error| {
            // A request that arrived may be billed, although its reply was lost.
            if !error.downcast_ref().is_some_and(reqwest::Error::is_connect) {
                self.account.spend(estimate(0));
            }
            AttemptFailure::of_connection(&self.endpoint, &error)
        })?;
        let status = response.status();
        if status.is_success() {
            let mut reply = self.reply(&text);
            if let Some(reply) = reply.as_mut().filter(|reply| reply.billed.input_tokens == 0) {
                reply.billed = estimate(tokens::count(&reply.message.to_string()));
            }
            self.account.spend(reply.as_ref().map_or(estimate(0), |reply| reply.billed));
            if let Some(reply) = reply {
                return Ok(reply);
            }
        } else if status == 400
            && self.endpoint.api == Api::OpenAi
            && request.get(openai::NEWER_LIMIT_KEY).is_none()
            && text.contains(openai::NEWER_LIMIT_KEY)
        {
            self.uses_newer_limit_key.store(true, Ordering::Relaxed);
            return self.attempt(conversation, input);
        }
        Err(AttemptFailure::of_response(&self.endpoint, status, response.headers(), &text))
    }

    fn body(&self, conversation: &Conversation) -> Value {
        let mut body = match self.endpoint.api {
            Api::OpenAi => openai::messages(conversation),
            Api::Anthropic => anthropic::messages(conversation),
        };
        body["model"] = json!(self.model);
        let is_newer = self.uses_newer_limit_key.load(Ordering::Relaxed);
        body[if is_newer { openai::NEWER_LIMIT_KEY } else { "max_tokens" }] = json!(self.reply_tokens);
        if !conversation.tools.is_empty() {
            body["tools"] = json!(conversation.tools);
        }
        body
    }

    fn reply(&self, text: &str) -> Option<LlmReply> {
        let mut body = serde_json::from_str(text).ok()?;
        Place::Prose.redact_json(&mut body);
        match self.endpoint.api {
            Api::OpenAi => openai::reply(&body),
            Api::Anthropic => anthropic::reply(&body),
        }
    }

    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Half a second, doubled for each earlier retry, less up to a quarter so that threads do not return together.
fn backoff(retries: u32) -> Duration {
    let random = RandomState::new().hash_one(retries) as f64 / u64::MAX as f64;
    Duration::from_millis(500 << retries).mul_f64(1.0 - random / 4.0)
}
