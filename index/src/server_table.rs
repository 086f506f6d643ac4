//! The catalog's servers by number, which spares each search a hundred look-ups by name.

use toolcrib_catalog::Catalog;

pub(crate) struct ServerTable {
    /// By the tool's position.
    pub(crate) of_tool: Vec<u32>,
    /// By the server's number.
    pub(crate) sizes: Vec<f32>,
}

impl ServerTable {
    pub(crate) fn of(catalog: &Catalog) -> Self {
        let mut of_tool = vec![0; catalog.tools().len()];
        for (server, (_, tools)) in (0..).zip(catalog.servers()) {
            tools.iter().for_each(|&tool| of_tool[tool] = server);
        }
        Self { of_tool, sizes: catalog.servers().map(|(_, tools)| tools.len() as f32).collect() }
    }
}
