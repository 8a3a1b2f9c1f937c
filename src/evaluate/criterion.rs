//! Whether a criterion of a flow holds, by the rules of Arazzo.
//!
//! Unlike a recipe's condition it is never unknown: what is missing counts as `null`.

use agentbind_core::Kinds;
use agentbind_core::pattern::Pattern;
use agentbind_core::plan::{Assertion, Criterion};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::jsonpath::Quoting;
use agentbind_core::recipe::path::{Operator, Side, Test, TestKind};
use agentbind_core::recipe::template::Template;

use super::embedding::as_text;
use super::pick::locate;
use super::truth::{Answer, combine};
use super::{Evaluator, Starts, Truth};
use crate::json::Json;
use crate::select::{Found, Gap, Gather, Nothing, kind};

/// The error says why it cannot be evaluated, and quotes no value.
pub fn holds(criterion: &Criterion, starts: &dyn Starts) -> Result<bool, String> {
    let (context, template) = match &criterion.assertion {
        Assertion::Simple(condition) => {
            return Ok(simple(&condition.test, &Evaluator::new(starts))? == Truth::True);
        }
        Assertion::Pattern(context, template) | Assertion::Query(context, template) => {
            (context, template)
        }
    };
    let resolve = |it| Evaluator::new(starts).resolve(it, Gather::default(), true).outcome;
    let context = or_null(resolve(context))?;
    if context.is_null() {
        return Ok(false);
    }
    let hole = |it: &Expression| {
        let outcome = Evaluator::new(starts).resolve(it, Gather::default(), true).outcome;
        outcome.map(|it| as_text(&it.value)).map_err(|_| format!("`{}` has no value", it.text))
    };
    let texts: Vec<_> = template.expressions().map(hole).collect::<Result<_, _>>()?;
    if let Assertion::Query(..) = criterion.assertion {
        return Ok(!locate(&query(template, texts)?, &context)?.is_empty());
    }
    let pattern =
        Pattern::new(&template.fill(texts)).map_err(|_| "it is no pattern of ECMA-262")?;
    if pattern.may_be_slow() && !template.holes.is_empty() {
        return Err("with its values, the pattern may take more than linear time".to_owned());
    }
    Ok(pattern.matches(&as_text(&context)))
}

fn or_null(outcome: Result<Found, Nothing>) -> Result<Json, String> {
    match outcome {
        Ok(found) => Ok(found.value),
        Err(Nothing::Absent(_) | Nothing::Gap(Gap::Skipped)) => Ok(Json::null()),
        Err(Nothing::Gap(gap)) => Err(format!("a step that it reads {}", gap.words())),
        Err(Nothing::Incomplete(reason) | Nothing::Misfit(reason)) => Err(reason),
    }
}

fn simple(test: &Test, evaluator: &Evaluator<'_>) -> Answer {
    let read = |operand| or_null(evaluator.value(operand, Gather::default(), true));
    match &test.kind {
        TestKind::Not(test) => simple(test, evaluator).map(Truth::negated),
        TestKind::All(tests) | TestKind::Any(tests) => {
            let decisive = matches!(test.kind, TestKind::Any(_));
            combine(tests.iter().map(|it| simple(it, evaluator)), decisive)
        }
        TestKind::Set(operand) => match read(operand)? {
            value if value.is_null() || value.kind() == Kinds::BOOLEAN => {
                Ok((value.as_str() == "true").into())
            }
            value => Err(format!("`{operand}` is {}, not a boolean", kind(&value))),
        },
        TestKind::Compare { sides, operator } => {
            let [left, right] = sides.each_ref().map(|side| match side {
                Side::Operand(operand) => read(operand),
                Side::Literal(literal) => Ok((&literal.value).into()),
            });
            compare(&left?, &right?, *operator).map(Truth::from)
        }
        TestKind::Match { .. } => evaluator.test(test, None),
    }
}

