//! The `team` MCP server that each agent starts. The supervisor supplies the tools and their results.

use crate::protocol::{Client, HOOK_PATIENCE, HOOK_TOOL, Kind, LONG_PATIENCE, Packet, ToolResult, ToolUse};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use std::{process::ExitCode, sync::OnceLock};

#[derive(Default)]
struct Server {
    /// Kept open, so that the supervisor knows when the agent has lost its tools.
    tether: OnceLock<Client>,
}

/// Blocking is what keeps an agent's parallel calls in the order that it made them.
fn exchange<T: serde::de::DeserializeOwned>(packet: Packet) -> Result<(T, Client), ErrorData> {
    let answer = Client::of_agent(None).and_then(|mut client| {
        client.set_timeout(Some(LONG_PATIENCE))?;
        client.send(&packet)?;
        Ok((client.receive()?.parse()?, client))
    });
    answer.map_err(|error| ErrorData::internal_error(format!("teamctl supervisor: {error}"), None))
}

/// A hook that fails has no output, and so lets the agent go on.
fn hook(call: &ToolUse) -> String {
    let mut output = String::new();
    let _ = Client::of_agent(None).and_then(|client| {
        client.hook(serde_json::to_vec(&call.arguments)?, HOOK_PATIENCE, |bytes| {
            output = String::from_utf8_lossy(bytes).into();
            Ok(())
        })
    });
    output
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
        let (tools, client) = exchange(Packet::raw(Kind::Tools, ""))?;
        let _ = self.tether.set(client);
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = ToolUse { name: call.name.into(), arguments: call.arguments.unwrap_or_default() };
        let result: ToolResult =
            if call.name == HOOK_TOOL { Ok(hook(&call)) } else { exchange(Packet::json(Kind::Call, &call))?.0 };
        Ok(match result {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]).into(),
        })
    }
}

pub fn main() -> ExitCode {
    let serve = async { Server::default().serve(rmcp::transport::stdio()).await.ok()?.waiting().await.ok() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    if runtime.is_ok_and(|runtime| runtime.block_on(serve).is_some()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
