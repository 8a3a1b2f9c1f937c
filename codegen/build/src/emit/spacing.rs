//! Blank lines between items, which the printer leaves out.

/// Printed code with a blank line before each item that follows another.
pub fn spaced(printed: &str) -> String {
    let mut spaced = String::with_capacity(printed.len());
    let mut follows_item = false;
    for line in printed.lines() {
        let code = line.trim_start();
        if follows_item && ["///", "#[", "impl ", "const "].iter().any(|s| code.starts_with(s)) {
            spaced.push('\n');
        }
        spaced.extend([line, "\n"]);
        follows_item = !code.starts_with("///") && code.ends_with(['}', ';']);
    }
    spaced
}
