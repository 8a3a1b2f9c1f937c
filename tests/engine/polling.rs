//! Polling a step of an `async` recipe.

use std::time::Duration;

use agentbind::__private::until;
use agentbind::Client;
use agentbind::recipe::{Cause, Until};
use serde_json::{Value, json};

use crate::describe::*;

fn job() -> &'static RecipeInfo {
    recipe([write("start"), read("status").after("start"), write("fetch").maps("n", "status")])
}

fn reaches(recipe: &'static RecipeInfo, step: usize, count: u64) -> Until {
    until(recipe, step, move |status: &Value| *status == count).every(Duration::ZERO)
}

#[tokio::test]
async fn only_the_result_that_meets_the_condition_flows_on() {
    let (recipe, mut polls) = (job(), 1..);
    let mock = answering(recipe).on_json("status", move |_| Ok(json!(polls.next())));
    let client = Client::new(mock.clone());
    run(&client, recipe, Value::Null).polling(reaches(recipe, 1, 3)).await.unwrap();
    assert_eq!(called(&mock), ["start", "status", "status", "status", "fetch"]);
    assert_eq!(mock.calls()[4].1, json!({ "n": 3 }));
}

#[tokio::test]
async fn the_deadline_ends_polling_even_in_a_pause() {
    let recipe = job();
    let client = Client::new(answering(recipe));
    for pause in [Duration::ZERO, Duration::MAX] {
        let never = reaches(recipe, 1, 3).every(pause).deadline(Duration::from_millis(20));
        let error = run(&client, recipe, Value::Null).polling(never).await.unwrap_err();
        assert!(matches!(error.cause(), Cause::Deadline { .. }), "{error}");
        assert_eq!((error.step(), error.not_run()), (Some("status"), &["fetch".to_owned()][..]));
    }
}

#[tokio::test]
async fn a_write_or_another_recipes_step_is_not_polled() {
    let recipe = job();
    let mock = answering(recipe);
    let client = Client::new(mock.clone());
    for (until, words) in
        [(reaches(recipe, 2, 1), "not read-only"), (reaches(job(), 1, 1), "not a step of this run")]
    {
        assert_says(&run(&client, recipe, Value::Null).polling(until).await.unwrap_err(), words);
    }
    assert!(mock.calls().is_empty());
}
