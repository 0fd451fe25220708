//! What the user tells the model through a tool: a choice, or the approval of a plan.

use serde_json::Value;

use crate::{
    agents::{all_facts, values::elements},
    protocol::ToolResult,
};

/// The user's answers to the questions that the model asked with this call.
pub fn choices(result: &ToolResult) -> Option<String> {
    let (input, output) = (&result.call.input, &result.output);
    if !asks_the_user(&result.call.name) || result.error.is_some() {
        return None;
    }
    let text = output.as_str().or(output["llmContent"].as_str()).unwrap_or_default();
    if let Some(question) = input["question"].as_str() {
        return (!text.is_empty()).then(|| choice(question, text));
    }
    let json = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
    let parsed = json.and_then(|json| serde_json::from_str::<Value>(json).ok()).unwrap_or_default();
    [output, &parsed, input].into_iter().find_map(|report| answered(&input["questions"], &report["answers"]))
}

pub fn asks_the_user(tool: &str) -> bool {
    all_facts().any(|facts| facts.question_tools.contains(&tool))
}

/// `answers` are keyed by a question's text, its id or its position.
pub fn answered(questions: &Value, answers: &Value) -> Option<String> {
    let line = |(key, answer): (&String, &Value)| {
        let mut listed = elements(questions).enumerate();
        let asked = listed.find(|(place, question)| question["id"] == *key || place.to_string() == *key);
        let question = asked.and_then(|(_, question)| question["question"].as_str()).unwrap_or(key);
        let answer = answer.get("answers").unwrap_or(answer);
        let chosen = answer.as_array().map_or(std::slice::from_ref(answer), Vec::as_slice);
        let chosen: Vec<_> = chosen.iter().filter_map(Value::as_str).collect();
        (!chosen.is_empty()).then(|| choice(question, &chosen.join(", ")))
    };
    let lines: Vec<_> = answers.as_object()?.iter().filter_map(line).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub fn choice(question: &str, answer: &str) -> String {
    format!("{} → {}", question.trim(), answer.trim())
}

/// The plan as the user approved it, which may be after they edited it.
pub fn approved_plan(result: &ToolResult) -> Option<&str> {
    if result.call.name != "ExitPlanMode" || result.error.is_some() {
        return None;
    }
    let reported = || Some(result.output.as_str()?.split_once("## Approved Plan")?.1.split_once('\n')?.1);
    result.output["plan"].as_str().or_else(reported).or(result.call.input["plan"].as_str())
}
