//! Every kind of output that nvcc can be asked for.

use std::path::Path;

use super::{Twins, oldest_and_newest, toolkits};
use crate::support::{Toolkit, repository};

const FEATURES: &str = "features.cu --extended-lambda";

#[test]
fn an_object_for_several_targets_with_its_depfile() {
    for twins in oldest_and_newest() {
        twins.agree(&format!(
            "-c {FEATURES} -O2 -arch=sm_90a -gencode arch=compute_80,code=sm_80 -MD"
        ));
        let code = twins.sandbox.device_code("cudrive/features.o");
        let mut targets: Vec<_> = code.cubins.iter().map(|cubin| &cubin.target[..5]).collect();
        targets.sort();
        assert_eq!(targets, ["sm_80", "sm_90"]);
        assert!(
            code.cubins.iter().all(|cubin| cubin.functions.len() >= 8),
            "{code:?}"
        );
    }
}

#[test]
fn debug_and_line_information() {
    for twins in toolkits() {
        twins.agree(&format!("-c {FEATURES} -arch=sm_80 -g -G -o debug.o"));
        twins.agree(&format!("-cubin {FEATURES} -arch=sm_80 -lineinfo"));
    }
}

#[test]
fn device_code_alone() {
    for twins in toolkits() {
        twins.agree(&format!("-ptx {FEATURES}"));
        twins.agree(&format!(
            "-fatbin {FEATURES} -arch=compute_80 -code=sm_80,sm_86"
        ));
        twins.agree("-cubin features.ptx -arch=sm_86 -o from_ptx.cubin");
    }
}

/// It has no public format and holds the source's path, so both compile in one directory.
#[test]
fn optix_ir() {
    for twins in toolkits() {
        let sandbox = &twins.sandbox;
        sandbox
            .nvcc("-optix-ir -arch=sm_80 k.cu -o theirs")
            .silent();
        sandbox
            .cudrive("-optix-ir -arch=sm_80 k.cu -o ours")
            .silent();
        assert!(sandbox.read("theirs") == sandbox.read("ours"));
    }
}

#[test]
fn preprocessed_text() {
    for twins in toolkits() {
        twins
            .agree("-E features.cu -arch=sm_80")
            .says(&["p[n] *= 2.f"]);
        twins.agree("-E k.cu -o preprocessed.txt");
        twins.agree("-cuda k.cu -arch=sm_80");
    }
}

#[test]
fn dependencies_of_every_pass() {
    let source = "#ifndef __CUDA_ARCH__\n#include \"host only.h\"\n#elif __CUDA_ARCH__ == 900\n#include <hopper.h>\n#endif\n";
    let targets = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90";
    for twins in toolkits() {
        twins.write("sides.cu", source);
        twins.write("host only.h", "");
        twins.write("include/hopper.h", "");
        twins
            .agree(&format!("-M sides.cu -Iinclude {targets}"))
            .says(&["host\\ only.h", "hopper.h"]);
        twins.agree("-MM -MP sides.cu main.cpp -odir include");
        twins.agree("-MMD -MP -MT target -MF named.d -ptx sides.cu");
        twins.agree("-MD -c main.cpp -o include/main.o");
    }
}

#[test]
fn separate_compilation_device_link_archive_and_program() {
    for twins in toolkits() {
        twins.agree("-arch=sm_80 -dc caller.cu callee.cu");
        twins.agree("-arch=sm_80 -lib callee.o -o libcallee.a");
        twins.agree("-arch=sm_80 -dlink caller.o libcallee.a");
        twins.agree("-arch=sm_80 caller.o -L. -lcallee");
    }
}

#[test]
fn link_time_optimisation() {
    // The wheels' own nvcc cannot do it.
    let toolkits = Toolkit::matrix(
        &[Toolkit::Conda12_9],
        &[Toolkit::Conda12_0, Toolkit::Conda12_9],
    );
    for twins in toolkits.into_iter().map(Twins::on) {
        twins.agree("-arch=sm_80 -dlto -rdc=true caller.cu callee.cu");
    }
}

#[test]
fn a_shared_library() {
    for twins in toolkits() {
        twins.agree("-shared -Xcompiler -fPIC k.cu -o libk.so");
    }
}

#[test]
fn host_sources_and_running_the_program() {
    let program = "#include <stdio.h>\nint main(int, char **argv) { puts(argv[2]); return argv[1][0] - '0'; }\n";
    for twins in toolkits() {
        twins.write("say.cpp", program);
        twins.write("plain.c", "int class = __CUDACC_VER_MAJOR__;\n");
        twins.agree("-c say.cpp plain.c");
        twins
            .agree("-run say.o plain.o -run-args 0,hello")
            .says(&["hello"]);
        twins
            .agree("-run say.o plain.o -run-args 0,-o,result.txt")
            .says(&["-o"]);
        assert_eq!(
            twins
                .fail_alike("-run say.cpp -run-args 7,bye -o fails.out")
                .status,
            7
        );
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn equally_named_sources_in_one_call() {
    for twins in toolkits() {
        twins.write("other/k.cu", "__global__ void other(int *p) { ++*p; }\n");
        twins.agree("-arch=sm_80 k.cu other/k.cu main.cpp");
    }
}

#[test]
fn kept_intermediate_files() {
    for twins in toolkits() {
        twins.write("kept/.keep", "");
        twins.agree("-arch=sm_80 --keep --keep-dir kept k.cu main.cpp");
        assert!(
            twins
                .sandbox
                .files("cudrive/kept")
                .contains(&Path::new("k.ptx").into())
        );
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn headers_of_the_toolkits_cpp_library() {
    let atomic = "#include <cuda/atomic>\n__global__ void count(cuda::atomic<int> *p) { ++*p; }\n";
    let thrust = format!("'{}'", repository("tests/gpu/thrust.cu").display());
    for twins in toolkits() {
        twins.write("atomic.cu", atomic);
        for source in ["atomic.cu", &thrust] {
            twins.agree(&format!("-c -arch=sm_80 {source}"));
        }
    }
}

/// The full run gives every command a round with the cache off. This gives one to the default run.
#[test]
fn a_program_with_the_cache_off() {
    for twins in toolkits().map(Twins::with_the_cache_off) {
        twins.agree(&format!("{FEATURES} -arch=sm_80 -O2"));
        assert!(twins.sandbox.files("../cache").is_empty());
    }
}
