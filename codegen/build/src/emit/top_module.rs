//! Wraps printed modules in one of the modules at the top of the bindings.

/// A module at the top of the bindings, around items that are already printed.
///
/// It is left out if there are no items. A crate rarely uses all that its manifests declare.
pub fn top_module(name: &str, summary: &str, items: &str) -> String {
    if items.is_empty() {
        return String::new();
    }
    let mut module =
        format!("\n/// {summary}\n#[allow(dead_code, unused_imports, clippy::needless_update)]\n");
    module += &format!("#[rustfmt::skip]\npub mod {name} {{\n");
    // The printer writes a line break in a string as `\n`, so no literal gains the indent.
    for line in items.lines() {
        module.extend([if line.is_empty() { "" } else { "    " }, line, "\n"]);
    }
    module + "}\n"
}
