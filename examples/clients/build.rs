fn main() {
    println!("cargo::rerun-if-changed=src");
    let mut cuda = cc::Build::new();
    cuda.cuda(true).flag("-arch=sm_80");
    cuda.clone().file("src/fill.cu").compile("fill");
    cuda.files(["src/apply.cu", "src/multiply.cu"])
        .compile("apply");
}
