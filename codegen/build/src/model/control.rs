//! When a step is called and how often, and what its result then is.

use std::collections::HashMap;

use agentbind_core::exact::json;
use agentbind_core::plan::{self, Expected};
use agentbind_core::recipe::Tolerated;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, Path, Selector};
use agentbind_schema::Schema;

/// The keys of a step that decide its calls. Each path and condition is known to parse.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Control {
    /// `x-for-each`
    pub for_each: Option<String>,
    /// `x-pages`
    pub max_pages: Option<usize>,
    /// `x-when`
    pub when: Vec<String>,
    /// `x-until`
    pub until: Vec<String>,
    /// `x-tolerate`
    pub tolerate: Vec<Tolerated>,
    /// Whether the step may be skipped, by a condition or for want of a value.
    pub may_be_skipped: bool,
    /// The same, of its elements.
    pub may_skip_elements: bool,
    /// Whether an element may be skipped because an earlier step's failure was tolerated.
    pub may_inherit_losses: bool,
    /// If it runs a recipe, the places in that one's output that may be a gap.
    pub inner_gaps: Vec<Place>,
}

/// The fields that lead to a part of a value, with `None` for any element of an array.
pub type Place = Vec<Option<String>>;

/// Where a part of a recipe's output may have no value, because a step was skipped or tolerated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FieldGaps {
    /// As a whole.
    pub whole: bool,
    /// In an element or a field.
    pub inside: bool,
}

/// What the schemas say of each path that a test reads. For the pointer of each text it has
/// that text, and its paths by their offsets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expectations(HashMap<String, (String, HashMap<usize, Expected>)>);

impl Expectations {
    /// Notes one thing that a path may find. `$item` has several sources, and may be as any of them says.
    pub(crate) fn allow(&mut self, (pointer, text): (&str, &str), path: &Path, new: Expected) {
        let (_, all) =
            self.0.entry(pointer.to_owned()).or_insert_with(|| (text.to_owned(), HashMap::new()));
        let old = all.entry(path.offset).or_insert_with(|| new.clone());
        if *old != new {
            let either = |(a, b): (plan::Schema, plan::Schema)| json!({ "anyOf": [a, b] });
            old.schema = old.schema.take().zip(new.schema).map(either).map(plan::Schema::new);
            match old.fields.is_empty() || new.fields.is_empty() {
                true => old.fields.clear(),
                false => old.fields.extend(new.fields),
            }
        }
    }

    /// What is expected of each path of a text.
    pub fn of(&self, text: &str) -> impl FnMut(&Path) -> Expected + use<'_> {
        let all = self.0.values().find(|it| it.0 == text).map(|it| &it.1);
        move |path| all.and_then(|all| all.get(&path.offset)).cloned().unwrap_or_default()
    }
}

/// What lies around the result of one call in the result of its step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// It may have no value.
    Option,
    /// There is one for each element or page.
    List,
}

impl Control {
    /// From the outermost.
    pub fn layers(&self) -> Vec<Layer> {
        let (is_fan_out, tolerates) = (self.for_each.is_some(), !self.tolerate.is_empty());
        let layers = [
            (Layer::Option, self.may_be_skipped || tolerates && !is_fan_out),
            (Layer::List, is_fan_out),
            (Layer::Option, is_fan_out && (self.may_skip_elements || tolerates)),
            (Layer::List, self.max_pages.is_some()),
        ];
        layers.into_iter().filter(|(_, has)| *has).map(|(layer, _)| layer).collect()
    }

    /// The expression of `x-for-each`.
    pub fn each(&self) -> Option<Expression> {
        Expression::parse(self.for_each.as_deref()?).ok()
    }

    /// How many arrays lie around the result of one call.
    pub fn depth(&self) -> usize {
        usize::from(self.for_each.is_some()) + usize::from(self.max_pages.is_some())
    }

    /// Whether the step, or one of its elements, may have no value.
    pub fn has_gaps(&self) -> bool {
        self.layers().contains(&Layer::Option)
    }

    /// Whether an element of its result may have no value.
    pub fn has_missing_elements(&self) -> bool {
        self.layers().windows(2).any(|pair| pair == [Layer::List, Layer::Option])
    }

    /// Whether a path into the step may lead to something that was skipped or tolerated.
    pub fn may_lack(&self, path: &Path) -> bool {
        let lacks_if_tolerated = path.facet == Facet::Value && !self.tolerate.is_empty();
        let picks_an_element = path.selectors().next().is_some_and(Selector::is_index);
        self.may_be_skipped
            || self.inner_gaps_at(path).whole
            || match self.for_each {
                Some(_) => picks_an_element && (self.may_skip_elements || lacks_if_tolerated),
                None => lacks_if_tolerated,
            }
    }

    /// The gaps that what a path finds may have from the recipe that the step runs.
    pub fn inner_gaps_at(&self, path: &Path) -> FieldGaps {
        self.output_gaps_at(path.selectors().skip(self.depth()))
    }

    /// The same for a place in one output of that recipe.
    pub fn output_gaps_at<'s>(&self, selectors: impl Iterator<Item = &'s Selector>) -> FieldGaps {
        let rests = self.inner_gaps_from(selectors);
        let (whole, inside) =
            (rests.iter().any(|it| it.is_empty()), rests.iter().any(|it| !it.is_empty()));
        FieldGaps { whole, inside }
    }

    /// The rest of the way to each inner gap that these selectors lead towards, or through.
    pub fn inner_gaps_from<'s>(
        &self,
        selectors: impl Iterator<Item = &'s Selector>,
    ) -> Vec<&[Option<String>]> {
        let key =
            |it: &'s Selector| if let Selector::Key(name) = it { Some(&**name) } else { None };
        let keys: Vec<_> = selectors.map(key).collect();
        let is_on_the_way =
            |place: &&Place| place.iter().zip(&keys).all(|(a, b)| a.as_deref() == *b);
        let places = self.inner_gaps.iter().filter(is_on_the_way);
        places.map(|place| place.get(keys.len()..).unwrap_or_default()).collect()
    }

    /// Whether an element may have nothing in this part of its reply because a failure was tolerated.
    pub fn may_lose_elements(&self, facet: Facet) -> bool {
        let tolerates = facet == Facet::Value && !self.tolerate.is_empty();
        self.for_each.is_some() && (tolerates || self.may_inherit_losses)
    }

    /// Whether a step that reads this path may be skipped for it: also if all under its wildcard are lost.
    pub fn may_skip_reader(&self, path: &Path) -> bool {
        let reads_all = path.selectors().next().is_some_and(Selector::is_wildcard);
        self.may_lack(path) || reads_all && self.may_lose_elements(path.facet)
    }

    /// The schema of a call's result inside its arrays, as paths see it.
    pub fn in_arrays(&self, call: Schema) -> Schema {
        (0..self.depth()).fold(call, |schema, _| schema.in_array())
    }
}

impl Layer {
    /// The schema of a value inside these layers.
    pub fn around(layers: &[Self], value: Schema) -> Schema {
        layers.iter().rfold(value, |schema, layer| match layer {
            Self::Option => schema.or_null(),
            Self::List => schema.in_array(),
        })
    }
}
