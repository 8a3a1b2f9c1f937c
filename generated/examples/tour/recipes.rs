//! The two ways to run a recipe, and one that fans out and decides.

use agentbind::{Client, Error, Event};
use agentbind_demo::recipes::{best_of_screens, build_watchlist, screen_then_rate};
use agentbind_demo::tools::market::screen_stocks::Preset;

/// The engine orders the steps, and carries data from each to the next.
pub async fn whole(client: &Client) -> Result<(), Error> {
    use build_watchlist as recipe;

    println!("\n{}, as a whole", recipe::TITLE);
    let input = recipe::Input::new(recipe::save::Input::new("spring"));
    let output = recipe::run(client, input).observe(print_step).await?;
    println!("  The list is at {}", output.save.url);
    Ok(())
}

/// Each step takes the results that it depends on, so there is room for judgment in between.
pub async fn step_by_step(client: &Client) -> Result<(), Error> {
    use screen_then_rate as recipe;

    println!("\n{}, a step at a time", recipe::TITLE);
    let screen = recipe::screen::Input::new(Preset::Value);
    let mut screened = recipe::screen::run(client, screen).observe(print_step).await?;
    screened.rows.retain(|row| row.price < 100.0);
    println!("  {} of them cost less than 100", screened.rows.len());

    let rated =
        recipe::rate::run(client, &screened, Default::default()).observe(print_step).await?;
    for rating in &rated.ratings {
        println!("  {} scores {}: {}", rating.symbol, rating.score, rating.verdict);
    }
    Ok(())
}

/// One input feeds several steps, a step is called for each element, and a condition decides on the last.
pub async fn for_each(client: &Client) -> Result<(), Error> {
    use best_of_screens::{self as recipe, inputs::presets::Preset};

    for max_price in [100.0, 15.0] {
        println!("\n{}, under {max_price}", recipe::TITLE);
        let input =
            recipe::Input::builder().presets([Preset::Value, Preset::Growth]).max_price(max_price);
        let output = recipe::run(client, input.build()).observe(print_step).await?;
        let (best, url) = (output.best.unwrap_or_default(), output.url);
        println!("  The best is {best}: {}", url.as_deref().unwrap_or("no buy, so no list"));
    }
    Ok(())
}

fn print_step(event: Event<'_>) {
    match event {
        Event::Finished { step, reply, .. } => {
            let result = reply.json();
            println!("  {} calls {}\n    {result}", step.id, step.tool.name)
        }
        Event::Element { step, ended, total, .. } => println!("  {}: {ended} of {total}", step.id),
        Event::Skipped { step, .. } => println!("  {} is skipped", step.id),
        _ => {}
    }
}
