//! Small files in every format, for tests. They are laid out by hand, apart from the readers'
//! own record types; the end-to-end tests read what the real tools write.

use std::io::{Cursor, Write};

use crate::binary::Codec::{self, Lz4, Zlib, Zstd};

/// Little-endian fields, each a value and its width in bytes.
fn fields(fields: &[(usize, usize)]) -> Vec<u8> {
    let bytes = |&(value, width): &(usize, usize)| (value as u128).to_le_bytes()[..width].to_vec();
    fields.iter().flat_map(bytes).collect()
}

fn padded(mut bytes: Vec<u8>, alignment: usize) -> Vec<u8> {
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
    bytes
}

/// Returns where `text` now starts in `table`.
fn intern(table: &mut Vec<u8>, text: &str) -> usize {
    let offset = table.len();
    table.extend(text.bytes().chain([0]));
    offset
}

/// A relocatable ELF file whose symbols have `st_info` and `st_other` from `symbol_kind`.
fn elf(
    machine: usize,
    flags: usize,
    sections: &[(&str, &[u8])],
    symbols: &[String],
    symbol_kind: [u8; 2],
) -> Vec<u8> {
    let (mut names, mut table) = (vec![0], vec![0; 24]);
    for symbol in symbols {
        let kind = u16::from_le_bytes(symbol_kind).into();
        table.extend(fields(&[
            (intern(&mut names, symbol), 4),
            (kind, 2),
            (1, 2),
            (0, 16),
        ]));
    }
    let own = sections
        .iter()
        .map(|(name, data)| (intern(&mut names, name), 1, *data));
    let own: Vec<_> = own.collect();
    let all = [(0, 0, &[][..]), (0, 3, &names), (0, 2, &table)]
        .into_iter()
        .chain(own);
    let (mut body, mut headers) = (Vec::new(), Vec::new());
    for (index, (name, kind, data)) in all.enumerate() {
        // As in a cubin, the first section after the tables is the first symbol's code, and the next
        // belongs to that section.
        let info = [0, 0, 0, 1, 3].get(index).copied().unwrap_or(0);
        let location = [(64 + body.len(), 8), (data.len(), 8)];
        headers.extend(fields(&[
            (name, 4),
            (kind, 4),
            (0, 16),
            location[0],
            location[1],
            (1, 4),
            (info, 4),
            (0, 16),
        ]));
        body.extend(data);
    }
    let header = fields(&[
        (1, 2),
        (machine, 2),
        (129, 4),
        (0, 16),
        (64 + body.len(), 8),
        (flags, 4),
    ]);
    let counts = fields(&[(64, 6), (64, 2), (headers.len() / 64, 2), (1, 2)]);
    [
        padded(b"\x7fELF\x02\x01\x01\x33\x07".to_vec(), 16),
        header,
        counts,
        body,
        headers,
    ]
    .concat()
}

pub fn object(section: &str, data: &[u8]) -> Vec<u8> {
    elf(62, 0, &[(section, data)], &[], [0; 2])
}

/// Its first kernel has 16 bytes of code, 40 registers, 24 bytes of stack and 8 of shared memory.
pub fn cubin(target: usize, kernels: &[String]) -> Vec<u8> {
    let attribute = |code, value| fields(&[(4, 1), (code, 1), (8, 2), (1, 4), (value, 4)]);
    let info = [attribute(0x2f, 40), attribute(0x12, 24)].concat();
    let sections = [
        (".text.k", &[0; 16][..]),
        (".nv.shared.k", &[0; 8]),
        (".nv.info", &info),
    ];
    elf(190, target, &sections, kernels, [0x12, 0x10])
}

pub fn ptx(target: usize, kernels: &[String]) -> Vec<u8> {
    let entry = |name| {
        format!(".visible .entry {name}(.param .u64 .ptr .global p) {{ {{ ret; }} // }}\n}}")
    };
    let entries: String = kernels.iter().map(entry).collect();
    format!("/* .entry no */ .version 8.0\n.target sm_{target}\n.file 1 \"{{\"\n{entries}").into()
}

pub fn pack(codec: Codec, plain: &[u8]) -> Vec<u8> {
    match codec {
        Codec::Lz4 => lz4_flex::block::compress(plain),
        Codec::Zstd => zstd::bulk::compress(plain, 1).unwrap(),
        Codec::Zlib => {
            let mut encoder =
                flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(plain).unwrap();
            encoder.finish().unwrap()
        }
    }
}

/// Where a fatbin's first entry states its unpacked size.
pub const UNPACKED_SIZE: std::ops::Range<usize> = 72..80;

