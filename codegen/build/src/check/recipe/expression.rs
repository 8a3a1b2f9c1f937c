//! Gives each operand and each test its type. Every key that holds a path asks here.
//!
//! A path holds tests in its filters, and a test holds paths, so the two call each other.

use agentbind_core::exact::json;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Function, Operand, Side, Test, TestKind};
use agentbind_schema::Schema;

use super::comparison;
use super::flow::{Feed, Start};
use super::reader::PathResolver;
use crate::check::follow::{Found, follow};
use crate::check::{Context, deprecation};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Kinds, Outline, facet};

/// What an expression gives a parameter that takes any value, `null` too.
pub struct Type {
    /// That of the value.
    pub schema: Schema,
    /// Whether the parameter may be left out, where otherwise the run would stop or skip the step.
    pub may_be_left_out: bool,
}

impl<'s> PathResolver<'s, '_> {
    /// What each operand of an expression in the text at `pointer` finds, once for each thing at
    /// which it may start. One that has an error is reported and left out.
    pub fn feeds(
        &mut self,
        cx: &mut Context<'_>,
        pointer: &str,
        expression: &Expression,
    ) -> Vec<Feed<'s>> {
        expression.operands.iter().flat_map(|it| self.operand(cx, pointer, it)).collect()
    }

    fn operand(&mut self, cx: &mut Context<'_>, pointer: &str, operand: &Operand) -> Vec<Feed<'s>> {
        let (path, mut feeds) = (&operand.path, Vec::new());
        for start in self.starts(cx, pointer, path) {
            match follow(path, start.outline.clone()) {
                Ok(found) => feeds.push(self.feed(pointer, operand, start, found)),
                Err(end) => {
                    cx.report(start.advise(self.scope, end.at(self.scope.document, pointer, path)))
                }
            }
        }
        // A recipe must still read an input of its own that it has deprecated.
        for feed in feeds.iter().filter(|it| it.start.source.is_some()) {
            for (name, range) in &feed.found.deprecated {
                let at = self.scope.document.within(pointer, feed.within(range.clone()));
                deprecation::warn(cx, name, at);
            }
        }
        if feeds.is_empty() {
            // The inputs that a filter reads would otherwise seem unused.
            self.is_sound &= path.filters().next().is_none();
            return feeds;
        }
        let ((), are_filters_sound) = cx.passes(|cx| {
            for (nth, (part, filter)) in path.filters().enumerate() {
                let tested = feeds
                    .iter()
                    .map(|it| it.start_inside(part + 1, it.found.filtered[nth].clone()));
                // A test gets no warning of a missing value, so it needs no guards.
                let tested = tested.map(|start| Start { guards: Vec::new(), ..start }).collect();
                let outer = std::mem::replace(&mut self.tested, tested);
                self.test(cx, pointer, &filter.test);
                self.tested = outer;
            }
        });
        // A filter with an error may have been meant to vouch for what follows it.
        feeds.retain(|_| are_filters_sound);
        feeds.retain_mut(|feed| apply(feed).map_err(|error| feed.report(cx, error)).is_ok());
        feeds
    }

    /// Checks a test in the text at `pointer`, and notes what a run needs to tell when it is unknown.
    pub fn test(&mut self, cx: &mut Context<'_>, pointer: &str, test: &Test) {
        match &test.kind {
            TestKind::Not(test) => self.test(cx, pointer, test),
            TestKind::All(tests) | TestKind::Any(tests) => {
                tests.iter().for_each(|test| self.test(cx, pointer, test));
            }
            TestKind::Set(operand) => {
                let feeds = self.tested_operand(cx, pointer, operand);
                comparison::alone(cx, &feeds);
            }
            TestKind::Compare { sides, operator } => {
                let feeds = sides.each_ref().map(|side| self.side(cx, pointer, side));
                comparison::compared(cx, sides, *operator, &feeds);
            }
            TestKind::Match { sides, is_whole } => {
                for side in sides.iter() {
                    let feeds = self.side(cx, pointer, side);
                    comparison::matched(cx, &feeds, *is_whole);
                }
            }
        }
    }

    fn side(&mut self, cx: &mut Context<'_>, pointer: &str, side: &Side) -> Vec<Feed<'s>> {
        let Some(operand) = side.operand() else { return Vec::new() };
        let is_a_word = operand.text == operand.path.step && !operand.text.starts_with(['$', '@']);
        if is_a_word && self.scope.ids_are_sound && !self.scope.steps.contains_key(&*operand.text) {
            let message =
                format!("{} is no step, and text goes in double quotes", quoted(&operand.text));
            let at = self.scope.document.within(pointer, operand.range());
            cx.report(Diagnostic::new(&recipe::PATH_SYNTAX, at, message));
            return Vec::new();
        }
        self.tested_operand(cx, pointer, operand)
    }

    fn tested_operand(
        &mut self,
        cx: &mut Context<'_>,
        pointer: &str,
        operand: &Operand,
    ) -> Vec<Feed<'s>> {
        let feeds = self.operand(cx, pointer, operand);
        let text = self.scope.document.value().pointer(pointer).and_then(|it| it.as_str());
        for feed in &feeds {
            self.count.add(feed.count(cx));
            let expected = comparison::expected(feed, self.is_polled(feed.start.source));
            self.expectations.allow((pointer, text.unwrap_or_default()), &operand.path, expected);
        }
        feeds
    }
}

