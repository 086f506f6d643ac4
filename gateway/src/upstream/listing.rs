//! What a server offers.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::secrets::{self, Place};

/// A server's tools, and what it says of itself.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// The definitions from every page as they arrived, bad ones included, without repeats.
    pub tools: Vec<Value>,
    /// The revision that it speaks.
    pub protocol: String,
    /// As it declared them.
    pub capabilities: Value,
    /// What it is.
    pub description: Option<String>,
    /// How a model should use it.
    pub instructions: Option<String>,
    /// How long the list holds, if it says so.
    pub time_to_live: Option<Duration>,
    /// Such as a cursor that never ends.
    pub warnings: Vec<String>,
}

/// A server's other lists, each as it arrived.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct OtherLists {
    pub prompts: Vec<Value>,
    pub resources: Vec<Value>,
    pub templates: Vec<Value>,
}

/// One of the lists that a server can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ListKind {
    Tools,
    Prompts,
    Resources,
    Templates,
}

impl ListKind {
    /// The method that gets a page.
    pub fn method(self) -> &'static str {
        match self {
            Self::Tools => "tools/list",
            Self::Prompts => "prompts/list",
            Self::Resources => "resources/list",
            Self::Templates => "resources/templates/list",
        }
    }

    /// The key of a page's items.
    pub fn key(self) -> &'static str {
        if self == Self::Templates { "resourceTemplates" } else { self.capability() }
    }

    /// The key of the name that an item is asked for by.
    pub fn name_key(self) -> &'static str {
        match self {
            Self::Tools | Self::Prompts => "name",
            Self::Resources => "uri",
            Self::Templates => "uriTemplate",
        }
    }

    /// The capability that declares it.
    pub fn capability(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources | Self::Templates => "resources",
        }
    }
}

impl Listing {
    pub(super) fn redacted(mut self) -> Self {
        self.tools.iter_mut().for_each(secrets::redact_definition);
        for text in [&mut self.description, &mut self.instructions].into_iter().flatten() {
            *text = secrets::redact(text).into_owned();
        }
        Place::Name.redact_json(&mut self.capabilities);
        self
    }
}

impl OtherLists {
    /// The items of one kind. Tools are not among them.
    pub fn of(&self, kind: ListKind) -> &[Value] {
        match kind {
            ListKind::Tools => &[],
            ListKind::Prompts => &self.prompts,
            ListKind::Resources => &self.resources,
            ListKind::Templates => &self.templates,
        }
    }

    pub(super) fn redacted(mut self) -> Self {
        let items = self.prompts.iter_mut().chain(&mut self.resources).chain(&mut self.templates);
        items.for_each(secrets::redact_definition);
        self
    }
}
