//! What the engine has begun, and may not be able to finish at once.
//!
//! The supervisor runs a slow part on another thread, and goes on with other events meanwhile. A single command runs
//! it on the spot. So the code that has slow parts is written once.

use super::Engine;

pub enum Work<T> {
    Done(T),
    /// It needs nothing of the engine's. What it returns does.
    Slow(Box<dyn FnOnce() -> Sequel<T> + Send>),
}

pub type Sequel<T> = Box<dyn FnOnce(&mut Engine) -> Work<T> + Send>;

impl<T: 'static> Work<T> {
    pub(super) fn slow<V: Send + 'static>(
        slow: impl FnOnce() -> V + Send + 'static,
        then: impl FnOnce(&mut Engine, V) -> Self + Send + 'static,
    ) -> Self {
        Self::Slow(Box::new(|| {
            let value = slow();
            Box::new(|engine| {
                engine.set_clock();
                then(engine, value)
            })
        }))
    }

    pub(super) fn and_then<U: 'static>(
        self,
        engine: &mut Engine,
        next: impl FnOnce(&mut Engine, T) -> Work<U> + Send + 'static,
    ) -> Work<U> {
        match self {
            Self::Done(value) => next(engine, value),
            Self::Slow(slow) => Work::slow(slow, |engine, sequel| sequel(engine).and_then(engine, next)),
        }
    }

    pub(super) fn map<U: 'static>(
        self,
        engine: &mut Engine,
        last: impl FnOnce(&mut Engine, T) -> U + Send + 'static,
    ) -> Work<U> {
        self.and_then(engine, |engine, value| Work::Done(last(engine, value)))
    }
}

impl Engine {
    /// Does the slow parts on this thread.
    pub fn complete<T>(&mut self, mut work: Work<T>) -> T {
        loop {
            work = match work {
                Work::Done(value) => return value,
                Work::Slow(slow) => slow()(self),
            };
        }
    }
}
