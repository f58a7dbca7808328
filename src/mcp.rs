//! The `team` MCP server that each agent starts. The supervisor supplies the tools and their results.

use crate::{
    claude,
    protocol::{Client, HOOK_PATIENCE, Kind, LONG_PATIENCE, Packet, ToolResult, ToolUse},
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use std::{
    io,
    process::ExitCode,
    sync::{Mutex, OnceLock, PoisonError},
};

#[derive(Default)]
struct Server {
    /// Kept open, so that the supervisor knows when the agent has lost its tools.
    tether: OnceLock<Client>,
    /// The connection of the last hook or call, if that went well.
    idle: Mutex<Option<Client>>,
}

fn exchange<T: serde::de::DeserializeOwned>(client: &mut Client, packet: Packet) -> io::Result<T> {
    client.set_timeout(Some(LONG_PATIENCE))?;
    client.send(&packet)?;
    loop {
        let answer = client.receive()?;
        if answer.kind != Kind::Hold {
            return answer.parse();
        }
    }
}

fn failed(error: io::Error) -> ErrorData {
    ErrorData::internal_error(format!("teamctl supervisor: {error}"), None)
}

impl Server {
    /// Blocking is what keeps an agent's parallel calls in the order that it made them.
    /// A failure closes the connection, so that a late answer is not taken for the next one.
    fn connected<T>(&self, talk: impl FnOnce(&mut Client) -> io::Result<T>) -> io::Result<T> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut client = idle.take().map_or_else(|| Client::of_agent(None), Ok)?;
        let answer = talk(&mut client)?;
        *idle = Some(client);
        Ok(answer)
    }

    /// A hook that fails has no output, and so lets the agent go on.
    fn hook(&self, call: &ToolUse) -> String {
        let mut output = String::new();
        let _ = self.connected(|client| {
            client.hook(serde_json::to_vec(&call.arguments)?, HOOK_PATIENCE, |bytes| {
                output = String::from_utf8_lossy(bytes).into();
                Ok(())
            })
        });
        output
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("team", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut client = Client::of_agent(None).map_err(failed)?;
        let tools = exchange(&mut client, Packet::raw(Kind::Tools, "")).map_err(failed)?;
        let _ = self.tether.set(client);
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = ToolUse { name: call.name.into(), arguments: call.arguments.unwrap_or_default() };
        let result: ToolResult = match call.name == claude::hooks::TOOL {
            true => Ok(self.hook(&call)),
            false => self.connected(|client| exchange(client, Packet::json(Kind::Call, &call))).map_err(failed)?,
        };
        Ok(match result {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]).into(),
        })
    }
}

pub fn main() -> ExitCode {
    let serve = async { Server::default().serve(rmcp::transport::stdio()).await.ok()?.waiting().await.ok() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let served = runtime.ok().and_then(|runtime| runtime.block_on(serve));
    if served.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
