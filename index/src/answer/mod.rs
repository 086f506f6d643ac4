//! A ranking to the text that an agent reads, never longer than its token budget.

mod definitions;
mod memo;
mod signatures;
mod twins;

use serde::Serialize;
use toolcrib_catalog::{text, tokens};

use crate::names::{identifiers, is_identifier};
use crate::{Evidence, Hit, Index, Match, NameMatch, QueryError, Ranking};
pub(crate) use memo::Memo;

/// The budget of an answer unless the request has one.
pub const DEFAULT_MAX_TOKENS: usize = 1_000;
/// The smallest budget that holds a tool and a footer.
pub const MIN_MAX_TOKENS: usize = 100;
/// The default when definitions are wanted whole: for an exact id, or as JSON.
const WHOLE_MAX_TOKENS: usize = 4_000;
/// A page holds a tool for each this many tokens of its budget, within these bounds.
const TOKENS_A_TOOL: usize = 50;
const TOOLS_A_PAGE: (usize, usize) = (20, 200);
/// Twins share an entry, so a page may need more hits than it has entries.
const HITS_AN_ENTRY: usize = 3;

/// A query of at most so many words has no room for particulars, so a name in it is a service's.
const KEYWORDS: usize = 5;

/// The arguments of a search.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// What a tool should do, or a tool's id.
    pub query: String,
    /// Search only this server.
    pub server: Option<String>,
    /// The most o200k tokens that the answer may have.
    pub max_tokens: Option<usize>,
    /// How many results to skip.
    pub offset: usize,
    /// How to write the tools.
    pub style: Style,
    /// A short line to end the answer with, inside its budget.
    pub notice: Option<String>,
}

/// How an answer writes tools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// Signatures and one-liners, for a model.
    #[default]
    Signatures,
    /// A JSON object with exact definitions, for a host that dispatches tools itself.
    Definitions,
}

/// What a search returns.
#[derive(Clone, Debug)]
pub struct Answer {
    /// What the agent reads.
    pub text: String,
    /// Its o200k tokens.
    pub tokens: usize,
    /// The most that it could have had.
    pub budget: usize,
    /// The tools that it shows, in order.
    pub entries: Vec<Entry>,
    /// With [`Style::Definitions`], what the text says beside them, for a face that sends them another way.
    pub remarks: Vec<String>,
    /// The offset of the next page, if there is one.
    pub next_offset: Option<usize>,
    /// The ranking that it was made from.
    pub ranking: Ranking,
}

/// A tool in an answer.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// Which tool, and why.
    pub hit: Hit,
    /// How much of it is shown.
    pub form: Form,
}

/// How much of a tool an answer shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// Its exact JSON.
    Definition,
    /// A typed call.
    Signature,
    /// Its id and a few words.
    Line,
    /// Its id alone, under an earlier tool that is the same on another server.
    Twin,
}

/// What a style has to write.
struct Page<'a> {
    index: &'a Index,
    request: &'a Request,
    ranking: &'a Ranking,
    hits: &'a [Hit],
    /// The most entries that it may have.
    size: usize,
    budget: usize,
}

impl Index {
    /// Ranks the tools for a request and writes the best of them within its budget.
    pub fn find(&self, request: &Request) -> Result<Answer, QueryError> {
        let exact = self.exact(&request.query, request.server.as_deref()).filter(|_| request.offset == 0);
        let whole = exact.is_some() || request.style == Style::Definitions;
        let budget = request.max_tokens.unwrap_or(if whole { WHOLE_MAX_TOKENS } else { DEFAULT_MAX_TOKENS });
        if budget < MIN_MAX_TOKENS {
            return Err(QueryError::BudgetTooSmall { given: budget, needed: MIN_MAX_TOKENS });
        }
        let page_size = (budget / TOKENS_A_TOOL).clamp(TOOLS_A_PAGE.0, TOOLS_A_PAGE.1);
        let limit = request.offset.saturating_add(page_size * HITS_AN_ENTRY);
        let ranking = self.rank(&request.query, request.server.as_deref(), limit)?;
        let exact = exact.and_then(|tool| ranking.hits.iter().position(|hit| hit.tool == tool));
        let hits = match (exact, ranking.verdict) {
            (Some(at), _) => &ranking.hits[at..=at],
            (None, Match::None) => &[],
            _ if request.offset >= ranking.total => {
                return Err(QueryError::PastTheEnd { offset: request.offset, total: ranking.total });
            }
            _ => &ranking.hits[request.offset..],
        };
        let notice = request.notice.as_ref().filter(|_| request.style == Style::Signatures);
        let room = budget.saturating_sub(notice.map_or(0, |notice| tokens::count(notice) + 1));
        let page = Page { index: self, request, ranking: &ranking, hits, size: page_size, budget: room };
        let mut remarks = Vec::new();
        let (mut text, entries) = match request.style {
            Style::Definitions => definitions::write(&page, &mut remarks),
            Style::Signatures if hits.is_empty() => (page.no_match(), Vec::new()),
            Style::Signatures if exact.is_some() => signatures::write_one(&page),
            Style::Signatures => signatures::write(&page),
        };
        text.extend(notice.into_iter().flat_map(|notice| ["\n", notice]));
        let tokens = tokens::count_familiar(&text);
        // A definition is never cut, so the best one may exceed a budget that nobody asked for.
        if tokens > budget && (request.style == Style::Signatures || request.max_tokens.is_some()) {
            return Err(QueryError::BudgetTooSmall { given: budget, needed: tokens });
        }
        let next_offset = page.next_offset(entries.len()).filter(|_| exact.is_none());
        Ok(Answer { text, tokens, budget, entries, remarks, next_offset, ranking })
    }

