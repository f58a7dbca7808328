//! The agents' tools, and their rights.

use crate::rig::*;

#[test]
fn each_agent_is_shown_only_its_tools_and_the_rules_are_short() {
    for language in ["en", "ja"] {
        let rig = Rig::web();
        rig.write(
            "team.toml",
            &rig.read("team.toml").replace("language = \"en\"", &format!("language = \"{language}\"")),
        );
        rig.up();
        let (fe, pm) = (rig.poke("fe"), rig.poke("pm"));
        let sorted = |request: &Request| {
            request
                .team_tools()
                .into_iter()
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(sorted(&fe), "board_propose read retro send task_done topic_open topic_say undo");
        let lead = "board_add board_retire goal_done lesson read rebrief retro send task_assign task_cancel task_done task_reopen topic_decide topic_open topic_say undo";
        assert_eq!(sorted(&pm), lead);
        let schemas = fe.tools.iter().filter(|tool| tool["name"].as_str().unwrap().starts_with("mcp__team__"));
        let rules = rig.ok(&["prompt", "fe"]).len() - rig.read("roles/fe.md").len();
        let added = rules + schemas.map(|tool| tool.to_string().len()).sum::<usize>();
        assert!(added <= 5000, "{added} bytes in {language}");
    }
}

#[test]
fn a_task_goes_round_from_the_lead_and_back_and_can_be_reopened() {
    let rig = Rig::started(&format!("{PAIR}[roles.qa]\ndepends_on = [\"fe\"]"));
    let done = |summary: &str| Step::team("task_done", json!({"task": 1, "summary": summary}));
    let propose = Step::team("board_propose", json!({"text": "jsdom has no clipboard"}));
    rig.model.script(
        "fe",
        [done("First try").when("Task 1 is yours: Build it"), done("Second try").and(propose).when("No icon")],
    );
    rig.model.script(
        "pm",
        [
            Step::team("task_assign", json!({"to": "FE", "text": "Build it"})),
            Step::team("task_reopen", json!({"task": 1, "reason": "No icon"})).when("First try"),
            Step::team("board_add", json!({"text": "jsdom has no clipboard"})).when("For the board"),
        ],
    );
    rig.poke("pm");
    has(&rig.hears("pm", "Entry 1 is on the board").heard, &["jsdom"]);
    rig.hears("pm", "Task 1 is done: Second try");
    has(&rig.ok(&["task"]), &["1  fe  done  Build it\n", "[pm] Correction: No icon\n", "[fe] Result: Second try\n"]);
    assert!(rig.requests("qa").is_empty());
    has(&rig.poke("qa").new, &["has finished task 1: Second try", "[PM] jsdom has no clipboard"]);
}

#[test]
fn read_shows_each_subject_and_a_refusal_says_what_to_do() {
    let rig = Rig::new(PAIR);
    rig.ok(&["board", "add", "A fact"]);
    rig.ok(&["topic", "open", "A question?"]);
    rig.ok(&["topic", "say", "1", "An opinion"]);
    rig.ok(&["task", "assign", "pm", "A job"]);
    rig.up();
    let read = |what: &str| Step::team("read", json!({"what": what}));
    let cases = [
        (read("board"), "#1 [User] A fact"),
        (read("topics"), "Topic 1: A question?"),
        (Step::team("read", json!({"what": "topic", "id": 1})), "[User] An opinion"),
        (read("tasks"), "Task 1 (PM, open): A job"),
        (read("team"), "FE (fe), working"),
        (read("messages"), "poke-"),
        (Step::team("task_done", json!({"task": 1, "summary": "x"})), "belongs to PM\nif you have done it, tell PM"),
        (Step::team("send", json!({"to": "qa", "text": "x"})), "the names are pm, fe"),
        (Step::team("topic_say", json!({"topic": 9, "text": "x"})), "no topic 9\n`read` lists"),
    ];
    let results = rig.act("fe", cases.clone().map(|(step, _)| step));
    results.iter().zip(cases).for_each(|(request, (_, expected))| has(&request.new, &[expected]));
}

#[test]
fn an_agent_that_runs_teamctl_has_only_its_own_rights() {
    let rig = Rig::new(PAIR);
    rig.write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash"]}}"#);
    rig.up();
    let run = |prefix: &str, arguments: &str| Step::bash(&format!("{prefix} {TEAMCTL} {arguments}"));
    let [add, tokenless, down, peek, _] = rig.act(
        "fe",
        [
            run("", "board add forged"),
            run("env -u TEAMCTL_CALLER -u TEAMCTL_LAUNCH", "task assign pm forged"),
            run("", "down"),
            run("", "peek pm"),
            run("", "send pm 'from my shell'"),
        ],
    );
    [add, tokenless].iter().for_each(|request| has(&request.new, &["only the lead may"]));
    [down, peek].iter().for_each(|request| has(&request.new, &["only the user may"]));
    has(&rig.hears("pm", "from my shell").new, &["from FE"]);
    lacks(&rig.ok(&["log"]), &["forged"]);
}

#[test]
fn the_schemas_list_each_argument_that_an_agent_may_give_and_nothing_else() {
    let rig = Rig::started(SOLO);
    let request = rig.poke("pm");
    let schema = |name: &str| {
        let tool = request.tools.iter().find(|tool| tool["name"] == format!("mcp__team__{name}")).unwrap();
        (tool["input_schema"]["properties"].clone(), tool["input_schema"]["required"].clone())
    };
    let [text, number] = ["string", "integer"].map(|kind| json!({"type": kind}));
    let after = json!({"type": "array", "items": number});
    assert_eq!(schema("task_assign"), (json!({"to": text, "text": text, "after": after}), json!(["to", "text"])));
    assert_eq!(schema("undo"), (json!({"change": number}), json!(["change"])));
    assert_eq!(schema("rebrief"), (json!({"agent": text, "note": text}), json!(["agent"])));
    assert_eq!(
        schema("read").0["what"]["enum"],
        json!(["board", "topics", "topic", "tasks", "team", "messages", "changes", "diff"])
    );
}

#[test]
fn in_a_stale_turn_a_wrong_task_number_is_still_called_wrong() {
    let rig = Rig::started(SOLO);
    rig.ok(&["task", "assign", "pm", "A job"]);
    rig.hears("pm", "A job");
    rig.until_idle("pm");
    let done = |task: u32| Step::team("task_done", json!({"task": task, "summary": "x"}));
    let gate = rig.busy("pm", done(1).and(done(9)).and(done(1)));
    rig.ok(&["board", "add", "A new rule"]);
    gate.open();
    let results = rig.hears("pm", "there is no task 9");
    assert_eq!(results.new.matches("The board changed while you were answering").count(), 2, "{}", results.new);
}

#[test]
fn a_role_named_like_a_scope_can_be_given_a_lesson_and_one_too_many_is_refused_as_a_lesson() {
    let rig = Rig::started("[roles.project]\n[roles.team]");
    let lesson = |text: &str, scope: &str| Step::team("lesson", json!({"text": text, "scope": scope}));
    let many = (3..=101).fold(Step::default(), |all, n| all.and(lesson(&format!("Lesson {n}"), "project")));
    let [first, _, last] = rig.act("project", [lesson("Mine", "role:team"), lesson("Everyone's", "team"), many]);
    has(&json!(first.tools).to_string(), &["role:project, role:team"]);
    has(&last.new, &["Lesson 100 is proposed", "100 lessons already wait for the user"]);
    has(
        &rig.ok(&["lessons", "apply", "1", "2"]),
        &["Lesson 1 is now in roles/team.md", "Lesson 2 is now in team.toml"],
    );
}
