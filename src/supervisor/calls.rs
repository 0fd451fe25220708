use std::{collections::VecDeque, future::pending, pin::Pin, sync::Arc};

use tokio::task::JoinHandle;

use crate::protocol::{Answer, Call, Code, Refusal, Reply, RequestId};

pub type Handler = Arc<dyn Fn(Call) -> Pin<Box<dyn Future<Output = Answer> + Send>> + Send + Sync>;

/// The operations that a worker has sent. They are answered one at a time, so each sees the one before.
pub struct Calls {
    handler: Option<Handler>,
    waiting: VecDeque<(RequestId, Call)>,
    /// A task of its own, so that a panic fails only this call.
    running: Option<(RequestId, JoinHandle<Answer>)>,
}

impl Calls {
    pub fn new(handler: Option<Handler>) -> Self {
        Self { handler, waiting: VecDeque::new(), running: None }
    }

    pub fn push(&mut self, id: RequestId, call: Call) {
        self.waiting.push_back((id, call));
        self.start_next();
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Waits for the next reply. Safe to cancel.
    pub async fn next(&mut self) -> Reply {
        let Some((id, task)) = &mut self.running else { return pending().await };
        let outcome = task.await.unwrap_or_else(|error| Err(Refusal::new(Code::Internal, error.to_string())));
        let reply = Reply::new(id.clone(), outcome);
        self.running = None;
        self.start_next();
        reply
    }

    fn start_next(&mut self) {
        if self.running.is_none()
            && let Some((id, call)) = self.waiting.pop_front()
        {
            let handler = self.handler.clone();
            let task = tokio::spawn(async move {
                match handler {
                    Some(handler) => handler(call).await,
                    None => Err(Refusal::new(Code::UnknownOperation, "this host takes no operations")),
                }
            });
            self.running = Some((id, task));
        }
    }
}

impl Drop for Calls {
    fn drop(&mut self) {
        if let Some((_, task)) = &self.running {
            task.abort();
        }
    }
}