/// Makes of what a path finds what its function gives, or says why that cannot be.
fn apply(feed: &mut Feed<'_>) -> Result<(), Diagnostic> {
    let Some(function) = &feed.operand.function else { return Ok(()) };
    let Found { outline, has_wildcard, .. } = &feed.found;
    let elements = if *has_wildcard { Some(outline.clone()) } else { outline.elements() };
    let mark = feed.path().optional_value.filter(|&at| Some(at) != feed.path().optional_step);
    match function {
        Function::Length if !has_wildcard && mark.is_some() => {
            let at = feed.path().text.len() - 1;
            let message = "this `?` follows no wildcard, so it leaves out no element".to_owned();
            let error = feed.diagnostic(&recipe::PATH_SYNTAX, at..at + 1, message);
            return Err(error.with_help("for a value that may be missing, put it after the `)`"));
        }
        Function::Length
            if !has_wildcard && !outline.kinds().meets(Kinds::ARRAY | Kinds::STRING) =>
        {
            return Err(feed.wrong_argument("`length` takes an array or a string"));
        }
        Function::Join(_) if !elements.is_some_and(|it| it.kinds().meets(Kinds::SCALAR)) => {
            return Err(
                feed.wrong_argument("`join` takes an array of strings, numbers or booleans")
            );
        }
        _ => {}
    }
    if let Some(schema) = facet::of_function(function) {
        feed.found.outline = Outline::of(schema);
        feed.found.with_null = Outline::of(schema);
    }
    feed.found.has_wildcard = false;
    Ok(())
}

impl Type {
    /// That of an expression, given its feeds. It is of any value if the expression has an error.
    pub fn of(expression: &Expression, feeds: &[Feed<'_>]) -> Self {
        let of_feed = |feed: &Feed<'_>| match feed.is_last(expression) {
            true => feed.schema(),
            false => feed.schema().without_null(),
        };
        let literal = expression.fallback.iter().map(|it| json!({ "const": it.value }));
        let mut schemas = Vec::new();
        for schema in feeds.iter().map(of_feed).chain(literal.map(|it| Schema::of_canonical(&it))) {
            schemas.extend((!schemas.contains(&schema)).then_some(schema));
        }
        // A lenient result may hold what its schema does not allow.
        let schema = match schemas.len() {
            _ if feeds.is_empty() || schemas.iter().any(Schema::is_lenient) => Schema::any(),
            1 => schemas.remove(0),
            _ => Schema::any_of(schemas),
        };
        let may_be_left_out =
            feeds.first().and_then(|it| it.scope.leaves_out(expression)).is_some();
        Self { schema, may_be_left_out }
    }
}

impl Feed<'_> {
    /// The schema of what it finds, with all its rules.
    fn schema(&self) -> Schema {
        if let Some(schema) = self.operand.function.as_ref().and_then(facet::of_function) {
            return schema.clone();
        }
        let Start { outline, way, .. } = &self.start;
        let with_gaps = self.start.source.and_then(|it| self.scope.with_gaps(it, self.start.facet));
        let has_gaps = with_gaps.is_some();
        let selectors = way.iter().chain(self.path().selectors());
        let whole = with_gaps.unwrap_or_else(|| outline.document().clone());
        let mut schema =
            selectors.fold(whole, |schema, it| Outline::of(&schema).selected_schema(it));
        // A gap is `null` only inside what is found. Found itself, it skips the reader or is left out.
        if has_gaps && !self.argument.kinds().meets(Kinds::NULL) {
            schema = schema.without_null();
        }
        if self.found.has_wildcard { schema.in_array() } else { schema }
    }
}
