//! The instruments that the other tests rely on, tried on the real nvcc.

use crate::support::{Sandbox, Toolkit};

#[test]
fn device_code_ignores_the_module_id_and_sees_one_changed_instruction() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let compile = |name: &str, operator: char| {
        let source = format!(
            "namespace {{ __global__ void k(int *p) {{ p[0] {operator}= p[1]; }} }} void *use = (void *)k;"
        );
        sandbox.write(format!("{name}.cu"), source);
        sandbox.nvcc(&format!("-fatbin {name}.cu")).silent();
        sandbox.device_code(format!("{name}.fatbin"))
    };
    let (code, renamed, changed) = (compile("a", '+'), compile("other", '+'), compile("a", '-'));
    assert_eq!(code, renamed);
    assert_ne!(code.cubins, changed.cubins);
    assert_ne!(code.ptx, changed.ptx);
}

/// A unit whose names hold `id`, as those that nvcc's front end writes do.
fn unit_with_module_id(id: &str) -> String {
    let length = id.len();
    format!(
        "void one(const char *), other(const char *);\n\
         void __cudaRegisterLinkedBinary{id}(int n) {{\n\
         one(\"__nv_static_{length}_{id}_hidden\"); one(\"first\"); one(\"second\");\n\
         if (n > 5) other(\"first\"); }}\n"
    )
}

#[test]
fn host_code_ignores_the_module_id_and_sees_every_other_change() {
    let sandbox = Sandbox::new();
    let compile = |source: &str| {
        sandbox.write("unit.c", source);
        sandbox.command("gcc", "-fPIC -c unit.c").silent();
        sandbox.command("gcc", "-shared unit.o -o unit.so").silent();
        ["unit.o", "unit.so"].map(|file| sandbox.host_code(file))
    };
    let source = unit_with_module_id("_0611ec35_4_k_cu_4d11ce8d");
    let code = compile(&source);
    assert_eq!(
        code,
        compile(&unit_with_module_id("_9c0a11f2_4_k_cu__Z1kPf_31337"))
    );
    for (old, new, is_in_the_instructions) in [
        ("n > 5", "n > 6", true),
        ("one(\"second\")", "other(\"second\")", true),
        ("other(\"first\")", "other(\"second\")", false),
        ("second", "secund", false),
        ("_hidden", "_hiddem", false),
    ] {
        let [object, library] = compile(&source.replace(old, new));
        assert_ne!(code[0], object, "{new}");
        assert!(code[1] != library || !is_in_the_instructions, "{new}");
    }
}
