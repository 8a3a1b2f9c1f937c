//! All three formats together: a workflow whose steps run a recipe and read an agent's reply.

use agentbind::Client;
use agentbind_demo::agents::analyst;
use agentbind_demo::recipes::screen_then_rate;
use agentbind_demo::tools::market::screen_stocks::Preset;
use agentbind_demo::workflows::research::{self, Context, Report, Review, Verdict, assess, gather};

type Error = Box<dyn std::error::Error + Send + Sync>;

pub async fn research(client: &Client) -> Result<research::Run, Error> {
    println!("\n{}", research::DESCRIPTION);
    let mut run = research::Run::new("good value");
    let mut desk = Desk { client };
    while run.advance(&mut desk).await? {
        if let Some(latest) = run.history().last() {
            println!("  {latest}");
        }
    }
    println!("  The run is {}: {}", run.status(), run.summary());
    Ok(run)
}

struct Desk<'a> {
    client: &'a Client,
}

impl research::Handler for Desk<'_> {
    type Error = Error;

    async fn gather(&mut self, cx: Context<'_>) -> Result<Report<gather::Outcome>, Error> {
        for step in screen_then_rate::Step::ALL {
            cx.use_mcp("market", step.tool())?;
        }
        let screen = screen_then_rate::screen::Input::new(Preset::Value);
        let output =
            screen_then_rate::run(self.client, screen_then_rate::Input::new(screen)).await?;
        let ratings = output.rate.ratings.iter();
        let lines: Vec<_> =
            ratings.map(|it| format!("- {} scores {}", it.symbol, it.score)).collect();
        Ok(match lines.is_empty() {
            true => Report::new(gather::Outcome::Blocked, "No company passed. Which screen next?"),
            false => Report::new(gather::Outcome::Ready, lines.join("\n")),
        })
    }

    async fn assess(&mut self, cx: Context<'_>) -> Result<Report<assess::Outcome>, Error> {
        let reply = stand_in_model(&cx.prompt());
        println!("    The analyst (a stand-in for a model) replies: {reply}");
        let pick = match analyst::parse(&reply) {
            Ok(pick) => pick,
            // The summary is part of the next prompt, so the model learns what was wrong.
            Err(error) => return Ok(Report::new(assess::Outcome::Handoff, error.to_string())),
        };
        let summary = format!("{}, with {} confidence", pick.symbol, pick.confidence);
        let note = format!("## Pick\n{summary}\n\n## Risks\n{}", pick.risks.join("\n"));
        Ok(Report::new(assess::Outcome::Ready, summary).artifact(note))
    }

    async fn assess_gate(&mut self, review: Review<'_>) -> Result<Verdict, Error> {
        let names_no_risk = review.artifact.trim_end().ends_with("## Risks");
        Ok(if names_no_risk { Verdict::reject("Name a risk.") } else { Verdict::approve() })
    }
}

/// Picks the first company in the prompt, and names a risk only when it is told to.
fn stand_in_model(prompt: &str) -> String {
    let first = prompt.lines().find_map(|line| line.strip_prefix("- ")?.split(' ').next());
    let risks = if prompt.contains("Name a risk.") { vec!["It has one customer."] } else { vec![] };
    let pick = serde_json::json!({ "symbol": first, "confidence": "medium", "risks": risks });
    format!("Certainly! {pick}")
}