/// A fatbin with one image, of `kind` 1 for PTX or 2 for a cubin.
pub fn fatbin(kind: usize, target: usize, codec: Option<Codec>, image: &[u8]) -> Vec<u8> {
    let payload = codec.map_or(image.to_vec(), |codec| pack(codec, image));
    let (flags, packed, plain) = match codec {
        None => (0, 0, 0),
        Some(Codec::Lz4) => (0x2000, payload.len(), image.len()),
        Some(_) => (0x8000, payload.len(), image.len()),
    };
    let payload = padded(payload, 8);
    let header = fields(&[(0xBA55_ED50, 4), (1, 2), (16, 2), (64 + payload.len(), 8)]);
    let entry = fields(&[
        (kind, 2),
        (0x101, 2),
        (64, 4),
        (payload.len(), 8),
        (packed, 8),
        (0, 2),
        (8, 2),
    ]);
    let rest = fields(&[(target, 12), (flags, 16), (plain, 8)]);
    [header, entry, rest, payload].concat()
}

pub fn hip_bundle(target: usize, kernels: &[String]) -> Vec<u8> {
    let descriptors: Vec<String> = kernels.iter().map(|name| format!("{name}.kd")).collect();
    let code = elf(224, 0, &[], &descriptors, [0x11, 0]);
    let id = format!("hipv4-amdgcn-amd-amdhsa--gfx{target}");
    let index = fields(&[(1, 8), (56 + id.len(), 8), (code.len(), 8), (id.len(), 8)]);
    [b"__CLANG_OFFLOAD_BUNDLE__".to_vec(), index, id.into(), code].concat()
}

pub fn compressed_hip_bundle(version: usize, codec: Codec, bundle: &[u8]) -> Vec<u8> {
    let (packed, width) = (pack(codec, bundle), if version < 3 { 4 } else { 8 });
    let sizes = [
        (
            16 + 2 * width + packed.len(),
            if version == 1 { 0 } else { width },
        ),
        (bundle.len(), width),
    ];
    let method = usize::from(codec == Codec::Zstd);
    let header = fields(&[(version, 2), (method, 2), sizes[0], sizes[1], (0, 8)]);
    [b"CCOB".to_vec(), header, packed].concat()
}

pub fn offload_binary(version: usize, target: usize, image: &[u8]) -> Vec<u8> {
    let strings = format!("arch\0sm_{target}\0");
    let start = 96 + strings.len();
    let count = if version == 1 { 40 } else { 1 };
    let header = fields(&[
        (0xAD10_FF10, 4),
        (version, 4),
        (start + image.len(), 8),
        (32, 8),
        (count, 8),
    ]);
    let entry = fields(&[(0, 8), (72, 8), (1, 8), (start, 8), (image.len(), 8)]);
    let pair = fields(&[(96, 8), (101, 8), (strings.len() - 6, 8)]);
    [header, entry, pair, strings.into(), image.to_vec()].concat()
}

/// A fatbin whose one entry holds a cubin as `--concat` does.
pub fn concatenated(target: usize, cubin: &[u8]) -> Vec<u8> {
    let mut inner = fatbin(2, target, None, cubin)[16..80].to_vec();
    inner[4..16].copy_from_slice(&fields(&[(0, 4), (cubin.len(), 8)]));
    let mut outer = fatbin(0x100, 0, Some(Codec::Zstd), cubin);
    outer.splice(80..80, [fields(&[(1, 4), (72, 4)]), inner].concat());
    for (at, value) in [(8, outer.len() - 16), (20, 136), (36, 64)] {
        outer[at..at + 4].copy_from_slice(&fields(&[(value, 4)]));
    }
    outer
}

pub fn archive(member: &[u8]) -> Vec<u8> {
    let header = format!("!<arch>\n{:48}{:<10}`\n", "k.o/", member.len());
    [header.as_bytes(), member].concat()
}

pub fn wheel(member: &[u8]) -> Vec<u8> {
    let mut wheel = zip::ZipWriter::new(Cursor::new(Vec::new()));
    wheel
        .start_file(
            "k/k.so",
            zip::write::SimpleFileOptions::default().large_file(true),
        )
        .unwrap();
    wheel.write_all(member).unwrap();
    wheel.finish().unwrap().into_inner()
}

/// One file for each reader and each codec, all with these kernels for one target.
pub fn every_format(target: usize, kernels: &[String]) -> Vec<Vec<u8>> {
    let (cubin, ptx, bundle) = (
        cubin(target, kernels),
        ptx(target, kernels),
        hip_bundle(target, kernels),
    );
    let host = object(".nv_fatbin", &fatbin(2, target, Some(Zstd), &cubin));
    vec![
        fatbin(1, target, None, &ptx),
        fatbin(1, target, Some(Lz4), &ptx),
        fatbin(2, target, None, &cubin),
        concatenated(target, &cubin),
        compressed_hip_bundle(1, Zlib, &bundle),
        compressed_hip_bundle(1, Zstd, &bundle),
        compressed_hip_bundle(2, Zlib, &bundle),
        object(".hip_fatbin", &compressed_hip_bundle(3, Zstd, &bundle)),
        object(".llvm.offloading", &offload_binary(1, target, &cubin)),
        object(".llvm.offloading", &offload_binary(2, target, &ptx)),
        archive(&host),
        wheel(&archive(&host)),
        host,
        bundle,
        cubin,
        ptx,
    ]
}
