//! The static description of a tool.

// A field of the model that is bound here and not printed is a mistake.
#![deny(unused_variables)]

use agentbind_core::recipe::{Payload, Protocol, Style, Turn, Writing};
use agentbind_schema::number;
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::api;
use super::fields::Fields;
use crate::plan::{Paging, Placement, RequestPart, Returns, Server, Tool, Wire};

pub fn of(tool: &Tool) -> TokenStream {
    // The module's name, docs and types stand for the fields that are left out.
    let Tool {
        name,
        catalog,
        protocol,
        route,
        read_only,
        idempotent,
        destructive,
        open_world,
        secrets,
        secret_fields,
        wire,
        returns,
        paging,
        aliases: _,
        rust_name: _,
        at: _,
        title: _,
        description: _,
        input: _,
        output: _,
        failure: _,
        inferred: _,
        always_sent: _,
        // An agent declares its tool in its own module.
        agent: _,
    } = tool;
    let result = match returns {
        Returns::Unknown => quote!(Unknown),
        Returns::Json => quote!(Json),
        Returns::Text(media_type) => quote!(Text(#media_type)),
        Returns::JsonOrText => quote!(JsonOrText),
        Returns::File(media_type) => quote!(File(#media_type)),
        Returns::ByMediaType => quote!(ByMediaType),
    };
    let fields = Fields::of(quote!(tool::ToolInfo))
        .set("name", name)
        .some("catalog", Some(catalog))
        .set_if(*protocol == Protocol::Rest, "protocol", quote!(tool::Protocol::Rest))
        .some("route", route.as_ref())
        .set_if(*read_only, "read_only", true)
        .set_if(*idempotent, "idempotent", true)
        .set_if(!destructive, "destructive", false)
        .set_if(!open_world, "open_world", false)
        .list("secrets", secrets)
        .list("secret_fields", secret_fields);
    with_wire(fields, wire)
        .list("order", tool.order())
        .set_if(*returns != Returns::Unknown, "returns", quote!(tool::Returns::#result))
        .some("paging", paging.as_ref().map(pages))
        .finish()
}

fn pages(paging: &Paging) -> TokenStream {
    let Paging {
        turn,
        parameter,
        next,
        items,
        more,
        total,
        end_statuses,
        ends_when_empty,
        as_text,
        is_listed,
        fields,
    } = paging;
    let turn = match (turn, turn.start().map(|it| number(it.into()))) {
        (Turn::Number(_), start) => quote!(Number(#start)),
        (Turn::Offset(_), start) => quote!(Offset(#start)),
        (other, _) => format_ident!("{other:?}").into_token_stream(),
    };
    Fields::of(quote!(tool::Paging))
        .set("turn", quote!(tool::Turn::#turn))
        .list("parameter", parameter)
        .some("next", next.as_ref())
        .some("items", items.as_ref())
        .some("more", more.as_ref())
        .some("total", total.as_ref())
        .list("end_statuses", end_statuses.iter().copied().map(Literal::u16_unsuffixed))
        .set_if(*ends_when_empty, "ends_when_empty", true)
        .set_if(*as_text, "as_text", true)
        .set_if(*is_listed, "is_listed", true)
        .list("fields", fields)
        .finish()
}

fn with_wire(info: Fields, wire: &Wire) -> Fields {
    let Wire {
        placements,
        style: usual,
        styles,
        query,
        media_type,
        payload,
        needs_body,
        fields,
        accept,
        may_be_unchanged,
        server,
        security,
    } = wire;
    let option = |text: &Option<String>| text.as_ref().map_or(quote!(None), |it| quote!(Some(#it)));
    let styles = styles.iter().map(|(name, it)| (name, writing(*it)));
    let fields =
        fields.iter().map(|(name, it, media_types)| (name, writing(*it), option(media_types)));
    let server = server.as_ref().map(|server| match server {
        Server::Path(usual, own) => quote!(tool::Server::Path(#usual, #own)),
        Server::Elsewhere(url) => quote!(tool::Server::Elsewhere(#url)),
    });
    let form = format_ident!("{payload:?}");
    info.list("places", placements.iter().map(place))
        .set_if(*usual != Style::Joined, "style", style(*usual))
        .list("styles", styles.map(|(name, writing)| quote!((#name, #writing))))
        .set_if(!query.is_empty(), "query", query)
        .set_if(media_type.as_deref() != Some(Wire::JSON), "media_type", option(media_type))
        .set_if(*payload != Payload::Json, "payload", quote!(tool::Payload::#form))
        .some("needs_body", *needs_body)
        .list(
            "fields",
            fields.map(|(name, writing, media_types)| quote!((#name, #writing, #media_types))),
        )
        .some("accept", accept.as_ref())
        .set_if(*may_be_unchanged, "may_be_unchanged", true)
        .some("server", server)
        .some("security", security.as_ref().map(api::security))
}

fn style(style: Style) -> TokenStream {
    let variant = format_ident!("{style:?}");
    quote!(tool::Style::#variant)
}

fn writing(writing: Writing) -> TokenStream {
    let has_objects = writing.takes_objects && !Writing::of(writing.style).takes_objects;
    let marks =
        [(has_objects, "objects"), (writing.keeps_reserved, "reserved"), (writing.is_file, "file")];
    let marks =
        marks.into_iter().filter(|(is_set, _)| *is_set).map(|(_, name)| format_ident!("{name}"));
    let style = style(writing.style);
    quote!(tool::Writing::of(#style) #(.#marks())*)
}

fn place(Placement { parameter, part, wire_name }: &Placement) -> TokenStream {
    let place = match part {
        RequestPart::Path => quote!(Path(#wire_name)),
        RequestPart::Query => quote!(Query(#wire_name)),
        RequestPart::Header => quote!(Header(#wire_name)),
        RequestPart::Cookie => quote!(Cookie(#wire_name)),
        RequestPart::Field => quote!(Field(#wire_name)),
        RequestPart::Body => quote!(Body),
    };
    quote!((#parameter, tool::Place::#place))
}
