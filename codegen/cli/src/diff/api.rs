//! The public items of generated code, and what callers lose from one version to the next.

use std::collections::BTreeMap;

use agentbind_build::internal::diagnostic::listed;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Fields, FnArg, ImplItem, Item, Signature, TraitItem, Visibility};

/// What a caller can name, by the path of the type or other item that owns it.
#[derive(Default)]
pub struct Api(BTreeMap<String, BTreeMap<Member, Vec<String>>>);

/// In the order in which they explain a change: a changed field also changes methods and derives.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Member {
    Itself,
    Field(String),
    Variant(String),
    Method(String),
    /// A derive, an impl, or an entry of one of the macros that write impls.
    Trait(String),
}

/// Something that compiled against the old code, and is gone or differs in the new.
pub struct Loss {
    pub owner: String,
    /// The fields of the owner that it follows from, if any.
    pub fields: Vec<String>,
    pub message: String,
    /// The owner itself is gone, which most often follows from another loss.
    pub is_gone: bool,
}

impl Api {
    pub fn of(code: impl IntoIterator<Item = TokenStream>) -> Self {
        let mut api = Self::default();
        for items in code {
            api.items("", &syn::parse2::<syn::File>(items).expect("generated code is Rust").items);
        }
        api
    }

    /// With `is_matched`, callers match on enums of strings too, and miss an arm for a new variant.
    pub fn losses(&self, new: &Self, is_matched: bool) -> Vec<Loss> {
        let mut losses = Vec::new();
        for (owner, before) in &self.0 {
            let loss =
                |fields, message| Loss { owner: owner.clone(), fields, message, is_gone: false };
            let Some(after) = new.0.get(owner) else {
                losses
                    .push(Loss { is_gone: true, ..loss(Vec::new(), format!("`{owner}` is gone")) });
                continue;
            };
            for (member, was) in
                before.iter().filter(|(member, was)| after.get(member) != Some(was))
            {
                let (fields, message) = describe(owner, member, was, after.get(member));
                losses.push(loss(fields, message));
            }
            for (member, payload) in after.iter().filter(|(member, _)| !before.contains_key(member))
            {
                if let Member::Variant(name) = member
                    && (is_matched || !payload.is_empty())
                {
                    losses.push(loss(Vec::new(), format!("`{owner}` has a new variant, `{name}`")));
                }
            }
        }
        losses.sort_by_key(|loss| loss.is_gone);
        losses
    }

    fn add(&mut self, owner: &str, member: Member, form: impl IntoIterator<Item = String>) {
        self.0.entry(owner.to_owned()).or_default().insert(member, form.into_iter().collect());
    }

    fn items(&mut self, module: &str, items: &[Item]) {
        let path = |name: &dyn ToTokens| format!("{module}{}", text(name));
        for item in items {
            match item {
                Item::Mod(it) if is_public(&it.vis) => {
                    let items = it.content.as_ref().map_or(&[][..], |(_, items)| items);
                    self.items(&(path(&it.ident) + "::"), items);
                }
                Item::Struct(it) if is_public(&it.vis) => {
                    let owner = path(&it.ident);
                    self.derives(&owner, &it.attrs);
                    let Fields::Named(fields) = &it.fields else {
                        self.add(
                            &owner,
                            Member::Itself,
                            [format!("struct {owner}{}", text(&it.fields))],
                        );
                        continue;
                    };
                    self.add(&owner, Member::Itself, [format!("struct {owner}")]);
                    for field in fields.named.iter().filter(|field| is_public(&field.vis)) {
                        self.add(&owner, Member::Field(text(&field.ident)), [text(&field.ty)]);
                    }
                }
                Item::Enum(it) if is_public(&it.vis) => {
                    let owner = path(&it.ident);
                    self.derives(&owner, &it.attrs);
                    self.add(&owner, Member::Itself, [format!("enum {owner}")]);
                    for variant in &it.variants {
                        let payload = variant.fields.iter().map(|field| text(&field.ty));
                        self.add(&owner, Member::Variant(text(&variant.ident)), payload);
                    }
                }
                Item::Trait(it) if is_public(&it.vis) => {
                    for item in &it.items {
                        let TraitItem::Fn(method) = item else { continue };
                        self.method(&path(&it.ident), &method.sig);
                    }
                }
                Item::Impl(it) => {
                    let owner = path(&it.self_ty);
                    if let Some((name, ..)) = &it.trait_ {
                        // As a derive names it.
                        self.add(&owner, Member::Trait(text(&name.segments.last())), []);
                    }
                    for item in &it.items {
                        match item {
                            ImplItem::Fn(it) if is_public(&it.vis) => self.method(&owner, &it.sig),
                            ImplItem::Const(it) if is_public(&it.vis) => {
                                self.add(&owner, Member::Method(text(&it.ident)), [text(&it.ty)]);
                            }
                            _ => {}
                        }
                    }
                }
                Item::Macro(it) => self.table(module, &it.mac),
                Item::Fn(it) if is_public(&it.vis) => {
                    self.add(&path(&it.sig.ident), Member::Itself, [text(&it.sig)])
                }
                Item::Type(it) if is_public(&it.vis) => {
                    self.add(&path(&it.ident), Member::Itself, [text(&it.ty)])
                }
                Item::Const(it) if is_public(&it.vis) => {
                    self.add(&path(&it.ident), Member::Itself, [text(&it.ty)])
                }
                Item::Static(it) if is_public(&it.vis) => {
                    self.add(&path(&it.ident), Member::Itself, [text(&it.ty)])
                }
                Item::Use(it) if is_public(&it.vis) => {
                    self.add(&path(&it.tree), Member::Itself, [])
                }
                _ => {}
            }
        }
    }

