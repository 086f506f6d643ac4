//! One script, from its first line to its end: the child's turns, and the calls between them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::child::ScriptProcess;
use super::failure::Failure;
use super::inner_call::{InnerCalls, NeededApproval};
use super::journal::{Journal, JournalEntry, JournalKey};
use super::limits;
use super::messages::{self, CallRequest, Event, Reply, ReplyKind, Returned, Start};

/// What has happened so far. It outlives [`Self::drive`], which is dropped at the deadline.
pub(super) struct ScriptRun {
    pub journal: Journal,
    pub logs: Vec<String>,
    pub approvals: Vec<NeededApproval>,
    /// The ids of the calls that have started and not ended, by number.
    pub unfinished: BTreeMap<usize, String>,
    /// Where the journal is kept as it grows, if it is.
    key: Option<JournalKey>,
    saved_entries: usize,
    calls: Arc<InnerCalls>,
    queued_calls: VecDeque<CallRequest>,
    queued_timers: BTreeMap<usize, Duration>,
    running_calls: JoinSet<(usize, Result<JournalEntry, NeededApproval>)>,
    running_timers: JoinSet<usize>,
    used: Used,
}

#[derive(Default)]
struct Used {
    computing: Duration,
    requests: usize,
    data_bytes: usize,
    output_bytes: usize,
}

impl ScriptRun {
    /// The entries that `journal` already has are replayed.
    pub fn new(calls: Arc<InnerCalls>, journal: Journal, key: Option<JournalKey>) -> Self {
        Self {
            key,
            saved_entries: journal.entries.len(),
            journal,
            logs: Vec::new(),
            approvals: Vec::new(),
            unfinished: BTreeMap::new(),
            calls,
            queued_calls: VecDeque::new(),
            queued_timers: BTreeMap::new(),
            running_calls: JoinSet::new(),
            running_timers: JoinSet::new(),
            used: Used::default(),
        }
    }

    /// Runs the script to its end.
    pub async fn drive(&mut self, mut process: ScriptProcess, start: &Start) -> Result<Returned, Failure> {
        process.send(start).await;
        let mut told = 0;
        loop {
            if let Some(returned) = self.timed_turn(&mut process).await? {
                return Ok(returned);
            }
            if told < self.journal.entries.len() {
                self.dequeue_replayed(told)?;
            } else {
                if !self.queued_calls.is_empty() {
                    self.save_progress().await?;
                }
                self.start_queued();
                self.await_entry().await?;
            }
            let reply = &self.journal.entries[told].reply;
            self.used.add_data(reply.text.len())?;
            process.send(reply).await;
            told += 1;
        }
    }

    /// Lets the calls that have started end, so that what they did is known.
    pub async fn settle(&mut self) {
        while let Some(ended) = self.running_calls.join_next().await {
            ended.into_iter().for_each(|(number, outcome)| self.record(number, outcome));
        }
    }

    /// Stores all that led to the next call, so that a repeat comes to the same one.
    pub async fn save_progress(&mut self) -> Result<(), Failure> {
        let Some(key) = &self.key else { return Ok(()) };
        if !key.claim_part(&self.journal, self.saved_entries).await.map_err(|_| Failure::NotSaved)? {
            return Err(Failure::RunsElsewhere);
        }
        self.saved_entries = self.journal.entries.len();
        Ok(())
    }

    /// Cancels the calls that are still running.
    pub fn cancel_calls(&mut self) {
        self.running_calls.abort_all();
    }

    async fn timed_turn(&mut self, process: &mut ScriptProcess) -> Result<Option<Returned>, Failure> {
        let (started, left) = (Instant::now(), limits::COMPUTING.saturating_sub(self.used.computing));
        let ended = timeout(left, self.turn(process)).await;
        self.used.computing += started.elapsed();
        ended.map_err(|_| Failure::ComputedTooLong)?
    }

