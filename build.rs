//! Generates `agentbind::manifest` from `schemas/`.

fn main() {
    println!("cargo::rerun-if-changed=schemas");
    #[cfg(feature = "manifest")]
    for (file, root) in
        [("twenty-agent", "Agent"), ("finmagine-recipes", "Recipes"), ("pi-workflow", "Workflow")]
    {
        if let Err(error) = generate(file, root) {
            println!("cargo::error=schemas/{file}.schema.json: {error}");
        }
    }
}

/// Writes the types of one format.
#[cfg(feature = "manifest")]
fn generate(file: &str, root: &str) -> Result<(), Box<dyn std::error::Error>> {
    use std::{env, fs, path::Path};

    use agentbind_schema::{Choices, Resolver, TypeTree};

    let document = fs::read_to_string(format!("schemas/{file}.schema.json"))?.parse()?;
    // The formats' owners validate with Ajv, which enforces `format`.
    let schema = Resolver::new(&document).assert_formats().schema("");
    let schema = schema.map_err(|mut problems| problems.remove(0))?;
    let choices = Choices { non_exhaustive: true, ..Choices::default() };
    let types = TypeTree::exact(root, &schema, choices);

    let out = Path::new(&env::var("OUT_DIR")?).join(root.to_lowercase());
    fs::write(out.with_extension("rs"), agentbind_schema::print(types.tokens()))?;
    Ok(())
}
