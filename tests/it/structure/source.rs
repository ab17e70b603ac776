//! Reads a crate's source, and resolves the paths in each file to the files that define them.
//!
//! No types are inferred. A method counts where it is called through its type, on `self`, or on a
//! value that is named after its type, as in `machine.select()`.

use std::collections::BTreeMap;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Expr, Member, Token, UseTree, Visibility};

/// The segments of a path.
type Segments = Vec<String>;

/// Every module that has a file and is compiled outside tests, by its path from the root.
pub struct Crate(BTreeMap<Segments, SourceFile>);

/// One file's use of an item that a file defines.
pub struct Dependency<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub item: String,
}

/// Where a path leads: a module, and the rest of the path inside it.
type Resolved = (Segments, Segments);

impl Crate {
    pub fn of_cudrive() -> Self {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        Self::read(&|file| std::fs::read_to_string(src.join(file)).ok())
    }

    /// Follows the `mod` lines from lib.rs. `text_of` takes a name relative to `src`.
    pub fn read(text_of: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut modules = BTreeMap::new();
        let mut unread = vec![Segments::new()];
        while let Some(module) = unread.pop() {
            let stem = match module.join("/") {
                stem if stem.is_empty() => "lib".to_owned(),
                stem => stem,
            };
            let (name, text) = [format!("{stem}.rs"), format!("{stem}/mod.rs")]
                .into_iter()
                .find_map(|name| text_of(&name).map(|text| (name, text)))
                .unwrap_or_else(|| panic!("module {stem} has no file"));
            let syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
            let mut file = SourceFile {
                name,
                ..SourceFile::default()
            };
            file.visit_file(&syntax);
            unread.extend(file.children.iter().map(|child| joined(&module, child)));
            modules.insert(module, file);
        }
        Self(modules)
    }

    pub fn dependencies(&self) -> Vec<Dependency<'_>> {
        let mut methods = BTreeMap::new();
        let mut homes: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (module, file) in &self.0 {
            for method in &file.methods {
                let resolved = self.resolve(module, method);
                // A type's own file needs no guess: whatever gave the caller its value names the type.
                if let (true, [owner, name]) = (resolved.0 != *module, &resolved.1[..]) {
                    homes
                        .entry(call_on(owner, name))
                        .or_default()
                        .push(&file.name);
                }
                methods.insert(resolved, &file.name);
            }
        }
        let mut dependencies = Vec::new();
        for (module, file) in &self.0 {
            for call in &file.calls {
                // Where several types have the name, nothing says which one is meant.
                if let Some([to]) = homes.get(call).map(Vec::as_slice) {
                    let (from, item) = (&file.name, call.clone());
                    dependencies.push(Dependency { from, to, item });
                }
            }
            for path in &file.paths {
                let resolved = self.resolve(module, path);
                let (home, item) = &resolved;
                let Some(name) = item.first() else { continue };
                let mut add = |to, item| {
                    let from = &file.name;
                    dependencies.push(Dependency { from, to, item });
                };
                add(&self.0[home].name, name.clone());
                if let Some(home) = methods.get(&resolved) {
                    add(home, item.join("::"));
                }
            }
        }
        dependencies
    }

    /// Each place that names `StepKind`, or compares or matches a step's `kind`, with its file.
    pub fn tests_of_kind(&self) -> impl Iterator<Item = (&str, &'static str)> {
        (self.0.values())
            .flat_map(|file| file.tests_of_kind.iter().map(|&what| (&*file.name, what)))
    }

    /// Whatever is neither a module nor an import is taken to be defined where it is sought. That
    /// covers items that macros make, and leaves other crates' items in the file that names them.
    fn resolve(&self, module: &[String], path: &[String]) -> Resolved {
        let Some((first, rest)) = path.split_first() else {
            return (module.to_vec(), Vec::new());
        };
        let file = &self.0[module];
        let is_child = file.children.contains(first);
        match (first.as_str(), file.imports.get(first)) {
            ("crate", _) => self.resolve(&[], rest),
            ("self", _) => self.resolve(module, rest),
            ("super", _) => self.resolve(&module[..module.len() - 1], rest),
            // A function may have the name of a module.
            _ if is_child && !rest.is_empty() => self.resolve(&joined(module, first), rest),
            (_, Some(target)) if is_child || target[0] != *first => {
                self.resolve(module, &[target, rest].concat())
            }
            _ if is_child => (joined(module, first), Vec::new()),
            _ => (module.to_vec(), path.to_vec()),
        }
    }
}