    /// Takes the child's events until it waits or ends.
    async fn turn(&mut self, process: &mut ScriptProcess) -> Result<Option<Returned>, Failure> {
        loop {
            match process.receive().await? {
                Event::Call(request) => {
                    self.used.add_request()?;
                    self.used.add_data(request.id.len() + request.arguments.len())?;
                    self.queued_calls.push_back(request);
                }
                Event::Timer { number, milliseconds } => {
                    self.used.add_request()?;
                    self.queued_timers.insert(number, Duration::from_millis(milliseconds.into()));
                }
                Event::Log(line) => {
                    self.used.add_output(line.len() + size_of::<String>())?;
                    self.logs.push(line);
                }
                Event::Idle => return Ok(None),
                Event::Returned(returned) => {
                    self.used.add_output(returned.text.as_ref().map_or(0, String::len))?;
                    return Ok(Some(returned));
                }
                Event::Threw(thrown) => return Err(Failure::Threw(thrown)),
                Event::OutOfMemory => return Err(Failure::OutOfMemory),
            }
        }
    }

    /// Takes the request that this entry of the journal answers off its queue.
    fn dequeue_replayed(&mut self, entry: usize) -> Result<(), Failure> {
        let JournalEntry { reply, call } = &self.journal.entries[entry];
        let Some(call) = call else {
            return self.queued_timers.remove(&reply.number).map(drop).ok_or(Failure::Diverged);
        };
        let is_same =
            |request: &CallRequest| request.number == reply.number && request.digest() == call.digest;
        let position = self.queued_calls.iter().position(is_same).ok_or(Failure::Diverged)?;
        self.queued_calls.remove(position);
        Ok(())
    }

    fn start_queued(&mut self) {
        while self.running_calls.len() < limits::PARALLEL_CALLS
            && let Some(request) = self.queued_calls.pop_front()
        {
            let calls = self.calls.clone();
            self.unfinished.insert(request.number, request.id.clone());
            self.running_calls.spawn(async move { (request.number, calls.make(request).await) });
        }
        for (number, delay) in std::mem::take(&mut self.queued_timers) {
            self.running_timers.spawn(async move {
                sleep(delay).await;
                number
            });
        }
    }

    /// Adds the next call or timer that ends to the journal.
    async fn await_entry(&mut self) -> Result<(), Failure> {
        tokio::select! {
            Some(ended) = self.running_calls.join_next() => {
                let (number, outcome) = ended.map_err(|_| Failure::Crashed)?;
                self.record(number, outcome);
            }
            Some(Ok(number)) = self.running_timers.join_next() => {
                let reply = Reply { number, now: messages::now(), kind: ReplyKind::Text, text: String::new() };
                self.journal.entries.push(JournalEntry { reply, call: None });
            }
            else => return Err(Failure::Stuck),
        }
        // The script is not told, or it could catch that and go on without the call.
        if self.approvals.is_empty() { Ok(()) } else { Err(Failure::Unapproved) }
    }

    fn record(&mut self, number: usize, outcome: Result<JournalEntry, NeededApproval>) {
        self.unfinished.remove(&number);
        match outcome {
            Ok(entry) => self.journal.entries.push(entry),
            Err(approval) => self.approvals.push(approval),
        }
    }
}

impl Used {
    fn add_request(&mut self) -> Result<(), Failure> {
        self.requests += 1;
        if self.requests > limits::CALLS { Err(Failure::TooManyCalls) } else { Ok(()) }
    }

    fn add_data(&mut self, bytes: usize) -> Result<(), Failure> {
        self.data_bytes += bytes;
        if self.data_bytes > limits::DATA_BYTES { Err(Failure::TooMuchData) } else { Ok(()) }
    }

    fn add_output(&mut self, bytes: usize) -> Result<(), Failure> {
        self.output_bytes += bytes;
        if self.output_bytes > limits::OUTPUT_BYTES { Err(Failure::TooMuchOutput) } else { Ok(()) }
    }
}
