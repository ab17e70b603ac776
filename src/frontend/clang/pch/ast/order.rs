//! Putting the definitions of a precompiled header into the order of the text.
//!
//! A definition here is what clang must emit even if nothing uses it, such as a kernel or a variable
//! with a constructor. clang lists those by their depth in namespaces, and emits them as listed. That
//! would not only change the object's bytes, but also the order in which variables are initialised.

use std::fs::File;

use super::file::AstFile;

/// The definitions that a precompiled header holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Definitions {
    None,
    /// A single one, which stands this many bytes into its header.
    One(usize),
    /// Several, or the file could not be read.
    Any,
}

/// What has been read from a precompiled header.
pub struct Inspection {
    /// The major version of the clang that wrote it, or 0.
    pub clang: u64,
    pub definitions: Definitions,
}

/// Rewrites the file's list of definitions. It may fail, or go wrong on a format that is not known,
/// so the caller must check any code that comes of [`Definitions::Any`].
pub fn put_definitions_in_order(file: &File) -> Inspection {
    let Some(mut ast) = AstFile::open(file) else {
        return Inspection {
            clang: 0,
            definitions: Definitions::Any,
        };
    };
    let definitions = match ast.definitions.fields.is_empty() {
        true => Definitions::None,
        false => sort(&mut ast, file).unwrap_or(Definitions::Any),
    };
    Inspection {
        clang: ast.clang,
        definitions,
    }
}

fn sort(ast: &mut AstFile, file: &File) -> Option<Definitions> {
    let first_id = ast.first_id()?;
    let mut placed = Vec::new();
    for id in ast.definitions.fields.clone() {
        placed.push((ast.offset_of(id.checked_sub(first_id)?)?, id));
    }
    if let [(offset, _)] = placed[..] {
        let within = offset.checked_sub(ast.stretch_at(offset)?.start)?;
        return Some(Definitions::One(within as usize));
    }
    let with_route = |(offset, id)| Some((route(ast, offset)?, id));
    let mut routes: Vec<_> = placed.into_iter().map(with_route).collect::<Option<_>>()?;
    routes.sort();
    ast.definitions
        .reorder(file, routes.into_iter().map(|(_, id)| id))?;
    Some(Definitions::Any)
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
