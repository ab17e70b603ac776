//! Changes that come while a step runs. Its result belongs to neither state, and is not stored.

use super::*;

/// gcc reads the headers, and is then held up at a warning: the file that it wants to quote is a pipe.
const SOURCE: &str = "#include \"v.h\"\n\
    #if __has_include(<probed.h>)\nint probed;\n#endif\n\
    #if __has_include(<sub/probed.h>)\nint below;\n#endif\n\
    #line 1 \"pipe\"\n#warning held up\nint value() { return V; }\n";

const LINE: &str = "-c a.cpp -o out -Icurrent/tree/inc -Iother";

/// The sandbox after a compile during which `change` ran, and that compile.
fn compile_during(change: &str) -> (Sandbox, Compiled) {
    let sandbox = project();
    sandbox.write("a.cpp", SOURCE);
    for version in ["1", "2"] {
        sandbox.write(
            format!("{version}/tree/inc/v.h"),
            format!("#define V {version}\n"),
        );
    }
    sandbox.write("other/sub/probed.h", "");
    sandbox.write("other/probed.h", "");
    shell(&sandbox, "mkfifo pipe; ln -s 1 hop; ln -s hop current");
    // Opening the pipe waits for the compiler, which waits in turn until it is closed.
    let script = format!("exec 3>pipe; rm pipe; {change}");
    let editor = sandbox.command("timeout", "600 sh -ec").arg(script);
    let mut editor = editor.into_std().spawn().unwrap();
    let raced = cached(&sandbox, LINE);
    assert!(editor.wait().unwrap().success());
    (sandbox, raced)
}

#[test]
fn anything_on_the_way_to_a_header() {
    for change in [
        "echo '#define V 2' >1/tree/inc/v.h",
        "echo '#define V 2' >v.h",
        "mv 1/tree/inc old; mv 2/tree/inc 1/tree/inc",
        "mv 1/tree old; mv 2/tree 1/tree",
        "mv 1 old; mv 2 1; touch 1/hides-the-rename",
        "ln -sfn 2 current",
        "ln -sfn 2 hop",
        "rm other/probed.h",
        "rm other/sub/probed.h",
        "rm -r other/sub",
        "rm -r other",
    ] {
        let (sandbox, raced) = compile_during(change);
        assert_eq!(raced.reasons, "too-new", "{change}");
        assert!(
            checked(&sandbox, LINE).effect.output != raced.effect.output,
            "{change}"
        );
    }
}

#[test]
fn the_rest_of_a_build_may_write_beside_them() {
    let (_, raced) =
        compile_during("touch a.o 1/b.o 1/tree/inc/c.o other/d.o; mkdir other/e; rm main.cpp");
    assert_eq!(raced.reasons, "new");
}
