//! The modules at the top of the bindings, and the docs that their functions have in common.

use proc_macro2::TokenStream;
use quote::quote;

/// The section of the docs of a function that gives a run.
pub fn run_errors() -> TokenStream {
    quote! {
        ///
        /// # Errors
        ///
        /// When awaited, if the input breaks a rule, the client forbids a call, or a call fails.
    }
}

/// A module at the top of the bindings, around items that are already printed.
///
/// It is left out if there are no items. A crate rarely uses all that its manifests declare, and
/// the docs are their authors' prose.
pub fn top_module(name: &str, summary: &str, items: &str) -> String {
    if items.is_empty() {
        return String::new();
    }
    let mut module =
        format!("\n/// {summary}\n#[allow(dead_code, unused_imports, clippy::needless_update)]\n");
    module += "#[allow(clippy::doc_markdown, clippy::doc_link_with_quotes)]\n";
    if matches!(name, "recipes" | "workflows") {
        // The names and the number of steps and inputs are the manifest's too.
        module += "#[allow(clippy::similar_names, clippy::many_single_char_names, clippy::too_many_lines)]\n";
    }
    module += &format!("#[rustfmt::skip]\npub mod {name} {{\n");
    // The printer writes a line break in a string as `\n`, so no literal gains the indent.
    for line in items.lines() {
        module.extend([if line.is_empty() { "" } else { "    " }, line, "\n"]);
    }
    module + "}\n"
}
