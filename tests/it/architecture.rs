//! Imports point the way that `ARCHITECTURE.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

use crate::support::ROOT;

const CRATES: [&str; 5] = ["catalog/src", "index/src", "audit/src", "gateway/src", "src"];

/// The paths that each module of a crate names, by that module's path from the repository.
struct Crate {
    root: PathBuf,
    modules: BTreeMap<PathBuf, Vec<Vec<String>>>,
}

#[derive(Default)]
struct NamedPaths {
    found: Vec<Vec<String>>,
    prefix: Vec<String>,
}

impl Visit<'_> for NamedPaths {
    /// A module inside a file is its tests.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.first().is_some_and(|first| first.ident == "crate" || first.ident == "super") {
            self.found.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_use_tree(&mut self, tree: &UseTree) {
        let depth = self.prefix.len();
        match tree {
            UseTree::Path(path) => self.prefix.push(path.ident.to_string()),
            UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
                self.found.push([&self.prefix[..], &[ident.to_string()]].concat());
            }
            UseTree::Glob(_) | UseTree::Group(_) => {}
        }
        visit::visit_use_tree(self, tree);
        self.prefix.truncate(depth);
    }
}

impl Crate {
    fn read(root: &str) -> Self {
        let mut modules = BTreeMap::new();
        for (path, file) in source_files(Path::new(root)) {
            let mut paths = NamedPaths::default();
            paths.visit_file(&file);
            let module =
                if is_folder_module(&path) { path.parent().unwrap().into() } else { path.with_extension("") };
            modules.insert(module, paths.found);
        }
        Self { root: root.into(), modules }
    }

    /// The module that defines what `path` names in `from`, if it is in this crate.
    fn resolve(&self, from: &Path, path: &[String]) -> Option<PathBuf> {
        let mut module = from.to_owned();
        for (at, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clone_from(&self.root),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.modules.contains_key(&module.join(name)) => module.push(name),
                _ if at == 0 => return None,
                _ => {
                    let reexport = self.modules[&module].iter().find(|path| path.last() == Some(name));
                    return reexport.and_then(|path| self.resolve(&module, path)).or(Some(module));
                }
            }
        }
        Some(module)
    }

    /// Each import, as one between the two modules of one folder that hold its ends.
    fn imports(&self) -> BTreeSet<(PathBuf, PathBuf)> {
        let mut imports = BTreeSet::new();
        for (from, paths) in &self.modules {
            for to in paths.iter().filter_map(|path| self.resolve(from, path)) {
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                if !to.starts_with(from) && !from.starts_with(&to) {
                    imports.insert((
                        from.iter().take(shared + 1).collect(),
                        to.iter().take(shared + 1).collect(),
                    ));
                }
            }
        }
        imports
    }
}

fn source_files(folder: &Path) -> Vec<(PathBuf, syn::File)> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(Result::unwrap) {
        let path = folder.join(entry.file_name());
        if entry.path().is_dir() {
            files.extend(source_files(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") && !path.ends_with("tests.rs") {
            files.push((path, syn::parse_file(&std::fs::read_to_string(entry.path()).unwrap()).unwrap()));
        }
    }
    files
}

fn is_folder_module(path: &Path) -> bool {
    ["mod.rs", "lib.rs", "main.rs"].iter().any(|name| path.ends_with(name))
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut imports: BTreeSet<_> = CRATES.iter().flat_map(|root| Crate::read(root).imports()).collect();
    assert!(imports.contains(&("gateway/src/call".into(), "gateway/src/search".into())));
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = imports.iter().cloned().unzip();
        let before = imports.len();
        imports.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if imports.len() == before {
            break assert!(imports.is_empty(), "{imports:#?}");
        }
    }
}

#[test]
fn a_module_is_listed_after_all_that_it_imports() {
    let text = std::fs::read_to_string(Path::new(ROOT).join("ARCHITECTURE.md")).unwrap();
    let rows = text.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let listed: Vec<_> = rows.map(|path| Path::new(path).with_extension("")).collect();
    let row = |module: &Path| listed.iter().position(|path| path == module);
    let imports = CRATES.iter().flat_map(|root| Crate::read(root).imports());
    let upward: Vec<_> = imports.filter(|(from, to)| row(from).is_some() && row(from) < row(to)).collect();
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn a_folders_own_file_only_declares_and_exports() {
    let files = CRATES.iter().flat_map(|root| source_files(Path::new(root)));
    let with_code = files.filter(|(path, file)| {
        let has_code = file.items.iter().any(|item| !matches!(item, Item::Mod(_) | Item::Use(_)));
        is_folder_module(path) && !path.ends_with("main.rs") && has_code
    });
    assert_eq!(Vec::from_iter(with_code.map(|(path, _)| path)), Vec::<PathBuf>::new());
}