fn compare(left: &Json, right: &Json, operator: Operator) -> Result<bool, String> {
    let (sides, is_ordered) = ([left, right], matches!(operator, Operator::Order(..)));
    let [left, right] = match sides.map(number) {
        // Two strings such as `1.1` and `1.10` are equal only as they are spelled.
        [Some(a), Some(b)] if is_ordered || left.kind() != right.kind() => [a, b],
        _ => sides.map(|it| it.text().map_or_else(|| it.clone(), |it| folded(&it))),
    };
    let mismatch = || format!("it compares {} with {}", kind(&left), kind(&right));
    match operator {
        _ if left.is_null() != right.is_null() => Ok(operator == Operator::Unequal),
        // `"true"` beside `true` is no other value, but the same one misread.
        _ if left.kind() != right.kind() && as_text(&left) == as_text(&right) => Err(mismatch()),
        Operator::Equal => Ok(left == right),
        Operator::Unequal => Ok(left != right),
        Operator::Order(..) if left.is_null() => Ok(false),
        Operator::Order(side, or_equal) => {
            let is_scalar = [Kinds::STRING, Kinds::NUMBER].contains(&left.kind());
            let order = (is_scalar && left.kind() == right.kind()).then(|| left.compare(&right));
            order.flatten().map(|it| it == side || or_equal && it.is_eq()).ok_or_else(mismatch)
        }
    }
}

/// A string without its case. `ς` and `σ` are both `Σ`, so each character is taken alone.
fn folded(text: &str) -> Json {
    let upper = text.chars().flat_map(char::to_uppercase);
    Json::string(&upper.flat_map(char::to_lowercase).collect::<String>())
}

/// The number that a value is, or that a string spells.
fn number(value: &Json) -> Option<Json> {
    let Some(text) = value.text() else {
        return (value.kind() == Kinds::NUMBER).then(|| value.clone());
    };
    let mut text = text.trim();
    while let [b'0', b'0'..=b'9', ..] = text.as_bytes() {
        text = &text[1..];
    }
    text.parse().ok().filter(|it: &Json| it.kind() == Kinds::NUMBER)
}

/// A query with a text in each hole, of which none can change its structure.
fn query(template: &Template, texts: Vec<String>) -> Result<String, String> {
    let (mut query, mut quoting) = (String::new(), Quoting::default());
    let in_name = |it: char| it.is_ascii_alphanumeric() || it == '_' || !it.is_ascii();
    for ((before, hole), text) in template.holes.iter().zip(texts) {
        query += before;
        before.chars().for_each(|it| _ = quoting.take(it));
        let misplaced = || format!("the value of `{}` cannot stand where it does", hole.text);
        match quoting.quote {
            _ if quoting.is_escaping => return Err(misplaced()),
            Some(quote) => query.extend(text.chars().map(|it| match it {
                '\0'..' ' => format!("\\u{:04x}", u32::from(it)),
                _ if it == quote || it == '\\' => format!("\\{it}"),
                _ => it.to_string(),
            })),
            None if query.ends_with(|it| it == '.' || in_name(it)) => {
                let is_name = !text.is_empty() && text.chars().all(in_name);
                query += is_name.then_some(&text).ok_or_else(misplaced)?;
            }
            None => {
                let is_literal =
                    |it: &Json| !it.is_array() && !it.is_object() && it.text().is_none();
                let literal = text.parse().ok().filter(is_literal);
                query += literal.unwrap_or_else(|| Json::string(&text)).as_str();
            }
        }
    }
    Ok(query + &template.end)
}

#[cfg(test)]
mod tests {
    use agentbind_core::recipe::condition::Condition;

    use super::*;
    use crate::transport::Reply;

