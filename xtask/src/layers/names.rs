//! Finds which top-level modules of a crate name one another.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use proc_macro2::TokenTree::{Group, Ident, Literal, Punct};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree};

use super::Graph;

/// What the root file itself defines counts as one more module, so that a cycle cannot hide by passing through it.
const ROOT: &str = "the crate root";

/// The graph of the crate whose root is `file`, a path from `top`.
pub(super) fn graph(top: &Path, file: &Path) -> Result<Graph> {
    let mut reader = Reader { top: top.into(), ..Reader::default() };
    reader.read(file, file.parent().unwrap_or(file))?;
    let Reader { homes, mentions, .. } = reader;
    let mut graph = Graph::new();
    for Mention { from, name, place } in mentions {
        ensure!(name != "*", "{place}: a glob at the crate root hides which modules are used. List the names");
        // A re-export leads to a module, which is its own home, or out of the crate.
        let to = homes.get(&name).map_or(Some(ROOT), |home| homes.get(home).filter(|h| *h == home).map(|h| &**h));
        if let Some(to) = to.filter(|to| *to != from) {
            graph.entry(from).or_default().entry(to.into()).or_insert(place);
        }
    }
    Ok(graph)
}

/// A use of `crate::name`, however it was spelled.
struct Mention {
    from: String,
    name: String,
    place: String,
}

#[derive(Default)]
struct Reader {
    top: PathBuf,
    file: PathBuf,
    /// The path of the module being read.
    module: Vec<String>,
    /// Modules that the file declares, and whose own files are yet to be read.
    declared: Vec<Vec<String>>,
    /// For each module and import in the root, the first segment of its path.
    homes: BTreeMap<String, String>,
    mentions: Vec<Mention>,
}

impl Reader {
    fn read(&mut self, file: &Path, sources: &Path) -> Result<()> {
        let text =
            fs::read_to_string(self.top.join(file)).with_context(|| format!("cannot read {}", file.display()))?;
        self.file = file.into();
        self.visit_file(&syn::parse_file(&text).with_context(|| format!("cannot parse {}", file.display()))?);
        for module in std::mem::take(&mut self.declared) {
            let folder = sources.join(module.join("/"));
            let flat = folder.with_extension("rs");
            self.module = module;
            self.read(&if self.top.join(&flat).exists() { flat } else { folder.join("mod.rs") }, sources)?;
        }
        Ok(())
    }

    fn import_at_root(&mut self, tree: &UseTree, home: Option<&syn::Ident>) {
        let (name, original) = match tree {
            UseTree::Path(path) if path.ident == "crate" || path.ident == "self" => {
                return self.import_at_root(&path.tree, home);
            }
            UseTree::Path(path) => return self.import_at_root(&path.tree, home.or(Some(&path.ident))),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import_at_root(tree, home)),
            UseTree::Glob(glob) => return self.mention("*".into(), glob.star_token.span),
            UseTree::Name(name) => (&name.ident, &name.ident),
            UseTree::Rename(rename) => (&rename.rename, &rename.ident),
        };
        // `use http;` must not look like a module, nor `use logs::logs;` hide one.
        let home = home.or((name != original).then_some(original)).map(ToString::to_string);
        self.homes.entry(name.to_string()).or_insert(home.filter(|home| name != home).unwrap_or_default());
    }

    /// Works on tokens, since a macro's arguments need not parse.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            let continues =
                matches!(&tokens[..at], [.., Punct(a), Punct(b)] if a.as_char() == ':' && b.as_char() == ':');
            match token {
                Group(group) => self.scan(group.stream()),
                Ident(_) if !continues => self.follow(&tokens[at..], self.module.len()),
                // As in `#[serde(with = "crate::time")]`.
                Literal(text) => {
                    if let Some((name, _)) =
                        text.to_string().strip_prefix("\"crate::").and_then(|rest| rest.split_once([':', '"']))
                    {
                        self.mention(name.into(), text.span());
                    }
                }
                _ => {}
            }
        }
    }

    /// Follows a path from a module that lies `depth` below the root.
    fn follow(&mut self, path: &[TokenTree], depth: usize) {
        match path {
            [Ident(step), Punct(colon), _, rest @ ..] if colon.as_char() == ':' && is_relative(step) => {
                let up = if step == "crate" { depth } else { usize::from(step == "super") };
                self.follow(rest, depth.saturating_sub(up));
            }
            [Group(group), ..] => Vec::from_iter(group.stream())
                .split(|token| matches!(token, Punct(comma) if comma.as_char() == ','))
                .for_each(|path| self.follow(path, depth)),
            [name, ..] if depth == 0 => self.mention(name.to_string(), name.span()),
            _ => {}
        }
    }

    fn mention(&mut self, name: String, span: Span) {
        let from = self.module.first().map_or(ROOT, String::as_str).into();
        self.mentions.push(Mention { from, name, place: format!("{}:{}", self.file.display(), span.start().line) });
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &Item) {
        match item {
            _ if is_for_tests(item) => {}
            Item::Use(import) if self.module.is_empty() => self.import_at_root(&import.tree, None),
            Item::Use(import) => self.scan(import.tree.to_token_stream()),
            Item::Mod(module) => {
                let name = module.ident.to_string();
                if self.module.is_empty() {
                    self.homes.insert(name.clone(), name.clone());
                }
                self.module.push(name);
                match &module.content {
                    Some((_, items)) => items.iter().for_each(|item| self.visit_item(item)),
                    None => self.declared.push(self.module.clone()),
                }
                self.module.pop();
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item(&mut self, item: &syn::ImplItem) {
        if !is_for_tests(item) {
            visit::visit_impl_item(self, item);
        }
    }

    /// `pub(super)` is a path too, but uses nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.scan(path.to_token_stream());
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        self.scan(tokens.clone());
    }
}

fn is_relative(step: &syn::Ident) -> bool {
    step == "crate" || step == "super" || step == "self"
}

fn is_for_tests(item: &impl ToTokens) -> bool {
    let attributes =
        |input: syn::parse::ParseStream| Ok((Attribute::parse_outer(input)?, input.parse::<TokenStream>()?));
    let (attributes, _) = syn::parse::Parser::parse2(attributes, item.to_token_stream()).unwrap_or_default();
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions
        .filter_map(|cfg| Some(cfg.meta.require_list().ok()?.tokens.to_string().replace(' ', "")))
        .any(|cfg| cfg == "test" || cfg.starts_with("all(test,"))
}
