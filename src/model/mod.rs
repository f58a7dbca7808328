//! The vocabulary that every other module shares. Data only: no rules and no I/O.

mod frame;
mod ids;
mod log;
mod message;
mod notice;
mod op;
mod report;
mod run;
mod splice;
mod status;
mod tracked;
mod work;

pub use frame::{Colour, Frame, Look, Modes, Row, Size};
pub use ids::{
    Actor, AgentName, BatchId, BoardFile, EntryId, Language, LaunchId, LessonId, MessageId, Now, ProcessId, Revision,
    RoleName, TEAM_FILE, TaskId, Time, TopicId,
};
pub use log::{LogEntry, LogKind, Spell, spells};
pub use message::{Briefing, Digest, InboxBatch, InboxLimits, Message, MessageView, News, Top};
pub use notice::{Answer, Debt, MessageBody, Phrase, Refusal};
pub use op::{Address, Done, Op, Plan, Reply, Subject, Up};
pub use report::{
    Beginning, DeliveredContext, Ending, Failure, GitCommand, HookOutput, Objection, Report, ReportedActivity, Target,
    ToolBatch, ToolCall, Usage,
};
pub use run::{Figures, Lesson, LessonScope, LessonView, Retro, Retrospective};
pub use splice::Splice;
pub use status::{AgentState, AgentStatus, Need, Remedy, Status};
pub use tracked::{Record, Single, Table, Tracked};
pub use work::{BoardEdit, BoardLine, BoardView, Entry, Remark, Task, TaskState, Topic};
