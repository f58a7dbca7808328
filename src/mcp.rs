//! The `team` MCP server that each agent starts. The supervisor supplies the tools and their results.

use crate::protocol::{Client, Kind, Packet, ToolResult, ToolUse};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use std::process::ExitCode;

struct Server;

/// Blocking is what keeps an agent's parallel calls in the order that it made them.
fn exchange<T: serde::de::DeserializeOwned>(packet: Packet) -> Result<T, ErrorData> {
    let answer = Client::of_agent(None).and_then(|mut client| {
        client.send(&packet)?;
        client.receive()?.parse()
    });
    answer.map_err(|error| ErrorData::internal_error(format!("teamctl supervisor: {error}"), None))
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
        Ok(ListToolsResult::with_all_items(exchange(Packet::raw(Kind::Tools, ""))?))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = ToolUse { name: call.name.into(), arguments: call.arguments.unwrap_or_default() };
        Ok(match exchange::<ToolResult>(Packet::json(Kind::Call, &call))? {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]).into(),
        })
    }
}

pub fn main() -> ExitCode {
    let serve = async { Server.serve(rmcp::transport::stdio()).await.ok()?.waiting().await.ok() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    if runtime.is_ok_and(|runtime| runtime.block_on(serve).is_some()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