    fn answer(assertion: Assertion) -> Result<bool, String> {
        let body = r#"{"name":"Ärger","count":"010","ratio":1.10,"big":9007199254740993,"on":true,
            "word":"true","none":null,"version":"1.10","slow":"(a+)+\\1$","choice":"x|Ärger",
            "sly":"x' || @.id || @.id == \"","bare":"0 || @.id","field":"id","all":"*","two":"2",
            "rows":[{"id":1,"tag":"it's \"a\"\\\n"},{"id":2}],"tag":"it's \"a\"\\\n"}"#;
        let reply = Reply::of(body.parse().unwrap()).with_status(201);
        holds(&Criterion { written: String::new(), assertion }, &reply)
    }

    fn parts(context: &str, text: &str) -> (Expression, Template) {
        (Expression::parse_extended(context).unwrap(), Template::parse_extended(text).unwrap())
    }

    #[test]
    fn a_simple_criterion_compares_as_arazzo_does() {
        for (text, expected) in [
            (r#"s#status == 201 && s#status == "201""#, Ok(true)),
            (r#"s.name == "äRGER""#, Ok(true)),
            (r#"s.name != "äRGER""#, Ok(false)),
            (r#""a" < "B""#, Ok(true)),
            (r#"s.count == 10 && s.count > "9" && s.ratio == "1.1""#, Ok(true)),
            (r#"s.version == "1.1""#, Ok(false)),
            ("s.big == 9007199254740992", Ok(false)),
            ("s.none == null && s.absent == null && s.absent == s.none.deeper", Ok(true)),
            (r#"s.absent == 0 || s.none == "" || s.none == false || s.name == null"#, Ok(false)),
            ("s.absent != 1 && s.name != null", Ok(true)),
            ("s.absent < 1 || s.absent >= 1 || s.absent <= s.none", Ok(false)),
            ("s.on && !s.absent && !s.none", Ok(true)),
            ("s.name > 1 || s.on", Ok(true)),
            ("!(s.name > 1)", Err("it compares a string with a number")),
            ("s.word != true", Err("it compares a string with a boolean")),
            ("s.name", Err("`s.name` is a string, not a boolean")),
            ("s.name.first != 1", Err("`s.name` is a string, not an object")),
        ] {
            let condition = Condition::parse_extended(text).unwrap();
            assert_eq!(
                answer(Assertion::Simple(condition)),
                expected.map_err(From::from),
                "{text}"
            );
        }
    }

    #[test]
    fn a_pattern_is_found_in_the_text_of_a_value() {
        for (context, text, expected) in [
            ("s#status", r"^2\d{{2}}$", Ok(true)),
            ("s.name", "^ärger", Ok(false)),
            ("s.name", "^({s.choice})$", Ok(true)),
            ("s.rows[1]", r#""id":2"#, Ok(true)),
            ("s.none", "null|", Ok(false)),
            ("s.absent", "", Ok(false)),
            ("s.name", "{s.absent}", Err("`s.absent` has no value")),
            ("s.name", "{s.all}", Err("it is no pattern of ECMA-262")),
            (
                "s.name",
                "{s.slow}",
                Err("with its values, the pattern may take more than linear time"),
            ),
        ] {
            let (context, template) = parts(context, text);
            let found = answer(Assertion::Pattern(context, template));
            assert_eq!(found, expected.map_err(From::from), "{text}");
        }
    }

    #[cfg(feature = "arazzo")]
    #[test]
    fn a_query_holds_on_any_node_and_no_value_changes_its_structure() {
        for (text, expected) in [
            ("$.none", Ok(true)),
            ("$.rows[?@.id > 2]", Ok(false)),
            ("$.rows[?@.tag == '{s.tag}' && @.tag == \"{s.tag}\" && @.tag == {s.tag}]", Ok(true)),
            ("$.rows[?@.id == {s.two}].{s.field}", Ok(true)),
            ("$.rows[?@.id == '{s.sly}' || @.id == \"{s.sly}\"]", Ok(false)),
            ("$.rows[?@.id == {s.bare}]", Ok(false)),
            ("$[{s.all}]", Ok(false)),
            ("$.{s.all}", Err("the value of `s.all` cannot stand where it does")),
            ("$['\\{s.sly}']", Err("the value of `s.sly` cannot stand where it does")),
            ("{s.tag}", Err("it is no JSONPath query, or is too large")),
        ] {
            let (context, template) = parts("s", text);
            let found = answer(Assertion::Query(context, template));
            assert_eq!(found, expected.map_err(From::from), "{text}");
        }
    }
}
