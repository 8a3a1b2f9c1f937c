fn main() {
    agentbind_build::build("manifests");
}
