//! A host compiler for another processor.

use object::{Architecture, Object};

use super::{CLANGS, NEWEST, with_clang};
use crate::support::{Toolkit, matrix, tool};

/// A `char` is unsigned on this target, on both sides.
const SOURCE: &str = "
    #include <string>
    static_assert(char(-1) > 0, \"\");
    __global__ void k(char *p) { ++*p; }
    void launch(std::string text) { k<<<1, 1>>>(&text[0]); }
";

#[test]
fn objects_and_device_links_are_for_the_named_compilers_processor() {
    for clang in matrix(&[NEWEST], CLANGS) {
        let mut sandbox = with_clang(clang, Toolkit::Wheels13_0);
        sandbox.set("NVCC_CCBIN", tool("aarch64-linux-gnu-g++"));
        sandbox.write("k.cu", SOURCE);
        sandbox.cudrive("-arch=sm_80 -dc k.cu -MD").silent();
        sandbox
            .cudrive("-arch=sm_80 -dlink -cudadevrt none k.o")
            .silent();
        for name in ["k.o", "a_dlink.o"] {
            let bytes = sandbox.read(name);
            let object = object::File::parse(&*bytes).unwrap();
            assert_eq!(object.architecture(), Architecture::Aarch64, "{name}");
        }
        assert!(sandbox.device_code("a_dlink.o").defines("_Z1kPc"));
        let headers = sandbox.text("k.d");
        assert!(
            headers.contains("aarch64") && !headers.contains("/x86_64-linux-gnu/"),
            "{headers}"
        );
    }
}