/// A call as `receiver.method`, spelt alike for the type `SearchRoot` and the value `search_root`.
fn call_on(receiver: &str, method: &str) -> String {
    format!("{}.{method}", receiver.to_lowercase().replace('_', ""))
}

/// The last name in `value`, `outer.value` or `outer.value()`.
fn name_of(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Path(name) => name.path.get_ident().map(ToString::to_string),
        Expr::Field(syn::ExprField {
            member: Member::Named(name),
            ..
        }) => Some(name.to_string()),
        Expr::MethodCall(call) => Some(call.method.to_string()),
        _ => None,
    }
}

fn joined(path: &[String], last: &impl ToString) -> Segments {
    [path, &[last.to_string()]].concat()
}

/// What one file declares and names, as it is written.
#[derive(Default)]
struct SourceFile {
    name: String,
    children: Vec<String>,
    /// The path that each imported name stands for.
    imports: BTreeMap<String, Segments>,
    /// Every path that it uses. A re-export is no use.
    paths: Vec<Segments>,
    /// The functions and constants of its inherent `impl` blocks, as `Type::name`.
    methods: Vec<Segments>,
    /// Its calls of methods on named values, as [`call_on`] spells them.
    calls: Vec<String>,
    tests_of_kind: Vec<&'static str>,
    /// While it is read: the type of the current `impl` block.
    self_type: Option<Segments>,
    /// While it is read: how many `mod name { }` blocks are open.
    inline_depth: usize,
}

impl SourceFile {
    fn add_path(&mut self, mut path: Segments) {
        if path.iter().any(|segment| segment == "StepKind") {
            self.tests_of_kind.push("names StepKind");
        }
        if let ("Self", Some(self_type)) = (path[0].as_str(), &self.self_type) {
            path = [self_type, &path[1..]].concat();
        }
        self.paths.push(self.outside_inline_modules(path));
    }

    fn outside_inline_modules(&self, mut path: Segments) -> Segments {
        let supers = path.iter().take_while(|segment| *segment == "super");
        path.drain(..supers.count().min(self.inline_depth));
        path
    }

    fn add_imports(&mut self, prefix: &[String], tree: &UseTree, is_re_export: bool) {
        let (last, name) = match tree {
            UseTree::Path(path) => {
                return self.add_imports(&joined(prefix, &path.ident), &path.tree, is_re_export);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_imports(prefix, tree, is_re_export);
                }
                return;
            }
            UseTree::Glob(_) => return self.add_path(prefix.to_vec()),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        let path = if last == "self" {
            prefix.to_vec()
        } else {
            joined(prefix, last)
        };
        if !is_re_export {
            self.add_path(path.clone());
        }
        let name = name.unwrap_or_else(|| path[path.len() - 1].clone());
        // `pub(crate) use name;` exports a macro of this file.
        if path.len() > 1 {
            self.imports.insert(name, self.outside_inline_modules(path));
        }
    }

    /// Finds the paths in a macro's input that is not a list of expressions.
    fn add_paths_in(&mut self, tokens: TokenStream) {
        let mut paths: Vec<Segments> = Vec::new();
        let mut before = String::new();
        for token in tokens {
            match (&token, paths.last_mut()) {
                (TokenTree::Punct(punct), _) => {
                    before.push(punct.as_char());
                    continue;
                }
                (TokenTree::Ident(name), Some(path)) if before == "::" => {
                    path.push(name.to_string());
                }
                (TokenTree::Ident(name), _) if before != "." => paths.push(vec![name.to_string()]),
                (TokenTree::Group(group), _) => self.add_paths_in(group.stream()),
                _ => {}
            }
            before.clear();
        }
        for path in paths {
            self.add_path(path);
        }
    }
}

fn segments(path: &syn::Path) -> Segments {
    (path
        .segments
        .iter()
        .map(|segment| segment.ident.to_string()))
    .collect()
}

