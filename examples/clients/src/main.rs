unsafe extern "C" {
    safe fn launch_fill() -> i32;
    safe fn launch_apply() -> i32;
}

fn main() {
    println!("fill {}, apply {}", launch_fill(), launch_apply());
}
