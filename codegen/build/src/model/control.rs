//! When a step is called and how often, and what its result then is.

use agentbind_core::exact::Value;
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
}

/// What the schemas say of the value that a condition reads. The run time's `Condition` says more.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tested {
    /// The schema that the value should fit.
    pub schema: Option<Value>,
    /// The fields of which the result that holds it should have some.
    pub fields: Vec<String>,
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
        let picks_an_element =
            matches!(path.parts.first().map(|it| &it.selector), Some(Selector::Index(_)));
        self.may_be_skipped
            || match self.for_each {
                Some(_) => picks_an_element && (self.may_skip_elements || lacks_if_tolerated),
                None => lacks_if_tolerated,
            }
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
