//! The order in which tools are kept: by the user's word, then by what they can do, their use and their cost.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use toolcrib_catalog::text::{counted, thousands};
use toolcrib_catalog::{Catalog, Tool, deprecation, schema};

use super::coverage::CoverageGraph;
use super::options::Options;

/// The lesser is kept first. Fields count in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct KeepPriority<'a> {
    pub protection: Protection,
    /// The place of its server among the preferred ones.
    pub preference: usize,
    /// Whether its server is one of several instances, such as staging and production.
    pub instance: Reverse<bool>,
    pub deprecated: bool,
    /// Whether its definition does not say how to call it.
    pub no_schema: bool,
    /// Whether it is marked read-only, which some callers need in order to reach it at all.
    pub read_only: Reverse<bool>,
    /// How many tools stand above it that do more, or take more arguments.
    depth: usize,
    calls: Reverse<usize>,
    tokens: usize,
    /// Choosing among equals by server, not tool by tool, leaves whole servers to remove.
    server: ServerPriority<'a>,
    id: &'a str,
}

/// The same for a server, with the sums of its tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct ServerPriority<'a> {
    calls: Reverse<usize>,
    size: Reverse<usize>,
    parameters: Reverse<usize>,
    tokens: usize,
    name: &'a str,
}

/// What says that a tool stays, whatever covers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Protection {
    Keep,
    Plan,
    None,
}

impl<'a> KeepPriority<'a> {
    /// One for each tool of `catalog`. `planned` are the tools that a plan relies on.
    pub fn all(
        catalog: &'a Catalog,
        coverage: &CoverageGraph,
        options: &Options,
        tokens: &[usize],
        planned: &HashSet<usize>,
    ) -> Vec<Self> {
        let (depths, instances) = (coverage.depths(options.threshold), instances(catalog, options));
        let parameters: Vec<_> = catalog.tools().par_iter().map(parameter_count).collect();
        let calls =
            Vec::from_iter(catalog.tools().iter().map(|tool| *options.calls.get(tool.id()).unwrap_or(&0)));
        let server = |(name, tools): (&'a str, &[usize])| {
            let sum = |each: &[usize]| tools.iter().map(|&tool| each[tool]).sum::<usize>();
            let (calls, size, parameters) =
                (Reverse(sum(&calls)), Reverse(tools.len()), Reverse(sum(&parameters)));
            (name, ServerPriority { calls, size, parameters, tokens: sum(tokens), name })
        };
        let servers: HashMap<_, _> = catalog.servers().map(server).collect();
        let priority = |(position, tool): (usize, &'a Tool)| Self {
            protection: match () {
                () if options.keep.matches(tool) => Protection::Keep,
                () if planned.contains(&position) => Protection::Plan,
                () => Protection::None,
            },
            preference: options.preference(tool.server()),
            instance: Reverse(instances.contains(tool.server())),
            deprecated: deprecation::is_deprecated(tool),
            no_schema: !tool.has_schema(),
            read_only: Reverse(tool.hints().read_only == Some(true)),
            depth: depths[coverage.class(position)],
            calls: Reverse(calls[position]),
            tokens: tokens[position],
            server: servers[tool.server()],
            id: tool.id(),
        };
        catalog.tools().par_iter().enumerate().map(priority).collect()
    }

    /// The same order for whole servers.
    pub fn of_server(&self) -> impl Ord + use<'a> {
        (self.preference, self.instance, self.server)
    }

    /// Whether the user's choice of servers lets this tool give way to one of `other`'s server.
    pub fn yields_to_server_of(&self, other: &Self) -> bool {
        self.server.name == other.server.name
            || other.preference < self.preference
            || (other.preference == self.preference && !self.instance.0)
    }

    /// Why this tool is kept and its duplicate `other` is not. `takes_more` is whether `other` lacks some of its
    /// arguments.
    pub fn why_kept_over(&self, other: &Self, takes_more: bool) -> String {
        let (ours, theirs) = (counted(self.calls.0, "call"), thousands(other.calls.0));
        let more_used = format!("it is used more: {ours} against {theirs}");
        let (ours, theirs) = (counted(self.tokens, "token"), thousands(other.tokens));
        let cheaper = format!("it does as much for less: {ours} against {theirs}");
        let reasons = [
            (self.protection == Protection::Keep, "it matches --keep"),
            (self.preference < other.preference, "its server is preferred"),
            (other.deprecated && !self.deprecated, "it is not deprecated"),
            (other.no_schema && !self.no_schema, "it has a schema"),
            (self.read_only < other.read_only, "it is marked read-only"),
            (self.instance < other.instance, "its server is one of several instances"),
            (takes_more, "it accepts more inputs"),
            (self.depth < other.depth, "no broader tool covers it"),
            (self.protection < other.protection, "the plan keeps it"),
            (self.calls < other.calls, &more_used),
            (self.tokens < other.tokens, &cheaper),
            (self.server.calls < other.server.calls, "they are equal, and its server is used more"),
            (
                (self.server.size, self.server.parameters) < (other.server.size, other.server.parameters),
                "they are equal, and its server does more",
            ),
            (self.server.tokens < other.server.tokens, "they are equal, and its server costs less"),
        ];
        reasons
            .iter()
            .find(|(holds, _)| *holds)
            .map_or("they are equal, and it sorts first", |(_, why)| why)
            .to_owned()
    }
}

/// Nested ones count, and so does each value of an enum.
fn parameter_count(tool: &Tool) -> usize {
    let count =
        |node: &schema::Node| usize::from(node.property.is_some()) + schema::list(node.schema, "enum").len();
    schema::reachable(&tool.schema()).iter().map(count).sum()
}

/// The distinct servers of which one has most of the other's tool names.
fn instances<'a>(catalog: &'a Catalog, options: &Options) -> HashSet<&'a str> {
    let names = |tools: &[usize]| tools.iter().map(|&tool| catalog.tools()[tool].name()).collect();
    let distinct = catalog.servers().filter(|(server, _)| options.distinct_servers.contains(*server));
    let servers: Vec<(_, HashSet<_>)> = distinct.map(|(server, tools)| (server, names(tools))).collect();
    let alike = |a: &HashSet<_>, b: &HashSet<_>| 2 * a.intersection(b).count() > a.len().min(b.len());
    let is_instance =
        |(a, ours): &&(&str, _)| servers.iter().any(|(b, theirs)| a != b && alike(ours, theirs));
    servers.iter().filter(is_instance).map(|(server, _)| *server).collect()
}