    /// The tool whose id is the whole query. A unique name will do, unless it is also a plain word, and a
    /// pruned tool's leads to its replacement.
    pub(crate) fn exact(&self, query: &str, server: Option<&str>) -> Option<usize> {
        let is_id = |query: &str| {
            let id = self.catalog.replacement(query).map_or(query, |tool| tool.id());
            self.catalog.position(id).filter(|&tool| self.tool(tool).id() == query || is_identifier(query))
        };
        let in_scope = |tool: &usize| match server {
            Some(server) => self.catalog.server(server).is_ok_and(|tools| tools.contains(tool)),
            None => true,
        };
        is_id(query).or_else(|| is_id(query.trim())).filter(in_scope)
    }
}

impl Page<'_> {
    fn next_offset(&self, shown: usize) -> Option<usize> {
        Some(self.request.offset + shown).filter(|&next| shown > 0 && next < self.ranking.total)
    }

    /// Says so if the query names a pruned tool whose replacement is on this page.
    fn redirection(&self) -> Option<String> {
        let query = self.request.query.trim();
        std::iter::once(query).chain(identifiers(query)).find_map(|name| {
            let replacement = self.index.catalog.replacement(name)?.id();
            let is_shown = self.hits.iter().any(|hit| self.index.tool(hit.tool).id() == replacement);
            is_shown.then(|| {
                text::escaped(&format!("{name} is replaced by {replacement}; its arguments may differ."))
            })
        })
    }

    /// Why the tools of this page may not be what was asked for.
    fn caution(&self) -> Option<String> {
        match (self.ranking.verdict, self.ranking.hits.first()?.named) {
            (Match::Weak, _) => {
                let unknown = self.unknown_words().map(|words| format!(" {words}")).unwrap_or_default();
                Some(format!(
                    "Weak match: these are the nearest tools, but none may do what you need.{unknown}"
                ))
            }
            (_, Some(NameMatch::Typo | NameMatch::Prefix)) => {
                Some("No tool has that name. Did you mean one of these?".into())
            }
            _ => self.unknown_words(),
        }
    }

    /// Names the few words that no tool has. One is often a service that is not connected, whose tools have
    /// look-alikes on other servers.
    fn unknown_words(&self) -> Option<String> {
        let Evidence { words, unknown, names, .. } = &self.ranking.evidence;
        let missing = match self.ranking.verdict {
            Match::Strong if *words > KEYWORDS || self.hits.iter().any(|hit| hit.named.is_some()) => {
                return None;
            }
            Match::Strong => names,
            Match::Weak | Match::None => unknown,
        };
        let missing: Vec<_> = missing.iter().map(|word| text::quoted(word)).collect();
        (1..=2).contains(&missing.len()).then(|| format!("No tool mentions {}.", missing.join(" or ")))
    }

    /// Names the servers, so that the agent can tell a bad query from a tool that does not exist.
    fn no_match(&self) -> String {
        let servers = self.index.catalog.servers_by_size();
        let advice = match self.request.server {
            _ if servers.is_empty() => return "No tool matches: the catalog is empty.".to_owned(),
            Some(_) => "No tool of that server matches. Leave `server` out, or try other words.",
            None => {
                "No tool matches. If a server below should have one, try its words; if not, there is none."
            }
        };
        let unknown = self.unknown_words().map(|words| format!("\n{words}")).unwrap_or_default();
        let with = |count| {
            format!("{advice}{unknown}\nServers: {}.", text::escaped(&text::some_of(&servers, count)))
        };
        let mut texts = [40, 20, 10, 5, 1].into_iter().map(with);
        texts.find(|text| tokens::count(text) <= self.budget).unwrap_or_else(|| advice.to_owned())
    }
}
