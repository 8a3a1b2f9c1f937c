//! The conditions for which steps are polled.

use std::time::Duration;

use agentbind::__private::{Path, select, until};
use agentbind::exact;
use agentbind::recipe::{RecipeInfo, Until};
use serde_json::Value;

use super::client::seconds;
use crate::failure::{Failure, Outcome};

#[derive(clap::Args)]
#[group(id = "polling")]
#[command(next_help_heading = "Polling an async recipe")]
pub struct Flags {
    /// Poll a step until a path has this value, as in status.state=done
    #[arg(long, value_name = "PATH=VALUE")]
    until: Vec<String>,

    /// The pause between polls [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "until")]
    poll_every: Option<Duration>,

    /// How long to poll [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "until")]
    deadline: Option<Duration>,
}

impl Flags {
    pub fn conditions(&self, recipe: &'static RecipeInfo) -> Outcome<Vec<Until>> {
        let timed = |flag: &String| {
            let until = condition(recipe, flag)
                .map_err(|reason| Failure::usage(format!("cannot use `--until`: {reason}")))?;
            let until = self.poll_every.into_iter().fold(until, Until::every);
            Ok(self.deadline.into_iter().fold(until, Until::deadline))
        };
        self.until.iter().map(timed).collect()
    }
}

fn condition(recipe: &'static RecipeInfo, flag: &str) -> Result<Until, String> {
    if !recipe.is_async {
        return Err(format!("recipe `{}` is not `async`", recipe.id));
    }
    let (text, wanted) = flag.split_once('=').ok_or("it takes PATH=VALUE")?;
    let (text, wanted): (&str, _) = (text.to_owned().leak(), wanted.to_owned());
    let path = Path::parse(text).map_err(|error| error.message)?;
    let as_json: Option<Value> = serde_json::from_str(&wanted).ok();
    Ok(until(recipe, super::step_index(recipe, path.step)?, move |result: &Value| {
        select(&path, text, result, None).is_ok_and(|found| {
            found == *wanted || as_json.as_ref().is_some_and(|json| exact::equal(json, &found))
        })
    }))
}
