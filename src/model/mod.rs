//! The vocabulary that every other module shares. Data only: no rules, no wording and no I/O.

mod answer;
mod body;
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

pub use answer::{Answer, Told};
pub use body::{Debt, MessageBody};
pub use frame::{Colour, Frame, Look, Modes, Row, Size};
pub use ids::{
    Actor, Address, AgentName, BatchId, BoardFile, EntryId, JobId, Language, LaunchId, LessonId, MessageId, Now,
    ProcessId, Revision, RoleName, TEAM_FILE, TaskId, Time, TopicId,
};
pub use job::{ExitCause, Job, JobEnd};
pub use log::{LogEntry, LogEvent, LogKind, LogPosition, PendingLogEntry};
pub use message::{Briefing, Digest, InboxBatch, InboxLimits, Message, News, Top};
pub use need::{AgentNeed, Need};
pub use record::Record;
pub use refusal::Refusal;
pub use report::{
    Beginning, DeliveredContext, Denier, Ending, Failure, GitCommand, HookOutput, Objection, Report, ReportedActivity,
    Spending, Target, ToolBatch, ToolCall, Usage,
};
pub use run::{Figures, Lesson, LessonScope, Retro, Retrospective};
pub use status::{Activity, AgentState, CHATTER_LIMIT, Death, FinishProgress, Pause, RestartLoss};
pub use work::{BoardEdit, BoardLine, Entry, NoteKind, Remark, Section, Task, TaskNote, TaskState, Topic};
