//! One cell of a table, kept exactly as it came.

use itertools::Itertools;
use serde::Serialize;
use serde_json::value::RawValue;

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Text(String),
    /// A number with all its digits, a truth value, a list or an object.
    Json(Box<RawValue>),
}

impl Cell {
    pub fn from_json(json: &RawValue) -> Self {
        Self::from_raw(json.to_owned())
    }

    fn from_raw(json: Box<RawValue>) -> Self {
        match json
            .get()
            .starts_with(['"', 'n'])
            .then(|| serde_json::from_str::<Option<String>>(json.get()))
        {
            Some(Ok(text)) => text.map_or(Self::Null, Self::Text),
            _ => Self::Json(json),
        }
    }

    /// A float that is no number becomes `Null`.
    pub fn of(value: impl Serialize) -> Self {
        serde_json::value::to_raw_value(&value).map_or(Self::Null, Self::from_raw)
    }

    /// A list is its items with spaces between them, and an object is nothing.
    pub fn text(&self) -> String {
        let item = |json: &RawValue| match Self::from_json(json) {
            Self::Json(json) if json.get().starts_with('[') => json.get().into(),
            other => other.text(),
        };
        match self {
            Self::Null => String::new(),
            Self::Text(text) => text.clone(),
            Self::Json(json) if json.get().starts_with('{') => String::new(),
            Self::Json(json) => match serde_json::from_str::<Vec<&RawValue>>(json.get()) {
                Ok(items) => items.into_iter().map(item).join(" "),
                Err(_) => json.get().into(),
            },
        }
    }
}
