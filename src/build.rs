//! Cargo's build script.

fn main() {
    // The embedded folders are not source files, so Cargo has to be told to watch them.
    println!("cargo::rerun-if-changed=templates");
    println!("cargo::rerun-if-changed=roles");
}