    /// Its parameters, and last what it returns. Their names count: they tell which value is which.
    fn method(&mut self, owner: &str, signature: &Signature) {
        let parameter = |it: &FnArg| text(it);
        let form = signature.inputs.iter().map(parameter).chain([text(&signature.output)]);
        self.add(owner, Member::Method(text(&signature.ident)), form);
    }

    fn derives(&mut self, owner: &str, attributes: &[Attribute]) {
        let lists = attributes.iter().filter(|it| it.path().is_ident("derive"));
        for list in lists.filter_map(|it| it.meta.require_list().ok()) {
            self.entries(owner, list.tokens.clone());
        }
    }

    /// A call such as `object!(Pet(name = required("name")))`, which ties fields to properties.
    fn table(&mut self, module: &str, call: &syn::Macro) {
        let tokens: Vec<_> = call.tokens.clone().into_iter().collect();
        let [TokenTree::Ident(owner), TokenTree::Group(table), clauses @ ..] = &tokens[..] else {
            return;
        };
        let owner = format!("{module}{owner}");
        self.entries(&owner, table.stream());
        if call.path.segments.last().is_some_and(|name| name.ident == "build") {
            // They are given by name, so their order is no part of it.
            let mut required: Vec<_> = match clauses {
                [_, TokenTree::Group(with), ..] => entries(with.stream()).collect(),
                _ => Vec::new(),
            };
            required.sort();
            let name = if required.len() > 1 { "builder" } else { "new" };
            self.add(
                &owner,
                Member::Method(name.into()),
                required.iter().map(|it| it.replace(" = ", ": ")),
            );
        }
    }

    fn entries(&mut self, owner: &str, list: TokenStream) {
        // Whether a field is required shows in its type and in the constructor.
        let entries = entries(list).map(|entry| entry.replacen(" = optional(", " = required(", 1));
        entries.for_each(|entry| self.add(owner, Member::Trait(entry), []));
    }
}

fn entries(list: TokenStream) -> impl Iterator<Item = String> {
    let tokens: Vec<_> = list.into_iter().collect();
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == ',');
    let entries = tokens.split(is_comma).filter(|entry| !entry.is_empty());
    // An attribute such as `#[deprecated]` breaks no caller.
    let is_name = |token: &&TokenTree| match token {
        TokenTree::Punct(it) => it.as_char() != '#',
        other => !matches!(other, TokenTree::Group(_)),
    };
    entries
        .map(|entry| {
            text(&TokenStream::from_iter(entry.iter().skip_while(|it| !is_name(it)).cloned()))
        })
        .collect::<Vec<_>>()
        .into_iter()
}

/// The fields that a changed member follows from, and what happened to it.
fn describe(
    owner: &str,
    member: &Member,
    was: &[String],
    is: Option<&Vec<String>>,
) -> (Vec<String>, String) {
    let (name, mut fields) = match member {
        Member::Itself => (owner.to_owned(), Vec::new()),
        Member::Field(name) => (format!("{owner}.{name}"), vec![name.clone()]),
        Member::Variant(name) => (format!("{owner}::{name}"), Vec::new()),
        Member::Method(name) => {
            (format!("{owner}::{name}"), vec![name.trim_end_matches("_or_default").to_owned()])
        }
        Member::Trait(entry) => {
            let message = match entry.split_once(" = ") {
                Some((member, _)) => format!("`{member}` of `{owner}` stands for other JSON"),
                None => format!("`{owner}` has lost `{entry}`"),
            };
            return (Vec::new(), message);
        }
    };
    let parameters = |form: &[String]| -> Vec<String> {
        form.iter().filter_map(|it| Some(it.split_once(": ")?.0.to_owned())).collect()
    };
    let message = match (member, is) {
        (_, None) => format!("`{name}` is gone"),
        (Member::Method(_), Some(is)) if parameters(was) != parameters(is) => {
            let (before, after) = (parameters(was), parameters(is));
            fields.extend(after.iter().filter(|it| !before.contains(it)).cloned());
            format!("`{name}` took ({}) and now takes ({})", listed(before), listed(after))
        }
        (Member::Method(_), Some(_)) => format!("`{name}` has another signature"),
        (_, Some(is)) => {
            let [was, is] =
                [was, is].map(|it| if it.is_empty() { "empty".into() } else { listed(it) });
            format!("`{name}` was {was} and is now {is}")
        }
    };
    (fields, message)
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// Tokens without the spaces that no one would write.
fn text(tokens: &dyn ToTokens) -> String {
    let tight = [
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
        (" ::", "::"),
        (":: ", "::"),
        (" : ", ": "),
        (" ,", ","),
        (" (", "("),
    ];
    tight
        .iter()
        .fold(tokens.to_token_stream().to_string(), |text, (from, to)| text.replace(from, to))
}
