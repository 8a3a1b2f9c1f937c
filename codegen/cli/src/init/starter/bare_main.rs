agentbind::include_bindings!();

#[tokio::main(flavor = "current_thread")]
async fn main() {
    println!("The manifests are sound. `cargo doc --open` shows their bindings.");
}
