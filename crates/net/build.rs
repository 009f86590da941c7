//! Stops a build without `--cfg tokio_unstable` at one error that says what to do.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var_os("CARGO_CFG_TOKIO_UNSTABLE").is_none() {
        for line in [
            "the feature `net` of hustings needs these two lines in .cargo/config.toml:",
            "    [build]",
            r#"    rustflags = ["--cfg", "tokio_unstable"]"#,
            "If RUSTFLAGS is set, it takes their place: add `--cfg tokio_unstable` to it.",
        ] {
            println!("cargo::error={line}");
        }
    }
}
