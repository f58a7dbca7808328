//! The demo's story. Each step waits for words that only teamctl can have brought, so a lost message stops it.

use super::{Stage, Step};
use crate::{
    briefing,
    error::{Error, Result},
    files,
    model::Language,
};
use serde_json::json;
use std::{collections::BTreeMap, time::Duration};

const SIDEBAR: &str = "export function Sidebar() {\n  return <nav className=\"flex flex-col gap-2 p-4\" />;\n}\n";
const TEST: &str = "import { render } from \"@testing-library/react\";\nimport { Badge } from \"../src/Badge\";\n\n\
    test(\"the badge is at the bottom right\", () => {\n  const badge = render(<Badge />).container.firstChild;\n  \
    expect(badge).toHaveClass(\"bottom-1\", \"right-1\");\n});\n";

/// The project's own check, and a formatter that knows nothing of anyone's scope.
const CHECK: &str = "if grep -n 'style=' src/*.tsx; then\n  echo 'Inline styles are not allowed'\n  exit 1\nfi\n";
const FORMAT: &str =
    "sed \"s/\\\"/'/g\" src/Sidebar.tsx > \"$HOME/formatted\"\ncat \"$HOME/formatted\" > src/Sidebar.tsx\n";

fn badge(attributes: &str) -> String {
    format!("export function Badge() {{\n  return <span {attributes} />;\n}}\n")
}

/// The story's words, in one language.
pub struct Story(BTreeMap<String, String>);

impl Story {
    /// For team.toml.
    pub const VERIFY: &str = "sh scripts/check.sh";

    pub fn new(language: Language) -> Result<Self> {
        toml::from_str(briefing::demo_words(language))
            .map(Self)
            .map_err(|error| Error::new(error.message(), "please report this"))
    }

    pub fn word(&self, key: &str) -> &str {
        debug_assert!(self.0.contains_key(key), "{key}");
        self.0.get(key).map_or("", String::as_str)
    }

    /// Writes the project's code, and gives each agent its script. `beat` is how long the model takes over an answer.
    pub fn set(&self, stage: &Stage, beat: Duration) -> Result<()> {
        let (w, path) = (|key| self.word(key), |name| stage.project.root.join(name));
        for (name, text) in [("src/Sidebar.tsx", SIDEBAR), ("scripts/check.sh", CHECK), ("scripts/format.sh", FORMAT)] {
            files::write(&path(name), text)?;
        }
        let say = |key| Step::rest(w(key));
        let opinion = |key| Step::team("topic_say", json!({"topic": 1, "text": w(key)}));
        let decide =
            |key, reason| Step::team("topic_decide", json!({"topic": 1, "decision": w(key), "reason": w(reason)}));
        let assign = |to: &str, key| Step::team("task_assign", json!({"to": to, "text": w(key)}));
        let done = |task: u32, key| Step::team("task_done", json!({"task": task, "summary": w(key)}));
        let read = |name| Step::tool("Read", json!({"file_path": path(name)}));
        let lesson = |scope: &str, key| Step::team("lesson", json!({"scope": scope, "text": w(key)}));
        let retro = |name: &str| {
            let answer = |part| self.word(&format!("{name}_{part}"));
            Step::team(
                "retro",
                json!({"worked": answer("worked"), "problems": answer("problems"), "next": answer("next")}),
            )
            .when("`retro`")
        };

        let pm = [
            read("src/Sidebar.tsx").when(w("goal")).caption(w("act_constraints")),
            Step::team("board_add", json!({"text": w("constraint")}))
                .and(Step::team("board_add", json!({"text": w("pattern")}))),
            Step::team("topic_open", json!({"question": w("question"), "ask": ["designer", "uiux"]}))
                .caption(w("act_topic")),
            say("pm_asked"),
            decide("top", "top_reason").when(w("for_top")).when(w("for_bottom")).caption(w("act_decision")),
            assign("fe", "build"),
            say("pm_assigned"),
            Step::team("send", json!({"to": "uiux", "text": w("please_review")}))
                .when(w("built"))
                .when("+export function Badge")
                .when("Inline styles are not allowed")
                .caption_on_changes(w("act_red")),
            say("pm_reviewing"),
            decide("bottom", "bottom_reason").when(w("collides")).caption(w("act_revision")),
            Step::team("task_reopen", json!({"task": 1, "reason": w("correction")})),
            say("pm_reopened"),
            assign("qa", "test").when(w("corrected")).when(w("green")).caption_on_changes(w("act_green")),
            say("pm_testing"),
            Step::team("goal_done", json!({"summary": w("summary")})).when(w("tested")).caption(w("act_finish")),
        ];
        let lessons = [
            lesson("team", "team_lesson")
                .and(lesson("qa", "qa_lesson"))
                .when(w("qa_problems"))
                .caption(w("act_lessons")),
            say("pm_lessons"),
        ];
        let designer = [opinion("for_top").when(w("question")).when(w("constraint")), say("said")];
        let uiux = [
            opinion("for_bottom").when(w("question")).when(w("pattern")),
            say("said"),
            read("src/Badge.tsx").when(w("please_review")).when(w("top")),
            opinion("collides"),
            say("said"),
        ];
        let fe = [
            Step::write(
                &path("src/Badge.tsx"),
                &badge(r#"className="absolute top-1 right-1" style={{ width: 8, height: 8 }}"#),
            )
            .when(w("build"))
            .when(w("top"))
            .caption(w("act_build")),
            done(1, "built"),
            read("src/Sidebar.tsx").when(w("correction")).filling_context().caption(w("act_compaction")),
            read("src/Badge.tsx")
                .when(super::server::SUMMARY)
                .when(w("correction"))
                .when(w("bottom"))
                .caption(w("act_correction")),
            Step::write(&path("src/Badge.tsx"), &badge(r#"className="absolute bottom-1 right-1 size-2""#)),
            done(1, "corrected"),
        ];
        let qa = [
            Step::write(&path("src/Badge.testid.ts"), "export const id = \"badge\";\n")
                .when(w("test"))
                .caption(w("act_scope")),
            Step::write(&path("tests/Badge.test.tsx"), TEST).when(w("refusal")).when(w("bottom")),
            Step::bash("sh scripts/format.sh").caption(w("act_ask")),
            // The visitor may have denied it.
            Step::team("undo", json!({"change": 4})).only_if("`undo`").caption(w("act_stray")),
            Step::team("send", json!({"to": "pm", "text": w("nearly"), "fyi": true})),
            say("qa_drifts").caption(w("act_stall")),
            done(2, "tested").when(w("stalled")).caption(w("act_rebrief")),
        ];
        for (name, steps) in [("pm", &pm[..]), ("designer", &designer), ("uiux", &uiux), ("fe", &fe), ("qa", &qa)] {
            let all =
                steps.iter().cloned().chain([retro(name)]).chain(lessons.iter().filter(|_| name == "pm").cloned());
            stage.model.script(name, (1..).zip(all).map(|(n, step)| step.paced(beat, 20_000 + 4_000 * n)));
        }
        Ok(())
    }
}
