//! The pages' templates, words and static files, all from `templates/web`, and the helpers that templates use.
//!
//! Whatever a template fills in is escaped. Only the helpers here and `diff::rows` write HTML.

use super::markdown;
use crate::{
    error::{Error, Result},
    model::{Language, Time},
    text,
};
use handlebars::{
    Context, Handlebars, Helper, HelperDef, HelperResult, JsonRender, Output, RenderContext, RenderErrorReason,
    html_escape,
};
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};
use std::collections::BTreeMap;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/web");

/// A static file's type and content.
pub fn asset(name: &str) -> Option<(&'static str, &'static [u8])> {
    let kind = match name.rsplit_once('.')?.1 {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    Some((kind, FILES.get_file(format!("static/{name}"))?.contents()))
}

pub struct Templates {
    english: Handlebars<'static>,
    japanese: Handlebars<'static>,
    /// Static files are under a name that is this server's alone, so a browser may keep them for ever.
    assets: String,
}

impl Templates {
    pub fn new() -> Result<Self> {
        let assets = format!("/static/{:x}", Time::now().as_millisecond());
        Ok(Self { english: engine(Language::En)?, japanese: engine(Language::Ja)?, assets })
    }

    pub fn render(&self, language: Language, name: &str, mut fields: Value) -> String {
        fields["language"] = language.code().into();
        fields["assets"] = self.assets.as_str().into();
        let rendered = language.pick(&self.english, &self.japanese).render_with_context(name, &Context::from(fields));
        debug_assert!(rendered.is_ok(), "{rendered:?}");
        rendered.unwrap_or_else(|error| html_escape(&error.to_string()))
    }

    /// The page for a request that is turned away. It says nothing of the team.
    pub fn refusal(&self, language: Language, why: &str) -> String {
        self.render(language, "refused", json!({"why": why}))
    }
}

fn broken(error: impl ToString) -> Error {
    Error::new(error.to_string(), "please report this")
}

fn engine(language: Language) -> Result<Handlebars<'static>> {
    let mut engine = Handlebars::new();
    engine.set_strict_mode(true);
    // Or a partial would indent the lines of a command or a diff.
    engine.set_prevent_indent(true);
    for file in FILES.get_dir("pages").into_iter().flat_map(Dir::files) {
        let name = file.path().file_stem().unwrap_or_default().to_string_lossy();
        engine.register_template_string(&name, file.contents_utf8().unwrap_or_default()).map_err(broken)?;
    }
    engine.register_helper("t", Box::new(Words::of(language)?));
    let helpers: [(&str, Write); 7] = [
        ("markdown", |value| markdown::html(&value.render())),
        ("plain", |value| html_escape(&text::visible(&value.render()))),
        ("brief", |value| html_escape(&text::line(&text::clip(&value.render(), 240)))),
        ("money", |value| format!("${:.2}", value.as_f64().unwrap_or_default())),
        ("seconds", |value| format!("{:.1} s", value.as_f64().unwrap_or_default())),
        ("clock", |value| time(value, "%T")),
        ("date", |value| time(value, "%F %H:%M")),
    ];
    for (name, write) in helpers {
        engine.register_helper(name, Box::new(Written(write)));
    }
    Ok(engine)
}

fn time(value: &Value, format: &str) -> String {
    let Ok(time) = value.render().parse::<Time>() else { return String::new() };
    let [shown, whole] = [format, "%F %T %Z"].map(|format| text::local_time(time, format));
    format!(r#"<time datetime="{time}" title="{whole}">{shown}</time>"#)
}

/// A helper that makes HTML from its one argument.
struct Written(Write);
type Write = fn(&Value) -> String;

impl HelperDef for Written {
    fn call<'reg: 'rc, 'rc>(
        &self,
        helper: &Helper<'rc>,
        _: &'reg Handlebars<'reg>,
        _: &'rc Context,
        _: &mut RenderContext<'reg, 'rc>,
        out: &mut dyn Output,
    ) -> HelperResult {
        let argument = helper.param(0).ok_or(RenderErrorReason::ParamNotFoundForIndex("a helper", 0))?;
        Ok(out.write(&self.0(argument.value()))?)
    }
}

/// `{{t "table" key name=value}}`: a phrase of `en.toml` or `ja.toml`, with each `{name}` filled in.
struct Words(BTreeMap<String, BTreeMap<String, String>>);

impl Words {
    fn of(language: Language) -> Result<Self> {
        let file = FILES.get_file(format!("{}.toml", language.code()));
        toml::from_str(file.and_then(|file| file.contents_utf8()).unwrap_or_default()).map(Self).map_err(broken)
    }
}

impl HelperDef for Words {
    fn call<'reg: 'rc, 'rc>(
        &self,
        helper: &Helper<'rc>,
        _: &'reg Handlebars<'reg>,
        _: &'rc Context,
        _: &mut RenderContext<'reg, 'rc>,
        out: &mut dyn Output,
    ) -> HelperResult {
        let [table, key] = [0, 1].map(|at| helper.param(at).map(|name| name.value().render()).unwrap_or_default());
        let phrase = self.0.get(&table).and_then(|phrases| phrases.get(&key));
        let phrase = phrase.ok_or_else(|| RenderErrorReason::Other(format!("there is no phrase {table}.{key}")))?;
        for (at, part) in phrase.split(['{', '}']).enumerate() {
            let html = match helper.hash_get(part) {
                _ if at % 2 == 0 => with_code(part),
                Some(value) => html_escape(&text::name(&value.value().render())),
                // The page's script fills it in.
                None => format!("{{{part}}}"),
            };
            out.write(&html)?;
        }
        Ok(())
    }
}

/// Backticks in a phrase stand round a command.
fn with_code(phrase: &str) -> String {
    let parts = phrase.split('`').map(html_escape).enumerate();
    parts.map(|(at, part)| if at % 2 == 0 { part } else { format!("<code>{part}</code>") }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn both_languages_have_the_same_phrases_with_the_same_names_in_them() {
        let shape = |language| {
            let Words(tables) = Words::of(language).unwrap();
            let phrases = tables
                .into_iter()
                .flat_map(|(table, phrases)| phrases.into_iter().map(move |phrase| (table.clone(), phrase)));
            let names =
                |phrase: &str| phrase.split(['{', '}']).skip(1).step_by(2).map(String::from).collect::<BTreeSet<_>>();
            phrases.map(|(table, (key, phrase))| (table, key, names(&phrase))).collect::<BTreeSet<_>>()
        };
        assert_eq!(Vec::from_iter(shape(Language::En).symmetric_difference(&shape(Language::Ja))), Vec::<&_>::new());
    }
}
