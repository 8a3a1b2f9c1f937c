//! The media types that a request or a response is offered in.

use agentbind_core::recipe::wire::{essence, is_json};

use super::description::{Description, Unusable};
use crate::check::Context;
use crate::check::catalog::located::Located;
use crate::model::Wire;

/// One entry of a `content`.
#[derive(Clone)]
pub struct MediaEntry<'a> {
    pub media_type: &'a str,
    pub schema: Option<Located<'a>>,
    pub item_schema: Option<Located<'a>>,
    pub encoding: Option<Located<'a>>,
}

impl<'a> Description<'a> {
    /// The `content` of a parameter, a body or a response.
    pub fn offers(
        &self,
        cx: &mut Context<'_>,
        holder: &Located<'a>,
    ) -> Result<Vec<MediaEntry<'a>>, Unusable> {
        let offer = |(media_type, entry), cx: &mut Context<'_>| {
            let entry = self.follow(cx, entry)?;
            Ok(MediaEntry {
                media_type,
                schema: entry.get("schema"),
                item_schema: entry.get("itemSchema"),
                encoding: entry.get("encoding"),
            })
        };
        self.entries(cx, holder, "content")?.into_iter().map(|entry| offer(entry, cx)).collect()
    }

    /// Swagger's `consumes` or `produces` for an operation, each with this schema.
    pub fn swagger_offers(
        &self,
        operation: &Located<'a>,
        key: &str,
        schema: Option<Located<'a>>,
    ) -> Vec<MediaEntry<'a>> {
        let listed = operation.get(key).or_else(|| self.root.get(key));
        let mut media_types: Vec<_> = listed.iter().flat_map(|it| it.texts()).collect();
        media_types.extend(media_types.is_empty().then_some(Wire::JSON));
        media_types
            .into_iter()
            .map(|media_type| MediaEntry {
                media_type,
                schema: schema.clone(),
                item_schema: None,
                encoding: None,
            })
            .collect()
    }
}

/// The offer that is JSON.
pub fn json<'o, 'a>(offers: &'o [MediaEntry<'a>]) -> Option<&'o MediaEntry<'a>> {
    let rank = |offer: &MediaEntry| {
        let essence = essence(offer.media_type);
        let is_like = is_json(&essence) || !essence.contains('/') && essence.contains("json");
        let matches =
            [essence == Wire::JSON, essence.ends_with("+json"), essence == "*/*", is_like];
        matches.iter().position(|&found| found)
    };
    offers
        .iter()
        .filter_map(|it| Some((rank(it)?, it)))
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, it)| it)
}

/// Whether a header can hold this media type, or this range of them.
pub fn is_valid(media_type: &str) -> bool {
    essence(media_type).contains('/')
        && media_type.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}

/// Whether it is one media type, and not a range such as `*/*`.
pub fn is_concrete(media_type: &str) -> bool {
    is_valid(media_type) && !media_type.contains('*')
}
