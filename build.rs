fn main() {
    napi_build::setup();
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|it| it == "wasm") {
        for argument in [
            "--import-memory",
            "--compress-relocations",
            "--max-memory=4294967296",
            // Compiled kernels are put there, and call the core through it.
            "--export-table",
            "--growable-table",
            // An overflow then traps, and JavaScript can put the pointer back.
            "--stack-first",
            "-zstack-size=4194304",
            "--export=__stack_pointer",
        ] {
            println!("cargo::rustc-link-arg={argument}");
        }
    }
}