/// Whether the item is compiled only for tests or for fuzzing.
fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let condition = attribute.meta.require_list().ok();
        let condition = condition.filter(|list| list.path.is_ident("cfg"));
        condition.is_some_and(|list| {
            let text = list.tokens.to_string().replace(' ', "");
            ["test", "fuzzing", "any(test,fuzzing)"].contains(&text.as_str())
        })
    })
}

/// Whether the expression is the field `kind` of something with "step" in its name.
fn is_kind_of_step(expression: &Expr) -> bool {
    struct MentionsStep(bool);

    impl Visit<'_> for MentionsStep {
        fn visit_ident(&mut self, name: &syn::Ident) {
            self.0 |= name.to_string().contains("step");
        }
    }

    match expression {
        Expr::Field(field) if matches!(&field.member, Member::Named(name) if name == "kind") => {
            let mut mentions = MentionsStep(false);
            mentions.visit_expr(&field.base);
            mentions.0
        }
        Expr::Reference(reference) => is_kind_of_step(&reference.expr),
        Expr::Tuple(tuple) => tuple.elems.iter().any(is_kind_of_step),
        _ => false,
    }
}

impl Visit<'_> for SourceFile {
    fn visit_item(&mut self, item: &syn::Item) {
        use syn::Item::{Const, Enum, Fn, Impl, Macro, Mod, Static, Struct, Trait, Type, Use};
        let attributes: &[Attribute] = match item {
            Const(item) => &item.attrs,
            Enum(item) => &item.attrs,
            Fn(item) => &item.attrs,
            Impl(item) => &item.attrs,
            Macro(item) => &item.attrs,
            Mod(item) => &item.attrs,
            Static(item) => &item.attrs,
            Struct(item) => &item.attrs,
            Trait(item) => &item.attrs,
            Type(item) => &item.attrs,
            Use(item) => &item.attrs,
            _ => &[],
        };
        if !is_for_tests(attributes) {
            visit::visit_item(self, item);
        }
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.content.is_none() {
            self.children.push(module.ident.to_string());
        }
        self.inline_depth += 1;
        visit::visit_item_mod(self, module);
        self.inline_depth -= 1;
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_imports(&[], &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let self_type = match &*block.self_ty {
            syn::Type::Path(named) => Some(segments(&named.path)),
            _ => None,
        };
        let outer = std::mem::replace(&mut self.self_type, self_type);
        if let Some((_, name, _)) = &block.trait_ {
            self.visit_path(name);
        }
        self.visit_generics(&block.generics);
        self.visit_type(&block.self_ty);
        for item in &block.items {
            let name = match item {
                syn::ImplItem::Fn(method) if is_for_tests(&method.attrs) => continue,
                syn::ImplItem::Fn(method) => Some(&method.sig.ident),
                syn::ImplItem::Const(constant) => Some(&constant.ident),
                _ => None,
            };
            if let (Some(name), Some(self_type), None) = (name, &self.self_type, &block.trait_) {
                self.methods.push(joined(self_type, name));
            }
            self.visit_impl_item(item);
        }
        self.self_type = outer;
    }

    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.add_path(segments(path));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        let Ok(arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        else {
            return self.add_paths_in(call.tokens.clone());
        };
        if call.path.is_ident("matches") && arguments.first().is_some_and(is_kind_of_step) {
            self.tests_of_kind.push("matches a step's kind");
        }
        for argument in &arguments {
            self.visit_expr(argument);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::MethodCall(call) => match (name_of(&call.receiver), call.method.to_string()) {
                (Some(name), method) if name == "self" => {
                    self.add_path(vec!["Self".to_owned(), method])
                }
                (Some(name), method) => self.calls.push(call_on(&name, &method)),
                (None, _) => {}
            },
            Expr::Binary(both)
                if matches!(both.op, BinOp::Eq(_) | BinOp::Ne(_))
                    && (is_kind_of_step(&both.left) || is_kind_of_step(&both.right)) =>
            {
                self.tests_of_kind.push("compares a step's kind");
            }
            Expr::Match(syn::ExprMatch { expr, .. }) | Expr::Let(syn::ExprLet { expr, .. })
                if is_kind_of_step(expr) =>
            {
                self.tests_of_kind.push("matches a step's kind");
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }
}
