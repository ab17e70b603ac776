use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;

use super::limits::{self, UnpackBudget};
use super::samples::*;
use super::{BinaryReader, Detail};
use crate::binary::Codec::{Lz4, Zstd};
use crate::binary::{Binary, Kernel, Stack};
use crate::config::Environment;
use crate::error::Result;

fn read(bytes: &[u8], detail: Detail) -> Result<Vec<Binary>> {
    let env = Environment::of_process()?;
    BinaryReader::new(&env, detail, &|_| ())
        .read_bytes(bytes)
        .map(|found| found.binaries)
}

#[track_caller]
fn refusal(bytes: &[u8]) -> String {
    read(bytes, Detail::Kernels).unwrap_err().cause
}

fn kernel_names() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("[a-z_$][a-zA-Z0-9_]{0,20}", 1..4)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_reader_finds_what_was_written(target in 10..200_usize, kernels in kernel_names()) {
        for file in every_format(target, &kernels) {
            let binaries = read(&file, Detail::Kernels).unwrap();
            let targets: Vec<String> = binaries[0].images().map(|image| image.target.to_string()).collect();
            assert!(targets == [format!("sm_{target}")] || targets == [format!("gfx{target}")]);
            let found: BTreeSet<&str> = binaries[0].kernel_symbols();
            prop_assert_eq!(found, kernels.iter().map(String::as_str).collect::<BTreeSet<_>>());
            prop_assert_eq!(read(&file, Detail::Images).unwrap(), binaries);
        }
    }

    #[test]
    fn no_damage_makes_a_reader_panic(
        damage in prop::collection::vec((any::<Index>(), prop_oneof![Just(0), Just(255), any::<u8>()], 1..9_usize), 1..4),
    ) {
        for mut file in every_format(80, &["k".into()]) {
            for (location, byte, run) in &damage {
                let start = location.index(file.len());
                file.iter_mut().skip(start).take(*run).for_each(|old| *old = *byte);
            }
            if let Err(error) = read(&file, Detail::Kernels) {
                prop_assert!(error.fix.is_some(), "{error}");
            }
        }
    }
}

#[test]
fn a_cubins_first_kernel_has_what_was_written() {
    let binaries = read(&cubin(80, &["k".into()]), Detail::Kernels).unwrap();
    let kernel = &Kernel::all_in(&binaries[0])[0];
    let peak = kernel.peak().unwrap();
    assert_eq!(
        (kernel.size(), peak.registers, peak.stack, peak.shared),
        (16, 40, Stack::Bytes(24), 8)
    );
}

#[test]
fn a_large_row_is_read_in_order_and_its_first_fault_is_named() {
    let names = ["a", "b", "c", "d"].map(String::from);
    let image = |at: usize| [cubin(80 + at, &names[at..=at]), vec![0; 9 << 20]].concat();
    let mut row = Vec::from_iter((0..4).map(|at| fatbin(2, 80 + at, Some(Zstd), &image(at))));
    let binaries = read(&row.concat(), Detail::Kernels).unwrap();
    assert!(
        binaries[0]
            .fatbins
            .iter()
            .flat_map(|it| it.kernel_symbols())
            .eq(&names)
    );
    for fatbin in &mut row[1..] {
        fatbin[UNPACKED_SIZE.start] ^= 1;
    }
    assert!(refusal(&row.concat()).starts_with("sm_81 cubin"));
}

#[test]
fn no_part_of_a_file_passes_for_its_kernels() {
    for file in every_format(80, &["k".into()]) {
        for length in 0..file.len() {
            // Only an archive and PTX can end early and be well-formed: before their first item.
            if let Ok(binaries) = read(&file[..length], Detail::Kernels) {
                assert!(
                    file.starts_with(b"!<arch>") || file.starts_with(b"/*"),
                    "{length}: {file:?}"
                );
                assert!(
                    binaries
                        .iter()
                        .all(|binary| binary.kernel_symbols().is_empty())
                );
            }
        }
    }
}

#[test]
fn ptx_that_ends_within_a_statement_is_cut_short() {
    let whole = |end: &str| format!(".version 8.0\n.target sm_80, debug\n.address_size 64\n{end}");
    for end in [
        ".visible",
        ".vis",
        ".file 1 \"k.c",
        ".section .debug_info",
        ".pragma \"x\"",
    ] {
        assert!(
            refusal(whole(end).as_bytes()).contains("cut short"),
            "{end}"
        );
    }
    for end in ["", ".file 1 \"k.cu\"", ".section .debug_loc { }\n// end"] {
        read(whole(end).as_bytes(), Detail::Kernels).unwrap();
    }
}

#[test]
fn a_stated_size_must_be_true_and_within_the_limit() {
    for codec in [Lz4, Zstd] {
        let mut file = fatbin(2, 80, Some(codec), &cubin(80, &[]));
        for (size, complaint) in [
            (1, "does not unpack to the 1 bytes"),
            (limits::MAX_IMAGE_BYTES, "does not unpack to"),
            (
                2 * limits::MAX_IMAGE_BYTES,
                "2.0 GiB is over the limit of 1.0 GiB",
            ),
        ] {
            file[UNPACKED_SIZE].copy_from_slice(&size.to_le_bytes());
            assert!(refusal(&file).contains(complaint), "{}", refusal(&file));
        }
    }
}

#[test]
fn a_wheels_member_is_refused_by_its_stated_size() {
    use bstr::ByteSlice;
    let member = cubin(80, &[]);
    let stated =
        |size: u64| wheel(&member).replace((member.len() as u64).to_le_bytes(), size.to_le_bytes());
    assert!(refusal(&stated(9 << 30)).contains("9.0 GiB is over the limit of 8.0 GiB"));
    assert!(refusal(&stated(2 << 30)).contains("unpacked content of 2.0 GiB is over the limit"));
}

#[test]
fn many_large_images_exhaust_a_small_files_allowance() {
    let mut budget = UnpackBudget::for_file(1 << 20);
    assert_eq!(budget.spend(limits::MAX_IMAGE_BYTES), Ok(()));
    assert_eq!(budget.spend(200 << 20), Ok(()));
    assert!(budget.spend(1).is_err());
}

#[test]
fn archives_nest_up_to_the_limit() {
    let nested = |depth| (0..depth).fold(cubin(80, &[]), |inner, _| archive(&inner));
    let binaries = read(&nested(limits::MAX_NESTING), Detail::Kernels).unwrap();
    assert_eq!(
        binaries[0].location.to_string(),
        "input(k.o(k.o(k.o(k.o))))"
    );
    assert!(refusal(&nested(limits::MAX_NESTING + 1)).contains("nested deeper"));
}

#[test]
fn a_name_longer_than_a_page_is_read_whole() {
    let name = "k".repeat(10_000);
    let binaries = read(&cubin(80, std::slice::from_ref(&name)), Detail::Kernels).unwrap();
    assert!(binaries[0].kernel_symbols().contains(name.as_str()));
}

#[test]
fn only_a_definition_makes_ptx_worth_loading() {
    for (text, is_empty) in [
        (".global .u32 x;", false),
        (".const .b8 table[2] = {1, 2};", false),
        (".extern .global .u32 x; .extern .entry k();", true),
        (
            ".func f(.param .u64 .ptr .global p) { ld.global.u32 %r, [p]; }",
            true,
        ),
        (".entry declared();", true),
    ] {
        let file = [ptx(80, &[]), text.into()].concat();
        let binaries = read(&file, Detail::Kernels).unwrap();
        assert_eq!(binaries[0].fatbins[0].is_known_empty(), is_empty, "{text}");
    }
}
