//! All that an operation declares of its request.

use std::rc::Rc;

use agentbind_core::recipe::route::Route;

use super::arguments::Arguments;
use super::body::Declared;
use super::description::{Description, Unusable, left_out};
use super::operation::{Operation, PathKey};
use super::parameter::{Parameter, Parameters};
use crate::check::Context;
use crate::check::catalog::draft::ToolDraft;
use crate::model::RequestPart;

pub struct Request<'a> {
    route: String,
    query: String,
    parameters: Vec<Parameter<'a>>,
    body: Option<Declared<'a>>,
}

impl<'a> Request<'a> {
    pub fn read(
        cx: &mut Context<'_>,
        api: &Description<'a>,
        operation: &Operation<'a>,
        draft: &mut ToolDraft<'a>,
    ) -> Result<Self, Unusable> {
        let entry = api.follow(cx, operation.written.clone())?;
        entry.properties(cx).ok_or(Unusable::Faulty)?;
        let key = PathKey::parse(operation.key);
        let text = format!("{} {}", operation.method, key.path);
        let unsupported = |message| Unusable::Unsupported(operation.written.at_key(), message);
        let route = Route::parse(&text).map_err(|error| unsupported(error.message))?;
        let reader = Parameters { api, route, key: &key };
        let mut parameters = reader.read(cx, [&operation.item, &entry])?;
        let mut body = api.body(cx, &entry, &mut parameters)?;
        let choice = &draft.body;
        if let Some(body) = &mut body {
            draft.body_types = body.media_types();
            body.required = choice.required.unwrap_or(body.required);
            let chosen =
                body.offers.iter().find(|it| choice.media_type.as_deref() == Some(it.media_type));
            if let Some(chosen) = chosen {
                body.offers = vec![chosen.clone()];
            }
        }
        let query = key.fixed_query(|name| {
            parameters.iter().any(|it| it.part == RequestPart::Query && it.wire_name == name)
        });
        let query = query.ok_or_else(|| {
            unsupported("a value in its path's query is partly a parameter".into())
        })?;
        Ok(Self { query, parameters, body, route: text })
    }

    /// Gives a tool its route and its arguments.
    pub fn describe(
        mut self,
        cx: &mut Context<'_>,
        api: &Rc<Description<'a>>,
        draft: &mut ToolDraft<'a>,
    ) {
        let route = Route::parse(&self.route).expect("it was parsed when it was read");
        let mut arguments = Arguments::new(api, route);
        self.parameters.sort_by_key(|parameter| parameter.part);
        self.parameters.into_iter().for_each(|parameter| arguments.add_parameter(parameter));
        match self.body.map(|body| (body.at.clone(), api.choose(body, &draft.body))) {
            Some((_, Some(body))) => arguments.add_body(cx, &body),
            Some((at, None)) => cx.report(left_out(at, "this body has no media type".into())),
            None => {}
        }
        let (input, mut wire) = arguments.finish();
        wire.query = self.query;
        (draft.input, draft.tool.wire) = (Some(input), wire);
        (draft.tool.read_only, draft.tool.idempotent) =
            (route.method.is_read_only(), route.method.is_idempotent());
        draft.tool.route = Some(self.route);
    }
}
