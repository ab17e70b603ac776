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
