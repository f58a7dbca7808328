//! What the demo says of a step of its story.

#[derive(Clone, Debug, Default)]
pub struct Caption {
    pub text: String,
    /// The agent whose terminal shows the step.
    pub agent: String,
    /// The run's diff shows it better than any terminal.
    pub is_about_changes: bool,
}

impl Caption {
    pub fn of(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
