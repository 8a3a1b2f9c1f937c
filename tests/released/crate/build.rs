use agentbind_build::Builder;

fn main() -> Result<(), agentbind_build::Error> {
    agentbind_build::build("manifests");
    Builder::new("untyped").name("untyped").recipes(["bare"]).allow("recipe/no-catalog").build()?;
    Builder::new("manifests/pet.schema.yaml").name("described").json_schema(true).build()?;
    Ok(())
}
