//! OpenAPI's `discriminator`, as marks on the branches of a union.
//!
//! A parent that its children extend is two definitions: the union of the family, and the base that
//! each child takes in. The base goes by the place of the parent's `discriminator`.

use std::collections::HashMap;

use agentbind_core::schema::{DEFINITIONS, Note, Pick};
use serde_json::{Map, Value, json};

use super::index::DocumentPointer;
use super::library::NotFound;
use super::{DynamicScope, Resolver};

pub(super) const DISCRIMINATOR: &str = "discriminator";
pub(super) const UNIONS: [&str; 2] = ["oneOf", "anyOf"];
const NAMED: [&str; 2] = ["/components/schemas", "/definitions"];

impl Resolver<'_> {
    fn value_at(&self, at: &DocumentPointer) -> &Value {
        self.index.documents[at.document].contents.pointer(&at.pointer).unwrap_or(&Value::Null)
    }

    /// The parent whose base this is.
    pub(super) fn parent_of_base(&self, at: &DocumentPointer) -> Option<DocumentPointer> {
        let pointer = at.pointer.strip_suffix(DISCRIMINATOR)?.strip_suffix('/')?.to_owned();
        let parent = DocumentPointer { document: at.document, pointer };
        self.families.children.get(&parent).is_some_and(|it| !it.is_empty()).then_some(parent)
    }

    /// What a schema that extends the one at `at` takes in.
    pub(super) fn extended(&mut self, at: DocumentPointer) -> DocumentPointer {
        if self.children(&at).is_empty() { at } else { at.child(DISCRIMINATOR) }
    }

    /// Whether the references of a schema are to what it extends, and not only wrapped to be described.
    pub(super) fn is_child(&self, source: &Map<String, Value>, at: &DocumentPointer) -> bool {
        let members = source.get("allOf").and_then(Value::as_array).map_or(0, Vec::len);
        let list = at.pointer.rsplit_once('/').map(|(list, _)| list);
        let is_named = list.is_none_or(|list| NAMED.contains(&list));
        self.is_api
            && (source.contains_key("properties") || members > 1 || members == 1 && is_named)
    }

    fn target_of(&mut self, reference: &Value, from: &DocumentPointer) -> Option<DocumentPointer> {
        let resource = self.index.resource_of(from);
        self.locate("$ref", reference.as_str()?, resource, &DynamicScope::new()).ok()
    }

    /// The schemas that the one at `at` extends, nearest first.
    fn ancestors(&mut self, at: &DocumentPointer) -> Vec<DocumentPointer> {
        let (mut found, mut next) = (vec![at.clone()], 0);
        while let Some(at) = found.get(next).cloned() {
            let schema = self.value_at(&at);
            let members = schema["allOf"].as_array().into_iter().flatten();
            let members = members.chain(schema.get("properties").map(|_| schema));
            for reference in members.filter_map(|it| it.get("$ref").cloned()).collect::<Vec<_>>() {
                let parent = self.target_of(&reference, &at).filter(|it| !found.contains(it));
                found.extend(parent);
            }
            next += 1;
        }
        found.split_off(1)
    }

    /// The place that each branch of a union refers to.
    fn branches(&mut self, at: &DocumentPointer, union: &str) -> Vec<Option<DocumentPointer>> {
        let branches = self.value_at(at)[union].as_array().into_iter().flatten();
        let references: Vec<_> = branches.map(|branch| branch["$ref"].clone()).collect();
        references.iter().map(|reference| self.target_of(reference, at)).collect()
    }

    /// The place that each key of a parent's `mapping` leads to.
    fn mapping(&mut self, parent: &DocumentPointer) -> Vec<(String, DocumentPointer)> {
        let entries = self.value_at(parent)[DISCRIMINATOR]["mapping"].as_object().cloned();
        let entry = |(tag, target): (String, Value)| Some((tag, self.mapped(&target, parent)?));
        entries.into_iter().flatten().filter_map(entry).collect()
    }

    /// A value of a mapping is the name of a schema, or a reference.
    fn mapped(&mut self, target: &Value, from: &DocumentPointer) -> Option<DocumentPointer> {
        let named = format!("#{}/{}", NAMED[0], target.as_str()?);
        self.target_of(&named.into(), from).or_else(|| self.target_of(target, from))
    }

    /// The schemas that extend the one at `parent`, if it has a `discriminator`.
    fn children(&mut self, parent: &DocumentPointer) -> Vec<DocumentPointer> {
        if !self.is_api || property(self.value_at(parent)).is_none() {
            return Vec::new();
        }
        if let Some(known) = self.families.children.get(parent) {
            return known.clone();
        }
        let mut children: Vec<_> =
            UNIONS.iter().flat_map(|it| self.branches(parent, it)).flatten().collect();
        if UNIONS.iter().any(|union| self.value_at(parent).get(union).is_some()) {
            children.retain(|child| self.ancestors(child).contains(parent));
        } else {
            children.extend(
                [0, parent.document].into_iter().flat_map(|it| self.descendants(it, parent)),
            );
            children.extend(
                self.mapping(parent).into_iter().map(|(_, it)| it).filter(|it| it != parent),
            );
            children.sort();
            children.dedup();
        }
        self.families.children.insert(parent.clone(), children.clone());
        children
    }

    fn descendants(&mut self, document: usize, parent: &DocumentPointer) -> Vec<DocumentPointer> {
        if !self.families.descendants.contains_key(&document) {
            let mut all = HashMap::<_, Vec<_>>::new();
            for list in
                NAMED.map(|pointer| DocumentPointer { document, pointer: pointer.to_owned() })
            {
                let names = self.value_at(&list).as_object().into_iter().flat_map(Map::keys);
                for child in names.map(|name| list.child(name)).collect::<Vec<_>>() {
                    for ancestor in self.ancestors(&child) {
                        all.entry(ancestor).or_default().push(child.clone());
                    }
                }
            }
            self.families.descendants.insert(document, all);
        }
        self.families.descendants[&document].get(parent).cloned().unwrap_or_default()
    }

    /// What picks a child: the mapping, or else the values that the child itself lists, or its name.
    fn pick(
        &mut self,
        parent: &DocumentPointer,
        mapping: &[(String, DocumentPointer)],
        child: &DocumentPointer,
    ) -> Pick {
        let discriminator = self.value_at(parent)[DISCRIMINATOR].clone();
        let is_default =
            self.mapped(&discriminator["defaultMapping"], parent).as_ref() == Some(child);
        let property = property(self.value_at(parent)).unwrap_or_default().to_owned();
        let mut values: Vec<_> =
            mapping.iter().filter(|it| it.1 == *child).map(|it| it.0.clone()).collect();
        if values.is_empty() {
            let name = self.own_name(child);
            values = listed(self.value_at(child), &property);
            if values.is_empty() || values.contains(&name) {
                values = vec![name];
            }
        }
        values.retain(|_| !is_default);
        values.sort();
        Pick { property: Some(property), values }
    }

    fn own_name(&self, at: &DocumentPointer) -> String {
        let file = self.index.documents[at.document].file.as_ref();
        let stem = || Some(file?.file_stem()?.to_string_lossy().into_owned());
        let last =
            agentbind_core::pointer::split_last(&at.pointer).map(|(_, last)| last.to_string());
        last.or_else(stem).unwrap_or_default()
    }

    /// Marks the branches of the schema at `at`, if it or a parent of them all has a `discriminator`.
    pub(super) fn mark_branches(
        &mut self,
        at: &DocumentPointer,
        canonical: &mut Map<String, Value>,
    ) {
        for union in UNIONS {
            let Some(Value::Array(rewritten)) = canonical.get_mut(union) else { continue };
            let branches = self.branches(at, union);
            let Some(parent) = self.discriminating(at, &branches) else { continue };
            let mapping = self.mapping(&parent);
            for (index, (branch, target)) in rewritten.iter_mut().zip(branches).enumerate() {
                let place = target.unwrap_or_else(|| at.child(union).child(&index.to_string()));
                let mut pick = self.pick(&parent, &mapping, &place);
                // A branch that is written in place has no name.
                pick.values.retain(|it| place.pointer != format!("{}/{union}/{it}", at.pointer));
                if branch.is_object() && !pick.values.is_empty() {
                    branch[Note::PickedBy.name()] = pick.to_value();
                }
            }
        }
    }

    fn discriminating(
        &mut self,
        at: &DocumentPointer,
        branches: &[Option<DocumentPointer>],
    ) -> Option<DocumentPointer> {
        if property(self.value_at(at)).is_some() {
            return Some(at.clone());
        }
        let mut common = self.ancestors(branches.first()?.as_ref()?);
        common.retain(|parent| property(self.value_at(parent)).is_some());
        for branch in &branches[1..] {
            common.first()?;
            let ancestors = self.ancestors(branch.as_ref()?);
            common.retain(|parent| ancestors.contains(parent));
        }
        common.into_iter().next()
    }

    /// The branches that a parent stands for, if it lists none itself. The last is its base.
    pub(super) fn family(
        &mut self,
        at: &DocumentPointer,
        scope: &DynamicScope,
    ) -> Result<Vec<Value>, NotFound> {
        let children = self.children(at);
        if children.is_empty() || UNIONS.iter().any(|union| self.value_at(at).get(union).is_some())
        {
            return Ok(Vec::new());
        }
        let (mapping, mut branches) = (self.mapping(at), Vec::new());
        for member in children.into_iter().chain([at.clone()]) {
            let mut pick = self.pick(at, &mapping, &member);
            pick.values.retain(|_| member != *at);
            let member = self.extended(member);
            let reference = format!("{DEFINITIONS}{}", self.define(member, scope)?);
            branches.push(json!({ "$ref": reference, Note::PickedBy.name(): pick.to_value() }));
        }
        Ok(branches)
    }
}

/// The property that a schema's `discriminator` names. Swagger 2.0 writes only that.
fn property(schema: &Value) -> Option<&str> {
    let discriminator = schema.get(DISCRIMINATOR)?;
    discriminator.as_str().or(discriminator["propertyName"].as_str())
}

/// The values that a schema itself allows for a property.
fn listed(schema: &Value, property: &str) -> Vec<String> {
    let pieces = schema["allOf"].as_array().into_iter().flatten().chain([schema]);
    let values = pieces.map(|piece| &piece["properties"][property]).flat_map(|property| {
        property["enum"].as_array().into_iter().flatten().chain(property.get("const"))
    });
    values.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)).collect()
}
