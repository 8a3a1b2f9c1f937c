//! Amends typify's enums, of strings and of a union's branches: their variants and their impls.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{DataEnum, Fields, parse_quote};

use super::declarations::{attributes, description};
use super::emitter::{Amended, Emitter, code, is_complex, shouts};
use crate::docs;
use crate::model::{Type, Variant};
use crate::names::{Scope, ident, pascal_text, snake_text};

impl Emitter<'_> {
    /// The variant of each value, and last the one for unlisted values if the enum is open.
    pub(super) fn string_variants(
        &self,
        values: &[(String, Option<String>)],
        open: bool,
    ) -> Vec<Ident> {
        let texts: Vec<_> = values.iter().map(|(text, _)| text.as_str()).collect();
        let mut scope = Scope::with(&["ALL"]);
        let mut names = scope.distinct(&texts, pascal_text, "");
        names.extend(open.then(|| scope.take(&["Other".into(), "Unlisted".into()], "")));
        names.iter().map(|name| ident(name)).collect()
    }

    pub(super) fn amend_strings(
        &self,
        name: &Ident,
        declared: &mut DataEnum,
        values: &[(String, Option<String>)],
        (open, is_result): (bool, bool),
        rules: Option<TokenStream>,
    ) -> Amended {
        let exact = self.exact();
        let names = self.string_variants(values, open);
        // So that a mock answers the same, whatever order the schema has.
        let least = (0..values.len()).min_by_key(|&index| &values[index].0).filter(|_| is_result);
        for (index, (variant, name)) in declared.variants.iter_mut().zip(&names).enumerate() {
            let text = match values.get(index) {
                Some((value, _)) => description(&variant.attrs).unwrap_or_else(|| code(value)),
                None => "A value that the schema does not list.".to_owned(),
            };
            let (docs, default) = (docs(&text), (least == Some(index)).then(|| quote!(#[default])));
            variant.attrs = attributes(quote!(#docs #default));
            variant.ident = name.clone();
        }
        let table = names.iter().zip(values).map(|(variant, (text, _))| quote!(#variant = #text));
        let table = table.chain(names.get(values.len()).map(|other| quote!(..#other)));
        let copy = (!open).then(|| quote!(Copy,));
        let default = is_result.then(|| quote!(Default,));
        Amended {
            derives: quote!(Clone, #copy Debug, #default PartialEq, Eq, Hash, PartialOrd, Ord),
            lints: naming_lints(name, &names).to_vec(),
            impls: quote! { #exact::strings!(#name(#(#table),*) #rules); },
        }
    }

    pub(super) fn amend_union(
        &self,
        name: &Ident,
        declared: &mut DataEnum,
        (variants, is_result): (&[Variant], bool),
        clauses: TokenStream,
    ) -> Amended {
        let exact = self.exact();
        let mut scope = Scope::default();
        let names: Vec<_> = variants
            .iter()
            .map(|variant| ident(&scope.take(&[pascal_text(&variant.name)], "")))
            .collect();
        for (variant, name) in declared.variants.iter_mut().zip(&names) {
            variant.attrs = attributes(docs(&description(&variant.attrs).unwrap_or_default()));
            variant.ident = name.clone();
            // Each variant holds one value, where typify spreads a tuple and leaves out `()`.
            if variant.fields.len() != 1 {
                let members = variant.fields.iter().map(|field| &field.ty);
                variant.fields = Fields::Unnamed(parse_quote!(((#(#members),*))));
            }
        }
        let by = variants.iter().find_map(|it| it.pick.as_ref()).map(|it| it.property.as_ref());
        // The type of a value does not tell its status.
        let sources = self.conversions(&names, if by == Some(None) { &[] } else { variants });
        let by = by.map(|it| it.map_or(quote!(by Status), |name| quote!(by Property(#name))));
        let table = names.iter().zip(variants).map(|(name, variant)| {
            let values = variant.pick.iter().map(|pick| &pick.values).find(|it| !it.is_empty());
            values.map_or(quote!(#name), |values| quote!(#name = [#(#values),*]))
        });
        let text = names.iter().zip(variants).find(|(_, variant)| variant.ty == Type::String);
        let text = text.map(|(variant, _)| quote!(, str as #variant));
        let from =
            (!sources.is_empty()).then(|| quote! { #exact::from!(#name(#(#sources),*) #text); });
        let other = names.iter().zip(variants).find(|(_, it)| is_result && it.ty == Type::Any);
        let default = other.map(|(other, _)| quote! { #exact::default!(#name(#other)); });
        let mut lints = naming_lints(name, &names).to_vec();
        lints.push((
            "large_enum_variant",
            variants.iter().any(|variant| matches!(variant.ty, Type::Named(_) | Type::Tuple(_))),
        ));
        lints.push(("type_complexity", variants.iter().any(|variant| is_complex(&variant.ty))));
        Amended {
            derives: quote!(Clone, Debug, PartialEq),
            lints,
            impls: quote! { #exact::union!(#name(#(#table),*) #by #clauses); #from #default },
        }
    }

    /// The types that one variant is the first to hold.
    fn conversions(&self, names: &[Ident], variants: &[Variant]) -> Vec<TokenStream> {
        let mut seen = Vec::new();
        let mut sources = Vec::new();
        for (name, variant) in names.iter().zip(variants) {
            let also = (variant.ty == Type::Integer).then_some(&Type::I64);
            for ty in [variant.ty.unboxed()].into_iter().chain(also).filter(|ty| **ty != Type::Any)
            {
                if !seen.contains(&ty) {
                    seen.push(ty);
                    let ty = self.ty(ty);
                    sources.push(quote!(#name(#ty)));
                }
            }
        }
        sources
    }
}

/// The lints that clippy has for the variants of an enum that a crate does not export.
fn naming_lints(name: &Ident, variants: &[Ident]) -> [(&'static str, bool); 2] {
    let name = name.to_string();
    let variants: Vec<_> = variants.iter().map(Ident::to_string).collect();
    let words: Vec<_> = variants.iter().map(|variant| snake_text(variant)).collect();
    let share = |word: fn(&str) -> Option<&str>| {
        words.windows(2).all(|pair| word(&pair[0]) == word(&pair[1]))
    };
    let repeats =
        variants.iter().any(|variant| variant.starts_with(&name) || variant.ends_with(&name))
            || share(|words| words.split(|c: char| !c.is_ascii_alphabetic()).next())
            || share(|words| words.rsplit('_').next());
    [
        ("enum_variant_names", variants.len() > 2 && repeats),
        ("upper_case_acronyms", !shouts(&name) && variants.iter().any(|it| shouts(it))),
    ]
}
