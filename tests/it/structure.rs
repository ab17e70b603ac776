//! The shape of the source: which file may depend on which.

mod source;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use source::Crate;

/// For each node, the nodes that it depends on, each with one item that makes it so.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// The shortest cycle through each edge that is in one, spelt out with the items that make it.
fn cycles(graph: &Graph) -> BTreeSet<String> {
    let edges = (graph.iter()).flat_map(|(from, edges)| edges.keys().map(move |to| (from, to)));
    let spelt = edges.filter_map(|(from, to)| {
        let mut cycle = shortest_path(graph, to, from)?;
        let first = (0..cycle.len()).min_by_key(|&at| cycle[at])?;
        cycle.rotate_left(first);
        let hops = cycle.iter().zip(cycle.iter().cycle().skip(1));
        let hops = hops.map(|(&from, &to)| format!(" -({})-> {to}", graph[from][to]));
        Some(format!("{}{}", cycle[0], hops.collect::<String>()))
    });
    spelt.collect()
}

fn shortest_path<'a>(graph: &'a Graph, from: &'a str, to: &str) -> Option<Vec<&'a str>> {
    let mut seen = BTreeSet::from([from]);
    let mut paths = VecDeque::from([vec![from]]);
    while let Some(path) = paths.pop_front() {
        let last = *path.last()?;
        if last == to {
            return Some(path);
        }
        for next in graph.get(last).into_iter().flat_map(BTreeMap::keys) {
            if seen.insert(next) {
                paths.push_back([&path[..], &[next]].concat());
            }
        }
    }
    None
}

/// The crate's dependencies, between the nodes that `node_of` makes of its files.
fn graph(source: &Crate, node_of: impl Fn(&str) -> &str) -> Graph {
    let mut graph = Graph::new();
    for dependency in source.dependencies() {
        let (from, to) = (node_of(dependency.from), node_of(dependency.to));
        if from != to {
            let edges = graph.entry(from.to_owned()).or_default();
            edges.entry(to.to_owned()).or_insert(dependency.item);
        }
    }
    graph
}

fn assert_none(what: &str, found: impl IntoIterator<Item = String>) {
    let found = Vec::from_iter(BTreeSet::from_iter(found));
    assert!(found.is_empty(), "{what}:\n  {}\n", found.join("\n  "));
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let files = graph(&Crate::of_cudrive(), |file| file);
    assert_none("files depend on each other", cycles(&files));
}

#[test]
fn no_top_level_modules_import_each_other_in_a_cycle() {
    let modules = graph(&Crate::of_cudrive(), |file| {
        file.split(['/', '.']).next().unwrap()
    });
    assert_none("modules depend on each other", cycles(&modules));
}

/// A step carries its own policy, so that a new kind needs no change in either module.
#[test]
fn running_and_caching_never_ask_for_a_kind_of_step() {
    let source = Crate::of_cudrive();
    let found = source.tests_of_kind().filter_map(|(file, what)| {
        let is_barred = file.starts_with("run/") || file.starts_with("cache/");
        is_barred.then(|| format!("{file}: {what}"))
    });
    assert_none("use the step's policy instead", found);
}

#[test]
fn the_checks_see_through_re_exports_macros_and_impl_blocks() {
    let source = Crate::read(&|file| {
        let text = match file {
            "lib.rs" => "mod a; mod b; #[cfg(test)] mod absent; fn f() { it.real.far() }",
            "a/mod.rs" => "mod x; mod y; pub use x::{Real as X}; pub fn f(x: u8) -> u8 { x }",
            "a/x.rs" => "pub struct Real; impl Real { fn go(&self) { self.far() } }",
            "a/y.rs" => "impl super::X { fn far(&self) { dbg!(crate::b::g()); } }",
            "b.rs" => {
                "use crate::a; #[cfg(test)] use crate::a::X;
                 pub fn g(step: S) { a::f(1); match step.kind {} matches!(step.kind, _); }"
            }
            _ => return None,
        };
        Some(text.to_owned())
    });
    let files = graph(&source, |file| file);
    assert_eq!(
        Vec::from_iter(cycles(&files)),
        ["a/x.rs -(Real::far)-> a/y.rs -(Real)-> a/x.rs"]
    );
    assert_eq!(files["lib.rs"]["a/y.rs"], "real.far");
    assert_eq!(files["a/y.rs"]["b.rs"], "g");
    assert_eq!(Vec::from_iter(files["b.rs"].keys()), ["a/mod.rs"]);
    assert_eq!(source.tests_of_kind().count(), 2);
}
