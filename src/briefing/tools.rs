//! The agents' tools, as MCP lists them. Each is the operation of the same name.

use super::Renderer;
use crate::{
    config::Role,
    model::{LessonScope, WorkspaceKind, op::OpKind},
    text,
};
use schemars::{
    Schema,
    generate::SchemaSettings,
    transform::{RecursiveTransform, Transform},
};
use serde_json::{Value, json};

impl Renderer {
    pub fn tool(&self, kind: OpKind) -> Value {
        let mut generator =
            SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
        let mut schema = kind.schema(&mut generator);
        RecursiveTransform(shorten).transform(&mut schema);
        let has_queue = self.config.workspace == WorkspaceKind::Worktrees;
        if let Some(Value::Object(arguments)) = schema.get_mut("properties").filter(|_| !has_queue) {
            arguments.remove("red");
        }
        // Roles that `lesson` could not tell from its other scopes.
        let scope_of = |role: &Role| LessonScope::Role(role.name.clone()).to_string();
        let prefixed = self.config.roles.iter().filter(|role| scope_of(role) != role.name.as_str()).map(scope_of);
        let description = self.render(&format!("tool.{kind}"), json!({"prefixed": text::join(prefixed)}));
        json!({"name": kind, "description": description, "inputSchema": schema})
    }
}

/// Every request carries the schemas, so they lose what tells a model nothing.
fn shorten(schema: &mut Schema) {
    for keyword in ["description", "format", "minimum", "default"] {
        schema.remove(keyword);
    }
    // An optional argument can be left out, and need not be said to take null too.
    if let Some(Value::Array(types)) = schema.get("type").cloned() {
        schema.insert("type".into(), types.into_iter().find(|kind| kind != "null").unwrap_or_default());
    }
}
