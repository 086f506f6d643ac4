//! Parameters that a provider's dialect had to rename, under their own names again.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use toolcrib_catalog::export::{self, Dialect, Names};
use toolcrib_catalog::{Tool, schema, text};

use super::action::Call;
use super::refusal::Refusal;

/// The call's arguments as the tool's server knows them.
pub(super) fn arguments(tool: &Tool, call: &Call) -> Result<Value, Refusal> {
    let given = call.arguments.as_object();
    let Some(given) = given.filter(|given| !call.dialects.is_empty() && has_strange(given.keys(), tool))
    else {
        return Ok(call.arguments.clone());
    };
    let renames = |&dialect: &Dialect| export::tool(tool, &Names::default(), dialect).parameters;
    let renames: Vec<BTreeMap<_, _>> = call.dialects.iter().map(renames).collect();
    let mut restored = serde_json::Map::new();
    for (name, value) in given {
        let mut meanings: BTreeSet<_> = renames.iter().filter_map(|renamed| renamed.get(name)).collect();
        let own = meanings.pop_first().unwrap_or(name);
        let fault = if !meanings.is_empty() {
            "stands for different parameters in different dialects; give `dialect`"
        } else if restored.insert(own.clone(), value.clone()).is_some() {
            "was given under both its own and its exported name; give it once"
        } else {
            continue;
        };
        return Err(Refusal::Invalid(format!("{} was not run: {} {fault}.", tool.id(), text::quoted(name))));
    }
    Ok(restored.into())
}

/// Whether any of these is not a parameter of the tool. If none is, nothing has to be exported.
fn has_strange<'a>(mut names: impl Iterator<Item = &'a String>, tool: &Tool) -> bool {
    let root = tool.schema();
    let own: BTreeSet<_> = schema::properties(&root).map(|(name, _)| name).collect();
    names.any(|name| !own.contains(name.as_str()))
}
