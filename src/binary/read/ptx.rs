//! PTX text: its version, its target, and what it defines. Function bodies are skipped.

use bstr::ByteSlice;

use super::elf::until_nul;
use super::errors::{damaged, truncated};
use super::region::Region;
use crate::binary::contents::Definitions;
use crate::binary::{Fatbin, Image, ImageKind, ImageTarget};
use crate::cuda::{PtxVersion, Target};
use crate::error::Result;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// What one PTX text says of itself, and what it defines.
pub struct PtxModule {
    version: PtxVersion,
    target: Target,
    pub defined: Definitions,
}

/// Whether a file that starts with `head` is PTX. Every PTX module starts with `.version`, comments
/// aside.
pub fn is_ptx(head: &[u8]) -> bool {
    PtxTokens::new(head).next() == Some(b".version")
}

/// Adds PTX that has no fatbin entry to describe it.
pub fn add(fatbin: &mut Fatbin, region: Region) -> Result<()> {
    let ptx = parse(&region.bytes()?)?;
    let image = Image {
        ptx_version: Some(ptx.version),
        ..Image::plain(ImageKind::Ptx, ImageTarget::Cuda(ptx.target), region.len())
    };
    fatbin.push(image, Some(ptx.defined));
    Ok(())
}

pub fn parse(text: &[u8]) -> Result<PtxModule> {
    let mut tokens = PtxTokens::new(text);
    Ok(PtxModule {
        version: tokens.directive(".version")?,
        target: tokens.directive(".target")?,
        defined: definitions(tokens)?,
    })
}

/// What the statement that is being read declares.
enum Declaration<'a> {
    Kernel(&'a [u8]),
    Variable,
    Function,
    /// A section, which holds debug information.
    Section,
    /// Whatever another module defines.
    Other,
}

impl Declaration<'_> {
    /// Adds what is declared. `body` is the text in its braces, and is empty if it has none.
    fn add_to(self, defined: &mut Definitions, body: &[u8]) {
        let size = body.len() as u64;
        match self {
            Self::Kernel(name) if size > 0 => defined.add_kernel(name, size, None),
            Self::Variable => {
                defined.variables = true;
                defined.makeup.variables += size;
                defined.makeup.substance += count(b',', body);
            }
            Self::Function => defined.makeup.functions += size,
            Self::Section => defined.makeup.debug += size,
            Self::Kernel(_) | Self::Other => {}
        }
    }
}

fn count(mark: u8, text: &[u8]) -> u64 {
    memchr::memchr_iter(mark, text).count() as u64
}

fn definitions(mut tokens: PtxTokens) -> Result<Definitions> {
    let mut defined = Definitions::default();
    defined.makeup.substance = count(b';', tokens.rest);
    let mut declaration = None;
    let mut is_open = false;
    while let Some(token) = tokens.next() {
        // These end with their line. The comma comes before the target's modifiers.
        if !is_open && matches!(token, b"," | b".address_size" | b".file" | b".loc" | b"@") {
            let line = tokens.take_through(0, "\n");
            is_open =
                !line.ends_with(b"\n") && !matches!(line.trim_ascii(), b"32" | b"64" | [.., b'"']);
            continue;
        }
        is_open = !matches!(token, b"{" | b";");
        match (token, &declaration) {
            (b".entry", None) => {
                declaration = Some(Declaration::Kernel(tokens.next().unwrap_or_default()))
            }
            (b".global" | b".const", None) => declaration = Some(Declaration::Variable),
            (b".func", None) => declaration = Some(Declaration::Function),
            (b".section", None) => declaration = Some(Declaration::Section),
            (b".extern", None) => declaration = Some(Declaration::Other),
            (b"{" | b";", _) => {
                let start = tokens.rest;
                if token == b"{" {
                    tokens.skip_block()?;
                }
                let body = &start[..start.len() - tokens.rest.len()];
                if let Some(declaration) = declaration.take() {
                    declaration.add_to(&mut defined, body);
                }
            }
            (name, Some(Declaration::Variable)) => defined.add_variable(name),
            _ => {}
        }
    }
    match is_open {
        true => Err(truncated("a declaration")),
        false => Ok(defined),
    }
}

/// The tokens of PTX text: words, strings and single marks, without blanks and comments.
struct PtxTokens<'a> {
    rest: &'a [u8],
}

impl<'a> PtxTokens<'a> {
    fn new(text: &'a [u8]) -> Self {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        Self {
            rest: until_nul(text),
        }
    }

    fn directive<T: std::str::FromStr>(&mut self, name: &str) -> Result<T> {
        let named = self.next().filter(|token| *token == name.as_bytes());
        let value = named.and_then(|_| self.next()?.to_str().ok()?.parse().ok());
        value.ok_or_else(|| damaged(format!("it has no valid {name} line")))
    }

    /// Moves past the `}` that closes the block just opened.
    fn skip_block(&mut self) -> Result<()> {
        let mut depth = 1_usize;
        while depth > 0 {
            let next = memchr::memchr3(b'{', b'}', b'/', self.rest);
            self.rest = &self.rest[next.ok_or_else(|| truncated("a function or table"))?..];
            match self.next() {
                Some(b"{") => depth += 1,
                Some(b"}") => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    fn take(&mut self, len: usize) -> &'a [u8] {
        let (token, rest) = self.rest.split_at(len);
        self.rest = rest;
        token
    }

    /// Takes `opening` bytes, and then all up to and with `end`.
    fn take_through(&mut self, opening: usize, end: &str) -> &'a [u8] {
        let found = self.rest[opening..].find(end);
        self.take(found.map_or(self.rest.len(), |at| opening + at + end.len()))
    }
}

impl<'a> Iterator for PtxTokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._$%".contains(byte);
        loop {
            self.rest = self.rest.trim_ascii_start();
            match self.rest {
                [] => return None,
                [b'/', b'/', ..] => self.take_through(2, "\n"),
                [b'/', b'*', ..] => self.take_through(2, "*/"),
                [b'"', ..] => return Some(self.take_through(1, "\"")),
                rest => return Some(self.take(rest.iter().take_while(in_word).count().max(1))),
            };
        }
    }
}
