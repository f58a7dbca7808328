//! The vocabulary that every other module shares. Data only: no rules, no wording and no I/O.

mod answer;
mod ask;
mod body;
mod call;
mod change;
mod check;
mod frame;
mod ids;
mod job;
mod log;
mod message;
mod need;
pub mod op;
mod record;
mod refusal;
mod report;
mod run;
mod status;
mod work;
mod workspace;

pub use answer::{Answer, Told};
pub use ask::{Ask, AskBody, AskKind, Denial, Question, Verdict};
pub use body::{Debt, MessageBody};
pub use call::{Caller, GitAction, GitCommand, GitHarm, Objection, Reach, Target, ToolCall};
pub use change::{Blame, Change, FileChange, FileChangeKind, FileList, Selection, Undone};
pub use check::{Check, CheckReason, CommandResult, GoalResult};
pub use frame::{Colour, Frame, Look, Modes, Row, Size};
pub use ids::{
    Actor, Address, AgentName, AskId, BatchId, BoardFile, ChangeId, CommitId, EntryId, JobId, Language, LaunchId,
    LessonId, MessageId, Now, ProcessId, Revision, RoleName, RunId, TEAM_FILE, TaskId, Time, TopicId, TreeId, TreeName,
};
pub use job::{ExitCause, Job, JobEnd};
pub use log::{LogEntry, LogEvent, LogKind, LogPosition, PendingLogEntry};
pub use message::{Briefing, Digest, InboxBatch, InboxLimits, Message, News, Top};
pub use need::{AgentNeed, Need};
pub use record::Record;
pub use refusal::Refusal;
pub use report::{
    Beginning, DeliveredContext, Denier, Ending, Failure, HookOutput, Report, ReportedActivity, Spending, ToolBatch,
    Usage,
};
pub use run::{Figures, Lesson, LessonScope, Retro, Retrospective};
pub use status::{Activity, AgentState, CHATTER_LIMIT, Death, FinishProgress, Pause, RestartLoss};
pub use work::{BoardEdit, BoardLine, Entry, NoteKind, Remark, Section, Task, TaskNote, TaskState, Topic};
pub use workspace::{
    Landing, LandingEnd, LandingOrder, SavedWork, Setback, Site, TaskCommit, TreeOrder, TreeReport, TreeWish,
    WorkspaceKind,
};
