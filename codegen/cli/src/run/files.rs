//! Opens each file that `--input` names by its path.
//!
//! Only the caller's own input can do so. The engine knows no paths, so no server's reply can make a
//! run upload a local file.

use agentbind::exact::{self, File};
use agentbind_build::internal::model::{RequestPart, Tool};
use serde_json::Value;

/// Replaces each `{ "path": .. }` that stands where the tool takes a file. The parameters have only
/// the handle of a large one, so `opened` must be kept until the run has them.
pub fn read(tool: &Tool, parameters: &mut Value, opened: &mut Vec<File>) -> Result<(), String> {
    let is_file = |field: &str| {
        tool.wire.fields.iter().any(|(it, writing, _)| it == field && writing.is_file)
    };
    for (name, value) in parameters.as_object_mut().into_iter().flatten() {
        match tool.place_of(name) {
            Some((RequestPart::Field, field)) if is_file(field) => open(value, opened)?,
            Some((RequestPart::Body, _)) if tool.wire.writing_of(name).is_file => {
                open(value, opened)?
            }
            Some((RequestPart::Body, _)) => {
                let fields = value.as_object_mut().into_iter().flatten();
                fields
                    .filter(|(field, _)| is_file(field))
                    .try_for_each(|(_, value)| open(value, opened))?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn open(value: &mut Value, opened: &mut Vec<File>) -> Result<(), String> {
    if let Value::Array(files) = value {
        return files.iter_mut().try_for_each(|it| open(it, opened));
    }
    let Some(parts) = value.as_object_mut() else { return Ok(()) };
    let Some(Value::String(path)) = parts.get("path") else { return Ok(()) };
    let file = File::open(path).map_err(|error| error.to_string())?;
    parts.remove("path");
    for (key, part) in exact::to_value(&file).as_object().into_iter().flatten() {
        // A name that is given stays.
        parts.entry(key).or_insert_with(|| part.clone());
    }
    opened.push(file);
    Ok(())
}
