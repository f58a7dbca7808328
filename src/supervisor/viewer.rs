//! A client that watches an agent's terminal and types into it.

use super::{
    Supervisor,
    wire::{Reader, Writer},
};
use crate::{
    model::{AgentName, Report, Size},
    protocol::{Kind, Packet},
    terminal::{Seen, Terminal},
    view::Done,
};
use std::{io, time::Duration};
use tokio::time::{Instant, sleep_until};

/// Under a flood of output, frames are this far apart. A few in quick succession, as after a key, are not delayed.
const FRAME_GAP: Duration = Duration::from_millis(8);
const FRAME_BURST: u32 = 8;

/// Keys this close together are one answer, and the first may have let the call run already.
const ONE_ANSWER: Duration = Duration::from_secs(1);

impl Supervisor {
    /// Any key may approve a call, which must not run before the user's own edits have been kept.
    async fn before_keys(&self, agent: &AgentName) {
        if !self.state().engine.team().is_blocked(agent) {
            return;
        }
        let earlier = self.state().agents.entry(agent.clone()).or_default().keys_at.replace(Instant::now());
        if earlier.is_none_or(|at| at.elapsed() > ONE_ANSWER) {
            self.complete(|engine| engine.before_answer(agent)).await;
        }
    }

    /// Each frame is made when the last has been taken, so a viewer that stalls holds up nothing and piles up nothing.
    pub(super) async fn view(
        &self,
        reader: &mut Reader,
        writer: &mut Writer,
        agent: AgentName,
        terminal: Terminal,
        mut size: Option<Size>,
    ) -> io::Result<()> {
        let id = uuid::Uuid::new_v4();
        // Among several viewers, the one that was used last sets the size. With none, it is the usual size again.
        let claim = |size: Option<Size>| {
            let mut state = self.state();
            let sizes = &mut state.agents.entry(agent.clone()).or_default().sizes;
            sizes.retain(|(viewer, _)| *viewer != id);
            sizes.extend(size.map(|size| (id, size)));
            terminal.resize(sizes.last().map_or(Size::default(), |(_, size)| *size));
        };
        claim(size);
        let input = async {
            loop {
                let packet = reader.packet().await?;
                if packet.kind == Kind::Resize {
                    size = Some(packet.parse()?);
                }
                claim(size);
                if packet.kind == Kind::Keys {
                    self.state().agents.entry(agent.clone()).or_default().had_keys = true;
                    let launch = self.state().process(&agent).map(|process| process.launch);
                    if let Some((launch, has_draft)) = launch.zip(super::draft::after_keys(&packet.body)) {
                        self.report(&agent, launch, Report::Draft(has_draft));
                    }
                    self.before_keys(&agent).await;
                    terminal.keys(packet.body).await;
                }
            }
        };
        let output = async {
            writer.reply(Ok(Done { agents: vec![agent.clone()], ..Done::default() }.into())).await?;
            let mut changes = terminal.changes();
            let mut seen = Seen::default();
            let mut paid_until = Instant::now();
            loop {
                let frame = terminal.frame(&mut seen);
                if let Some(frame) = frame {
                    writer.send(Packet::json(Kind::Frame, &frame)).await?;
                }
                paid_until = paid_until.max(Instant::now()) + FRAME_GAP;
                if paid_until > Instant::now() + FRAME_GAP * FRAME_BURST {
                    sleep_until(paid_until - FRAME_GAP * FRAME_BURST).await;
                }
                changes.changed().await.map_err(io::Error::other)?;
            }
        };
        let ended = tokio::select! {
            ended = input => ended,
            ended = output => ended,
        };
        claim(None);
        ended
    }
}
