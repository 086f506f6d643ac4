//! The order in which tools are kept.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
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
    /// How many broader tools stand above it.
    depth: usize,
    /// Choosing by server, not tool by tool, leaves whole servers to remove.
    server_size: Reverse<usize>,
    server_parameters: Reverse<usize>,
    server: &'a str,
    parameters: Reverse<usize>,
    id: &'a str,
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
        planned: &HashSet<usize>,
    ) -> Vec<Self> {
        let (depths, instances) = (coverage.depths(options.threshold), instances(catalog, options));
        let parameters: Vec<_> = catalog.tools().par_iter().map(parameter_count).collect();
        let total = |tools: &[usize]| tools.iter().map(|&tool| parameters[tool]).sum::<usize>();
        let totals: HashMap<_, _> = catalog.servers().map(|(server, tools)| (server, total(tools))).collect();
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
            server_size: Reverse(catalog.server(tool.server()).map_or(0, <[_]>::len)),
            server_parameters: Reverse(totals[tool.server()]),
            server: tool.server(),
            parameters: Reverse(parameters[position]),
            id: tool.id(),
        };
        catalog.tools().par_iter().enumerate().map(priority).collect()
    }

    /// The same order for whole servers.
    pub fn of_server(&self) -> impl Ord + use<'a> {
        (self.preference, self.instance, self.server_size, self.server_parameters, self.server)
    }

    /// Whether the user's choice of servers lets this tool give way to one of `other`'s server.
    pub fn yields_to_server_of(&self, other: &Self) -> bool {
        self.server == other.server
            || other.preference < self.preference
            || (other.preference == self.preference && !self.instance.0)
    }

    /// Why this tool is kept and its duplicate `other` is not.
    pub fn why_kept_over(&self, other: &Self) -> &'static str {
        let reasons = [
            (self.protection == Protection::Keep, "it matches --keep"),
            (self.preference < other.preference, "its server is preferred"),
            (other.deprecated && !self.deprecated, "it is not deprecated"),
            (other.no_schema && !self.no_schema, "it has a schema"),
            (self.read_only < other.read_only, "it is marked read-only"),
            (self.instance < other.instance, "its server is one of several instances"),
            (self.depth < other.depth, "no broader tool covers it"),
            (self.server_size < other.server_size, "its server has more tools"),
            (self.server_parameters < other.server_parameters, "its server's tools have more parameters"),
            (self.server == other.server && self.parameters < other.parameters, "it has more parameters"),
            (self.protection == Protection::Plan, "the plan keeps it"),
        ];
        reasons.iter().find(|(holds, _)| *holds).map_or("they tie, and it sorts first", |(_, why)| why)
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
