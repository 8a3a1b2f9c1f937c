//! Gives a number to each tool whose module would have the name of another's.

use std::collections::HashSet;

use agentbind_schema::names;

use super::draft::ToolDraft;

/// Neither the order of the tools nor a selection decides which one keeps the name.
///
/// `rename` gives the name that an override has for a tool.
pub fn number<'a>(drafts: &mut [ToolDraft<'_>], rename: impl Fn(&str) -> Option<&'a str>) {
    let module = |name: &str| names::snake(name).to_string();
    let renames: HashSet<_> =
        drafts.iter().filter_map(|it| rename(&it.tool.name)).map(module).collect();
    let others = drafts.iter_mut().filter(|it| rename(&it.tool.name).is_none());
    let mut others = Vec::from_iter(others.map(|it| (module(&it.tool.rust_name), it)));
    others.sort_by_cached_key(|(wanted, it)| {
        (it.gives_way, *wanted != it.tool.rust_name, it.tool.name.clone())
    });
    let mut taken = HashSet::new();
    others.retain(|(wanted, it)| {
        it.gives_way && renames.contains(wanted) || !taken.insert(wanted.clone())
    });
    taken.extend(renames);
    for (position, (_, ToolDraft { tool, .. })) in others.into_iter().enumerate() {
        // Past a few namesakes, counting from the position keeps this linear.
        let mut numbered =
            (2..10).chain(position + 10..).map(|number| format!("{} {number}", tool.rust_name));
        tool.rust_name =
            numbered.find(|name| taken.insert(module(name))).expect("numbers do not run out");
    }
}
