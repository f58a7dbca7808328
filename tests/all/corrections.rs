//! The user's word reaches the lead, tasks wait for the lead's review, and no answer is lost.

use crate::rig::*;

fn trio() -> Rig {
    Rig::started(&format!("{PAIR}[roles.qa]\ntitle = \"QA\"\n"))
}

fn done(task: u32, summary: &str) -> Step {
    Step::team("task_done", json!({"task": task, "summary": summary}))
}

#[test]
fn the_users_tasks_corrections_and_board_changes_wake_the_lead() {
    let rig = trio();
    rig.model.script("fe", [done(1, "Used SQLite").when("Build it")]);
    has(&rig.ok(&["task", "assign", "fe", "Build it"]), &["Task 1"]);
    has(&rig.hears("pm", "The user has given FE task 1: Build it").new, &["from user", "into line"]);
    rig.hears("pm", "Used SQLite");
    has(&rig.run(&["task", "reopen", "1", "Use Postgres"]).err, &["Told now: PM, FE"]);
    has(&rig.hears("pm", "Use Postgres").new, &["The user has corrected task 1", "into line"]);
    has(
        &rig.ok(&["task"]),
        &["Assigned by user", "[fe] Earlier report: Used SQLite", "[user] Correction: Use Postgres"],
    );
    has(
        &rig.compact("fe").heard,
        &["Assigned by user", "Earlier report: Used SQLite", "[user] Correction: Use Postgres"],
    );

    let woken =
        |times| rig.request("pm", |request| request.heard.matches("The user has changed the board").count() == times);
    rig.ok(&["board", "add", "By command"]);
    has(&woken(1).heard, &["By command"]);
    rig.until_idle("pm");
    rig.write("WHITEBOARD.md", &rig.read("WHITEBOARD.md").replace("By command", "By hand"));
    has(&woken(2).heard, &["By hand"]);
}

#[test]
fn the_lead_has_a_copy_of_what_the_user_sends_or_types_and_can_read_the_rest() {
    let rig = trio();
    rig.ok(&["send", "fe", &format!("Begin {} end", "long ".repeat(1000))]);
    rig.hears("fe", "Begin");
    rig.until_idle("fe");
    let terminal = rig.attach("fe");
    terminal.press("Typed words");
    terminal.shows("Typed words");
    terminal.press("\r");
    rig.hears("fe", "Typed words");
    let [read] = rig.act("pm", [Step::team("read", json!({"what": "messages", "id": 2}))]);
    has(&read.heard, &["Copy of what I told FE: Begin", "`read` \"messages\" with id 2", "told FE: Typed words"]);
    has(&read.new, &["long  end"]);
}

#[test]
fn a_task_that_waits_starts_after_the_leads_turn_and_comes_from_its_author() {
    let rig = trio();
    let (first, second) = (Gate::default(), Gate::default());
    let assign = |to: &str, after: &[u32]| {
        Step::team("task_assign", json!({"to": to, "text": format!("Job of {to}"), "after": after}))
    };
    rig.model
        .script("fe", [done(1, "First try").when("Job of fe").behind(&first), done(1, "Second try").when("No icon")]);
    let [assigned] = rig.act("pm", [assign("fe", &[]).and(assign("qa", &[1]))]);
    has(&assigned.new, &["assigned to FE", "you have had a turn"]);
    let [early] = rig.act("qa", [done(2, "Too soon")]);
    has(&early.new, &["task 2 has not started"]);

    let reopen = Step::team("task_reopen", json!({"task": 1, "reason": "No icon"}));
    rig.model.script("pm", [reopen.when("First try"), Step::say("Good").when("Second try").behind(&second)]);
    first.open();
    has(&rig.hears("pm", "Second try").new, &["task 2 waits until you do"]);
    lacks(&rig.poke("qa").new, &["Task 2 is yours"]);
    second.open();
    has(&rig.hears("qa", "Task 2 is yours").new, &["from PM", "[PM] Correction: No icon", "[FE] Result: Second try"]);
}

#[test]
fn an_answer_in_plain_text_reaches_the_lead_though_it_is_not_repeated() {
    let rig = trio();
    rig.model.script("fe", [Step::say("The answer is 42").when("Work it out"), Step::say("I already said so")]);
    rig.act("pm", [Step::team("task_assign", json!({"to": "fe", "text": "Work it out"}))]);
    has(&rig.hears("pm", "I already said so").heard, &["The answer is 42"]);
}

#[test]
fn the_answer_to_a_question_reaches_the_asker_and_ends_there() {
    let rig = trio();
    rig.model.script("fe", [Step::say("Port 8080").when("Which port?")]);
    rig.model.script(
        "qa",
        [Step::team("send", json!({"to": "fe", "text": "Which port?"})), Step::say("Thanks").when("Port 8080")],
    );
    rig.poke("qa");
    rig.hears("qa", "In reply to your message: Port 8080");
    rig.until_settled();
    lacks(&rig.poke("fe").heard, &["Thanks"]);
    assert_eq!(rig.requests("fe").len(), 2);
}

#[test]
fn mail_for_a_removed_role_or_from_a_finished_run_does_not_turn_up_later() {
    let rig = trio();
    rig.ok(&["send", "qa", "--fyi", "For the old QA"]);
    let with_qa = rig.read("team.toml");
    for team in [PAIR, &with_qa] {
        rig.write("team.toml", team);
        rig.up();
    }
    lacks(&rig.poke("qa").heard, &["For the old QA"]);

    rig.act("pm", [Step::team("send", json!({"to": "user", "text": "Still there?"}))]);
    let retro = rig.ok(&["finish"]);
    has(&std::fs::read_to_string(retro.trim()).unwrap(), &["Still there?"]);
    rig.model.script("pm", [Step::team("goal_done", json!({"summary": "Shipped"})).when("Second goal")]);
    rig.ok(&["up", "-d", "Second goal"]);
    has(&rig.ok(&["wait"]), &["Shipped"]);
}
