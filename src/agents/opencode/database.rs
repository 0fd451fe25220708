//! opencode keeps all sessions in one SQLite file. Its own `db` command reads that, and gives a row for each message.

use std::{
    io,
    path::{self, Path},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use super::dialect::unquoted;
use crate::{
    agents::{
        places::{in_home, on_path},
        transcripts::{Conversation, Reader, Speech, as_hook},
        values::{blocks, elements, string},
    },
    base::text::one_line,
    protocol::Agent,
};

pub const NAME: &str = "opencode.db";

/// Subagents' sessions, a fork's copies and most tools' output stay in the file. The column's name comes out as
/// the first line, so it is an empty row.
const QUERY: &str = r#"
select json_object(
  'sessionId', session.id, 'directory', session.directory, 'created', message.time_created,
  'info', json_remove(message.data, '$.summary.diffs', '$.system'),
  'opencodeParts', (
    select json_group_array(json_remove(data, '$.state.output', '$.state.attachments', '$.state.metadata.diff',
      '$.state.metadata.filediff', '$.state.metadata.files', '$.state.metadata.display', '$.state.metadata.preview'))
    from (
      select data from part
      where message_id = message.id and json_extract(data, '$.type') in ('text', 'tool') order by id
    )
  )
) as "{}"
from session join message on message.session_id = session.id
where session.parent_id is null
  and not (session.title like '%(fork #%' and message.time_created < session.time_created)
order by session.time_created, session.id, message.time_created, message.id"#;

pub fn dump(file: &Path) -> io::Result<Vec<u8>> {
    let mut programs =
        on_path("opencode").chain(in_home(".opencode/bin/opencode").filter(|own| own.is_file()));
    let program =
        programs.next().ok_or_else(|| io::Error::other("only opencode can read it; put that on PATH"))?;
    let mut command = Command::new(program);
    command.args(["db", QUERY.trim(), "--format", "tsv"]).stdin(Stdio::null());
    let output = command
        .env("OPENCODE_DB", path::absolute(file)?)
        .env("OPENCODE_DISABLE_MODELS_FETCH", "1")
        .output()?;
    if !output.status.success() {
        let said = one_line(&String::from_utf8_lossy(&output.stderr), 300);
        return Err(io::Error::other(format!("`opencode db` can't read it: {said}")));
    }
    Ok(output.stdout)
}

pub struct Rows;

impl Reader for Rows {
    fn read(&mut self, json: &str, conversation: &mut Conversation) -> serde_json::Result<()> {
        let row: Value = serde_json::from_str(json)?;
        let (info, parts, time) = (&row["info"], &row["opencodeParts"], &row["created"]);
        conversation.enter_session(&row["sessionId"], row["directory"].as_str());
        let spoken =
            blocks(parts, "text").filter(|part| part["synthetic"] != true && part["ignored"] != true);
        let text = spoken.map(|part| string(&part["text"])).collect::<Vec<_>>().join("\n");
        if info["role"] == "user" {
            conversation.prompt(&unquoted(&text), time);
        } else if info["role"] == "assistant" && info["summary"] != true {
            conversation.set_time(time);
            let is_final = info["finish"].as_str().is_some_and(|finish| finish != "tool-calls");
            conversation.say(&text, if is_final { Speech::Final } else { Speech::Interim });
            for part in elements(parts).filter(|part| part["type"] == "tool") {
                conversation.go_on();
                read_call(part, conversation);
            }
        }
        Ok(())
    }
}

/// A call that has not completed was refused or never valid.
fn read_call(part: &Value, conversation: &mut Conversation) {
    let state = &part["state"];
    if state["status"] == "completed" {
        let result = json!({"id": part["callID"], "name": part["tool"], "input": state["input"], "output": state["metadata"]});
        let payload = json!({"hookName": "tool_result", "cwd": "/", "tool_result": result});
        conversation.push(as_hook(Agent::Opencode, payload));
    }
}
