//! What the rules hand to the database, and get back from it.

/// One row of state. The key and the value are JSON.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub kind: String,
    pub key: String,
    /// `None` removes the row.
    pub value: Option<String>,
}
