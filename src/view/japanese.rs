//! The log's usual events in Japanese, for the web view of a Japanese team.

use crate::{
    model::{AskKind, Change, FileList, Lesson, LogEvent, Need, Objection, Pause, Refusal, Verdict},
    text,
};

/// A message is in the team's language already, and a failure stays in the words that `status` has for it.
pub(super) fn describe(event: &LogEvent) -> Option<String> {
    Some(match event {
        LogEvent::Up => "チームが起動しました".into(),
        LogEvent::Down => "チームを停止します".into(),
        LogEvent::Paused(Need::Paused { why: Pause::Asked, .. }) => "チームを一時停止しました".into(),
        LogEvent::Resumed => "チームが再開しました".into(),
        LogEvent::Cleared => "会話がクリアされました".into(),
        LogEvent::Compacted => "コンテキストが圧縮されました".into(),
        LogEvent::Stalled { looping: true } => "同じ操作を繰り返しています".into(),
        LogEvent::Stalled { looping: false } => "作業が進んでいません".into(),
        LogEvent::Denied { tool, .. } => format!("{tool} が確認なしで拒否されました"),
        LogEvent::Refused(Objection::Git { subcommand, .. }) => format!("git {subcommand} を拒否されました"),
        LogEvent::Refused(
            Objection::BoardFile { path, .. } | Objection::TeamFile { path } | Objection::OutOfScope { path, .. },
        ) => {
            format!("{} への書き込みを拒否されました", text::name(&path.to_string_lossy()))
        }
        LogEvent::Asked { ask, kind: AskKind::Permission, tool } => format!("確認 {ask}: {tool} の使用許可"),
        LogEvent::Asked { ask, kind: AskKind::Question, .. } => format!("確認 {ask}: 質問"),
        LogEvent::Asked { ask, kind: AskKind::Plan, .. } => format!("確認 {ask}: 計画"),
        LogEvent::Answered { ask, verdict } => match verdict {
            Verdict::Allow(rules) if rules.is_empty() => format!("確認 {ask} を承認"),
            Verdict::Allow(_) => format!("確認 {ask} を承認し、以後もチームに許可"),
            Verdict::Answers(answers) => format!("確認 {ask} に回答: {}", answers.join("; ")),
            Verdict::Deny(Refusal::DeniedByUser { reason: Some(reason) }) => format!("確認 {ask} を拒否: {reason}"),
            Verdict::Deny(_) => format!("確認 {ask} を拒否"),
        },
        LogEvent::Posted(text) | LogEvent::PostedAgain(text) => format!("掲示: {text}"),
        LogEvent::Retired(entry) => format!("項目 {} を取り下げ: {}", entry.id, entry.line.text),
        LogEvent::ProseChanged(headings) => format!("掲示板の本文を変更: {}", text::join(headings)),
        LogEvent::TopicOpened { topic, question } => format!("トピック {topic} を作成: {question}"),
        LogEvent::Opinion { topic, text } => format!("トピック {topic} への意見: {text}"),
        LogEvent::Decided { topic, text, revised: false } => format!("トピック {topic} を決定: {text}"),
        LogEvent::Decided { topic, text, revised: true } => format!("トピック {topic} の決定を修正: {text}"),
        LogEvent::TaskAssigned { task, text } => format!("タスク {task} を割り当て: {text}"),
        LogEvent::TaskStarted(task) => format!("タスク {task} を開始"),
        LogEvent::TaskDone { task, summary } => format!("タスク {task} を完了: {summary}"),
        LogEvent::TaskReopened { task, reason } => format!("タスク {task} に修正指示: {reason}"),
        LogEvent::TaskCancelled(task) => format!("タスク {task} を中止"),
        LogEvent::TaskQueued(task) => format!("タスク {task} がマージ待ちに入りました"),
        LogEvent::TaskLanded(task) => format!("タスク {task} がブランチに入りました"),
        LogEvent::TaskHandedOver { task, summary } => format!("タスク {task} を引き継ぎ: {summary}"),
        LogEvent::TaskSentBack { task, setback } => format!("タスク {task} を差し戻し: {setback}"),
        LogEvent::Changed(change) => describe_change(change),
        LogEvent::Checked(check) if check.is_green() => "検証に成功しました".into(),
        LogEvent::Checked(check) => {
            let failed = check.results.iter().filter(|result| !result.is_green());
            format!("検証に失敗しました: {}", text::join(failed.map(|result| text::line(&result.command))))
        }
        LogEvent::Finishing => "実行を終了しています".into(),
        LogEvent::RetroGiven => "振り返りを提出しました".into(),
        LogEvent::LessonProposed(Lesson { id, scope, text, .. }) => format!("知見 {id}（{scope}）を提案: {text}"),
        _ => return None,
    })
}

fn describe_change(change: &Change) -> String {
    let remark = match &change.blame {
        blame if blame.is_undo() => "（取り消し）",
        blame if blame.is_stray() => "（担当外）",
        blame if blame.is_work() => "",
        _ => "（エージェント外）",
    };
    let FileList { paths, more } = change.file_list();
    let more = if more == 0 { String::new() } else { format!(" ほか {more} 件") };
    format!("変更 {}{remark}: {}{more}", change.id, text::join(paths.iter().map(|path| text::name(path))))
}
