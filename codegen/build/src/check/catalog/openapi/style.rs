//! The style in which a parameter, or a field of a form, is written.

use agentbind_core::recipe::{Style, Writing};

use crate::check::Context;
use crate::check::catalog::located::Located;
use crate::model::{Kinds, Outline, RequestPart};

/// What `style`, `explode` and `allowReserved` say. `None` for a style that is not for this part.
pub fn of_openapi(cx: &mut Context<'_>, entry: &Located<'_>, part: RequestPart) -> Option<Writing> {
    use RequestPart::{Cookie, Header, Path};
    let usual = if matches!(part, Path | Header) { "simple" } else { "form" };
    let name = entry.text(cx, "style").unwrap_or_else(|| usual.to_owned());
    let explode = entry.flag(cx, "explode").unwrap_or(name == "form" || name == "cookie");
    let [plain, exploded] = match (name.as_str(), part) {
        ("simple" | "form", Path | Header) => [Style::Repeated, Style::SimpleExploded],
        ("label", Path) => [Style::Label, Style::LabelExploded],
        ("matrix", Path) => [Style::Matrix, Style::MatrixExploded],
        (_, Path | Header) => return None,
        ("form" | "simple", _) | ("cookie", Cookie) => [Style::Commas, Style::Repeated],
        (_, Cookie) => return None,
        ("spaceDelimited", _) => [Style::Spaces, Style::Repeated],
        ("pipeDelimited", _) => [Style::Pipes, Style::Repeated],
        ("tabDelimited", _) => [Style::Tabs, Style::Repeated],
        ("deepObject", _) => [Style::Deep; 2],
        _ => return None,
    };
    let writing = Writing::of(if explode { exploded } else { plain });
    let is_reserved = name == "cookie"
        || entry.value["allowReserved"] == true && !matches!(part, Header | Cookie);
    Some(if is_reserved { writing.reserved() } else { writing })
}

/// What `collectionFormat` says. `None` for an unknown one, and for arrays in an array.
pub fn of_swagger(cx: &mut Context<'_>, entry: &Located<'_>) -> Option<Writing> {
    if entry.value["items"]["type"] == "array" {
        return None;
    }
    Some(Writing::of(match entry.text(cx, "collectionFormat").as_deref() {
        None | Some("csv") => Style::Commas,
        Some("ssv") => Style::Spaces,
        Some("tsv") => Style::Tabs,
        Some("pipes") => Style::Pipes,
        Some("multi") => Style::Repeated,
        Some(_) => return None,
    }))
}

/// `writing` for a value of this outline, with `usual` for a style that makes no difference to it.
pub fn fitted(mut writing: Writing, outline: Option<&Outline<'_>>, usual: Style) -> Writing {
    let Some(outline) = outline.filter(|it| !it.is_unknown()) else { return writing };
    let takes_objects = written(outline).meets(Kinds::OBJECT);
    let is_moot = match writing.style {
        Style::Json
        | Style::Label
        | Style::LabelExploded
        | Style::Matrix
        | Style::MatrixExploded => false,
        Style::SimpleExploded => !takes_objects,
        _ => !outline.kinds().meets(Kinds::ARRAY | Kinds::OBJECT),
    };
    if is_moot {
        (writing.style, writing.takes_objects) = (usual, Writing::of(usual).takes_objects);
    }
    if takes_objects { writing.objects() } else { writing }
}

/// The kinds of value that a parameter turns into text: its own, or those of its elements.
pub fn written(outline: &Outline<'_>) -> Kinds {
    let elements = match outline.elements() {
        Some(elements) if elements.is_unknown() => Kinds::STRING,
        Some(elements) => elements.kinds(),
        None => Kinds::NONE,
    };
    ((outline.kinds() - Kinds::ARRAY) | elements) - Kinds::NULL
}
