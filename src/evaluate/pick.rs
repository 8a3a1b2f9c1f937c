//! Where a JSON Pointer or a JSONPath query leads in a value.
//!
//! A query needs a tree, whose numbers are rounded. So it only locates its nodes, and their text is
//! then copied with every digit.

use agentbind_core::plan::Key;
use agentbind_core::pointer;
use agentbind_core::recipe::path::{Part, Path};

use super::failure::Failure;
use crate::json::Json;
use crate::select::{Nothing, Reach};

/// The way to each node that a query finds. The error quotes no part of it, as that may be a secret.
#[cfg(feature = "arazzo")]
pub fn locate(query: &str, value: &Json) -> Result<Vec<Vec<Key>>, String> {
    let query = agentbind_core::recipe::jsonpath::Query::parse(query);
    Ok(query.map_err(|_| "it is no JSONPath query, or is too large")?.locate(&value.to_value()))
}

#[cfg(not(feature = "arazzo"))]
pub fn locate(_: &str, _: &Json) -> Result<Vec<Vec<Key>>, String> {
    Err("JSONPath needs the feature `arazzo`".to_owned())
}

/// The index that a token of a JSON Pointer is in an array.
pub fn index(token: &str) -> Option<usize> {
    token.parse().ok().filter(|it: &usize| it.to_string() == token)
}

/// Each node that a pointer or a query finds.
fn nodes(selector: &str, value: &Json) -> Result<Vec<Json>, String> {
    if !selector.starts_with('$') {
        let found = pointer::segments(selector).try_fold(value.clone(), |at, token| {
            at.get(&token).or_else(|| at.elements()?.into_iter().nth(index(&token)?))
        });
        return Ok(found.into_iter().collect());
    }
    let copy = |way: &Vec<Key>| {
        let parts = way.iter().map(|key| Part { selector: key.selector(), range: 0..0 });
        Reach::of(&parts.collect::<Vec<_>>(), value).into_end()
    };
    Ok(locate(selector, value)?.iter().map(copy).collect())
}

/// What `pick` or `nodes` makes of the value of its path.
pub(super) fn pick(
    selectors: &[String],
    takes_all: bool,
    path: &Path,
    value: &Json,
) -> Result<Json, Failure> {
    selectors.iter().enumerate().try_fold(value.clone(), |value, (number, selector)| {
        let subject = || format!("`{selector}` in `{}`", path.text);
        let mut found = nodes(selector, &value)
            .map_err(|reason| Failure::Stop(format!("{}: {reason}", subject())))?;
        match found.len() {
            _ if takes_all && number + 1 == selectors.len() => Ok(Json::array(found)),
            0 => Err(Nothing::Absent(format!("{} finds nothing", subject())).into()),
            1 => Ok(found.remove(0)),
            count => {
                Err(Failure::Stop(format!("{} finds {count} nodes, and one is needed", subject())))
            }
        }
    })
}

#[cfg(all(test, feature = "arazzo"))]
mod tests {
    use agentbind_core::recipe::expression::Expression;
    use serde_json::Value;

    use super::*;
    use crate::evaluate::Evaluator;
    use crate::select::Gather;
    use crate::transport::Reply;

    #[test]
    fn the_extended_forms_give_their_values_and_are_errors_in_a_recipe() {
        let body = r#"{"rows":[{"n":99999999999999.99},{"n":2}],"keyed":{"0":"key"},"none":null}"#;
        let reply = Reply::of(body.parse().unwrap());
        let absent = |reason: &str| Err(Nothing::Absent(reason.to_owned()));
        let several = "`$..n` in `s` finds 2 nodes, and one is needed".to_owned();
        for (text, expected) in [
            (r#"pick(s, "$.rows[?@.n > 5].n")"#, Ok("99999999999999.99")),
            (r#"nodes(s, "/rows", "$..n")"#, Ok("[99999999999999.99,2]")),
            (r#"nodes(s, "$..other")"#, Ok("[]")),
            (r#"pick(s, "$..other")"#, absent("`$..other` in `s` finds nothing")),
            (r#"pick(s, "$..n") ?? 1"#, Err(Nothing::Misfit(several))),
            (r#"pick(s.keyed, "/0")"#, Ok(r#""key""#)),
            (r#"pick(s.rows, "/1/n")"#, Ok("2")),
            (r#"pick(s.rows, "/01")"#, absent("`/01` in `s.rows` finds nothing")),
            (r"\1st.rows[1].n", Ok("2")),
            ("s#url", Ok("null")),
            ("?? [1]", Ok("[1]")),
            (r#"text("a ", s.keyed, s.rows[1].n, "!")"#, Ok(r#""a {\"0\":\"key\"}2!""#)),
            (r#"text("a ", s.none)"#, absent("`s.none` is null")),
        ] {
            let expression = Expression::parse_extended(text).unwrap();
            let found = Evaluator::new(&reply).resolve(&expression, Gather::default(), true);
            assert_eq!(found.outcome.map(|it| it.value.to_string()), expected.map(String::from));
            assert!(Expression::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    #[ignore = "needs ../shared/cases/jsonpath-suite"]
    fn queries_pass_the_compliance_suite() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/cases/jsonpath-suite/cts.json");
        let suite = Json::parse(std::fs::read_to_string(path).unwrap()).unwrap();
        let cases = suite.get("tests").unwrap().elements().unwrap();
        let fails = |case: &&Json| {
            let (query, document) = (case.get("selector").unwrap(), case.get("document"));
            let (query, document) = (query.text().unwrap(), document.unwrap_or_default());
            let found = locate(&query, &document).and_then(|_| nodes(&query, &document));
            let one = case.get("result").map(|it| vec![it]);
            match one.or_else(|| case.get("results")?.elements()) {
                Some(allowed) => !found.is_ok_and(|it| allowed.contains(&Json::array(it))),
                None => found.is_ok(),
            }
        };
        let failed = cases.iter().filter(fails).map(|it| it.get("name").unwrap().to_value());
        assert_eq!((failed.collect(), cases.len()), (Vec::<Value>::new(), 703));
    }
}
