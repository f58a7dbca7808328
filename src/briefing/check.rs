//! Checking the user's replacements for the built-in templates.

use super::{
    Renderer,
    templates::{PHRASES, Templates, phrases},
};
use crate::{
    config::{Config, Source},
    error::{Error, Place, Result, suggest},
    text,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// The words between `{{` and `}}`, but for quoted ones and handlebars' own. Comments are passed over.
pub fn variables(template: &str) -> BTreeSet<&str> {
    let tags = template
        .split("{{")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("}}")?.0))
        .filter(|tag| !tag.starts_with('!'));
    let words = tags
        .flat_map(|tag| tag.split('"').step_by(2))
        .flat_map(|tag| tag.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words
        .filter(|word| !["", "if", "else", "unless", "each", "this", "eq", "or", "and", "not", "last"].contains(word))
        .collect()
}

/// What is wrong with the user's templates, and the names of files among them that replace nothing.
pub fn check(config: &Arc<Config>) -> (Vec<Error>, Vec<String>) {
    let mut errors = Vec::new();
    let mut unused = Vec::new();
    if config.templates.is_empty() {
        return (errors, unused);
    }
    let renderer = Renderer::for_agents(config.clone());
    let Templates { engine, built_in, .. } = &renderer.templates;
    for (name, Source { path, text }) in &config.templates {
        let place = |at: usize| Place::new(path.display(), text, at..at + 2);
        if name == PHRASES {
            let own = phrases(text);
            if let Err(error) = &own {
                let hint = "it holds tables of texts, like the built-in phrases.toml";
                errors.push(Error::new(error.message(), hint).at(place(error.span().unwrap_or_default().start)));
            }
            for (key, phrase) in own.unwrap_or_default() {
                let at = text.find(key.rsplit('.').next().unwrap_or_default()).unwrap_or_default();
                errors.extend(check_phrase(&key, &phrase, built_in).err().map(|error| error.at(place(at))));
            }
        } else if !built_in.contains_key(name) {
            unused.push(format!("{}: no built-in template has this name, so it is not used", path.display()));
        } else if let Some((error, fields)) = renderer
            .samples(name)
            .into_iter()
            .find_map(|fields| Some((engine.borrow().render_template(text, &fields).err()?, fields)))
        {
            let (cause, position) = match error.reason() {
                handlebars::RenderErrorReason::TemplateError(error) => (error.reason().to_string(), error.pos()),
                handlebars::RenderErrorReason::MissingVariable(Some(name)) => {
                    (format!("it is not given `{name}`"), error.line_no.zip(error.column_no))
                }
                reason => (reason.to_string(), error.line_no.zip(error.column_no)),
            };
            let (line, column) = position.unwrap_or((1, 1));
            let line_start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
            let at = line_start
                + text[line_start..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum::<usize>();
            let known = text::join(fields.as_object().into_iter().flat_map(|fields| fields.keys()));
            let hint = format!("it is a Handlebars template, and is given {known}");
            errors.push(Error::new(format!("the template {name} cannot be rendered: {cause}"), hint).at(place(at)));
        }
    }
    (errors, unused)
}

fn check_phrase(key: &str, phrase: &str, built_in: &BTreeMap<String, String>) -> Result<()> {
    let Some(original) = built_in.get(key) else {
        return Err(Error::new(
            format!("there is no phrase `{key}`"),
            suggest(key, "phrases", built_in.keys().map(String::as_str)),
        ));
    };
    // A comment in a built-in phrase names fields that it is given and does not use.
    let uncommented = original.replace("{{!", "{{");
    let mut known = variables(&uncommented);
    known.extend(["lead", "whiteboard", "discussions", "user", "worktrees"]);
    let problem = handlebars::Template::compile(phrase).err().map(|error| error.reason().to_string());
    match problem.or(variables(phrase).difference(&known).next().map(|unknown| format!("it is not given `{unknown}`")))
    {
        Some(problem) => Err(Error::new(
            format!("the phrase `{key}` cannot be rendered: {problem}"),
            format!("it can use {}", text::join(known)),
        )),
        None => Ok(()),
    }
}
