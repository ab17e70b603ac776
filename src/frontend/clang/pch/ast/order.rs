//! Putting the definitions of a precompiled header into the order of the text.
//!
//! A definition here is what clang must emit even if nothing uses it, such as a kernel or a variable
//! with a constructor. clang lists those by their depth in namespaces, and emits them as listed. That
//! would not only change the object's bytes, but also the order in which variables are initialised.

use std::fs::File;

use super::file::AstFile;

/// The definitions that a precompiled header holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Definitions {
    None,
    /// A single one, which stands this many bytes into its header.
    One(usize),
    /// Several, or the file could not be read.
    #[default]
    Any,
}

/// What has been read from a precompiled header.
#[derive(Default)]
pub struct Inspection {
    /// The major version of the clang that wrote it, or 0.
    pub clang: u64,
    pub definitions: Definitions,
    /// The byte of the layer's own text from which the last definition is reached.
    pub last_at: Option<usize>,
}

/// Rewrites the file's list of definitions. It may fail, or go wrong on a format that is not known,
/// so the caller must check the code that comes of them.
pub fn put_definitions_in_order(file: &File) -> Inspection {
    let Some(mut ast) = AstFile::open(file) else {
        return Inspection::default();
    };
    let (definitions, last_at) = match ast.definitions.fields.is_empty() {
        true => (Definitions::None, None),
        false => sort(&mut ast, file).unwrap_or_default(),
    };
    Inspection {
        clang: ast.clang,
        definitions,
        last_at,
    }
}

fn sort(ast: &mut AstFile, file: &File) -> Option<(Definitions, Option<usize>)> {
    let first_id = ast.first_id()?;
    let mut routes = Vec::new();
    for id in ast.definitions.fields.clone() {
        let offset = ast.offset_of(id.checked_sub(first_id)?)?;
        routes.push((route(ast, offset)?, id));
    }
    routes.sort();
    ast.definitions
        .reorder(file, routes.iter().map(|&(_, id)| id))?;
    let mut within_file =
        |&offset: &u32| Some(offset.checked_sub(ast.stretch_at(offset)?.start)? as usize);
    let (last, _) = routes.last()?;
    let definitions = match routes.len() {
        1 => Definitions::One(within_file(last.last()?)?),
        _ => Definitions::Any,
    };
    Some((definitions, last.first().and_then(within_file)))
}

/// The offsets of the includes and expansions that lead to `offset`, outermost first. Routes sort as the text is read.
fn route(ast: &mut AstFile, mut offset: u32) -> Option<Vec<u32>> {
    let mut route = Vec::new();
    while offset != 0 {
        route.push(offset);
        offset = Some(ast.stretch_at(offset)?.parent).filter(|&parent| parent < offset)?;
    }
    route.reverse();
    Some(route)
}
