//! Tells whether a program that read one JSON answer can read another.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

/// The fields whose values are fixed words or numbers, which a program compares with its own.
const KEYWORDS: &[&str] = &[
    "compression",
    "family",
    "frontend",
    "layout",
    "ph",
    "probe",
    "role",
    "schema",
    "verdict",
    "version_source",
    "steps[].action",
    "files[].kind",
    "images[].kind",
];

/// What `new` lacks of `old`, one sentence each. `new` may have more.
pub fn losses(old: &Value, new: &Value) -> Vec<String> {
    let (old, new) = (by_path(old), by_path(new));
    let mut losses = Vec::new();
    for (path, before) in &old {
        let Some(now) = new.get(path) else {
            losses.push(format!("{path} is gone"));
            continue;
        };
        // A field that was only ever null has shown no type.
        let (were, are) = (types(before), types(now));
        if !were.is_empty() && were != are {
            losses.push(format!("{path} was {were:?} and is {are:?}"));
        }
        for key in keys_of_all(before).difference(&keys_of_all(now)) {
            if new.contains_key(&format!("{path}.{key}")) {
                losses.push(format!("{path}.{key} is left out of some objects"));
            }
        }
        if KEYWORDS
            .iter()
            .any(|field| path.ends_with(&format!(".{field}")))
        {
            let lost = before
                .iter()
                .find(|word| !word.is_null() && !now.contains(word));
            losses.extend(lost.map(|word| format!("{path} is no longer {word}")));
        }
    }
    losses
}

/// Every value in a document, by a path such as `$.files[].kind`.
fn by_path(document: &Value) -> BTreeMap<String, Vec<&Value>> {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut pending = vec![("$".to_owned(), document)];
    while let Some((path, value)) = pending.pop() {
        match value {
            Value::Array(items) => {
                pending.extend(items.iter().map(|item| (format!("{path}[]"), item)))
            }
            Value::Object(fields) => pending.extend(
                fields
                    .iter()
                    .map(|(key, field)| (format!("{path}.{key}"), field)),
            ),
            _ => {}
        }
        found.entry(path).or_default().push(value);
    }
    found
}

/// The JSON types of `values`, apart from null.
fn types(values: &[&Value]) -> BTreeSet<&'static str> {
    let name = |value: &&Value| match value {
        Value::Null => None,
        Value::Bool(_) => Some("boolean"),
        Value::Number(number) if number.is_f64() => Some("fraction"),
        Value::Number(_) => Some("integer"),
        Value::String(_) => Some("string"),
        Value::Array(_) => Some("array"),
        Value::Object(_) => Some("object"),
    };
    values.iter().filter_map(name).collect()
}

/// The keys that every object among `values` has.
fn keys_of_all<'a>(values: &[&'a Value]) -> BTreeSet<&'a String> {
    let objects = values.iter().filter_map(|value| value.as_object());
    objects
        .map(|object| object.keys().collect::<BTreeSet<_>>())
        .reduce(|common, keys| &common & &keys)
        .unwrap_or_default()
}

#[test]
fn a_field_may_be_added_but_not_lost_or_changed() {
    let old = json!({"schema": 1, "size": 1, "name": "k", "rows": [{"fix": "it"}, {"fix": null}]});
    let grown = json!({"schema": 1, "size": 2, "name": "j", "rows": [{"fix": "so", "more": 1}]});
    assert_eq!(losses(&old, &grown), [""; 0]);
    let broken = json!({"schema": 2, "size": "1", "rows": [{"fix": "it"}, {}]});
    assert_eq!(
        losses(&old, &broken),
        [
            "$.name is gone",
            "$.rows[].fix is left out of some objects",
            "$.schema is no longer 1",
            r#"$.size was {"integer"} and is {"string"}"#,
        ]
    );
}
