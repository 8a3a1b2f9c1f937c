fn main() -> Result<(), agentbind_build::Error> {
    // With `JsonSchema`, so that the steps' own types are compiled that way too.
    agentbind_build::Builder::new("manifests").json_schema(true).build().map(drop)
}
